//! Moving bytes between one socket and its machine.

use std::io;
use std::mem::MaybeUninit;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::Notify;
use tokio::time::{Instant, Sleep, sleep_until};

use super::connection::{Connection, Token, Wire};
use super::{Event, Received, Shared, now};
use crate::error::{Error, error};
use crate::machine::{self, Machine, State};
use crate::queue::{footprint, lock};

const READ_SIZE: usize = 64 << 10;

/// How long to wait for the peer's end of the stream after ours. Closing a socket that has unread
/// bytes resets it, which can destroy our last frames before the peer has read them.
const LINGER: std::time::Duration = std::time::Duration::from_millis(500);

/// About what an error's text takes.
const ERROR_SIZE: usize = 256;

pub(super) struct Session {
    reader: OwnedReadHalf,
    connection: Arc<Connection>,
    timer: Pin<Box<Sleep>>,
    phase: Phase,
    paused: bool,
    pub was_selected: bool,
    /// Why the machine closed.
    pub cause: Option<Error>,
}

#[derive(PartialEq)]
enum Phase {
    Open,
    Flushing,
    Lingering,
}

impl Session {
    pub fn new(stream: TcpStream, peer: SocketAddr, machine: Machine<Token>) -> Self {
        // If this fails the socket is already dead, as the first read will tell.
        let _ = stream.set_nodelay(true);
        let (reader, writer) = stream.into_split();
        let wire = Mutex::new(Wire {
            machine,
            writer: Some(writer),
            driver: None,
            alarm: None,
            awaited: false,
        });
        let progress = Notify::new();
        Self {
            reader,
            connection: Arc::new(Connection {
                peer,
                wire,
                progress,
            }),
            timer: Box::pin(sleep_until(Instant::now())),
            phase: Phase::Open,
            paused: false,
            was_selected: false,
            cause: None,
        }
    }

    pub fn peer(&self) -> SocketAddr {
        self.connection.peer
    }

    pub fn is_selected(&self) -> bool {
        self.was_selected && self.cause.is_none()
    }

    pub fn separate(&self) {
        lock(&self.connection.wire).act(Machine::separate);
    }

    /// Ready when the socket can be closed.
    pub fn poll(&mut self, context: &mut Context<'_>, shared: &Shared) -> Poll<()> {
        let connection = Arc::clone(&self.connection);
        let mut wire = lock(&connection.wire);
        let Wire {
            machine,
            writer: Some(writer),
            ..
        } = &mut *wire
        else {
            return Poll::Ready(());
        };
        if self.phase == Phase::Open {
            self.poll_open(context, shared, machine, writer);
        }
        let done = self.phase != Phase::Open && self.poll_closing(context, machine, writer);
        wire.alarm = (!self.timer.is_elapsed()).then(|| self.timer.deadline().into_std());
        wire.driver.get_or_insert_with(|| context.waker().clone());
        if std::mem::take(&mut wire.awaited) {
            connection.progress.notify_waiters();
        }
        if done { Poll::Ready(()) } else { Poll::Pending }
    }

    fn poll_open(
        &mut self,
        context: &mut Context<'_>,
        shared: &Shared,
        machine: &mut Machine<Token>,
        writer: &mut OwnedWriteHalf,
    ) {
        let now = now();
        let paused = !shared.events.has_room(context.waker());
        if !std::mem::replace(&mut self.paused, paused) && paused && self.was_selected {
            shared.note_backlog();
        }
        machine.set_paused(paused, now);
        if !self.was_selected {
            machine.set_occupied(shared.status.borrow().connection.is_some());
        }
        let more_to_read = !paused && self.read(context, machine, now);
        if more_to_read {
            // Yielding between reads lets receivers and other links have their turn.
            context.waker().wake_by_ref();
        }
        if self.timer.is_elapsed() {
            machine.tick(now);
        }
        write(context, machine, writer, now);
        self.dispatch(shared, machine);

        // Deadlines mostly move later, and waking early costs less than resetting every time.
        if machine.state() == State::Closed {
            self.phase = Phase::Flushing;
            let deadline = now + shared.config.t6;
            self.timer.as_mut().reset(deadline.into());
        } else if let Some(deadline) = machine.deadline().map(Instant::from_std) {
            if self.timer.is_elapsed() || deadline < self.timer.deadline() {
                self.timer.as_mut().reset(deadline);
            }
            if self.timer.as_mut().poll(context).is_ready() {
                context.waker().wake_by_ref();
            }
        }
    }

    /// Whether the socket is finished with.
    fn poll_closing(
        &mut self,
        context: &mut Context<'_>,
        machine: &mut Machine<Token>,
        writer: &mut OwnedWriteHalf,
    ) -> bool {
        let now = now();
        write(context, machine, writer, now);
        if self.phase == Phase::Flushing && machine.output().is_empty() {
            self.phase = Phase::Lingering;
            self.timer.as_mut().reset((now + LINGER).into());
            if let Poll::Ready(Err(_)) = Pin::new(writer).poll_shutdown(context) {
                return true;
            }
        }
        if self.phase == Phase::Lingering {
            let mut buffer = [MaybeUninit::uninit(); READ_SIZE];
            match self.poll_read(context, &mut ReadBuf::uninit(&mut buffer)) {
                Poll::Ready(Ok([]) | Err(_)) => return true,
                Poll::Ready(Ok(_)) => context.waker().wake_by_ref(),
                Poll::Pending => {}
            }
        }
        self.timer.as_mut().poll(context).is_ready()
    }

    fn poll_read<'a>(
        &mut self,
        context: &mut Context<'_>,
        buffer: &'a mut ReadBuf<'_>,
    ) -> Poll<io::Result<&'a [u8]>> {
        let read = Pin::new(&mut self.reader).poll_read(context, buffer);
        read.map_ok(|()| buffer.filled())
    }

    /// Reads once, and tells whether more is ready.
    fn read(
        &mut self,
        context: &mut Context<'_>,
        machine: &mut Machine<Token>,
        now: std::time::Instant,
    ) -> bool {
        let in_place = machine.receive_in_place(now, |frame, wanted| {
            pin!((&mut self.reader).take(wanted as u64).read_buf(frame)).poll(context)
        });
        let mut buffer = [MaybeUninit::uninit(); READ_SIZE];
        let mut buffer = ReadBuf::uninit(&mut buffer);
        let read = match in_place {
            Some(Poll::Ready(Ok(1..))) => return true,
            Some(ended) => ended.map_ok(|_| &[][..]),
            None => self.poll_read(context, &mut buffer),
        };
        match read {
            Poll::Pending => return false,
            Poll::Ready(Ok([])) => machine.disconnected(None),
            Poll::Ready(Ok(bytes)) => machine.receive(bytes, now),
            Poll::Ready(Err(error)) => machine.disconnected(Some(&error)),
        }
        self.reader.as_ref().poll_read_ready(context).is_ready()
    }

    fn dispatch(&mut self, shared: &Shared, machine: &mut Machine<Token>) {
        // The status changes first, so that whoever learns of the closure sees the link down.
        let closed = machine.state() == State::Closed;
        if closed && self.was_selected {
            shared.status.send_modify(|status| status.connection = None);
        }
        let mut first = true;
        while let Some(event) = machine.poll_event() {
            match event {
                // A caller that has stopped waiting needs no reply.
                machine::Event::Reply(token, reply) => drop(token.send(reply)),
                machine::Event::Primary(header, message) => {
                    let size = message.body.as_ref().map_or(0, footprint);
                    let alone = std::mem::take(&mut first)
                        && !machine.has_events()
                        && shared.events.is_empty();
                    let received =
                        Received::new(header, message, Arc::clone(&self.connection), alone);
                    shared.events.push(Event::Message(received), size);
                }
                machine::Event::Warning(warning) => shared.events.warn(warning),
                machine::Event::Selected => {
                    self.was_selected = true;
                    shared.status.send_modify(|status| {
                        status.connection = (!closed).then(|| Arc::clone(&self.connection));
                        status.selections += 1;
                    });
                    shared.events.push(Event::Selected(self.peer()), 0);
                }
                machine::Event::Closed(cause) => {
                    self.cause = Some(cause.clone());
                    if self.was_selected {
                        shared.note_failure(cause.clone());
                        shared.events.push(Event::Closed(cause), ERROR_SIZE);
                    }
                }
            }
        }
    }
}

fn write(
    context: &mut Context<'_>,
    machine: &mut Machine<Token>,
    writer: &mut OwnedWriteHalf,
    now: std::time::Instant,
) {
    while !machine.output().is_empty() {
        match Pin::new(&mut *writer).poll_write(context, machine.output()) {
            Poll::Pending => return machine.advance(0, now),
            Poll::Ready(Ok(count @ 1..)) => machine.advance(count, now),
            // What the peer sent before it left is still to be read, and reading ends the link.
            Poll::Ready(_) => machine.advance(machine.output().len(), now),
        }
    }
}

impl Drop for Session {
    /// Fails the open requests of a session that is cut short, as by the end of its runtime.
    fn drop(&mut self) {
        let mut wire = lock(&self.connection.wire);
        wire.machine
            .abandon(error!(Closed, "the link's runtime has stopped"));
        while wire.machine.poll_event().is_some() {}
        (wire.driver, wire.writer) = (None, None);
        self.connection.progress.notify_waiters();
    }
}
