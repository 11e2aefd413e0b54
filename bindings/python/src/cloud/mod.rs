//! The native half of `tercet.cloud`. Clouds cross as plain dicts and NumPy arrays.

mod arrays;
mod errors;
mod layout;
mod options;
mod preview;
mod read;
mod write;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use tercet_cloud_io::Input;

use crate::files::{StreamReader, as_path, is_bytes};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<read::Reader>()?;
    module.add_class::<read::ChunkReader>()?;
    module.add_function(wrap_pyfunction!(preview::preview, module)?)?;
    module.add_function(wrap_pyfunction!(read::describe, module)?)?;
    module.add_function(wrap_pyfunction!(read::normals, module)?)?;
    module.add_function(wrap_pyfunction!(read::verify, module)?)?;
    module.add_function(wrap_pyfunction!(write::write, module)?)?;
    module.add_function(wrap_pyfunction!(write::convert, module)?)?;
    module.add_function(wrap_pyfunction!(write::list_folder, module)?)?;
    Ok(())
}

/// A path or URL, a file's bytes, or a binary stream.
fn input(source: &Bound<'_, PyAny>) -> PyResult<Input> {
    if is_bytes(source) {
        // Only `bytes` is sure not to change while it is read, and it is not copied.
        let bytes = source.py().get_type::<PyBytes>().call1((source,))?;
        return Ok(Input::memory("the data", bytes.extract::<PyBackedBytes>()?));
    }
    match as_path(source) {
        Some(path) => Ok(Input::locate(path)),
        None => Ok(Input::stream("the stream", StreamReader::new(source)?)),
    }
}
