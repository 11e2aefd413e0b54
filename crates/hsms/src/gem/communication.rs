//! The communication state, which both roles keep in the same way.

use std::future::{pending, poll_fn};
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tercet_secs::{Item, Message, list};
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep_until};

use super::Event;
use super::body::{acknowledged, code};
use crate::error::{Error, error};
use crate::queue::Queue;
use crate::{Link, Received, Reply, Role};

/// GEM's EstablishCommunicationsTimeout: the pause after an S1F13 has failed.
const RETRY: Duration = Duration::from_secs(10);

/// What sets a host and an equipment apart.
pub(super) trait Side: Send + Sync + 'static {
    fn core(&self) -> &Core;
    /// The body of our S1F13.
    fn identity(&self) -> Item;
    /// Communication has begun or ended.
    fn changed(self: &Arc<Self>, communicating: bool);
    /// Handles a primary message other than S1F13 and stream 9.
    fn handle(self: &Arc<Self>, message: Received) -> impl Future<Output = ()> + Send;
}

#[derive(Clone)]
enum Communication {
    /// With the reason why the last attempt failed.
    Down(Option<Error>),
    Up,
    Ended,
}

pub(super) struct Core {
    pub link: Link,
    events: Queue<Event>,
    state: watch::Sender<Communication>,
}

impl Core {
    pub fn new(link: Link, role: Role) -> Result<Self, Error> {
        if link.config().role != role {
            return Err(error!(Invalid, "the link's role must be {role:?}"));
        }
        Ok(Self {
            events: Queue::new(link.config().max_queue, Event::Warning),
            state: watch::Sender::new(Communication::Down(None)),
            link,
        })
    }

    pub fn tell(&self, event: Event) {
        match event {
            Event::Warning(warning) => self.events.warn(warning),
            event => {
                let size = event.footprint();
                self.events.push(event, size);
            }
        }
    }

    /// Passes on a failure that no caller waits to hear.
    pub fn warn_of<T>(&self, result: Result<T, Error>) {
        if let Err(warning) = result {
            self.events.warn(warning);
        }
    }

    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub async fn recv(&self) -> Option<Event> {
        self.events.pop().await
    }

    /// Whether S1F13 had passed by the event that is being handled. The link may be down by now.
    pub fn has_communicated(&self) -> bool {
        matches!(*self.state.borrow(), Communication::Up)
    }

    pub fn is_communicating(&self) -> bool {
        self.has_communicated() && self.link.is_selected()
    }

    /// Waits for communication, through failures if `patient`.
    pub async fn communicating(&self, patient: bool) -> Result<(), Error> {
        let mut changes = self.state.subscribe();
        let decided = changes.wait_for(|state| match state {
            Communication::Down(failure) => failure.is_some() && !patient,
            Communication::Up => self.link.is_selected(),
            Communication::Ended => true,
        });
        match decided.await.as_deref() {
            Ok(Communication::Up) => Ok(()),
            Ok(Communication::Down(Some(failure))) => Err(failure.clone()),
            _ => Err(error!(Closed, "the link has been closed")),
        }
    }
}

/// Stops a side's link and tasks when its last handle goes.
pub(super) struct Owner {
    link: Link,
    tasks: Vec<AbortHandle>,
}

impl Owner {
    pub fn start(side: &Arc<impl Side>) -> Self {
        let pump = Pump {
            side: Arc::clone(side),
            opening: None,
            retry: None,
        };
        let (link, tasks) = (side.core().link.clone(), Vec::new());
        Self { link, tasks }.with(pump.run())
    }

    pub fn with(mut self, task: impl Future<Output = ()> + Send + 'static) -> Self {
        self.tasks.push(tokio::spawn(task).abort_handle());
        self
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.link.stop();
        self.tasks.iter().for_each(AbortHandle::abort);
    }
}

/// Takes the link's events and gives the side its messages.
struct Pump<S: Side> {
    side: Arc<S>,
    /// The reply to our S1F13.
    opening: Option<Reply>,
    retry: Option<Instant>,
}

impl<S: Side> Drop for Pump<S> {
    fn drop(&mut self) {
        let core = self.side.core();
        core.state.send_replace(Communication::Ended);
        core.events.end();
        self.side.changed(false);
    }
}

pub(super) async fn sleep_until_some(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => pending().await,
    }
}

impl<S: Side> Pump<S> {
    async fn run(mut self) {
        let side = Arc::clone(&self.side);
        let core = side.core();
        loop {
            let next = async {
                poll_fn(|context| match core.events.has_room(context.waker()) {
                    true => Poll::Ready(()),
                    false => Poll::Pending,
                })
                .await;
                core.link.recv().await
            };
            let opened = poll_fn(|context| match &mut self.opening {
                Some(reply) => Pin::new(reply).poll(context),
                None => Poll::Pending,
            });
            tokio::select! {
                biased;
                event = next => match event {
                    Some(event) => self.on_event(event).await,
                    None => return,
                },
                reply = opened => self.on_opened(reply),
                () = sleep_until_some(self.retry) => self.open().await,
            }
        }
    }

    async fn on_event(&mut self, event: crate::Event) {
        // The S1F14 that came just before this event travels by another way.
        if let Some(reply) = self.opening.as_mut().and_then(Reply::take) {
            self.on_opened(reply);
        }
        let core = self.side.core();
        if let crate::Event::Selected(_) = event {
            return self.open().await;
        }
        match Event::from(event) {
            Event::Lost(cause) => {
                (self.opening, self.retry) = (None, None);
                core.state
                    .send_replace(Communication::Down(Some(cause.clone())));
                self.side.changed(false);
                core.tell(Event::Lost(cause));
            }
            Event::Message(message) if (message.stream, message.function) == (1, 13) => {
                if message
                    .reply(list![code(0), self.side.identity()])
                    .await
                    .is_ok()
                {
                    self.begin();
                }
            }
            Event::Message(message) => self.side.handle(message).await,
            warning => core.tell(warning),
        }
    }

    async fn open(&mut self) {
        let request = Message::request(1, 13, self.side.identity());
        // If the link is down again, its next event says so.
        self.opening = self.side.core().link.start(&request).await.ok();
        self.retry = None;
    }

    fn on_opened(&mut self, reply: Result<Message, Error>) {
        self.opening = None;
        let core = self.side.core();
        match reply.and_then(|reply| acknowledged(reply, "COMMACK", &[0])) {
            Ok(_) => self.begin(),
            Err(failure) if failure.kind() == crate::ErrorKind::Closed => {}
            Err(_) if core.is_communicating() => {}
            Err(failure) => {
                self.retry = Some(Instant::now() + RETRY);
                core.state
                    .send_replace(Communication::Down(Some(failure.clone())));
                core.tell(Event::Warning(failure));
            }
        }
    }

    fn begin(&mut self) {
        self.retry = None;
        let core = self.side.core();
        if !core.has_communicated() {
            self.side.changed(true);
            core.state.send_replace(Communication::Up);
            core.tell(Event::Communicating);
        }
    }
}
