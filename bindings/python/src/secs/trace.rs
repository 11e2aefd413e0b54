//! `tercet.secs.Trace`.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tercet_hsms::trace::{Event, Time, Trace, What, Writer};
use tercet_secs::sml::Style;
use tercet_secs::{Catalog, Id};

use super::item::abridged;
use super::message::PyMessage;
use super::to_python;
use crate::files::os_error;

/// Bytes read between looks for Ctrl-C, for a long stretch that holds no event.
const CHECK_EVERY: usize = 16 << 20;

struct Interruptible {
    file: File,
    unchecked: usize,
}

impl Read for Interruptible {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unchecked >= CHECK_EVERY {
            self.unchecked = 0;
            Python::attach(|py| py.check_signals()).map_err(io::Error::other)?;
        }
        self.file
            .read(buffer)
            .inspect(|count| self.unchecked += count)
    }
}

/// An iterator over the `TraceEvent`s of a pcap, a pcapng or a text log, read in bounded memory.
#[pyclass(name = "Trace", module = "tercet.secs", frozen)]
pub struct PyTrace {
    events: Mutex<Trace<'static>>,
    path: PathBuf,
}

fn read_error(error: io::Error, path: &std::path::Path) -> PyErr {
    match error.kind() {
        io::ErrorKind::InvalidData => PyValueError::new_err(format!("{}: {error}", path.display())),
        _ => os_error(error, path),
    }
}

#[pymethods]
impl PyTrace {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let open = || {
            Trace::new(
                Interruptible {
                    file: File::open(&path)?,
                    unchecked: 0,
                },
                Catalog::standard(),
            )
        };
        let events = py.detach(open).map_err(|error| read_error(error, &path))?;
        Ok(Self {
            events: Mutex::new(events),
            path,
        })
    }

    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<PyTraceEvent>> {
        let ready = self
            .events
            .try_lock()
            .ok()
            .filter(|events| !events.needs_input())
            .map(|mut events| events.next());
        let next = ready.unwrap_or_else(|| {
            py.detach(|| {
                self.events
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .next()
            })
        });
        Ok(next
            .transpose()
            .map_err(|error| read_error(error, &self.path))?
            .map(PyTraceEvent))
    }
}

/// One thing that happened on a link. `str(event)` is what `tercet secs trace` prints.
#[pyclass(name = "TraceEvent", module = "tercet.secs", frozen)]
pub struct PyTraceEvent(Event);

#[pymethods]
impl PyTraceEvent {
    /// "message", "control", "malformed", "unanswered", "lost", "opened" or "closed".
    #[getter]
    fn kind(&self) -> &'static str {
        self.0.what.name()
    }

    /// A `datetime`, in UTC for a capture and naive for a log; a `time` if the log has no plain
    /// dates; or `None`.
    #[getter]
    fn time<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(time) = self.0.time else {
            return Ok(None);
        };
        let class = if matches!(time, Time::OfDay(_)) {
            "time"
        } else {
            "datetime"
        };
        let text = time.to_string().replace('Z', "+00:00");
        py.import("datetime")?
            .getattr(class)?
            .call_method1("fromisoformat", (text,))
            .map(Some)
    }

    /// The packet of a capture, or the line of a log, from 1.
    #[getter]
    fn place(&self) -> u64 {
        self.0.place.parts().1
    }

    /// The number of the TCP connection, or `None` in a log.
    #[getter]
    fn link(&self) -> Option<u64> {
        self.0.link.map(|link| link.number)
    }

    /// "H->E" from the host, "E->H" from the equipment, or "?->?".
    #[getter]
    fn direction(&self) -> &'static str {
        self.0.direction()
    }

    /// The message, if this is one.
    #[getter]
    fn message(&self) -> Option<PyMessage> {
        match &self.0.what {
            What::Message { message, .. } => Some(message.clone().into()),
            _ => None,
        }
    }

    /// The `place` of the request that this answers.
    #[getter]
    fn answers(&self) -> Option<u64> {
        self.0.answers.map(|answer| answer.place.parts().1)
    }

    /// Seconds since the request that this answers.
    #[getter]
    fn latency(&self) -> Option<f64> {
        Some(self.0.answers?.latency?.as_secs_f64())
    }

    /// The values whose variables are known, by name, or by id where no name was seen or an
    /// earlier variable has the same one.
    #[getter]
    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let values = PyDict::new(py);
        let What::Message {
            message, labels, ..
        } = &self.0.what
        else {
            return Ok(values);
        };
        let mut owners = std::collections::HashMap::new();
        for (_, variable, value) in labels.values(message) {
            let name = variable
                .name
                .as_deref()
                .filter(|&name| *owners.entry(name).or_insert(&variable.id) == &variable.id);
            let key = match (name, &variable.id) {
                (Some(name), _) => PyString::new(py, name).into_any(),
                (None, id @ Id::Text(_)) => PyString::new(py, &id.to_string()).into_any(),
                (None, Id::Int(number)) => number.into_pyobject(py)?.into_any(),
            };
            values.set_item(key, to_python::value(py, value, None)?)?;
        }
        Ok(values)
    }

    fn __str__(&self) -> String {
        self.written(Writer::sml)
    }

    fn __repr__(&self) -> String {
        abridged(self.written(Writer::line))
    }
}

impl PyTraceEvent {
    fn written(&self, write: fn(&mut Writer<'static>, &Event, &mut Vec<u8>)) -> String {
        let mut text = Vec::new();
        write(
            &mut Writer::new(Catalog::standard(), Style::default()),
            &self.0,
            &mut text,
        );
        String::from_utf8_lossy(text.trim_ascii_end()).into_owned()
    }
}
