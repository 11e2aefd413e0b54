//! The calls of a GEM host.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use tercet_hsms::gem::{Entry, Host};
use tercet_secs::Item;

use super::call::{Call, Engine};
use super::convert::{self, exception, id, ids, item, natural, natural_id};
use super::endpoint::nothing;
use crate::secs::arguments;

type Any<'py> = Bound<'py, PyAny>;

#[pyclass(module = "tercet._native.hsms", frozen)]
pub struct HostCalls {
    pub host: Host,
    pub engine: Engine,
}

fn naturals(py: Python<'_>, values: Vec<Item>) -> PyResult<Py<PyAny>> {
    let values = values.iter().map(|value| natural(py, value));
    values.collect::<PyResult<Vec<_>>>()?.into_py_any(py)
}

fn entries(py: Python<'_>, entries: &[Entry]) -> PyResult<Vec<Py<PyAny>>> {
    let row = |entry: &Entry| {
        let variables = entry.variables.iter().map(|id| natural_id(py, id));
        let variables = variables.collect::<PyResult<Vec<_>>>()?;
        (
            natural_id(py, &entry.id)?,
            &*entry.name,
            &entry.units,
            variables,
        )
            .into_py_any(py)
    };
    entries.iter().map(row).collect()
}

#[pymethods]
impl HostCalls {
    fn set_id_format(&self, format: &str) -> PyResult<()> {
        self.host
            .set_id_format(arguments::format(format)?)
            .map_err(exception)
    }

    fn identify(&self) -> Call {
        let host = self.host.clone();
        self.engine.call(async move { host.identify().await })
    }

    fn online(&self) -> Call {
        let host = self.host.clone();
        self.engine
            .call(nothing(async move { host.online().await }))
    }

    fn offline(&self) -> Call {
        let host = self.host.clone();
        self.engine
            .call(nothing(async move { host.offline().await }))
    }

    fn directory(&self) -> Call {
        let host = self.host.clone();
        self.engine
            .call_then(async move { host.directory().await }, |py, all| {
                let lists = [all.status(), all.data(), all.constants(), all.events()];
                let lists = lists.into_iter().map(|list| entries(py, list));
                lists.collect::<PyResult<Vec<_>>>()?.into_py_any(py)
            })
    }

    fn status(&self, variables: Vec<Any<'_>>) -> PyResult<Call> {
        let (host, keys) = (self.host.clone(), ids(&variables)?);
        Ok(self
            .engine
            .call_then(async move { host.status(&keys).await }, naturals))
    }

    fn constants(&self, constants: Vec<Any<'_>>) -> PyResult<Call> {
        let (host, keys) = (self.host.clone(), ids(&constants)?);
        Ok(self
            .engine
            .call_then(async move { host.constants(&keys).await }, naturals))
    }

    fn set_constants(&self, values: Vec<(Any<'_>, Any<'_>)>) -> PyResult<Call> {
        let values = values
            .iter()
            .map(|(key, value)| Ok((id(key)?, item(value)?)));
        let (host, values) = (self.host.clone(), values.collect::<PyResult<Vec<_>>>()?);
        Ok(self
            .engine
            .call(nothing(async move { host.set_constants(&values).await })))
    }

    fn command(&self, name: String, parameters: Vec<(String, Any<'_>)>) -> PyResult<Call> {
        let items = parameters.iter().map(|(_, value)| item(value));
        let (host, items) = (self.host.clone(), items.collect::<PyResult<Vec<_>>>()?);
        let names: Vec<_> = parameters.into_iter().map(|(name, _)| name).collect();
        Ok(self.engine.call(async move {
            let parameters: Vec<_> = names.iter().map(String::as_str).zip(items).collect();
            host.command(&name, &parameters).await
        }))
    }

    fn subscribe(&self, event: Any<'_>, variables: Vec<Any<'_>>) -> PyResult<Call> {
        let (host, event, keys) = (self.host.clone(), id(&event)?, ids(&variables)?);
        Ok(self
            .engine
            .call(nothing(async move { host.subscribe(event, &keys).await })))
    }

    fn unsubscribe(&self) -> Call {
        let host = self.host.clone();
        self.engine
            .call(nothing(async move { host.unsubscribe().await }))
    }

    fn reset_reports(&self) -> Call {
        let host = self.host.clone();
        self.engine
            .call(nothing(async move { host.reset_reports().await }))
    }

    fn alarms(&self) -> Call {
        let host = self.host.clone();
        self.engine
            .call_then(async move { host.alarms().await }, |py, alarms| {
                let alarms = alarms.iter().map(|alarm| convert::alarm(py, alarm));
                alarms.collect::<PyResult<Vec<_>>>()?.into_py_any(py)
            })
    }

    fn enable_alarm(&self, alarm: Any<'_>, enabled: bool) -> PyResult<Call> {
        let (host, alarm) = (self.host.clone(), id(&alarm)?);
        Ok(self.engine.call(nothing(
            async move { host.enable_alarm(alarm, enabled).await },
        )))
    }

    fn recipes(&self) -> Call {
        let host = self.host.clone();
        self.engine.call(async move { host.recipes().await })
    }

    fn recipe(&self, name: String) -> Call {
        let host = self.host.clone();
        self.engine
            .call_then(async move { host.recipe(&name).await }, |py, body| {
                natural(py, &body)
            })
    }

    fn put_recipe(&self, name: String, body: Any<'_>) -> PyResult<Call> {
        let (host, body) = (self.host.clone(), item(&body)?);
        Ok(self
            .engine
            .call(nothing(async move { host.put_recipe(&name, body).await })))
    }

    fn delete_recipe(&self, name: String) -> Call {
        let host = self.host.clone();
        self.engine
            .call(nothing(async move { host.delete_recipe(&name).await }))
    }

    fn terminal(&self, text: String) -> Call {
        let host = self.host.clone();
        self.engine
            .call(nothing(async move { host.terminal(&text).await }))
    }

    fn clock(&self) -> Call {
        let host = self.host.clone();
        self.engine.call(async move { host.clock().await })
    }

    fn set_clock(&self, time: Option<String>) -> Call {
        let host = self.host.clone();
        self.engine.call(nothing(
            async move { host.set_clock(time.as_deref()).await },
        ))
    }

    fn start_trace(
        &self,
        trace: Any<'_>,
        variables: Vec<Any<'_>>,
        period: f64,
        samples: u32,
    ) -> PyResult<Call> {
        let (host, trace, keys) = (self.host.clone(), id(&trace)?, ids(&variables)?);
        let period = convert::seconds("period", period)?;
        Ok(self.engine.call(nothing(async move {
            host.start_trace(trace, &keys, period, samples).await
        })))
    }

    fn stop_trace(&self, trace: Any<'_>) -> PyResult<Call> {
        let (host, trace) = (self.host.clone(), id(&trace)?);
        Ok(self
            .engine
            .call(nothing(async move { host.stop_trace(trace).await })))
    }
}
