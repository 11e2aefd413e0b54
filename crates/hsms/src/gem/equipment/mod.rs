//! The equipment's side of GEM.

mod answers;
mod recipes;
mod reports;
mod serve;
mod tool;

use std::fmt;
use std::sync::{Arc, Mutex};

use tercet_secs::{Id, Item, Message, list};
use tokio::sync::{Notify, Semaphore};

pub use self::tool::ControlState;
use self::tool::Tool;
use super::body::{acknowledged, code, convert};
use super::communication::{Core, Owner};
use super::table::Table;
use super::{Event, Model};
use crate::error::{Error, error};
use crate::queue::lock;
use crate::{Config, Link, Role};

/// Scripted replies that may be waiting out their delays. Further requests are aborted.
const MAX_DELAYED: usize = 1000;

/// A GEM equipment that answers a host from its [`Model`]. Clones share it, and dropping the last
/// closes the link.
///
/// The application sets variables, fires events and alarms, and learns from [`Equipment::recv`]
/// what the host did. It must keep calling that: when [`Config::max_queue`] is used up, the
/// equipment stops answering. Nothing is spooled, so what cannot be sent is an error or a warning.
#[derive(Clone)]
pub struct Equipment {
    inner: Arc<Inner>,
    _owner: Arc<Owner>,
}

struct Inner {
    core: Core,
    tool: Mutex<Tool>,
    /// Held from a change of the tool until its messages are queued, to keep them in order.
    turn: tokio::sync::Mutex<()>,
    deadline_changed: Notify,
    delayed: Arc<Semaphore>,
}

fn find<T>(table: &Table<T>, kind: &str, key: &Id) -> Result<usize, Error> {
    let missing = || error!(Invalid, "the model has no {kind} {key}");
    table.find(key).ok_or_else(missing)
}

impl Equipment {
    /// Listens for a host, as [`Link::listen`] does.
    pub async fn listen(
        address: impl fmt::Display,
        config: Config,
        model: Model,
    ) -> Result<Self, Error> {
        Self::new(Link::listen(address, config).await?, model)
    }

    /// Takes over a link of the equipment role, active or passive, and its events.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn new(link: Link, model: Model) -> Result<Self, Error> {
        let inner = Arc::new(Inner {
            core: Core::new(link, Role::Equipment)?,
            tool: Mutex::new(Tool::new(model)),
            turn: tokio::sync::Mutex::default(),
            deadline_changed: Notify::new(),
            delayed: Arc::new(Semaphore::new(MAX_DELAYED)),
        });
        let _owner = Arc::new(Owner::start(&inner).with(Arc::clone(&inner).keep_time()));
        Ok(Self { inner, _owner })
    }

    /// The link, to send on. Its events come from [`Equipment::recv`].
    pub fn link(&self) -> &Link {
        &self.inner.core.link
    }

    /// Whether the link is up and S1F13 has passed.
    pub fn is_communicating(&self) -> bool {
        self.inner.core.is_communicating()
    }

    /// Waits until it is. Fails only if the link is closed meanwhile.
    pub async fn communicating(&self) -> Result<(), Error> {
        self.inner.core.communicating(true).await
    }

    /// The value of a variable of any class.
    pub fn get(&self, variable: impl Into<Id>) -> Result<Item, Error> {
        let tool = lock(&self.inner.tool);
        Ok(tool.value(find(&tool.model.variables, "variable", &variable.into())?))
    }

    /// Sets a variable of any class. The value is converted to the variable's format.
    pub fn set(&self, variable: impl Into<Id>, value: impl Into<Item>) -> Result<(), Error> {
        let (key, value) = (variable.into(), value.into());
        let variables = &mut lock(&self.inner.tool).model.variables;
        let at = find(variables, "variable", &key)?;
        let variable = &mut variables[at];
        let format = variable.default.format();
        if variable.kept.is_some() {
            return Err(error!(Invalid, "the tool keeps {key} itself"));
        }
        let converted = convert(&value, format);
        variable.value = converted.ok_or_else(|| {
            let shown = format!("{value:?}");
            error!(Invalid, "{key} is {format}, which cannot hold {shown:.80}")
        })?;
        Ok(())
    }

    /// Reports an event with the values of this moment, and waits for the host's acknowledgement.
    /// Gives `false` if the host has not enabled the event, or the tool is off-line.
    pub async fn fire(&self, event: impl Into<Id>) -> Result<bool, Error> {
        let key = event.into();
        let fire = |tool: &mut Tool| Ok(tool.fire(find(&tool.model.events, "event", &key)?));
        self.inner.change_and_confirm(fire).await
    }

    /// Sets or clears an alarm, and waits until the host has acknowledged what that sends.
    pub async fn set_alarm(&self, alarm: impl Into<Id>, set: bool) -> Result<(), Error> {
        let key = alarm.into();
        let change = |tool: &mut Tool| {
            tool.set_alarm(find(&tool.model.alarms, "alarm", &key)?, set);
            Ok(())
        };
        self.inner.change_and_confirm(change).await
    }

    /// The control state.
    pub fn control(&self) -> ControlState {
        lock(&self.inner.tool).model.control
    }

    /// Does what the operator's switches do. [`ControlState::AttemptOnline`] asks the host with
    /// S1F1, and ends on-line if it answers and host off-line if not.
    pub async fn set_control(&self, state: ControlState) -> Result<(), Error> {
        self.inner.change(|tool| tool.set_control(state)).await;
        if state != ControlState::AttemptOnline {
            return Ok(());
        }
        let asked = self.request(&Message::request(1, 1, None)).await;
        let settle = |tool: &mut Tool| match asked {
            _ if tool.model.control != state => {}
            Ok(_) => tool.set_control(tool.online_state),
            Err(_) => tool.set_control(ControlState::HostOffline),
        };
        self.inner.change(settle).await;
        asked.map(drop)
    }

    /// Sends the operator's text to the host (S10F1).
    pub async fn terminal(&self, text: &str) -> Result<(), Error> {
        let reply = self
            .request(&Message::request(10, 1, list![code(0), text]))
            .await?;
        acknowledged(reply, "ACKC10", &[0]).map(drop)
    }

    /// As [`Link::request`].
    pub async fn request(&self, message: &Message) -> Result<Message, Error> {
        self.link().request(message).await
    }

    /// The next event, or `None` once the link has been closed and all are taken. Cancelling the
    /// wait loses nothing.
    pub async fn recv(&self) -> Option<Event> {
        self.inner.core.recv().await
    }

    /// Closes the link.
    pub async fn close(&self) {
        self.link().close().await;
    }
}

impl AsRef<Link> for Equipment {
    fn as_ref(&self) -> &Link {
        self.link()
    }
}
