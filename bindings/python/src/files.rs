//! Paths and Python streams.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use pyo3::exceptions::{PyBlockingIOError, PyOSError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyMemoryView};
use tercet_files::OutputFile;

use crate::values::class_name;

/// A stream is given this much at a time, which bounds the copy and lets Ctrl-C through.
const PIECE_BYTES: usize = 1 << 20;

/// `value` as a path, if it is a `str` or an `os.PathLike`.
pub fn as_path(value: &Bound<'_, PyAny>) -> Option<PathBuf> {
    value.extract().ok()
}

/// Whether `value` is a file's contents, as opposed to its path or a stream.
pub fn is_bytes(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyByteArray>()
        || value.is_instance_of::<PyMemoryView>()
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

/// Offers `stream` the bytes of `buffer`, and returns how many it took.
pub fn offer(stream: &Bound<'_, PyAny>, buffer: &Bound<'_, PyAny>) -> PyResult<usize> {
    stream.py().check_signals()?;
    match stream
        .call_method1("write", (PyMemoryView::from(buffer)?,))?
        .extract()?
    {
        Some(taken @ 1..) if taken <= buffer.len()? => Ok(taken),
        _ => Err(PyBlockingIOError::new_err("the stream took no bytes")),
    }
}

impl Write for StreamWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        Ok(Python::attach(|py| {
            offer(self.0.bind(py), &PyBytes::new(py, piece))
        })?)
    }

    fn flush(&mut self) -> io::Result<()> {
        let flush = |py: Python<'_>| match self.0.bind(py).getattr_opt("flush")? {
            Some(flush) => flush.call0().map(drop),
            None => Ok(()),
        };
        Ok(Python::attach(flush)?)
    }
}

/// A binary Python stream as a reader. Its exceptions travel as those of [`StreamWriter`] do.
pub struct StreamReader(Py<PyAny>);

impl StreamReader {
    pub fn new(stream: &Bound<'_, PyAny>) -> PyResult<Self> {
        // `read1` returns what has arrived, where a buffered `read` would wait for more.
        let read = stream.getattr("read1").or_else(|_| stream.getattr("read"));
        let found = class_name(stream);
        let refusal = |_| {
            PyTypeError::new_err(format!(
                "expected a path, bytes or a binary stream, not {found}"
            ))
        };
        read.map(|read| Self(read.unbind())).map_err(refusal)
    }
}

impl Read for StreamReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Python::attach(|py| {
            py.check_signals()?;
            let piece = self.0.bind(py).call1((buffer.len().min(PIECE_BYTES),))?;
            piece.extract::<&[u8]>().map_err(PyErr::from)?.read(buffer)
        })
    }
}
