//! Arguments into the library's values. One of the wrong class is `InvalidInput`, as in SEMQ.

use std::path::PathBuf;

use numpy::{
    Element, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::PyClass;
use pyo3::exceptions::PyUnicodeDecodeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyString};
use tercet_semq::{IdKind, Manifest};

use super::errors::{OrRaise, invalid, invalid_input};
use crate::arrays::{buffer, row_major, unfilled};
use crate::files::{as_path, is_bytes};
use crate::values::class_name;

/// `value` as one of this package's classes.
pub fn instance<'a, 'py, T: PyClass>(
    name: &str,
    value: &'a Bound<'py, PyAny>,
) -> PyResult<&'a Bound<'py, T>> {
    value.cast().map_err(|_| {
        let expected = T::type_object(value.py())
            .name()
            .map(|name| name.to_string());
        let found = class_name(value);
        invalid(format!(
            "{name} must be of class {}, not {found}",
            expected.unwrap_or_default()
        ))
    })
}

/// A Python or NumPy integer in the range of `T`. A bool is not one.
pub fn try_integer<T: TryFrom<u64>>(value: &Bound<'_, PyAny>) -> Option<T> {
    let number: u64 = Some(value)
        .filter(|value| !value.is_instance_of::<PyBool>())?
        .extract()
        .ok()?;
    number.try_into().ok()
}

pub fn integer<T: TryFrom<u64>>(name: &str, value: &Bound<'_, PyAny>) -> PyResult<T> {
    let bits = 8 * size_of::<T>();
    try_integer(value).ok_or_else(|| {
        invalid(format!(
            "{name} must be an int in [0, 2^{bits}), not {value:?}"
        ))
    })
}

pub fn id_kind(value: &Bound<'_, PyAny>) -> PyResult<IdKind> {
    value.str()?.to_string_lossy().parse().or_raise()
}

pub fn manifest(value: Option<&Bound<'_, PyAny>>) -> PyResult<Manifest> {
    let Some(value) = value else {
        return Ok(Manifest::new());
    };
    let pairs = value.cast::<PyDict>().map_err(|_| {
        invalid(format!(
            "the manifest must be a dict, not {}",
            class_name(value)
        ))
    })?;
    let text =
        |value: &Bound<'_, PyAny>| Some(value.cast::<PyString>().ok()?.to_str().ok()?.to_owned());
    let pair = |((key, value), index)| {
        text(&key).zip(text(&value)).ok_or_else(|| {
            let fault = "keys and values must be str, without lone surrogates";
            invalid_input(format!("manifest key {key:?}: {fault}")).at_field(index)
        })
    };
    pairs
        .iter()
        .zip(0..)
        .map(pair)
        .collect::<Result<_, _>>()
        .or_raise()
}

/// A 2-D array of exactly `T` with one row of `width` values for each id. `None` has no rows.
pub fn matrix<'py, T: Element>(
    name: &str,
    value: &Bound<'py, PyAny>,
    (ids, width): (usize, usize),
) -> PyResult<PyReadonlyArray2<'py, T>> {
    let py = value.py();
    if value.is_none() && ids == 0 {
        return row_major(&unfilled(py, &[0, width])?);
    }
    let Ok(array) = value.cast::<PyArray2<T>>() else {
        let found = match value.cast::<PyUntypedArray>() {
            Ok(array) => format!("a {}-D array of {}", array.ndim(), array.dtype()),
            Err(_) => class_name(value),
        };
        let expected = T::get_dtype(py);
        return Err(invalid(format!(
            "{name} must be a 2-D NumPy array of {expected}, not {found}"
        )));
    };
    match *array.shape() {
        [_, found] if found != width => Err(invalid(format!(
            "{name} must have {width} columns, not {found}"
        ))),
        [found, _] if found != ids => Err(invalid(format!("{ids} ids but {found} {name}"))),
        _ => row_major(array),
    }
}

/// What `load` was given. A stream is read to its end.
pub enum Source<'py> {
    Path(PathBuf),
    Bytes(PyReadonlyArray1<'py, u8>),
    Text(Bound<'py, PyString>),
}

impl<'py> Source<'py> {
    pub fn new(source: &Bound<'py, PyAny>) -> PyResult<Self> {
        if is_bytes(source) {
            return buffer(source).map(Self::Bytes);
        }
        if let Some(path) = as_path(source) {
            return Ok(Self::Path(path));
        }
        if !source.hasattr("read")? {
            let found = class_name(source);
            return Err(invalid(format!(
                "load takes a path, bytes or a stream, not {found}"
            )));
        }
        let content = source.call_method0("read").map_err(|error| {
            match error.is_instance_of::<PyUnicodeDecodeError>(source.py()) {
                true => invalid("the stream cannot be read as text; open it in binary mode"),
                false => error,
            }
        })?;
        match content.cast::<PyString>() {
            Ok(text) => Ok(Self::Text(text.clone())),
            Err(_) => buffer(&content).map(Self::Bytes),
        }
    }
}
