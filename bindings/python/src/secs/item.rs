//! `tercet.secs.Item`.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator, PyList};
use tercet_secs::sml::{Counts, Style};
use tercet_secs::{Item, Message};

use super::arguments::{self, sized};
use super::errors::text_error;
use super::from_python::Converter;
use super::{to_bytes, to_python};

/// An immutable SECS-II value: a list of items, text, bytes or an array of numbers.
///
/// `Item(value)` takes its format from the value's type: `list`, `tuple` and `dict` (as pairs) are
/// L, `str` is A, `bytes` is B, `bool` is BOOLEAN, `float` is F8, and numpy values keep their
/// dtype. An `int` takes the narrowest width that holds it, or `int_format` if that is given.
/// `Item(value, "U4")` is the same as `U4(value)`. `encoding` is that of text in A, by default
/// UTF-8.
///
/// Items are equal when their formats and bits are. `str(item)` is SML.
#[pyclass(name = "Item", module = "tercet.secs", frozen, eq, hash, sequence)]
pub struct PyItem {
    /// A child shares its parent's tree, so reaching it copies nothing.
    owner: Arc<Message>,
    path: Vec<usize>,
}

impl PyItem {
    pub fn body_of(owner: &Arc<Message>) -> Option<Self> {
        owner.body.is_some().then(|| Self {
            owner: Arc::clone(owner),
            path: Vec::new(),
        })
    }

    pub fn item(&self) -> &Item {
        let item = self
            .owner
            .body
            .as_ref()
            .and_then(|root| root.at(&self.path));
        item.expect("a path is made only for a child that exists")
    }

    fn size(&self) -> usize {
        self.item().encoded_len().unwrap_or(usize::MAX)
    }

    fn child_count(&self) -> PyResult<usize> {
        let children = self.item().as_list().map(<[Item]>::len);
        children.ok_or_else(|| {
            PyTypeError::new_err(format!("{} has no children: use .value", self.format()))
        })
    }

    fn child(&self, index: usize) -> Self {
        Self {
            owner: Arc::clone(&self.owner),
            path: [&self.path[..], &[index]].concat(),
        }
    }
}

impl From<Item> for PyItem {
    fn from(item: Item) -> Self {
        Self {
            owner: Arc::new(Message::new(0, 0, item)),
            path: Vec::new(),
        }
    }
}

impl PartialEq for PyItem {
    fn eq(&self, other: &Self) -> bool {
        self.item() == other.item()
    }
}

impl Hash for PyItem {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.item().hash(state);
    }
}

/// Cuts one line of SML down to what suits a `repr`.
pub fn abridged(sml: String) -> String {
    match sml.char_indices().nth(500) {
        Some((end, _)) => format!("{} ...", &sml[..end]),
        None => sml,
    }
}

#[pymethods]
impl PyItem {
    #[new]
    #[pyo3(signature = (value, format=None, *, int_format=None, encoding=None))]
    fn new(
        value: &Bound<'_, PyAny>,
        format: Option<&str>,
        int_format: Option<&str>,
        encoding: Option<&str>,
    ) -> PyResult<Self> {
        let mut converter = Converter::new(int_format, encoding)?;
        let item = match format {
            Some(name) => converter.item_as(value, arguments::format(name)?),
            None => converter.item(value),
        };
        item.map(Self::from)
    }

    /// Read one item from SML in any dialect. A wrong count warns, or with `strict` raises.
    #[staticmethod]
    #[pyo3(signature = (text, *, strict=false, encoding=None))]
    fn from_sml(text: &Bound<'_, PyAny>, strict: bool, encoding: Option<&str>) -> PyResult<Self> {
        let counts = arguments::counts(strict, Counts::Warn);
        arguments::read_sml(text, counts, encoding, |reader| reader.only_item()).map(Self::from)
    }

    /// Read the lossless JSON form.
    #[staticmethod]
    fn from_json(text: &Bound<'_, PyAny>) -> PyResult<Self> {
        let json = arguments::text(text)?;
        sized(text.py(), json.len(), || Item::from_json(&json))
            .map(Self::from)
            .map_err(text_error)
    }

    /// The format's name in SML, such as "L", "A" or "U4".
    #[getter]
    fn format(&self) -> &'static str {
        self.item().format().name()
    }

    /// The natural Python value: a `list` for L, `str` for text (`bytes` if it is not valid),
    /// `bytes` for B, a number for one number, a `list` for up to 255 and a numpy array for more.
    #[getter]
    fn value<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python::value(py, self.item(), None)
    }

    /// The body of a leaf as it is on the wire, or `None` for a list.
    #[getter]
    fn raw(&self) -> Option<&[u8]> {
        self.item().as_bytes()
    }

    /// Like `value`, with the text of A items read in `encoding`.
    #[pyo3(signature = (*, encoding=None))]
    fn to_value<'py>(
        &self,
        py: Python<'py>,
        encoding: Option<&str>,
    ) -> PyResult<Bound<'py, PyAny>> {
        to_python::value(py, self.item(), arguments::encoding(encoding)?)
    }

    /// The numbers or bytes as a numpy array, however few they are.
    fn to_numpy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python::array(py, self.item())
    }

    /// The item's bytes.
    fn encode<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        to_bytes::encode(py, self.item())
    }

    /// Classic SML. With `encoding`, 8-bit A items are shown as text and not as hex bytes.
    #[pyo3(signature = (*, one_line=false, encoding=None))]
    fn to_sml(&self, py: Python<'_>, one_line: bool, encoding: Option<&str>) -> PyResult<String> {
        let style = Style {
            one_line,
            encoding: arguments::encoding(encoding)?,
        };
        Ok(sized(py, self.size(), || style.item(self.item())))
    }

    /// The lossless JSON form.
    fn to_json(&self, py: Python<'_>) -> String {
        sized(py, self.size(), || self.item().to_json())
    }

    fn __len__(&self) -> usize {
        self.item().len()
    }

    fn __getitem__(&self, index: isize) -> PyResult<Self> {
        let count = self.child_count()?;
        let place = usize::try_from(index)
            .ok()
            .or(count.checked_add_signed(index));
        let child = place
            .filter(|&place| place < count)
            .map(|place| self.child(place));
        child.ok_or_else(|| PyIndexError::new_err(format!("no child {index} in a list of {count}")))
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, (0..self.child_count()?).map(|index| self.child(index)))?.try_iter()
    }

    fn __bytes__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        self.encode(py)
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        self.to_sml(py, false, None)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        self.to_sml(py, true, None).map(abridged)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((
            py.import("tercet.secs")?.getattr("decode")?,
            (self.encode(py)?,),
        ))
    }
}
