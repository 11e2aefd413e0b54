//! The host's side of GEM.

mod directory;
mod inbound;
mod services;
mod subscribe;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use tercet_secs::{Format, Id, Item, Message};
use tokio::task::AbortHandle;

pub use self::directory::{Directory, Entry};
use self::inbound::Columns;
use self::subscribe::Subscription;
use super::Event;
use super::body::{acknowledged, id_groups, ids, parts};
use super::communication::{Core, Owner};
use super::table::canonical;
use crate::error::{Error, error};
use crate::queue::lock;
use crate::{Config, Link, Role};

/// A GEM host. Clones share it, and dropping the last closes the link.
///
/// It establishes communication after each selection, and acknowledges the tool's events, alarms,
/// traces and terminal messages, which then wait for [`Host::recv`]. When
/// [`Config::max_queue`] is used up it acknowledges no more, so none is lost.
#[derive(Clone)]
pub struct Host {
    inner: Arc<Inner>,
    _owner: Arc<Owner>,
}

struct Inner {
    core: Core,
    knowledge: Mutex<Knowledge>,
    /// Held while subscriptions change.
    subscribing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Knowledge {
    id_format: Option<Format>,
    directory: Arc<Directory>,
    directory_is_fresh: bool,
    reports: HashMap<Id, Columns>,
    traces: HashMap<Id, Columns>,
    /// Labels by place for reports that others defined, and about how many there are.
    places: (HashMap<Id, Columns>, usize),
    subscriptions: Vec<Subscription>,
    asked_online: bool,
    restoring: Option<AbortHandle>,
}

impl Knowledge {
    /// Another host may use the tool before we are back, and give the same ids other meanings.
    fn forget_connection(&mut self) {
        let ours = self.subscriptions.iter();
        let ours = ours.filter_map(|ours| Some(canonical(&ours.report.as_ref()?.0.as_id()?)));
        let kept = ours.filter_map(|id| self.reports.remove_entry(&id));
        self.reports = kept.collect();
        self.traces.clear();
        self.directory_is_fresh = false;
    }
}

impl Host {
    /// Connects, selects and establishes communication. The first attempt's failure is the error;
    /// once it has succeeded, the host does all three again by itself.
    pub async fn connect(address: impl fmt::Display, config: Config) -> Result<Self, Error> {
        Self::establish(Link::connect(address, config).await?).await
    }

    /// As [`Host::new`], then waits for communication. The first failure of S1F13 is the error.
    pub async fn establish(link: Link) -> Result<Self, Error> {
        let host = Self::new(link)?;
        host.inner.core.communicating(false).await?;
        Ok(host)
    }

    /// Takes over a link of the host role, active or passive, and its events.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn new(link: Link) -> Result<Self, Error> {
        let inner = Arc::new(Inner {
            core: Core::new(link, Role::Host)?,
            knowledge: Mutex::default(),
            subscribing: tokio::sync::Mutex::default(),
        });
        let _owner = Arc::new(Owner::start(&inner));
        Ok(Self { inner, _owner })
    }

    /// Fixes the format of ids, for a tool that insists on one. Otherwise an id goes out as the
    /// tool listed it, or in the narrowest unsigned format.
    pub fn set_id_format(&self, format: Format) -> Result<(), Error> {
        if !format.is_integer() && format != Format::A {
            return Err(error!(Invalid, "ids are integers or A, not {format}"));
        }
        lock(&self.inner.knowledge).id_format = Some(format);
        Ok(())
    }

    /// The link, to send on. Its events come from [`Host::recv`].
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

    /// As [`Link::request`]. Reports and traces defined this way get their values labelled too.
    pub async fn request(&self, message: &Message) -> Result<Message, Error> {
        self.inner.request(message).await
    }

    /// The next event, or `None` once the link has been closed and all are taken. Cancelling the
    /// wait loses nothing.
    pub async fn recv(&self) -> Option<Event> {
        self.inner.core.recv().await
    }

    /// Whether [`Host::recv`] would return at once with an event.
    pub fn has_events(&self) -> bool {
        self.inner.core.has_events()
    }

    /// Closes the link. Subscriptions stay in the tool: see [`Host::unsubscribe`].
    pub async fn close(&self) {
        self.link().close().await;
    }
}

impl AsRef<Link> for Host {
    fn as_ref(&self) -> &Link {
        self.link()
    }
}

impl Inner {
    async fn request(&self, message: &Message) -> Result<Message, Error> {
        let body = message.body.as_ref();
        let kind = (message.stream, message.function);
        // A trace's first sample may follow its reply at once.
        if kind == (2, 23)
            && let Some([trace, _, _, _, variables]) = body.and_then(parts)
            && let (Some(trace), Some(variables)) = (trace.as_id(), ids(variables))
            && !variables.is_empty()
        {
            let mut knowledge = lock(&self.knowledge);
            let columns = knowledge.columns(variables);
            knowledge.traces.insert(canonical(&trace), columns);
        }
        let reply = self.core.link.request(message).await?;
        if kind == (2, 33) && reply.body.as_ref().and_then(Item::as_code) == Some(0) {
            let mut knowledge = lock(&self.knowledge);
            // A deleted report keeps its labels, for events that are still on their way.
            let reports = body.and_then(id_groups).into_iter().flatten();
            for (_, report, variables) in reports.filter(|(.., variables)| !variables.is_empty()) {
                let columns = knowledge.columns(variables);
                knowledge.reports.insert(canonical(&report), columns);
            }
        }
        Ok(reply)
    }

    async fn ask(
        &self,
        stream: u8,
        function: u8,
        body: impl Into<Option<Item>>,
    ) -> Result<Message, Error> {
        self.request(&Message::request(stream, function, body))
            .await
    }

    /// Sends a request whose reply is the acknowledge code `name`.
    async fn order(
        &self,
        (stream, function): (u8, u8),
        body: impl Into<Option<Item>>,
        name: &str,
        accepted: &[u8],
    ) -> Result<u8, Error> {
        acknowledged(self.ask(stream, function, body).await?, name, accepted)
    }

    async fn online(&self) -> Result<(), Error> {
        self.order((1, 17), None, "ONLACK", &[0, 2]).await.map(drop)
    }

    /// `key` as it goes to the tool, which may have listed it.
    fn wire_id(&self, listed: Option<&Entry>, key: &Id) -> Item {
        let id = listed.map_or(key, |entry| &entry.id);
        let format = lock(&self.knowledge).id_format;
        let fixed = format.and_then(|format| id.to_item_as(format));
        fixed.unwrap_or_else(|| listed.map_or_else(|| id.to_item(), |entry| entry.item.clone()))
    }
}
