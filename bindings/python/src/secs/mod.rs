//! `tercet.secs`: items, messages, SML and the catalogue.

mod arguments;
mod catalog;
mod errors;
mod from_python;
mod functions;
mod item;
pub mod link;
mod message;
mod to_bytes;
mod to_python;
mod trace;

use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<item::PyItem>()?;
    module.add_class::<message::PyMessage>()?;
    module.add_class::<catalog::PyCatalog>()?;
    module.add_class::<catalog::PyDefinition>()?;
    module.add_class::<catalog::PyFinding>()?;
    module.add_class::<trace::PyTrace>()?;
    module.add_class::<trace::PyTraceEvent>()?;
    errors::register(module)?;
    functions::register(module)
}
