//! The library's errors as the classes of `tercet.semq.errors`.

use std::path::Path;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tercet_semq::{Error, ErrorKind};

use crate::files::os_error;

pub trait OrRaise<T>: Sized {
    /// Raises the exception for the error. `path` is the file that was being read or written.
    fn or_raise_at(self, path: Option<&Path>) -> PyResult<T>;

    fn or_raise(self) -> PyResult<T> {
        self.or_raise_at(None)
    }
}

impl<T> OrRaise<T> for Result<T, Error> {
    fn or_raise_at(self, path: Option<&Path>) -> PyResult<T> {
        self.map_err(|error| match (error.into_io(), path) {
            (Ok(cause), Some(path)) => os_error(cause, path),
            (Ok(cause), None) => cause.into(),
            (Err(error), _) => exception(&error, path, "encode"),
        })
    }
}

/// `InvalidInput` for an argument that the library never saw.
pub fn invalid(message: impl Into<String>) -> PyErr {
    exception(&invalid_input(message), None, "")
}

pub fn invalid_input(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

/// `operation` is what an `Unsupported` names.
pub fn exception(error: &Error, path: Option<&Path>, operation: &str) -> PyErr {
    let build = |py: Python<'_>| {
        let attributes = PyDict::new(py);
        let mut class = error.kind().name();
        match error.kind() {
            ErrorKind::InvalidInput => {
                attributes.set_item("row", error.row())?;
                attributes.set_item("field", error.field())?;
            }
            ErrorKind::Incompatible => attributes.set_item("field", error.field())?,
            ErrorKind::Format(section) => {
                attributes.set_item("row", error.row())?;
                attributes.set_item("section", section as u8)?;
            }
            ErrorKind::Integrity(which) => attributes.set_item("which", which.name())?,
            ErrorKind::Unsupported => attributes.set_item("operation", operation)?,
            ErrorKind::Io | ErrorKind::Cancelled => class = "Native",
        }
        let message = match path {
            Some(path) => format!("{}: {error}", path.display()),
            None => error.to_string(),
        };
        let class = py.import("tercet.semq.errors")?.getattr(class)?;
        class
            .call((message,), Some(&attributes))
            .map(PyErr::from_value)
    };
    Python::attach(build).unwrap_or_else(|failure| failure)
}
