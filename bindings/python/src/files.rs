//! Paths and Python streams.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pyo3::exceptions::{PyBlockingIOError, PyOSError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView};
use tercet_files::OutputFile;

/// A stream is given this much at a time, which bounds the copy and lets Ctrl-C through.
const PIECE_BYTES: usize = 1 << 20;

/// `value` as a path, if it is a `str` or an `os.PathLike`.
pub fn as_path(value: &Bound<'_, PyAny>) -> Option<PathBuf> {
    value.extract().ok()
}

/// The `OSError` that Python's own functions raise for `error` at `path`.
pub fn os_error(error: io::Error, path: &Path) -> PyErr {
    let Some(code) = error.raw_os_error() else {
        return error.into();
    };
    let message = error
        .to_string()
        .replace(&format!(" (os error {code})"), "");
    PyOSError::new_err((code, message, path.as_os_str().to_owned()))
}

/// Replaces the file at `path` with what `write` writes, or leaves it alone if that fails.
pub fn replace<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut OutputFile) -> Result<T, E>,
) -> Result<T, E> {
    let mut file = OutputFile::create(path)?;
    let result = write(&mut file)?;
    file.commit()?;
    Ok(result)
}

/// A binary Python stream as a writer. Its exceptions travel inside `io::Error`, and `?` restores
/// them.
pub struct StreamWriter(pub Py<PyAny>);

impl Write for StreamWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        let taken = Python::attach(|py| {
            py.check_signals()?;
            let view = PyMemoryView::from(&PyBytes::new(py, piece))?;
            match self.0.bind(py).call_method1("write", (view,))?.extract()? {
                Some(taken @ 1..) if taken <= piece.len() => Ok(taken),
                _ => Err(PyBlockingIOError::new_err("the stream took no bytes")),
            }
        });
        Ok(taken?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
