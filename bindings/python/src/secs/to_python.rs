//! Items as natural Python values.

use numpy::{Element, PyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};
use tercet_secs::{Array, Encoding, Item, Leaf, Number, Value, Visitor};

use super::errors::wire_error;

/// Arrays of this many numbers or more become numpy arrays.
const LARGE: usize = 256;

type Object<'py> = PyResult<Bound<'py, PyAny>>;

pub fn value<'py>(
    py: Python<'py>,
    item: &Item,
    encoding: Option<&'static Encoding>,
) -> Object<'py> {
    if let Some(leaf) = item.as_leaf() {
        return leaf_value(py, leaf, encoding, LARGE);
    }
    let mut builder = Builder::new(py, encoding);
    item.visit(&mut builder);
    builder.finish()
}

/// The value of the item that fills `bytes`, with no item built on the way.
pub fn decode<'py>(
    py: Python<'py>,
    bytes: &[u8],
    encoding: Option<&'static Encoding>,
) -> Object<'py> {
    let mut builder = Builder::new(py, encoding);
    tercet_secs::visit(bytes, &mut builder).map_err(wire_error)?;
    builder.finish()
}

pub fn array<'py>(py: Python<'py>, item: &Item) -> Object<'py> {
    match item.as_leaf().map(|leaf| (leaf, leaf.value())) {
        Some((_, Value::Binary(bytes) | Value::Unknown(bytes))) => {
            Ok(PyArray1::from_slice(py, bytes).into_any())
        }
        Some((leaf, _)) if !leaf.format().is_text() => leaf_value(py, leaf, None, 0),
        _ => Err(PyTypeError::new_err(format!(
            "{} holds no numbers",
            item.format()
        ))),
    }
}

#[inline(always)]
fn leaf_value<'py>(
    py: Python<'py>,
    leaf: Leaf<'_>,
    encoding: Option<&'static Encoding>,
    large: usize,
) -> Object<'py> {
    match leaf.value() {
        Value::Binary(bytes) | Value::Unknown(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Value::Ascii(bytes) if bytes.is_ascii() => Ok(PyString::from_bytes(py, bytes)?.into_any()),
        Value::Ascii(bytes) | Value::Jis8(bytes) | Value::Localized(bytes) => {
            match leaf.text(encoding) {
                Some(text) => Ok(PyString::new(py, &text).into_any()),
                None => Ok(PyBytes::new(py, bytes).into_any()),
            }
        }
        Value::Boolean(values) => numbers(py, values, large),
        Value::I1(values) => numbers(py, values, large),
        Value::I2(values) => numbers(py, values, large),
        Value::I4(values) => numbers(py, values, large),
        Value::I8(values) => numbers(py, values, large),
        Value::U1(values) => numbers(py, values, large),
        Value::U2(values) => numbers(py, values, large),
        Value::U4(values) => numbers(py, values, large),
        Value::U8(values) => numbers(py, values, large),
        Value::F4(values) => numbers(py, values, large),
        Value::F8(values) => numbers(py, values, large),
    }
}

#[inline(always)]
fn numbers<'py, T: Number + Element + IntoPyObject<'py>>(
    py: Python<'py>,
    values: Array<'_, T>,
    large: usize,
) -> Object<'py> {
    match values.single() {
        _ if values.len() >= large => Ok(PyArray1::from_vec(py, values.to_vec()).into_any()),
        Some(only) => only.into_bound_py_any(py),
        None => Ok(PyList::new(py, values)?.into_any()),
    }
}

struct Builder<'py> {
    py: Python<'py>,
    encoding: Option<&'static Encoding>,
    /// The finished children of every open list.
    values: Vec<Bound<'py, PyAny>>,
    starts: Vec<usize>,
    error: Option<PyErr>,
}

impl<'py> Builder<'py> {
    fn new(py: Python<'py>, encoding: Option<&'static Encoding>) -> Self {
        Self {
            py,
            encoding,
            values: Vec::with_capacity(32),
            starts: Vec::new(),
            error: None,
        }
    }

    #[inline(always)]
    fn push(&mut self, value: Object<'py>) {
        match value {
            Ok(value) => self.values.push(value),
            Err(error) => self.error = Some(error),
        }
    }

    fn finish(mut self) -> Object<'py> {
        self.error
            .map_or_else(|| self.values.pop().into_bound_py_any(self.py), Err)
    }
}

impl Visitor<'_> for Builder<'_> {
    #[inline]
    fn leaf(&mut self, leaf: Leaf<'_>) {
        self.push(leaf_value(self.py, leaf, self.encoding, LARGE));
    }

    fn open(&mut self, _: usize) {
        self.starts.push(self.values.len());
    }

    fn close(&mut self) {
        let list = PyList::new(self.py, self.values.drain(self.starts.pop().unwrap_or(0)..));
        self.push(list.map(Bound::into_any));
    }
}
