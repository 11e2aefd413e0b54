//! What a link, a host and an equipment have in common.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tercet_hsms::gem::{Equipment, Event, Host};
use tercet_hsms::{Config, Error, Fault, Link};

use super::call::{Call, Engine};
use super::convert::{self, Handle};
use super::equipment::{EquipmentCalls, PyModel};
use super::host::HostCalls;
use crate::secs::message::PyMessage;

#[derive(Clone)]
enum Side {
    Bare(Link),
    Host(Host),
    Equipment(Equipment),
}

impl Side {
    fn link(&self) -> &Link {
        match self {
            Self::Bare(link) => link,
            Self::Host(host) => host.link(),
            Self::Equipment(tool) => tool.link(),
        }
    }

    fn has_events(&self) -> bool {
        match self {
            Self::Host(host) => host.has_events(),
            _ => self.link().has_events(),
        }
    }
}

/// Makes a call's `()` into `None`, where it would become an empty tuple.
pub async fn nothing(work: impl Future<Output = Result<(), Error>>) -> Result<Option<bool>, Error> {
    work.await.map(|()| None)
}

/// An open link, with or without GEM.
#[pyclass(module = "tercet._native.hsms", frozen)]
pub struct Endpoint {
    side: Side,
    engine: Engine,
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        match self.engine.runtime() {
            Ok(runtime) => runtime.wait(self.side.link().close()),
            // The connection is the parent's, and a lock may have been held at the fork.
            Err(_) => std::mem::forget((self.side.clone(), self.engine.clone())),
        }
    }
}

#[pymethods]
impl Endpoint {
    /// `how` is `connect`, `dial` or `listen`. An equipment has GEM if it has a model.
    #[staticmethod]
    fn open(
        how: String,
        address: String,
        role: &str,
        gem: bool,
        model: Option<&PyModel>,
        settings: &Bound<'_, PyDict>,
    ) -> PyResult<Call> {
        let usual = match role {
            "host" => Config::host(),
            "equipment" => Config::equipment(),
            _ => return Err(PyValueError::new_err("role is 'host' or 'equipment'")),
        };
        let (config, is_host) = (convert::config(usual, settings)?, role == "host");
        let model = model.map(|model| model.0.clone());
        let opening = async move {
            let link = match how.as_str() {
                "connect" => Link::connect(address, config).await?,
                "dial" => Link::dial(address, config)?,
                _ => Link::listen(address, config).await?,
            };
            Ok(match (gem, is_host) {
                (false, _) => Side::Bare(link),
                (_, true) if how == "connect" => Side::Host(Host::establish(link).await?),
                (_, true) => Side::Host(Host::new(link)?),
                (_, false) => Side::Equipment(Equipment::new(link, model.unwrap_or_default())?),
            })
        };
        let engine = Engine::new()?;
        Ok(engine
            .clone()
            .call_then(opening, |py, side| Self { side, engine }.into_py_any(py)))
    }

    #[getter]
    fn host(&self) -> PyResult<HostCalls> {
        match &self.side {
            Side::Host(host) => Ok(HostCalls {
                host: host.clone(),
                engine: self.engine.clone(),
            }),
            _ => Err(PyTypeError::new_err("this is not a GEM host")),
        }
    }

    #[getter]
    fn equipment(&self) -> PyResult<EquipmentCalls> {
        match &self.side {
            Side::Equipment(tool) => Ok(EquipmentCalls {
                tool: tool.clone(),
                engine: self.engine.clone(),
            }),
            _ => Err(PyTypeError::new_err("this is not a GEM equipment")),
        }
    }

    #[getter]
    fn address(&self) -> Option<String> {
        Some(self.side.link().local_address()?.to_string())
    }

    #[getter]
    fn peer(&self) -> Option<String> {
        Some(self.side.link().peer_address()?.to_string())
    }

    #[getter]
    fn connected(&self) -> bool {
        match &self.side {
            Side::Bare(link) => link.is_selected(),
            Side::Host(host) => host.is_communicating(),
            Side::Equipment(tool) => tool.is_communicating(),
        }
    }

    fn wait_connected(&self) -> Call {
        let side = self.side.clone();
        self.engine.call(nothing(async move {
            match side {
                Side::Bare(link) => link.selected().await,
                Side::Host(host) => host.communicating().await,
                Side::Equipment(tool) => tool.communicating().await,
            }
        }))
    }

    fn request(&self, message: &Bound<'_, PyAny>) -> PyResult<Call> {
        let (side, message) = (self.side.clone(), convert::message(message)?);
        Ok(self.engine.call(async move {
            let reply = match &side {
                Side::Host(host) => host.request(&message).await,
                _ => side.link().request(&message).await,
            };
            reply.map(PyMessage::from)
        }))
    }

    /// A call that gives the call of the reply.
    fn start(&self, message: &Bound<'_, PyAny>) -> PyResult<Call> {
        let (link, message) = (self.side.link().clone(), convert::message(message)?);
        let engine = self.engine.clone();
        Ok(self.engine.call_then(
            async move { link.start(&message).await },
            move |py, reply| {
                engine
                    .call(async { reply.await.map(PyMessage::from) })
                    .into_py_any(py)
            },
        ))
    }

    fn send(&self, message: &Bound<'_, PyAny>) -> PyResult<Call> {
        let (link, message) = (self.side.link().clone(), convert::message(message)?);
        Ok(self.engine.call(nothing(async move {
            link.send(&message).await?;
            link.flush().await;
            Ok(())
        })))
    }

    /// With `flush`, this also waits for the socket, unless more replies are about to follow.
    fn reply(&self, to: &Handle, body: Option<&Bound<'_, PyAny>>, flush: bool) -> PyResult<Call> {
        let body = body.map(|body| match body.cast::<PyMessage>() {
            Ok(message) => Ok(message.get().0.body.clone()),
            Err(_) => convert::item(body).map(Some),
        });
        let (body, side, to) = (body.transpose()?.flatten(), self.side.clone(), to.take()?);
        Ok(self.engine.call(nothing(async move {
            to.reply(body).await?;
            if flush && !side.has_events() {
                side.link().flush().await;
            }
            Ok(())
        })))
    }

    fn refuse(&self, to: &Handle, function: u8) -> PyResult<Call> {
        let unknown =
            || PyValueError::new_err(format!("S9F{function} is no report about a header"));
        let fault = Fault::from_function(function).ok_or_else(unknown)?;
        Ok(self.engine.call(nothing(to.take()?.refuse(fault))))
    }

    fn linktest(&self) -> Call {
        let link = self.side.link().clone();
        self.engine
            .call(nothing(async move { link.linktest().await }))
    }

    fn recv(&self) -> Call {
        let side = self.side.clone();
        let next = async move {
            Ok(match side {
                Side::Bare(link) => link.recv().await.map(Event::from),
                Side::Host(host) => host.recv().await,
                Side::Equipment(tool) => tool.recv().await,
            })
        };
        self.engine.call_then(next, |py, event| match event {
            Some(event) => convert::event(py, event),
            None => Ok(py.None()),
        })
    }

    fn close(&self) -> Call {
        let link = self.side.link().clone();
        self.engine.call(nothing(async move {
            link.close().await;
            Ok(())
        }))
    }
}
