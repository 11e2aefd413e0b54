//! What can go wrong on a link, each with its likely cause.

use std::fmt;
use std::sync::Arc;

use tercet_secs::Message;

/// A failure or a warning. `Display` says what happened and what is likely to be behind it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Arc<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    text: String,
    answer: Option<Message>,
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A timer ran out.
    Timeout(Timer),
    /// The address could not be reached or listened on, or the peer refused selection.
    Connect,
    /// The link is down, or went down before the reply came.
    Closed,
    /// The peer answered with SxF0.
    Aborted,
    /// The peer answered with the stream 9 report of this function.
    Reported(u8),
    /// The peer answered with a Reject.req for this reason.
    Rejected(u8),
    /// The peer answered with this acknowledge code, which is not an acceptance.
    Refused(u8),
    /// The peer uses this device id, which is not ours.
    DeviceId(u16),
    /// The peer sent something that HSMS, SECS-II or GEM does not allow.
    Protocol,
    /// A frame or a queue is at its limit.
    Limit,
    /// The caller asked for something that cannot be done.
    Invalid,
}

/// The timers of SEMI E37 whose expiry is an error. [`Config`](crate::Config) sets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timer {
    /// A request waits for its reply.
    T3,
    /// A control request waits for its response.
    T6,
    /// A connection waits to be selected.
    T7,
    /// A frame waits for its next byte.
    T8,
}

impl ErrorKind {
    /// A name that stays the same across releases and bindings.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Timeout(_) => "timeout",
            Self::Connect => "connect",
            Self::Closed => "closed",
            Self::Aborted => "aborted",
            Self::Reported(_) => "reported",
            Self::Rejected(_) => "rejected",
            Self::Refused(_) => "refused",
            Self::DeviceId(_) => "device_id",
            Self::Protocol => "protocol",
            Self::Limit => "limit",
            Self::Invalid => "invalid",
        }
    }
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, text: impl fmt::Display) -> Self {
        let (text, answer) = (text.to_string(), None);
        Self(Arc::new(Details { kind, text, answer }))
    }

    pub(crate) fn with_answer(mut self, answer: Message) -> Self {
        Arc::make_mut(&mut self.0).answer = Some(answer);
        self
    }

    /// The same error in other words.
    pub(crate) fn reworded(mut self, words: impl FnOnce(&str) -> String) -> Self {
        let details = Arc::make_mut(&mut self.0);
        details.text = words(&details.text);
        self
    }

    /// The sort of error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message that the peer sent in place of the reply that was hoped for.
    pub fn answer(&self) -> Option<&Message> {
        self.0.answer.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl std::error::Error for Error {}

/// An [`Error`] of a kind, with formatted text.
macro_rules! error {
    ($kind:ident $(($detail:expr))?, $($text:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind $(($detail))?, format_args!($($text)+))
    };
}
pub(crate) use error;
