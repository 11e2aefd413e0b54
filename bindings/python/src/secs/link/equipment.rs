//! The calls of a GEM equipment, and its model.

use std::fs::File;
use std::io::read_to_string;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tercet_hsms::gem::{ControlState, Equipment, Model};

use super::call::{Call, Engine};
use super::convert::{exception, id, item, natural};
use super::endpoint::nothing;
use crate::files::os_error;
use crate::secs::errors::text_error;

/// A tool's variables, events, alarms, commands and scripted replies, read from TOML text.
///
/// `Model()` is the stock tool, whose text is `STOCK_MODEL`. A fault raises `secs.TextError`.
#[pyclass(name = "Model", module = "tercet.hsms", frozen)]
pub struct PyModel(pub Model);

#[pymethods]
impl PyModel {
    #[new]
    #[pyo3(signature = (toml=None))]
    fn new(toml: Option<&str>) -> PyResult<Self> {
        Model::from_toml(toml.unwrap_or(Model::STOCK_TOML))
            .map(Self)
            .map_err(text_error)
    }

    /// Read a model file.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        let text = File::open(&path).and_then(|file| read_to_string(tercet_files::text(file)));
        Self::new(Some(&text.map_err(|error| os_error(error, &path))?))
    }
}

#[pyclass(module = "tercet._native.hsms", frozen)]
pub struct EquipmentCalls {
    pub tool: Equipment,
    pub engine: Engine,
}

#[pymethods]
impl EquipmentCalls {
    fn get(&self, variable: &Bound<'_, PyAny>) -> PyResult<Py<PyAny>> {
        natural(
            variable.py(),
            &self.tool.get(id(variable)?).map_err(exception)?,
        )
    }

    fn set(&self, variable: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<()> {
        self.tool
            .set(id(variable)?, item(value)?)
            .map_err(exception)
    }

    fn control(&self) -> &'static str {
        self.tool.control().name()
    }

    fn set_control(&self, state: &str) -> PyResult<Call> {
        use ControlState::*;
        let states = [EquipmentOffline, AttemptOnline, HostOffline, Local, Remote];
        let Some(state) = states.into_iter().find(|known| known.name() == state) else {
            let names = states.map(ControlState::name).join(", ");
            return Err(PyValueError::new_err(format!(
                "{state} is not one of {names}"
            )));
        };
        let tool = self.tool.clone();
        Ok(self
            .engine
            .call(nothing(async move { tool.set_control(state).await })))
    }

    fn fire(&self, event: &Bound<'_, PyAny>) -> PyResult<Call> {
        let (tool, event) = (self.tool.clone(), id(event)?);
        Ok(self.engine.call(async move { tool.fire(event).await }))
    }

    fn set_alarm(&self, alarm: &Bound<'_, PyAny>, set: bool) -> PyResult<Call> {
        let (tool, alarm) = (self.tool.clone(), id(alarm)?);
        Ok(self
            .engine
            .call(nothing(async move { tool.set_alarm(alarm, set).await })))
    }

    fn terminal(&self, text: String) -> Call {
        let tool = self.tool.clone();
        self.engine
            .call(nothing(async move { tool.terminal(&text).await }))
    }
}
