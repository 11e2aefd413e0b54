//! The functions of `tercet.secs`.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};
use tercet_secs::sml::Counts;
use tercet_secs::{Content, Format, Item};

use super::arguments::{self, sized};
use super::errors::{text_error, wire_error};
use super::from_python::Converter;
use super::item::PyItem;
use super::message::PyMessage;
use super::{to_bytes, to_python};

/// The bytes of an `Item`, or of any value that `Item` takes.
#[pyfunction]
#[pyo3(signature = (value, *, int_format=None, encoding=None))]
fn encode<'py>(
    value: &Bound<'py, PyAny>,
    int_format: Option<&str>,
    encoding: Option<&str>,
) -> PyResult<Bound<'py, PyBytes>> {
    match value.cast_exact::<PyItem>() {
        Ok(built) => to_bytes::encode(value.py(), built.get().item()),
        Err(_) => to_bytes::encode(
            value.py(),
            &Converter::new(int_format, encoding)?.item(value)?,
        ),
    }
}

/// The item that fills `data`.
#[pyfunction]
fn decode(data: &Bound<'_, PyAny>) -> PyResult<PyItem> {
    let bytes = arguments::buffer(data)?;
    sized(data.py(), bytes.len(), || Item::decode(&bytes))
        .map(PyItem::from)
        .map_err(wire_error)
}

/// The item that starts at `offset`, and the offset after it.
#[pyfunction]
fn decode_at(data: &Bound<'_, PyAny>, offset: usize) -> PyResult<(PyItem, usize)> {
    // Nothing is copied, since a loop calls this once for each item of one long buffer.
    let decoded = match data.cast::<PyBytes>() {
        Ok(bytes) => Item::decode_at(bytes.as_bytes(), offset),
        Err(_) => Item::decode_at(crate::arrays::buffer(data)?.as_slice()?, offset),
    };
    let (item, end) = decoded.map_err(wire_error)?;
    Ok((item.into(), end))
}

/// The same as `decode(data).value`, in one step.
#[pyfunction]
#[pyo3(signature = (data, *, encoding=None))]
fn decode_value<'py>(
    data: &Bound<'py, PyAny>,
    encoding: Option<&str>,
) -> PyResult<Bound<'py, PyAny>> {
    to_python::decode(
        data.py(),
        &arguments::buffer(data)?,
        arguments::encoding(encoding)?,
    )
}

/// Every message and bare item of an SML text. Wrong counts warn once, or with `strict` raise.
#[pyfunction]
#[pyo3(signature = (text, *, strict=false, encoding=None))]
fn parse_sml(
    text: &Bound<'_, PyAny>,
    strict: bool,
    encoding: Option<&str>,
) -> PyResult<Vec<Py<PyAny>>> {
    let counts = arguments::counts(strict, Counts::Warn);
    let all: Vec<_> = arguments::read_sml(text, counts, encoding, |reader| {
        reader.map(|entry| Ok(entry?.content)).collect()
    })?;
    let objects = all.into_iter().map(|content| match content {
        Content::Message(message) => PyMessage::from(message).into_py_any(text.py()),
        Content::Item(item) => PyItem::from(item).into_py_any(text.py()),
    });
    objects.collect()
}

/// The bytes of hex as people paste it: plain, with commas or 0x, or an xxd or Wireshark dump.
#[pyfunction]
fn parse_hex<'py>(text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
    let source = arguments::text(text)?;
    let dump = sized(text.py(), source.len(), || tercet_secs::hex::parse(&source));
    Ok(PyBytes::new(text.py(), &dump.map_err(text_error)?.bytes))
}

/// Each byte of an item beside its meaning. For faulty bytes, the last row names the fault.
#[pyfunction]
#[pyo3(signature = (data, *, encoding=None))]
fn explain(data: &Bound<'_, PyAny>, encoding: Option<&str>) -> PyResult<String> {
    let (bytes, encoding) = (arguments::buffer(data)?, arguments::encoding(encoding)?);
    let mut rows = String::new();
    // The rows show the fault.
    let _ = sized(data.py(), bytes.len(), || {
        tercet_secs::explain(&bytes, 0, &[], encoding, &mut rows)
    });
    Ok(rows)
}

/// A list of the arguments, each an `Item` or any value that `Item` takes.
#[pyfunction(name = "L", signature = (*children))]
fn list(children: &Bound<'_, PyTuple>) -> PyResult<PyItem> {
    Converter::default().list(children.iter()).map(PyItem::from)
}

/// Format 22 with encoding number 2: UTF-8 text.
#[pyfunction(name = "W", signature = (text=""))]
fn utf8(text: &str) -> PyItem {
    Item::utf8(text).into()
}

fn text_item(
    py: Python<'_>,
    text: Option<&Bound<'_, PyAny>>,
    format: Format,
    encoding: Option<&str>,
) -> PyResult<PyItem> {
    let empty = PyString::new(py, "");
    Converter::new(None, encoding)?
        .item_as(text.unwrap_or(&empty), format)
        .map(PyItem::from)
}

/// An A item: `bytes` as they are, or a `str` in `encoding`, by default UTF-8.
#[pyfunction(name = "A", signature = (text=None, *, encoding=None))]
fn ascii(
    py: Python<'_>,
    text: Option<&Bound<'_, PyAny>>,
    encoding: Option<&str>,
) -> PyResult<PyItem> {
    text_item(py, text, Format::A, encoding)
}

/// A J item: `bytes` as they are, or a `str` in JIS X 0201.
#[pyfunction(name = "J", signature = (text=None))]
fn jis8(py: Python<'_>, text: Option<&Bound<'_, PyAny>>) -> PyResult<PyItem> {
    text_item(py, text, Format::J, None)
}

/// Format 22: `bytes` as they are, or a `str` as 16-bit characters with no encoding number.
#[pyfunction(name = "C", signature = (text=None))]
fn ucs2(py: Python<'_>, text: Option<&Bound<'_, PyAny>>) -> PyResult<PyItem> {
    text_item(py, text, Format::C, None)
}

macro_rules! arrays {
    ($($function:ident $format:ident $name:literal $holds:literal),*) => {
        $(
            #[doc = concat!("An item of ", $holds, ": the arguments, or one sequence or numpy array.")]
            #[pyfunction(name = $name, signature = (*values))]
            fn $function(values: &Bound<'_, PyTuple>) -> PyResult<PyItem> {
                let values = match values.len() {
                    1 => values.get_item(0)?,
                    _ => values.clone().into_any(),
                };
                Converter::default().item_as(&values, Format::$format).map(PyItem::from)
            }
        )*

        fn register_arrays(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($function, module)?)?;)*
            Ok(())
        }
    };
}

arrays!(
    binary B "B" "bytes",
    boolean BOOLEAN "BOOLEAN" "booleans",
    float4 F4 "F4" "4-byte floats",
    float8 F8 "F8" "8-byte floats",
    unsigned1 U1 "U1" "1-byte unsigned integers",
    unsigned2 U2 "U2" "2-byte unsigned integers",
    unsigned4 U4 "U4" "4-byte unsigned integers",
    unsigned8 U8 "U8" "8-byte unsigned integers",
    signed1 I1 "I1" "1-byte signed integers",
    signed2 I2 "I2" "2-byte signed integers",
    signed4 I4 "I4" "4-byte signed integers",
    signed8 I8 "I8" "8-byte signed integers"
);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    macro_rules! add {
        ($($function:ident),*) => { $(module.add_function(wrap_pyfunction!($function, module)?)?;)* };
    }
    add!(
        encode,
        decode,
        decode_at,
        decode_value,
        parse_sml,
        parse_hex,
        explain
    );
    add!(list, ascii, jis8, ucs2, utf8);
    register_arrays(module)
}
