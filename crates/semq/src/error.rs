use std::{fmt, io};

use crate::Id;

/// The result of everything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong: a stable [kind](Self::kind), a position where there is one, and a message.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    row: Option<u64>,
    field: Option<u64>,
    id: Option<String>,
    io: Option<io::Error>,
}

/// The classes of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An argument breaks a rule.
    InvalidInput,
    /// Two valid values cannot be used together.
    Incompatible,
    /// A `.semq` file is malformed.
    Format(Section),
    /// A `.semq` file does not match one of its digests.
    Integrity(DigestKind),
    /// The floating-point rounding mode is not round-to-nearest.
    Unsupported,
    /// Reading or writing failed: see [`Error::into_io`].
    Io,
    /// The [observer](crate::Engine::with_observer) asked to stop.
    Cancelled,
}

/// The part of a `.semq` file that is malformed, with SEMQ's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// The magic, the version or the least length.
    Framing = 0,
    /// The config.
    Config = 1,
    /// The id kind, or a row count that the file cannot hold.
    Sizes = 2,
    /// The ids.
    Ids = 3,
    /// The manifest.
    Manifest = 4,
    /// A row that no vector encodes to.
    Rows = 6,
}

/// One of a state's two digests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DigestKind {
    /// `content_digest`: the config, ids and rows.
    Content,
    /// `state_id`: the content digest and the manifest.
    State,
}

impl ErrorKind {
    /// SEMQ's name for this class, such as `FormatError`.
    pub fn name(self) -> &'static str {
        match self {
            Self::InvalidInput => "InvalidInput",
            Self::Incompatible => "Incompatible",
            Self::Format(_) => "FormatError",
            Self::Integrity(_) => "IntegrityError",
            Self::Unsupported => "Unsupported",
            Self::Io => "Io",
            Self::Cancelled => "Cancelled",
        }
    }
}

impl DigestKind {
    /// `content` or `state`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Content => "content",
            Self::State => "state",
        }
    }
}

impl Error {
    /// An error with no position.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            row: None,
            field: None,
            id: None,
            io: None,
        }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn incompatible(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Incompatible, message)
    }

    pub(crate) fn format(section: Section, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Format(section), message)
    }

    /// Sets the row.
    pub fn at_row(mut self, row: u64) -> Self {
        self.0.row = Some(row);
        self
    }

    /// Sets the field.
    pub fn at_field(mut self, field: u64) -> Self {
        self.0.field = Some(field);
        self
    }

    /// Names the row's id in the message.
    pub fn with_id(mut self, id: Id<'_>) -> Self {
        self.0.id = Some(id.quoted());
        self
    }

    /// Replaces the cause, keeping the position.
    pub fn with_message(mut self, message: impl Into<String>) -> Self {
        self.0.message = message.into();
        self
    }

    /// The id that the message names, quoted as it is there.
    pub fn quoted_id(&self) -> Option<&str> {
        self.0.id.as_deref()
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The row at fault, counted from 0 in input order.
    pub fn row(&self) -> Option<u64> {
        self.0.row
    }

    /// The coordinate, unit, manifest pair, config field, part or null at fault, counted from 0.
    pub fn field(&self) -> Option<u64> {
        self.0.field
    }

    /// The cause, without the row and id that [`Display`](fmt::Display) puts before it.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The system's error behind an [`ErrorKind::Io`], or else this error back.
    pub fn into_io(mut self) -> Result<io::Error, Self> {
        self.0.io.take().ok_or(self)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.row, &self.0.id) {
            (Some(row), Some(id)) => write!(out, "row {row} (id {id}): ")?,
            (Some(row), None) => write!(out, "row {row}: ")?,
            (None, Some(id)) => write!(out, "id {id}: ")?,
            (None, None) => {}
        }
        out.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, cause.to_string());
        error.0.io = Some(cause);
        error
    }
}
