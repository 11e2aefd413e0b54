//! `tercet.secs.Catalog`.

use std::borrow::Cow;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList, PyTuple};
use tercet_secs::Catalog;
use tercet_secs::catalog::Definition;

use super::errors::text_error;
use super::message::PyMessage;

/// The standard messages, with entries added or overridden from a TOML file at `path`, or from
/// the text `toml`. Iterating gives each `Definition`.
#[pyclass(name = "Catalog", module = "tercet.secs", frozen)]
pub struct PyCatalog(pub Cow<'static, Catalog>);

/// One message of a `Catalog`.
#[pyclass(name = "Definition", module = "tercet.secs", frozen, get_all)]
pub struct PyDefinition {
    /// The stream.
    stream: u8,
    /// The function.
    function: u8,
    /// What the message is called.
    name: String,
    /// Who sends it: "host", "equipment" or "both".
    sender: String,
    /// Whether it has the W bit: "required", "optional" or "none".
    reply: String,
    /// Whether it changes nothing in a tool.
    read_only: bool,
    /// The shape of its body, such as "{SVID*}".
    body: String,
}

impl PyDefinition {
    fn new((stream, function, definition): (u8, u8, &Definition)) -> Self {
        Self {
            stream,
            function,
            name: definition.name.clone(),
            sender: format!("{:?}", definition.from).to_lowercase(),
            reply: format!("{:?}", definition.reply).to_lowercase(),
            read_only: definition.read_only,
            body: definition.body.to_string(),
        }
    }
}

#[pymethods]
impl PyDefinition {
    fn __repr__(&self) -> String {
        format!(
            "<S{}F{} {}: {}>",
            self.stream, self.function, self.name, self.body
        )
    }
}

/// A way in which a message differs from its definition.
#[pyclass(name = "Finding", module = "tercet.secs", frozen)]
pub struct PyFinding(tercet_secs::catalog::Finding);

#[pymethods]
impl PyFinding {
    /// The child to take at each level to reach the item, or `None` for the message as a whole.
    #[getter]
    fn path<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        self.0
            .item
            .as_ref()
            .map(|(_, path)| PyTuple::new(py, &path.0))
            .transpose()
    }

    /// What was expected, and what was found.
    #[getter]
    fn message(&self) -> &str {
        &self.0.message
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}

#[pymethods]
impl PyCatalog {
    #[new]
    #[pyo3(signature = (path=None, *, toml=None))]
    fn new(py: Python<'_>, path: Option<PathBuf>, toml: Option<&str>) -> PyResult<Self> {
        // Python reads the file, so that its error names it.
        let read = |path: PathBuf| {
            path.into_pyobject(py)?
                .call_method1("read_text", ("utf-8-sig",))?
                .extract::<String>()
        };
        let file = path.map(read).transpose()?;
        let mut catalog = Cow::Borrowed(Catalog::standard());
        for text in file.as_deref().into_iter().chain(toml) {
            catalog.to_mut().load(text).map_err(text_error)?;
        }
        Ok(Self(catalog))
    }

    /// A message's definition, if there is one.
    fn get(&self, stream: u8, function: u8) -> Option<PyDefinition> {
        Some(PyDefinition::new((
            stream,
            function,
            self.0.get(stream, function)?,
        )))
    }

    /// Up to a thousand ways in which `message` differs from its definition, if it has one.
    fn check(&self, message: &PyMessage) -> Vec<PyFinding> {
        self.0
            .check(&message.0)
            .into_iter()
            .map(PyFinding)
            .collect()
    }

    /// What `code` means in a data item such as "HCACK".
    fn meaning(&self, item: &str, code: u8) -> Option<&str> {
        self.0.meaning(item, code)
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.0.iter().map(PyDefinition::new).collect::<Vec<_>>())?.try_iter()
    }
}
