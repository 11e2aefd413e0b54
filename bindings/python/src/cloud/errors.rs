//! The library's errors as exceptions, and exceptions carried through the library.

use std::io;

use pyo3::exceptions::{PyOSError, PyUserWarning};
use pyo3::prelude::*;
use tercet_cloud::{Error, ErrorKind};
use tercet_cloud_io::Job;

use crate::interrupt::{Interrupt, interruptible};

/// Runs `work` without the interpreter, and raises its error.
pub fn run<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Interrupt) -> Result<T, Error> + Send,
) -> PyResult<T> {
    interruptible(py, |interrupt| work(interrupt))?.map_err(exception)
}

/// Runs `work` on `job`, which Ctrl-C then cancels.
pub fn run_job<T: Send>(
    py: Python<'_>,
    job: Job<'static>,
    work: impl FnOnce(&Job) -> Result<T, Error> + Send,
) -> PyResult<T> {
    run(py, |interrupt| {
        work(&Job {
            progress: Some(&|_| check(interrupt)),
            ..job
        })
    })
}

/// Passes on what the user should know.
pub fn warn(py: Python<'_>, notes: Vec<String>) -> PyResult<()> {
    for note in notes {
        let arguments = (note, py.get_type::<PyUserWarning>(), 2);
        py.import("warnings")?.call_method1("warn", arguments)?;
    }
    Ok(())
}

/// Fails if a signal handler has raised, so that its exception can be raised in turn.
pub fn check(interrupt: &Interrupt) -> Result<(), Error> {
    match interrupt.requested() {
        true => Err(Error::new(ErrorKind::Cancelled, "interrupted")),
        false => Ok(()),
    }
}

/// Wraps an exception so that [`exception`] gives it back.
pub fn carry(raised: PyErr) -> Error {
    io::Error::other(raised).into()
}

pub fn exception(error: Error) -> PyErr {
    let build = |py: Python<'_>| {
        let advice = match error.kind() {
            ErrorKind::Io => return Ok(os_error(py, &error)),
            ErrorKind::Lossy => " with accept_loss=True",
            _ => "",
        };
        let kind = format!("{:?}", error.kind());
        let arguments = (
            format!("{error}{advice}"),
            kind,
            error.chunk(),
            error.offset(),
        );
        py.import("tercet.cloud")?
            .call_method1("CloudError", arguments)
            .map(PyErr::from_value)
    };
    Python::attach(build).unwrap_or_else(|failure| failure)
}

fn os_error(py: Python<'_>, error: &Error) -> PyErr {
    let cause = error.io_error();
    if let Some(raised) = cause.and_then(|cause| cause.get_ref()?.downcast_ref::<PyErr>()) {
        return raised.clone_ref(py);
    }
    match cause.and_then(io::Error::raw_os_error) {
        Some(code) => PyOSError::new_err((
            code,
            error
                .to_string()
                .replace(&format!(" (os error {code})"), ""),
        )),
        None => PyOSError::new_err(error.to_string()),
    }
}
