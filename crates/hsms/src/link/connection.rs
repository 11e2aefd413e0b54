//! One connection's machine, shared by the task that drives it and by those who send.

use std::net::SocketAddr;
use std::ops::Deref;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use tercet_secs::{Header, Item, Message};
use tokio::net::tcp::OwnedWriteHalf;
use tokio::sync::{Notify, oneshot};

use super::now;
use crate::Fault;
use crate::error::{Error, error};
use crate::machine::{Machine, State};
use crate::queue::lock;

pub(super) type Token = oneshot::Sender<Result<Message, Error>>;

pub(super) struct Connection {
    pub peer: SocketAddr,
    pub wire: Mutex<Wire>,
    /// Output has drained, a request has ended or the connection has closed.
    pub progress: Notify,
}

pub(super) struct Wire {
    pub machine: Machine<Token>,
    /// `None` once the driver has let go of the socket.
    pub writer: Option<OwnedWriteHalf>,
    pub driver: Option<Waker>,
    /// When the driver's timer will wake it.
    pub alarm: Option<Instant>,
    /// Whether anyone waits for `progress`.
    pub awaited: bool,
}

impl Wire {
    /// Acts on the machine, and leaves the writing to the driver, which can then batch it.
    pub fn act<R>(&mut self, act: impl FnOnce(&mut Machine<Token>) -> R) -> R {
        let result = act(&mut self.machine);
        self.wake_driver();
        result
    }

    /// Acts on the machine to send a message. One that is `alone` has no others to be batched
    /// with, and is written at once, which saves waking the driver.
    pub fn send<R>(&mut self, alone: bool, act: impl FnOnce(&mut Machine<Token>) -> R) -> R {
        let was_idle = self.machine.output().is_empty();
        let result = act(&mut self.machine);
        if !(alone && was_idle && self.write_at_once()) {
            self.wake_driver();
        }
        result
    }

    /// Whether that left nothing for the driver to do. It meets any error when it tries again.
    fn write_at_once(&mut self) -> bool {
        let machine = &mut self.machine;
        if let Some(Ok(count)) = self
            .writer
            .as_ref()
            .map(|writer| writer.try_write(machine.output()))
        {
            machine.advance(count, now());
        }
        let in_time = |deadline| self.alarm.is_some_and(|alarm| alarm <= deadline);
        machine.output().is_empty() && machine.deadline().is_none_or(in_time)
    }

    fn wake_driver(&mut self) {
        if let Some(driver) = self.driver.take() {
            driver.wake();
        }
    }
}

impl Connection {
    /// Waits until `ready` holds or the connection closes, then runs `then`.
    pub async fn when<R>(
        &self,
        ready: impl Fn(&Machine<Token>) -> bool,
        then: impl FnOnce(&mut Wire) -> R,
    ) -> R {
        loop {
            let progress = pin!(self.progress.notified());
            {
                let mut wire = lock(&self.wire);
                if ready(&wire.machine) || wire.machine.state() == State::Closed {
                    return then(&mut wire);
                }
                wire.awaited = true;
            }
            progress.await;
        }
    }

    /// Waits for room, then sends a request. `awaited` says that no more come from this caller
    /// before its reply.
    pub async fn request(&self, message: &Message, awaited: bool) -> Result<Reply, Error> {
        let (token, reply) = oneshot::channel();
        let send = |wire: &mut Wire| {
            let alone = awaited && wire.machine.open_requests() == 0;
            wire.send(alone, |machine| machine.request(message, token, now()))
        };
        self.when(|machine| machine.has_room(true), send).await?;
        Ok(Reply(reply))
    }

    /// Waits for room, then sends anything else. See [`Wire::send`].
    pub async fn send(
        &self,
        alone: bool,
        send: impl FnOnce(&mut Machine<Token>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.when(
            |machine| machine.has_room(false),
            |wire| wire.send(alone, send),
        )
        .await
    }
}

/// The reply to a request that has been sent: a future, which needs no runtime.
#[derive(Debug)]
#[must_use = "the request is sent either way, but only this tells how it ended"]
pub struct Reply(pub(super) oneshot::Receiver<Result<Message, Error>>);

impl Reply {
    /// The outcome, if it is there. After that the future must not be polled.
    pub(crate) fn take(&mut self) -> Option<Result<Message, Error>> {
        self.0.try_recv().ok()
    }
}

impl Future for Reply {
    type Output = Result<Message, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let stopped = |_| Err(error!(Closed, "the link's runtime has stopped"));
        let reply = Pin::new(&mut self.0).poll(context);
        reply.map(|reply| reply.unwrap_or_else(stopped))
    }
}

/// A primary message from the peer. It dereferences to the [`Message`].
///
/// Answers go to the connection that the message came on, never to a later one. Dropping a request
/// unanswered aborts it with SxF0, so that the peer need not wait for T3.
pub struct Received {
    message: Message,
    header: Header,
    connection: Arc<Connection>,
    owed: bool,
    /// Whether no other message came with it or was waiting.
    alone: bool,
}

impl Received {
    pub(super) fn new(
        header: Header,
        message: Message,
        connection: Arc<Connection>,
        alone: bool,
    ) -> Self {
        Self {
            owed: message.wait,
            message,
            header,
            connection,
            alone,
        }
    }

    /// The header as it arrived.
    pub fn header(&self) -> Header {
        self.header
    }

    /// Takes the body out of the message, without copying it.
    pub fn take_body(&mut self) -> Option<Item> {
        self.message.body.take()
    }

    /// Sends the reply with this body, if the message wants one.
    pub async fn reply(mut self, body: impl Into<Option<Item>>) -> Result<(), Error> {
        if self.owed {
            let (header, body) = (self.header, body.into());
            let reply = |machine: &mut Machine<Token>| machine.reply(header, body.as_ref());
            self.connection.send(self.alone, reply).await?;
            self.owed = false;
        }
        Ok(())
    }

    /// Sends SxF0 in place of the reply, as dropping does.
    pub fn abort(self) {}

    /// Turns the message down: an equipment sends the stream 9 report, and a host SxF0.
    pub async fn refuse(mut self, fault: Fault) -> Result<(), Error> {
        let header = self.header;
        let refuse = |machine: &mut Machine<Token>| machine.refuse(header, fault);
        self.connection.send(self.alone, refuse).await?;
        self.owed = false;
        Ok(())
    }

    /// Sends nothing at all, so that a request runs into the peer's T3.
    pub fn ignore(mut self) {
        self.owed = false;
    }

    /// For peers that leave the W bit clear and wait all the same.
    pub(crate) fn owe_reply(&mut self) {
        self.owed = true;
    }
}

impl Deref for Received {
    type Target = Message;

    fn deref(&self) -> &Message {
        &self.message
    }
}

impl std::fmt::Debug for Received {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.message.fmt(f)
    }
}

impl Drop for Received {
    fn drop(&mut self) {
        if self.owed {
            // This fails only on a closed connection, where nothing is owed.
            let _ = lock(&self.connection.wire).act(|machine| machine.abort(self.header));
        }
    }
}
