//! HSMS-SS for one TCP connection, with no socket and no clock.
//!
//! Give a [`Machine`] the bytes that arrive and the time. Then write its [`Machine::output`], take
//! its events, and call [`Machine::tick`] at its [`Machine::deadline`].
//!
//! ```
//! use std::time::Instant;
//! use tercet_hsms::Config;
//! use tercet_hsms::machine::{Machine, State};
//!
//! let now = Instant::now();
//! let mut host = Machine::<()>::active(Config::host(), now)?;
//! let mut tool = Machine::<()>::passive(Config::equipment(), now)?;
//! tool.receive(host.output(), now);
//! host.receive(tool.output(), now);
//! assert_eq!((host.state(), tool.state()), (State::Selected, State::Selected));
//! # Ok::<(), tercet_hsms::Error>(())
//! ```

mod control;
mod data;
mod input;
mod output;
mod timers;

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use tercet_secs::{Frame, Header, Item, Message, SessionType};

pub(crate) use self::data::report_error;
use self::output::Output;
use crate::error::error;
use crate::{Config, Direction, Error, Role};

/// Unsent bytes from which [`Machine::has_room`] asks senders to wait.
const HIGH_WATER: usize = 1 << 20;

/// Where a connection stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// TCP is up, but no data may pass yet.
    NotSelected,
    /// Data may pass.
    Selected,
    /// Write what is left of the output, then close the socket.
    Closed,
}

/// What a [`Machine`] has to tell. `T` is the caller's token for a request.
#[derive(Debug)]
pub enum Event<T> {
    /// Data may now pass.
    Selected,
    /// A primary message, and the header with which to answer it.
    Primary(Header, Message),
    /// The end of a request: exactly one for each. A link test ends with an empty message.
    Reply(T, Result<Message, Error>),
    /// Something was wrong, and the connection goes on.
    Warning(Error),
    /// The last event.
    Closed(Error),
}

/// The reasons for which an equipment sends a stream 9 report. Each value is the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// S9F1.
    UnknownDevice = 1,
    /// S9F3.
    UnknownStream = 3,
    /// S9F5.
    UnknownFunction = 5,
    /// S9F7.
    IllegalData = 7,
    /// S9F9.
    Timeout = 9,
    /// S9F11.
    TooLong = 11,
}

impl Fault {
    /// The fault that S9F`function` reports.
    pub fn from_function(function: u8) -> Option<Self> {
        use Fault::*;
        let all = [
            UnknownDevice,
            UnknownStream,
            UnknownFunction,
            IllegalData,
            Timeout,
            TooLong,
        ];
        all.into_iter().find(|fault| *fault as u8 == function)
    }
}

struct Open<T> {
    header: Header,
    deadline: Instant,
    token: T,
}

/// Our one open Select.req or Linktest.req.
struct Control<T> {
    header: Header,
    deadline: Instant,
    tokens: Vec<T>,
}

/// The protocol state of one connection.
pub struct Machine<T> {
    config: Config,
    state: State,
    events: VecDeque<Event<T>>,

    /// The start of a frame whose end has not come.
    partial: Vec<u8>,
    /// Bytes still to come of a frame that is being discarded.
    skip: usize,
    output: Output,

    /// Counts our transactions. Its low half is their system bytes.
    serial: u64,
    /// By serial, which is also the order of deadlines.
    open: BTreeMap<u64, Open<T>>,
    control: Option<Control<T>>,

    connected: Instant,
    last_received: Instant,
    /// When output last moved, while some waits.
    last_written: Option<Instant>,
    paused: bool,
    occupied: bool,

    // Evidence for the cause of a timeout.
    heard_frame: bool,
    heard_reply: bool,
    other_device_id: Option<u16>,
}

impl<T> Machine<T> {
    /// For a connection that we made. The output starts with a Select.req.
    pub fn active(config: Config, now: Instant) -> Result<Self, Error> {
        let mut machine = Self::passive(config, now)?;
        machine.open_control(SessionType::SelectReq, now);
        Ok(machine)
    }

    /// For a connection that we accepted.
    pub fn passive(config: Config, now: Instant) -> Result<Self, Error> {
        config.check()?;
        Ok(Self {
            config,
            state: State::NotSelected,
            events: VecDeque::new(),
            partial: Vec::new(),
            skip: 0,
            output: Output::default(),
            serial: 0,
            open: BTreeMap::new(),
            control: None,
            connected: now,
            last_received: now,
            last_written: None,
            paused: false,
            occupied: false,
            heard_frame: false,
            heard_reply: false,
            other_device_id: None,
        })
    }

    /// Where the connection stands.
    pub fn state(&self) -> State {
        self.state
    }

    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<Event<T>> {
        if self.state == State::Closed && self.events.is_empty() {
            // A message that waits for the application keeps its closed machine alive.
            self.events = VecDeque::new();
        }
        self.events.pop_front()
    }

    /// The next bytes to write. More may follow them, so write until this is empty.
    pub fn output(&self) -> &[u8] {
        self.output.front()
    }

    /// Notes that the socket took `count` bytes of the output. Call it with 0 if it took none.
    pub fn advance(&mut self, count: usize, now: Instant) {
        self.output.advance(count);
        if self.output().is_empty() {
            self.last_written = None;
        } else if count > 0 || self.last_written.is_none() {
            self.last_written = Some(now);
        }
    }

    /// Whether to send now, or first wait for output to drain and, for a request, for replies.
    pub fn has_room(&self, for_request: bool) -> bool {
        self.output.len() < HIGH_WATER && !(for_request && self.open.len() >= self.config.max_open)
    }

    pub(crate) fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub(crate) fn open_requests(&self) -> usize {
        self.open.len()
    }

    /// Says whether another connection holds the link, so that a Select.req must be refused.
    pub fn set_occupied(&mut self, occupied: bool) {
        self.occupied = occupied;
    }

    /// Says whether the caller has stopped reading, so that silence is not the peer's fault.
    pub fn set_paused(&mut self, paused: bool, now: Instant) {
        if std::mem::replace(&mut self.paused, paused) && !paused {
            self.note_life(now);
        }
    }

    /// Sends a primary message with the W bit set. An [`Event::Reply`] returns `token`.
    pub fn request(&mut self, message: &Message, token: T, now: Instant) -> Result<(), Error> {
        let header = self.write_primary(message, true)?;
        let deadline = now + self.config.t3;
        let open = Open {
            header,
            deadline,
            token,
        };
        self.open.insert(self.serial, open);
        Ok(())
    }

    /// Sends a primary message with the W bit clear.
    pub fn send(&mut self, message: &Message) -> Result<(), Error> {
        self.write_primary(message, false).map(drop)
    }

    /// Sends the reply to the primary message that had this header.
    pub fn reply(&mut self, to: Header, body: Option<&Item>) -> Result<(), Error> {
        self.write_secondary(to, to.function().wrapping_add(1), body)
    }

    /// Sends SxF0 in place of that reply.
    pub fn abort(&mut self, to: Header) -> Result<(), Error> {
        self.write_secondary(to, 0, None)
    }

    /// Turns down the message that had this header. An equipment sends the stream 9 report; a
    /// host, which may not, aborts a request and says nothing otherwise.
    pub fn refuse(&mut self, header: Header, fault: Fault) -> Result<(), Error> {
        match self.config.role {
            _ if header.stream() == 9 => Ok(()),
            Role::Equipment => {
                let body = Item::binary(header.to_bytes());
                self.send(&Message::new(9, fault as u8, body))
            }
            Role::Host if header.wait() && fault != Fault::Timeout => self.abort(header),
            Role::Host => Ok(()),
        }
    }

    /// Tests the link. An [`Event::Reply`] returns `token`.
    pub fn linktest(&mut self, token: T, now: Instant) -> Result<(), Error> {
        self.expect_selected()?;
        let control = self.open_control(SessionType::LinktestReq, now);
        control.tokens.push(token);
        Ok(())
    }

    /// Leaves in good order.
    pub fn separate(&mut self) {
        if self.state == State::Selected {
            let system_bytes = self.next_system_bytes();
            self.write_control(Header::control(SessionType::SeparateReq, system_bytes));
        }
        self.close(error!(Closed, "the link was closed on this side"));
    }

    /// Notes that the socket ended, with its error if it had one.
    pub fn disconnected(&mut self, error: Option<&std::io::Error>) {
        let how = error.map_or(String::new(), |error| format!(" ({error})"));
        let cause = match self.state {
            State::NotSelected if self.control.is_some() => error!(
                Connect,
                "the peer closed the connection instead of answering Select.req{how}: it may be \
                 serving another connection, or may not speak HSMS"
            ),
            _ if self.mid_frame() => error!(
                Closed,
                "the peer closed the connection in the middle of a frame{how}"
            ),
            _ => error!(Closed, "the peer closed the connection{how}"),
        };
        self.abandon(cause);
    }

    /// Closes with nothing left to write.
    pub(crate) fn abandon(&mut self, cause: Error) {
        self.output = Output::default();
        self.close(cause);
    }

    fn close(&mut self, cause: Error) {
        if std::mem::replace(&mut self.state, State::Closed) == State::Closed {
            return;
        }
        self.partial = Vec::new();
        for open in std::mem::take(&mut self.open).into_values() {
            let error = error!(Closed, "no reply to {}: {cause}", open.header);
            self.events.push_back(Event::Reply(open.token, Err(error)));
        }
        self.end_control(Err(cause.clone()));
        self.events.push_back(Event::Closed(cause));
    }

    fn warn(&mut self, warning: Error) {
        self.events.push_back(Event::Warning(warning));
    }

    fn expect_selected(&self) -> Result<(), Error> {
        match self.state {
            State::Selected => Ok(()),
            State::NotSelected => Err(error!(Closed, "the connection is not selected yet")),
            State::Closed => Err(error!(Closed, "the connection has closed")),
        }
    }

    fn next_system_bytes(&mut self) -> u32 {
        self.serial += 1;
        self.serial as u32
    }

    fn write_primary(&mut self, message: &Message, wait: bool) -> Result<Header, Error> {
        let (stream, function) = (message.stream, message.function);
        if !message.is_primary() {
            return Err(error!(
                Invalid,
                "S{stream}F{function} is a reply, which can only answer a received message"
            ));
        }
        let header = message.header(self.config.device_id);
        let header = Header {
            byte2: u8::from(wait) << 7 | stream,
            system_bytes: self.next_system_bytes(),
            ..header.map_err(|error| error!(Invalid, "{}", error.kind))?
        };
        self.write_data(header, message.body.as_ref())?;
        Ok(header)
    }

    fn write_secondary(&mut self, to: Header, byte3: u8, body: Option<&Item>) -> Result<(), Error> {
        let byte2 = to.stream();
        self.write_data(Header { byte2, byte3, ..to }, body)
    }

    fn write_data(&mut self, header: Header, body: Option<&Item>) -> Result<(), Error> {
        self.expect_selected()?;
        let invalid = |error| error!(Invalid, "{header} cannot be sent: {error}");
        let size = body.map_or(Ok(0), Item::encoded_len).map_err(invalid)?;
        let (length, limit) = (size + Header::SIZE, self.config.max_frame);
        if length > limit {
            return Err(error!(
                Limit,
                "{header} has {length} bytes; the frame limit is {limit}"
            ));
        }
        self.output.push(header, body, size).map_err(invalid)?;
        if self.config.tap.is_some() {
            let body = &body.map_or(Ok(Vec::new()), Item::encode).map_err(invalid)?;
            self.tap(Direction::Sent, Frame { header, body });
        }
        Ok(())
    }

    fn write_control(&mut self, header: Header) {
        let pushed = self.output.push(header, None, 0);
        pushed.expect("a frame with no body is never too long");
        self.tap(Direction::Sent, Frame { header, body: &[] });
    }

    fn tap(&self, direction: Direction, frame: Frame<'_>) {
        if let Some(tap) = &self.config.tap {
            tap.0(direction, frame);
        }
    }
}
