//! Python values as items.

use numpy::{Element, PyArray1, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMemoryView, PyString, PyTuple,
};
use tercet_secs::{Encoding, ErrorKind, Format, Id, Item, MAX_DEPTH, Number, Path};

use super::arguments;
use super::errors::wire_error;
use super::item::PyItem;

/// Turns values into items. The default takes the narrowest width for an `int`, and UTF-8 for A.
#[derive(Default)]
pub struct Converter {
    int_format: Option<Format>,
    encoding: Option<&'static Encoding>,
    /// The place of the value being converted.
    path: Vec<usize>,
}

impl Converter {
    pub fn new(int_format: Option<&str>, encoding: Option<&str>) -> PyResult<Self> {
        let int_format = int_format.map(arguments::format).transpose()?;
        Ok(Self {
            int_format,
            encoding: arguments::encoding(encoding)?,
            path: Vec::new(),
        })
    }

    /// The item whose format the value's type suggests.
    pub fn item(&mut self, value: &Bound<'_, PyAny>) -> PyResult<Item> {
        if let Ok(item) = value.cast_exact::<PyItem>() {
            Ok(item.get().item().clone())
        } else if let Ok(flag) = value.cast_exact::<PyBool>() {
            Ok(flag.is_true().into())
        } else if value.is_instance_of::<PyInt>() {
            let number = integer(value)?;
            let widest = if number < 0 { Format::I8 } else { Format::U8 };
            let item = match self.int_format {
                Some(format) => Id::Int(number).to_item_as(format),
                None => (number <= u64::MAX.into()).then(|| Id::Int(number).to_item()),
            };
            item.ok_or_else(|| self.misfit(value, self.int_format.unwrap_or(widest)))
        } else if let Ok(text) = value.cast::<PyString>() {
            self.text(text, Format::A)
        } else if let Ok(list) = value.cast::<PyList>() {
            self.list(list.iter())
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.list(tuple.iter())
        } else if let Ok(number) = value.cast::<PyFloat>() {
            Ok(number.value().into())
        } else if let Ok(pairs) = value.cast::<PyDict>() {
            self.list(pairs.items().iter())
        } else if is_bytes(value) {
            Ok(Item::binary(arguments::buffer(value)?))
        } else if value.hasattr("dtype")? {
            self.array(value, None)
        } else {
            let message = format!("{} has no SECS-II format", value.get_type().name()?);
            Err(PyTypeError::new_err(self.placed(&message)))
        }
    }

    pub fn list<'py>(
        &mut self,
        children: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
    ) -> PyResult<Item> {
        if self.path.len() == MAX_DEPTH {
            let path = Path(self.path.clone());
            return Err(wire_error(tercet_secs::Error {
                kind: ErrorKind::TooDeep,
                offset: 0,
                path,
            }));
        }
        let mut items = Vec::with_capacity(children.len());
        for (index, child) in children.enumerate() {
            self.path.push(index);
            items.push(self.item(&child)?);
            self.path.pop();
        }
        Item::try_list(items).map_err(wire_error)
    }

    /// An item of the given format from one value or a sequence of them.
    pub fn item_as(&mut self, value: &Bound<'_, PyAny>, format: Format) -> PyResult<Item> {
        let holds_numbers = format.is_integer() || format.is_float() || format == Format::BOOLEAN;
        if let Ok(text) = value.cast::<PyString>() {
            return self.text(text, format);
        } else if format == Format::L {
            return self.list(value.try_iter()?.collect::<PyResult<Vec<_>>>()?.into_iter());
        } else if is_bytes(value) && !holds_numbers {
            return Item::from_bytes(format, &arguments::buffer(value)?).map_err(wire_error);
        } else if format.is_text() {
            return Err(PyTypeError::new_err(format!("{format} takes str or bytes")));
        }
        let mut bytes = Vec::new();
        if value.is_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>() {
            self.element(value, format, &mut bytes)?;
        } else if !value.is_instance_of::<PyTuple>() && value.hasattr("dtype")? {
            return self.array(value, Some(format));
        } else {
            value
                .try_iter()?
                .try_for_each(|element| self.element(&element?, format, &mut bytes))?;
        }
        Item::from_bytes(format, &bytes).map_err(wire_error)
    }

    fn element(&self, value: &Bound<'_, PyAny>, format: Format, out: &mut Vec<u8>) -> PyResult<()> {
        let bits = match format {
            Format::F8 => Some(value.extract::<f64>()?.to_bits()),
            Format::F4 => {
                let wide = value.extract::<f64>()?;
                ((wide as f32).is_finite() == wide.is_finite())
                    .then(|| (wide as f32).to_bits().into())
            }
            _ => {
                // A numpy bool is not an integer to Python.
                let number = integer(value)
                    .or_else(|error| value.extract::<bool>().map(i128::from).or(Err(error)))?;
                format
                    .range()
                    .unwrap_or(0..=255)
                    .contains(&number)
                    .then_some(number as u64)
            }
        };
        let bits = bits.ok_or_else(|| self.misfit(value, format))?;
        out.extend_from_slice(&bits.to_be_bytes()[8 - format.element_size()..]);
        Ok(())
    }

    fn text(&self, text: &Bound<'_, PyString>, format: Format) -> PyResult<Item> {
        let item = match (format, text.to_str()?, self.encoding) {
            (Format::A, text, None) => Some(text.into()),
            (Format::A, text, Some(encoding)) => Item::encoded(text, encoding),
            (Format::J, text, _) => Item::jis8(text),
            (Format::C, text, _) => Some(Item::ucs2(text)),
            _ => {
                return Err(PyTypeError::new_err(format!(
                    "{format} does not take a str"
                )));
            }
        };
        item.ok_or_else(|| self.misfit(text, format))
    }

    /// A numpy array or scalar, in the format of its dtype or converted to `wanted` without loss.
    fn array(&mut self, value: &Bound<'_, PyAny>, wanted: Option<Format>) -> PyResult<Item> {
        let numpy = value.py().import("numpy")?;
        let array = numpy
            .call_method1("atleast_1d", (value,))?
            .cast_into::<PyUntypedArray>()?;
        if array.ndim() != 1 {
            return Err(PyValueError::new_err(self.placed(
                "an item's array has one dimension: use ravel(), or a list of rows",
            )));
        }
        let native = array
            .getattr("dtype")?
            .call_method1("newbyteorder", ("=",))?;
        let array = numpy.call_method1("require", (array, native, "CA"))?;
        let readers = [
            leaf::<f32>,
            leaf::<f64>,
            leaf::<u8>,
            leaf::<u16>,
            leaf::<u32>,
            leaf::<u64>,
            leaf::<i8>,
            leaf::<i16>,
            leaf::<i32>,
            leaf::<i64>,
        ];
        let is_flags = array.cast::<PyArray1<bool>>().is_ok();
        // A numpy bool may hold any byte, which a Rust bool may not.
        let item = if is_flags {
            let bytes = arguments::buffer(&array)?;
            Item::from_bytes(Format::BOOLEAN, &bytes).ok()
        } else {
            readers.iter().find_map(|read| read(&array))
        };
        match (item, wanted) {
            (Some(item), None) => Ok(item),
            (Some(item), Some(format)) => {
                item.convert(format)
                    .map_err(|index| match array.get_item(index) {
                        Ok(element) => self.misfit(&element, format),
                        Err(error) => error,
                    })
            }
            (None, Some(format)) => self.item_as(&array.call_method0("tolist")?, format),
            (None, None) => Err(PyTypeError::new_err(self.placed(&format!(
                "dtype {} has no SECS-II format",
                array.getattr("dtype")?
            )))),
        }
    }

    fn misfit(&self, value: &Bound<'_, PyAny>, format: Format) -> PyErr {
        let shown: String = value
            .str()
            .map(|text| text.to_string_lossy().chars().take(60).collect())
            .unwrap_or_default();
        let holds = match (format.range(), self.encoding) {
            (Some(range), _) => format!(
                ", which holds whole numbers from {} to {}",
                range.start(),
                range.end()
            ),
            (_, Some(encoding)) if format == Format::A => format!(" in {}", encoding.name()),
            _ => String::new(),
        };
        PyValueError::new_err(self.placed(&format!("{shown} does not fit {format}{holds}")))
    }

    fn placed(&self, message: &str) -> String {
        match self.path[..] {
            [] => message.to_owned(),
            _ => format!("item {}: {message}", Path(self.path.clone())),
        }
    }
}

/// An integer too large for any format comes out as `i128::MAX`, which fits none.
fn integer(value: &Bound<'_, PyAny>) -> PyResult<i128> {
    match value.extract::<i64>() {
        Ok(number) => Ok(number.into()),
        Err(error) if error.is_instance_of::<PyTypeError>(value.py()) => Err(error),
        Err(_) => Ok(value.extract::<u64>().map_or(i128::MAX, i128::from)),
    }
}

fn is_bytes(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyByteArray>()
        || value.is_instance_of::<PyMemoryView>()
}

fn leaf<T: Number + Element>(array: &Bound<'_, PyAny>) -> Option<Item> {
    let array = array.cast::<PyArray1<T>>().ok()?.try_readonly().ok()?;
    Some(Item::from_slice(array.as_slice().ok()?))
}
