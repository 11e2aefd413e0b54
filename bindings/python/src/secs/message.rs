//! `tercet.secs.Message`.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tercet_secs::sml::{Counts, Style};
use tercet_secs::{Catalog, Error, ErrorKind, Frame, Item, Message};

use super::arguments::{self, sized};
use super::catalog::PyCatalog;
use super::errors::{text_error, wire_error};
use super::from_python::Converter;
use super::item::{PyItem, abridged};
use super::{to_bytes, to_python};

/// An immutable SECS-II message. `str(message)` is SML.
///
/// `body` is an `Item` or any value that `Item` takes. `None` makes a header-only message, which
/// is not the same as an empty list. `wait` is the W bit, which asks for a reply.
#[pyclass(name = "Message", module = "tercet.secs", frozen, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct PyMessage(pub Arc<Message>);

impl From<Message> for PyMessage {
    fn from(message: Message) -> Self {
        Self(Arc::new(message))
    }
}

impl PyMessage {
    fn size(&self) -> usize {
        self.0
            .body
            .as_ref()
            .map_or(0, |body| body.encoded_len().unwrap_or(usize::MAX))
    }
}

fn body_item(body: Option<&Bound<'_, PyAny>>) -> PyResult<Option<Item>> {
    body.map(|body| Converter::default().item(body)).transpose()
}

fn within<T: TryFrom<i64>>(name: &str, value: i64, largest: i64) -> PyResult<T> {
    let fitted = value.try_into().ok().filter(|_| value <= largest);
    fitted.ok_or_else(|| PyValueError::new_err(format!("{name} {value} is outside 0 to {largest}")))
}

#[pymethods]
impl PyMessage {
    #[new]
    #[pyo3(signature = (stream, function, body=None, *, wait=false, system_bytes=0))]
    fn new(
        stream: i64,
        function: i64,
        body: Option<&Bound<'_, PyAny>>,
        wait: bool,
        system_bytes: i64,
    ) -> PyResult<Self> {
        Ok(Self::from(Message {
            stream: within("stream", stream, Message::MAX_STREAM.into())?,
            function: within("function", function, u8::MAX.into())?,
            wait,
            system_bytes: within("system_bytes", system_bytes, u32::MAX.into())?,
            body: body_item(body)?,
        }))
    }

    /// Read one message from SML in any dialect.
    ///
    /// A wrong list count raises, since it may mean a lost line. Other wrong counts warn, or with
    /// `strict` raise.
    #[staticmethod]
    #[pyo3(signature = (text, *, strict=false, encoding=None))]
    pub fn from_sml(
        text: &Bound<'_, PyAny>,
        strict: bool,
        encoding: Option<&str>,
    ) -> PyResult<Self> {
        let counts = arguments::counts(strict, Counts::StrictLists);
        arguments::read_sml(text, counts, encoding, |reader| reader.only_message()).map(Self::from)
    }

    /// Read the lossless JSON form.
    #[staticmethod]
    fn from_json(text: &Bound<'_, PyAny>) -> PyResult<Self> {
        let json = arguments::text(text)?;
        sized(text.py(), json.len(), || Message::from_json(&json))
            .map(Self::from)
            .map_err(text_error)
    }

    /// Read the HSMS data frame that fills `data`, length included.
    #[staticmethod]
    fn from_frame(data: &Bound<'_, PyAny>) -> PyResult<Self> {
        let bytes = arguments::buffer(data)?;
        let fault = |kind, offset| {
            wire_error(Error {
                kind,
                offset,
                path: Default::default(),
            })
        };
        let frame = Frame::decode(&bytes, u32::MAX as usize).map_err(wire_error)?;
        let frame = frame.ok_or_else(|| fault(ErrorKind::FrameTruncated, bytes.len()))?;
        if let count @ 1.. = bytes.len() - frame.encoded_len() {
            return Err(fault(
                ErrorKind::TrailingBytes { count },
                frame.encoded_len(),
            ));
        }
        if !frame.header.is_data() {
            return Err(PyValueError::new_err(format!(
                "{} is a control frame, not a message",
                frame.header
            )));
        }
        let message = sized(data.py(), bytes.len(), || frame.message());
        message.map(Self::from).map_err(|error| {
            wire_error(Error {
                offset: error.offset + Frame::PREFIX,
                ..error
            })
        })
    }

    /// The subject, 0 to 127.
    #[getter]
    fn stream(&self) -> u8 {
        self.0.stream
    }

    /// Odd for a primary message, the next even number for its reply, 0 for an abort.
    #[getter]
    fn function(&self) -> u8 {
        self.0.function
    }

    /// The W bit: the sender wants a reply.
    #[getter]
    fn wait(&self) -> bool {
        self.0.wait
    }

    /// The number that pairs a reply with its request.
    #[getter]
    fn system_bytes(&self) -> u32 {
        self.0.system_bytes
    }

    /// The body, or `None` for a header-only message.
    #[getter]
    fn body(&self) -> Option<PyItem> {
        PyItem::body_of(&self.0)
    }

    /// The body's natural Python value, or `None` for a header-only message.
    #[getter]
    fn value<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.0
            .body
            .as_ref()
            .map(|body| to_python::value(py, body, None))
            .transpose()
    }

    /// What the standard catalogue calls this message, if it has it.
    #[getter]
    fn name(&self) -> Option<&'static str> {
        Some(
            &Catalog::standard()
                .get(self.0.stream, self.0.function)?
                .name,
        )
    }

    /// The reply to this message: the next function, with the same system bytes.
    #[pyo3(signature = (body=None))]
    fn reply(&self, body: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        Ok(self.0.reply(body_item(body)?).into())
    }

    /// The SxF0 that ends this message's transaction in place of a reply.
    fn abort(&self) -> Self {
        self.0.abort().into()
    }

    /// The whole HSMS frame.
    #[pyo3(signature = (device_id=0))]
    fn to_frame<'py>(&self, py: Python<'py>, device_id: i64) -> PyResult<Bound<'py, PyBytes>> {
        let header = self
            .0
            .header(within("device_id", device_id, u16::MAX.into())?);
        let size = self.0.body.as_ref().map_or(Ok(0), Item::encoded_len);
        let mut prefix = Vec::new();
        (header.and_then(|header| header.encode_into(size?, &mut prefix))).map_err(wire_error)?;
        match &self.0.body {
            Some(body) => to_bytes::encode_after(py, prefix, body),
            None => Ok(PyBytes::new(py, &prefix)),
        }
    }

    /// Classic SML. With a `catalog`, the names of the message and its items appear as comments.
    #[pyo3(signature = (*, one_line=false, encoding=None, catalog=None))]
    fn to_sml(
        &self,
        py: Python<'_>,
        one_line: bool,
        encoding: Option<&str>,
        catalog: Option<&PyCatalog>,
    ) -> PyResult<String> {
        let style = Style {
            one_line,
            encoding: arguments::encoding(encoding)?,
        };
        let Some(PyCatalog(catalog)) = catalog else {
            return Ok(sized(py, self.size(), || style.message(&self.0)));
        };
        let name = catalog
            .get(self.0.stream, self.0.function)
            .map_or("", |known| &known.name);
        let mut text = Vec::new();
        sized(py, self.size(), || {
            style.write_message(&self.0, name, &catalog.comments(&self.0), &mut text)
        });
        Ok(String::from_utf8(text)?)
    }

    /// The lossless JSON form.
    fn to_json(&self, py: Python<'_>) -> String {
        sized(py, self.size(), || self.0.to_json())
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        self.to_sml(py, false, None, None)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        self.to_sml(py, true, None, None).map(abridged)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((
            py.get_type::<Self>().getattr("from_frame")?,
            (self.to_frame(py, 0)?,),
        ))
    }
}
