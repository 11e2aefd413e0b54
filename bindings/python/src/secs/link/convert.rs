//! Settings, ids, errors and events, to and from Python.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tercet_hsms::gem::{Alarm, Event, Value};
use tercet_hsms::{Config, Error, ErrorKind, Received};
use tercet_secs::{Id, Item, Message};

use super::call::lock;
use crate::secs::from_python::Converter;
use crate::secs::item::PyItem;
use crate::secs::message::PyMessage;
use crate::secs::to_python;

pub fn seconds(name: &str, time: f64) -> PyResult<Duration> {
    Duration::try_from_secs_f64(time)
        .map_err(|_| PyValueError::new_err(format!("{name} is {time}; expected seconds, from 0")))
}

pub fn config(mut config: Config, settings: &Bound<'_, PyDict>) -> PyResult<Config> {
    for (name, value) in settings {
        let name: String = name.extract()?;
        let time = || seconds(&name, value.extract()?);
        let out_of_range = |_| PyValueError::new_err(format!("{name} cannot be {value}"));
        match name.as_str() {
            "device_id" => config.device_id = value.extract().map_err(out_of_range)?,
            "t3" => config.t3 = time()?,
            "t5" => config.t5 = time()?,
            "t6" => config.t6 = time()?,
            "t7" => config.t7 = time()?,
            "t8" => config.t8 = time()?,
            "linktest" => config.linktest = (!value.is_none()).then(time).transpose()?,
            "max_frame" => config.max_frame = value.extract().map_err(out_of_range)?,
            "max_open" => config.max_open = value.extract().map_err(out_of_range)?,
            "max_queue" => config.max_queue = value.extract().map_err(out_of_range)?,
            _ => return Err(PyTypeError::new_err(format!("there is no setting {name}"))),
        }
    }
    Ok(config)
}

pub fn item(value: &Bound<'_, PyAny>) -> PyResult<Item> {
    Converter::default().item(value)
}

/// A `Message`, or SML.
pub fn message(value: &Bound<'_, PyAny>) -> PyResult<Arc<Message>> {
    match value.cast::<PyMessage>() {
        Ok(message) => Ok(Arc::clone(&message.get().0)),
        Err(_) => Ok(PyMessage::from_sml(value, false, None)?.0),
    }
}

pub fn id(key: &Bound<'_, PyAny>) -> PyResult<Id> {
    let neither = || PyTypeError::new_err(format!("expected an id or a name, found {key}"));
    item(key)?.as_id().ok_or_else(neither)
}

pub fn ids(keys: &[Bound<'_, PyAny>]) -> PyResult<Vec<Id>> {
    keys.iter().map(id).collect()
}

pub fn natural(py: Python<'_>, item: &Item) -> PyResult<Py<PyAny>> {
    to_python::value(py, item, None).map(Bound::unbind)
}

pub fn natural_id(py: Python<'_>, id: &Id) -> PyResult<Py<PyAny>> {
    natural(py, &id.to_item())
}

pub fn exception(error: Error) -> PyErr {
    use ErrorKind::*;
    let (timer, code) = match error.kind() {
        Timeout(timer) => (Some(format!("{timer:?}")), None),
        Reported(code) | Rejected(code) | Refused(code) => (None, Some(code)),
        _ => (None, None),
    };
    let answer = error.answer().cloned().map(PyMessage::from);
    let arguments = (error.kind().name(), error.to_string(), timer, code, answer);
    Python::attach(|py| {
        let made = py
            .import("tercet.hsms.errors")?
            .call_method1("_make", arguments)?;
        Ok(PyErr::from_value(made))
    })
    .unwrap_or_else(|failure| failure)
}

/// The right to answer a received message, once.
#[pyclass(module = "tercet._native.hsms", frozen)]
pub struct Handle(Mutex<Option<Received>>);

impl Handle {
    pub fn take(&self) -> PyResult<Received> {
        let answered = || PyRuntimeError::new_err("this message has already been answered");
        lock(&self.0).take().ok_or_else(answered)
    }
}

#[pymethods]
impl Handle {
    fn abort(&self) -> PyResult<()> {
        self.take().map(Received::abort)
    }

    fn ignore(&self) -> PyResult<()> {
        self.take().map(Received::ignore)
    }
}

pub fn alarm(py: Python<'_>, alarm: &Alarm) -> PyResult<Py<PyAny>> {
    (
        natural_id(py, &alarm.id)?,
        alarm.set,
        alarm.category,
        &alarm.text,
    )
        .into_py_any(py)
}

/// The values by label, and all of them as one list.
fn values(py: Python<'_>, values: Vec<Value>) -> PyResult<(Bound<'_, PyDict>, PyItem)> {
    let named = PyDict::new(py);
    for (label, item) in Value::distinct(&values) {
        named.set_item(label, natural(py, item)?)?;
    }
    Ok((
        named,
        Item::list(values.into_iter().map(|value| value.item)).into(),
    ))
}

/// The name of a class in `tercet.hsms.events`, and its fields.
pub fn event(py: Python<'_>, event: Event) -> PyResult<Py<PyAny>> {
    let error = |error| exception(error).into_value(py);
    match event {
        Event::Communicating => ("Connected", ()).into_py_any(py),
        Event::Lost(cause) => ("Lost", (error(cause),)).into_py_any(py),
        Event::Warning(warning) => ("Notice", (error(warning),)).into_py_any(py),
        Event::Message(mut received) => {
            let body = received.take_body();
            let message = PyMessage::from(Message { body, ..*received });
            ("Received", (message, Handle(Mutex::new(Some(received))))).into_py_any(py)
        }
        Event::Terminal(text) => ("Terminal", (text,)).into_py_any(py),
        Event::Report(report) => {
            let (id, (named, items)) = (natural_id(py, &report.event)?, values(py, report.values)?);
            ("Report", (id, report.name.as_deref(), named, items)).into_py_any(py)
        }
        Event::Alarm(told) => ("Alarm", alarm(py, &told)?).into_py_any(py),
        Event::Sample(sample) => {
            let (id, (named, items)) = (natural_id(py, &sample.trace)?, values(py, sample.values)?);
            ("Sample", (id, sample.number, sample.time, named, items)).into_py_any(py)
        }
        Event::Command { name, parameters } => {
            let named = PyDict::new(py);
            for (name, value) in &parameters {
                named.set_item(name, natural(py, value)?)?;
            }
            ("Command", (name, named)).into_py_any(py)
        }
        Event::Constant { name, value } => {
            ("Constant", (name, natural(py, &value)?)).into_py_any(py)
        }
        Event::Recipe { name, body } => {
            let body = body.map(|body| natural(py, &body)).transpose()?;
            ("Recipe", (name, body)).into_py_any(py)
        }
        Event::Control(state) => ("Control", (state.name(),)).into_py_any(py),
    }
}
