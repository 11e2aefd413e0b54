//! A link on tokio.

mod connection;
mod driver;
mod session;

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

use tercet_secs::Message;
use tokio::net::TcpListener;
use tokio::sync::{Notify, oneshot, watch};

use self::connection::Connection;
pub use self::connection::{Received, Reply};
use self::driver::Driver;
use crate::Config;
use crate::error::{Error, error};
use crate::machine::Machine;
use crate::queue::Queue;

/// What [`Link::recv`] gives.
#[derive(Debug)]
pub enum Event {
    /// The link is up, with the peer at this address.
    Selected(SocketAddr),
    /// A primary message from the peer.
    Message(Received),
    /// The link is down. It dials again after T5, or listens on.
    Closed(Error),
    /// Something was wrong that no call was waiting to hear, such as a late reply.
    Warning(Error),
}

/// An HSMS-SS link, which lasts through any number of connections. Clones share it, and dropping
/// the last closes it.
///
/// A task of its own answers control messages and delivers replies, so code that handles one
/// message may send others and wait for them.
///
/// ```
/// use tercet_hsms::{Config, Event, Link};
/// use tercet_secs::{Message, list};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), tercet_hsms::Error> {
/// let tool = Link::listen("127.0.0.1:0", Config::equipment()).await?;
/// let host = Link::connect(tool.local_address().unwrap(), Config::host()).await?;
/// tokio::spawn(async move {
///     while let Some(event) = tool.recv().await {
///         if let Event::Message(request) = event {
///             request.reply(list!["ETCH-9", "1.4.2"]).await.ok();
///         }
///     }
/// });
/// let reply = host.request(&Message::request(1, 1, None)).await?;
/// assert_eq!(reply.body, Some(list!["ETCH-9", "1.4.2"]));
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Link(Arc<Handle>);

struct Handle {
    shared: Arc<Shared>,
    local_address: Option<SocketAddr>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.shared.stop.notify_one();
    }
}

struct Shared {
    config: Config,
    status: watch::Sender<Status>,
    events: Queue<Event>,
    stop: Notify,
    closing: AtomicBool,
    /// The selection during which a full queue was last reported.
    backlog_noted: AtomicU64,
}

#[derive(Default)]
struct Status {
    connection: Option<Arc<Connection>>,
    selections: u64,
    last_failure: Option<Error>,
    ended: bool,
}

impl Status {
    fn why_down(&self) -> Error {
        match &self.last_failure {
            _ if self.ended => error!(Closed, "the link has been closed"),
            Some(failure) => error!(Closed, "the link is down: {failure}"),
            None => error!(Closed, "the link is down: no peer has been selected yet"),
        }
    }
}

impl Shared {
    fn note_failure(&self, failure: Error) {
        self.status
            .send_modify(|status| status.last_failure = Some(failure));
    }

    fn note_backlog(&self) {
        let selection = self.status.borrow().selections;
        if self.backlog_noted.swap(selection, Ordering::Relaxed) != selection {
            self.events.warn(error!(
                Limit,
                "received messages filled their queue of {} bytes, so reading had to wait",
                self.config.max_queue
            ));
        }
    }
}

/// The runtime's clock, which tests can pause.
fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}

/// `HOST:PORT` as it is, and a port alone on the loopback address.
fn full_address(address: impl fmt::Display) -> Result<String, Error> {
    let address = address.to_string();
    let (host, port) = address
        .trim()
        .rsplit_once(':')
        .unwrap_or(("", address.trim()));
    match port.parse::<u16>() {
        Ok(port) if host.is_empty() => Ok(format!("{}:{port}", Ipv4Addr::LOCALHOST)),
        Ok(port) => Ok(format!("{host}:{port}")),
        Err(_) => Err(error!(
            Invalid,
            "the address {address:?} needs a port from 0 to 65535, as in 127.0.0.1:5000"
        )),
    }
}

impl Link {
    /// Connects to `HOST:PORT` and selects. The first attempt's failure is the error; once it has
    /// succeeded, the link reconnects by itself.
    pub async fn connect(address: impl fmt::Display, config: Config) -> Result<Self, Error> {
        let link = Self::dial(address, config)?;
        let first = |status: &Status| match &status.last_failure {
            _ if status.selections > 0 => Some(Ok(())),
            failure => failure.clone().map(Err),
        };
        link.until(first).await.map(|()| link)
    }

    /// Starts connecting to `HOST:PORT`, and tries every T5 for as long as it takes.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn dial(address: impl fmt::Display, config: Config) -> Result<Self, Error> {
        let address = full_address(address)?;
        let (link, driver) = Self::new(config, None)?;
        tokio::spawn(driver.dial(address));
        Ok(link)
    }

    /// Listens on `HOST:PORT`, or on 127.0.0.1 if given only a port. HSMS has no authentication:
    /// whoever can reach the address can select. Port 0 takes a free one.
    pub async fn listen(address: impl fmt::Display, config: Config) -> Result<Self, Error> {
        let address = full_address(address)?;
        let failed = |error| error!(Connect, "cannot listen on {address}: {error}");
        let listener = TcpListener::bind(&address).await.map_err(failed)?;
        let local_address = listener.local_addr().map_err(failed)?;
        let (link, driver) = Self::new(config, Some(local_address))?;
        tokio::spawn(driver.accept(listener));
        Ok(link)
    }

    fn new(config: Config, local_address: Option<SocketAddr>) -> Result<(Self, Driver), Error> {
        config.check()?;
        let shared = Arc::new(Shared {
            status: watch::Sender::default(),
            events: Queue::new(config.max_queue, Event::Warning),
            stop: Notify::new(),
            closing: AtomicBool::new(false),
            backlog_noted: AtomicU64::new(0),
            config,
        });
        let driver = Driver(Arc::clone(&shared));
        let handle = Handle {
            shared,
            local_address,
        };
        Ok((Self(Arc::new(handle)), driver))
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        &self.0.shared.config
    }

    /// The address that the link listens on, if it does.
    pub fn local_address(&self) -> Option<SocketAddr> {
        self.0.local_address
    }

    /// The peer's address, while the link is up.
    pub fn peer_address(&self) -> Option<SocketAddr> {
        let status = self.0.shared.status.borrow();
        Some(status.connection.as_ref()?.peer)
    }

    /// Whether the link is up.
    pub fn is_selected(&self) -> bool {
        self.peer_address().is_some()
    }

    /// Whether the link has been told to stop for good.
    pub fn is_closed(&self) -> bool {
        self.0.shared.closing.load(Ordering::Relaxed)
    }

    /// Waits until the link is up. Fails only if it is closed meanwhile.
    pub async fn selected(&self) -> Result<(), Error> {
        let up = |status: &Status| status.connection.as_ref().map(|_| Ok(()));
        self.until(up).await
    }

    /// Sends a primary message with the W bit set, and waits for its reply.
    ///
    /// SxF0, a stream 9 report about the message, T3 and a lost connection are errors. So is a
    /// link that is down: nothing is kept for a later connection.
    pub async fn request(&self, message: &Message) -> Result<Message, Error> {
        let reply = self.connection()?.request(message, true).await?;
        let reply = reply.await;
        reply.map_err(|error| crate::shape::explain(error, message))
    }

    /// Sends a request and leaves its reply for later, so that many can be open at once.
    pub async fn start(&self, message: &Message) -> Result<Reply, Error> {
        self.connection()?.request(message, false).await
    }

    /// Sends a primary message with the W bit clear. This waits only for room to queue it.
    pub async fn send(&self, message: &Message) -> Result<(), Error> {
        let connection = self.connection()?;
        connection
            .send(false, |machine| machine.send(message))
            .await
    }

    /// Sends a Linktest.req and waits for the response.
    pub async fn linktest(&self) -> Result<(), Error> {
        let (token, reply) = oneshot::channel();
        let connection = self.connection()?;
        let linktest = |machine: &mut Machine<_>| machine.linktest(token, now());
        connection.send(false, linktest).await?;
        Reply(reply).await.map(drop)
    }

    /// Waits until the socket has taken everything that was sent, or the link is down.
    pub async fn flush(&self) {
        if let Ok(connection) = self.connection() {
            let drained = |machine: &Machine<_>| machine.output().is_empty();
            connection.when(drained, |_| ()).await;
        }
    }

    /// The next event, or `None` once the link has been closed and all are taken. Cancelling the
    /// wait loses nothing.
    pub async fn recv(&self) -> Option<Event> {
        self.0.shared.events.pop().await
    }

    /// Whether [`Link::recv`] would return at once with an event.
    pub fn has_events(&self) -> bool {
        !self.0.shared.events.is_empty()
    }

    /// Writes what is queued, sends Separate.req and stops for good.
    pub async fn close(&self) {
        self.stop();
        // The end is the only way out of this wait.
        let _ = self.until(|_| None).await;
    }

    pub(crate) fn stop(&self) {
        self.0.shared.closing.store(true, Ordering::Relaxed);
        self.0.shared.stop.notify_one();
    }

    fn connection(&self) -> Result<Arc<Connection>, Error> {
        let status = self.0.shared.status.borrow();
        status.connection.clone().ok_or_else(|| status.why_down())
    }

    async fn until(
        &self,
        verdict: impl Fn(&Status) -> Option<Result<(), Error>>,
    ) -> Result<(), Error> {
        let mut changes = self.0.shared.status.subscribe();
        let decided = |status: &Status| status.ended || verdict(status).is_some();
        let status = changes.wait_for(decided).await;
        let status = status.expect("the link holds the sender");
        verdict(&status).unwrap_or_else(|| Err(status.why_down()))
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Link")
            .field("local_address", &self.local_address())
            .field("peer_address", &self.peer_address())
            .finish()
    }
}

impl AsRef<Link> for Link {
    fn as_ref(&self) -> &Link {
        self
    }
}
