//! What a trace is made of.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use tercet_secs::{Header, Message};

use super::{Labels, Time};
use crate::Role;

/// One thing that happened on a link.
#[derive(Clone, Debug)]
pub struct Event {
    /// When, if the input says. For a frame, that is when its last byte was seen.
    pub time: Option<Time>,
    /// Where in the input.
    pub place: Place,
    /// The TCP connection; `None` in a log.
    pub link: Option<Link>,
    /// Who sent it, if the conversation shows that.
    pub sender: Option<Role>,
    /// The request that this replies to, aborts or refuses.
    pub answers: Option<Answer>,
    /// What happened.
    pub what: What,
    /// The end that sent it: 0 is the client of a connection or the writer of a log.
    pub(super) side: Option<usize>,
}

impl Event {
    pub(super) fn new(time: Option<Time>, place: Place, what: What) -> Self {
        Self {
            time,
            place,
            link: None,
            sender: None,
            answers: None,
            what,
            side: None,
        }
    }

    /// The addresses of the sender and the receiver. For the start and the end of a connection,
    /// those of the client and the server.
    pub fn route(&self) -> Option<(SocketAddr, SocketAddr)> {
        let Link { client, server, .. } = self.link?;
        Some(if self.side == Some(1) {
            (server, client)
        } else {
            (client, server)
        })
    }

    /// The header of the frame that this is, or is about.
    pub fn header(&self) -> Option<Header> {
        match self.what {
            What::Message { header, .. } | What::Control(header) | What::Unanswered(header) => {
                Some(header)
            }
            What::Malformed { header, .. } => header,
            _ => None,
        }
    }
}

/// The kinds of [`Event`].
#[derive(Clone, Debug)]
pub enum What {
    /// A data message.
    Message {
        /// Its header. Where a log gives no system bytes, they are numbered from 1.
        header: Header,
        /// The message.
        message: Message,
        /// Which variable each of its values belongs to, as far as the conversation shows.
        labels: Labels,
    },
    /// A control frame, such as a Select.req.
    Control(Header),
    /// A frame, a message in a log or the end of a file that cannot be read.
    Malformed {
        /// The header, if that much could be read.
        header: Option<Header>,
        /// What is wrong.
        cause: String,
    },
    /// A request that had no answer when its link or the input ended. The event has the request's
    /// own time and place.
    Unanswered(Header),
    /// This many bytes of a connection are missing, or belong to no whole frame.
    Lost(u64),
    /// A connection was found to carry HSMS.
    Opened,
    /// A connection was closed or reset.
    Closed,
}

impl What {
    /// The kind as a word: `message`, `control`, `malformed`, `unanswered`, `lost`, `opened` or
    /// `closed`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Message { .. } => "message",
            Self::Control(_) => "control",
            Self::Malformed { .. } => "malformed",
            Self::Unanswered(_) => "unanswered",
            Self::Lost(_) => "lost",
            Self::Opened => "opened",
            Self::Closed => "closed",
        }
    }
}

/// The request that an [`Event`] answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer {
    /// The request's header.
    pub request: Header,
    /// Where the request is.
    pub place: Place,
    /// The time since the request, if both have a time.
    pub latency: Option<Duration>,
}

/// A place in the input, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// A packet of a capture: Wireshark's frame number.
    Packet(u64),
    /// A line of a log.
    Line(u64),
}

impl Place {
    /// `packet` or `line`, and the number.
    pub fn parts(self) -> (&'static str, u64) {
        match self {
            Self::Packet(number) => ("packet", number),
            Self::Line(number) => ("line", number),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, number) = self.parts();
        write!(f, "{unit} {number}")
    }
}

/// A TCP connection that carries HSMS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// Links are numbered from 1 as they are found.
    pub number: u64,
    /// The end that dialled or, if the capture starts later, the end with the higher port.
    pub client: SocketAddr,
    /// The other end.
    pub server: SocketAddr,
}
