//! The exception classes.

use pyo3::create_exception;
use pyo3::exceptions::{PyUserWarning, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tercet_secs::{Error, sml};

create_exception!(
    tercet.secs,
    SecsError,
    PyValueError,
    "A fault in SECS-II data. `kind` names the broken rule."
);
create_exception!(
    tercet.secs,
    WireError,
    SecsError,
    "Bytes that are no item or frame, or an item too long to encode. Has `offset` and `path`."
);
create_exception!(
    tercet.secs,
    TextError,
    SecsError,
    "A fault in SML, JSON, hex or a catalogue file. Has `line`, `column` and `offset`."
);
create_exception!(
    tercet.secs,
    SmlWarning,
    PyUserWarning,
    "SML with wrong counts, or with a simulator script's placeholders or rules."
);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    module.add("SecsError", py.get_type::<SecsError>())?;
    module.add("WireError", py.get_type::<WireError>())?;
    module.add("TextError", py.get_type::<TextError>())?;
    module.add("SmlWarning", py.get_type::<SmlWarning>())
}

fn with_attributes(error: PyErr, set: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<()>) -> PyErr {
    Python::attach(|py| set(error.value(py)))
        .err()
        .unwrap_or(error)
}

pub fn wire_error(error: Error) -> PyErr {
    with_attributes(WireError::new_err(error.to_string()), |value| {
        value.setattr("kind", error.kind.name())?;
        value.setattr("offset", error.offset)?;
        value.setattr("path", PyTuple::new(value.py(), &error.path.0)?)
    })
}

pub fn text_error(error: sml::Error) -> PyErr {
    with_attributes(TextError::new_err(error.to_string()), |value| {
        value.setattr("kind", error.kind().name())?;
        value.setattr("offset", error.offset())?;
        value.setattr("line", error.line())?;
        value.setattr("column", error.column())
    })
}
