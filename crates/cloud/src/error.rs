//! The crate's error type.

use std::{fmt, io};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in terms of what the caller can do next. The numbers are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The underlying reader or writer failed.
    Io = 1,
    /// The schema, points, options or query that the caller gave are not usable.
    InvalidInput = 2,
    /// The bytes are not in the expected format at all.
    WrongFormat = 3,
    /// The file uses a version, flag or model that this release does not know.
    Unsupported = 4,
    /// The bytes stop before the end of the file.
    Truncated = 5,
    /// A checksum does not match: the bytes changed after they were written.
    Checksum = 6,
    /// The contents contradict themselves or the format.
    Corrupt = 7,
    /// A documented limit of size was passed.
    Limit = 8,
    /// The output cannot hold everything, and the loss was not accepted.
    Lossy = 9,
    /// The caller asked to stop.
    Cancelled = 10,
}

/// An error with a stable kind and, where known, the chunk and byte offset at fault.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<String>,
    chunk: Option<u32>,
    offset: Option<u64>,
    io: Option<io::Error>,
}

impl Error {
    /// An error of `kind` with no position yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            file: None,
            chunk: None,
            offset: None,
            io: None,
        }))
    }

    /// An [`ErrorKind::InvalidInput`] error.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    /// An [`ErrorKind::Corrupt`] error.
    pub fn corrupt(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Corrupt, message)
    }

    /// An [`ErrorKind::Unsupported`] error.
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// Names the byte offset at fault, unless one is named already.
    #[must_use]
    pub fn at(mut self, offset: u64) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    /// Names the chunk at fault, unless one is named already.
    #[must_use]
    pub(crate) fn in_chunk(mut self, chunk: u32) -> Self {
        self.0.chunk.get_or_insert(chunk);
        self
    }

    /// Names the file at fault, unless one is named already.
    #[must_use]
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the position.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The number of the chunk at fault.
    pub fn chunk(&self) -> Option<u32> {
        self.0.chunk
    }

    /// The offset from the start of the file of the structure at fault.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The system's error, when the kind is [`ErrorKind::Io`].
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.io.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.0.file {
            write!(f, "{file}: ")?;
        }
        match (self.0.chunk, self.0.offset) {
            (Some(chunk), Some(offset)) => write!(f, "chunk {chunk} at byte {offset}: ")?,
            (Some(chunk), None) => write!(f, "chunk {chunk}: ")?,
            (None, Some(offset)) => write!(f, "byte {offset}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        // An error of ours may have travelled through a `Read` or `Write` adapter.
        cause.downcast::<Self>().unwrap_or_else(|cause| {
            let mut error = Self::new(ErrorKind::Io, cause.to_string());
            error.0.io = Some(cause);
            error
        })
    }
}
