use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use tercet_semq::{Config, Operator};

use super::arguments::integer;
use super::errors::OrRaise;
use crate::arrays::buffer;
use crate::values::{Reduced, as_json};

/// An operator, its parameter and the number of coordinates in a vector.
#[pyclass(frozen, eq, module = "tercet.semq")]
#[derive(PartialEq)]
pub struct CodecConfig(pub Config);

/// `orbit`'s scale: any object, so that `None` is refused like any other that is not an integer.
pub struct Scale(pub u32);

impl Scale {
    pub const USUAL: Self = Self(Config::DEFAULT_SCALE);
}

impl FromPyObject<'_, '_> for Scale {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        integer("scale", &value).map(Self)
    }
}

impl CodecConfig {
    fn lacks(&self, attribute: &str) -> PyErr {
        PyAttributeError::new_err(format!("{} has no {attribute}", self.0))
    }

    fn parameter_of(&self, operator: Operator) -> PyResult<u32> {
        let parameter = (self.0.operator() == operator).then(|| self.0.parameter());
        parameter.ok_or_else(|| self.lacks(operator.parameter_name()))
    }
}

#[pymethods]
impl CodecConfig {
    /// The sign of each coordinate and one of `bins` (2 to 64) magnitudes.
    #[staticmethod]
    pub fn quant(dim: &Bound<'_, PyAny>, bins: &Bound<'_, PyAny>) -> PyResult<Self> {
        Config::quant(integer("dim", dim)?, integer("bins", bins)?)
            .map(Self)
            .or_raise()
    }

    /// One of `sectors` (2 to 256) angles for each pair of coordinates.
    #[staticmethod]
    pub fn phase(dim: &Bound<'_, PyAny>, sectors: &Bound<'_, PyAny>) -> PyResult<Self> {
        Config::phase(integer("dim", dim)?, integer("sectors", sectors)?)
            .map(Self)
            .or_raise()
    }

    /// The signed digital root of each coordinate times `scale` (1 to 2^30), rounded.
    #[staticmethod]
    #[pyo3(signature = (dim, scale = Scale::USUAL), text_signature = "(dim, scale=50)")]
    pub fn orbit(dim: &Bound<'_, PyAny>, scale: Scale) -> PyResult<Self> {
        Config::orbit(integer("dim", dim)?, scale.0)
            .map(Self)
            .or_raise()
    }

    /// Read the 13 bytes that `to_bytes` gives.
    #[classmethod]
    fn from_bytes(_class: &Bound<'_, PyType>, data: &Bound<'_, PyAny>) -> PyResult<Self> {
        Config::from_bytes(buffer(data)?.as_slice()?)
            .map(Self)
            .or_raise()
    }

    /// The config as a `.semq` file holds it.
    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.0.to_bytes())
    }

    /// The config as reports and floors hold it.
    fn as_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        as_json(py, &self.0)
    }

    /// The rule that turns a unit into a symbol.
    #[getter]
    fn operator<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("tercet.semq.config")?
            .call_method1("Operator", (self.0.operator() as u8,))
    }

    /// Coordinates in a vector.
    #[getter]
    fn dim(&self) -> usize {
        self.0.dim()
    }

    /// The revision of the operator's rule.
    #[getter]
    fn rule_revision(&self) -> u32 {
        Config::RULE_REVISION
    }

    /// Symbols in a row: one for each coordinate, or for each pair with phase.
    #[getter]
    fn units_per_row(&self) -> usize {
        self.0.units_per_row()
    }

    /// Bytes in a packed row.
    #[getter]
    fn bytes_per_vector(&self) -> usize {
        self.0.bytes_per_vector()
    }

    /// `bins`, `sectors` or `scale`.
    #[getter]
    fn parameter_name(&self) -> &'static str {
        self.0.operator().parameter_name()
    }

    /// Quant only: magnitudes for each sign.
    #[getter]
    fn bins(&self) -> PyResult<u32> {
        self.parameter_of(Operator::Quant)
    }

    /// Phase only: angles for each pair.
    #[getter]
    fn sectors(&self) -> PyResult<u32> {
        self.parameter_of(Operator::Phase)
    }

    /// Orbit only: what each coordinate is multiplied by.
    #[getter]
    fn scale(&self) -> PyResult<u32> {
        self.parameter_of(Operator::Orbit)
    }

    /// Quant only: the magnitude at which the last bin would end.
    #[getter]
    fn max_magnitude(&self) -> PyResult<f32> {
        self.0
            .max_magnitude()
            .ok_or_else(|| self.lacks("max_magnitude"))
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        self.to_bytes(py).hash()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py, (Bound<'py, PyBytes>,)> {
        Ok((
            py.get_type::<Self>().getattr("from_bytes")?,
            (self.to_bytes(py),),
        ))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("CodecConfig.{}", self.0)
    }
}
