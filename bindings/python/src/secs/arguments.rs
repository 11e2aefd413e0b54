//! Arguments that several functions take.

use std::borrow::Cow;

use pyo3::exceptions::{PyLookupError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyMemoryView, PyString};
use tercet_secs::sml::{self, Counts, Options, Reader};
use tercet_secs::{Encoding, Format};

use super::errors::{SmlWarning, text_error};

/// Below this many bytes, work ends sooner than another thread could start.
const WORTH_DETACHING: usize = 64 << 10;

/// Runs `work` on `size` bytes, without the interpreter if that is many.
pub fn sized<T: Send>(py: Python<'_>, size: usize, work: impl FnOnce() -> T + Send) -> T {
    if size < WORTH_DETACHING {
        work()
    } else {
        py.detach(work)
    }
}

/// `bytes` in place, or a copy of any other buffer, which might change while it is read.
pub fn buffer<'a>(data: &'a Bound<'_, PyAny>) -> PyResult<Cow<'a, [u8]>> {
    if let Ok(bytes) = data.cast::<PyBytes>() {
        return Ok(bytes.as_bytes().into());
    }
    if let Ok(bytes) = data.cast::<PyByteArray>() {
        return Ok(bytes.to_vec().into());
    }
    let copy = PyMemoryView::from(data)?.call_method0("tobytes")?;
    Ok(copy.cast::<PyBytes>()?.as_bytes().to_vec().into())
}

/// A `str` as UTF-8, or a buffer.
pub fn text<'a>(data: &'a Bound<'_, PyAny>) -> PyResult<Cow<'a, [u8]>> {
    match data.cast::<PyString>() {
        Ok(text) => Ok(text.to_str()?.as_bytes().into()),
        Err(_) => buffer(data),
    }
}

pub fn encoding(name: Option<&str>) -> PyResult<Option<&'static Encoding>> {
    let Some(name) = name else { return Ok(None) };
    match Encoding::for_label(name.as_bytes()).filter(|found| found.is_ascii_compatible()) {
        None => Err(PyLookupError::new_err(format!(
            "unknown encoding {name}: try utf-8, latin1, gbk, big5, shift_jis, euc-jp or euc-kr"
        ))),
        known => Ok(known),
    }
}

pub fn format(name: &str) -> PyResult<Format> {
    Format::from_name(name).ok_or_else(|| {
        PyValueError::new_err(format!(
            "{name} is not a format such as L, A, B, BOOLEAN, U4 or F8"
        ))
    })
}

pub fn counts(strict: bool, otherwise: Counts) -> Counts {
    if strict { Counts::Strict } else { otherwise }
}

/// Reads SML with `read`, and issues its warnings.
pub fn read_sml<T: Send>(
    source: &Bound<'_, PyAny>,
    counts: Counts,
    encoding_name: Option<&str>,
    read: impl Fn(&mut Reader<'_>) -> Result<T, sml::Error> + Sync,
) -> PyResult<T> {
    let (py, source) = (source.py(), text(source)?);
    let attempt = |options: Options| {
        sized(py, source.len(), || {
            let mut reader = Reader::new(&source, &options);
            read(&mut reader).map(|value| (value, reader.warnings()))
        })
    };
    let options = Options {
        counts,
        encoding: encoding(encoding_name)?,
        now: None,
    };
    // Few texts have a `<NOW>`, and asking Python the time takes longer than most take to read.
    let (value, warnings) = match attempt(options) {
        Err(error) if error.kind() == sml::ErrorKind::Value => attempt(Options {
            now: local_time(py)?,
            ..options
        }),
        outcome => outcome,
    }
    .map_err(text_error)?;
    for warning in warnings {
        py.import("warnings")?
            .call_method1("warn", (warning.to_string(), py.get_type::<SmlWarning>()))?;
    }
    Ok(value)
}

fn local_time(py: Python<'_>) -> PyResult<Option<[u8; 16]>> {
    let now = py
        .import("datetime")?
        .getattr("datetime")?
        .call_method0("now")?;
    let digits: String = now
        .call_method1("strftime", ("%Y%m%d%H%M%S%f",))?
        .extract()?;
    Ok(digits.as_bytes().first_chunk().copied())
}
