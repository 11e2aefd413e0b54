//! What can be wrong with an item's or a frame's bytes.

use std::fmt;

use crate::{Format, MAX_DEPTH, MAX_LENGTH};

/// Bytes that are not an item or frame, or an item that has no bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The rule that is broken.
    pub kind: ErrorKind,
    /// Where the faulty item, frame or surplus starts, in bytes.
    pub offset: usize,
    /// The faulty item.
    pub path: Path,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, offset: usize) -> Self {
        let path = Path::default();
        Self { kind, offset, path }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "byte {}", self.offset)?;
        match self.kind {
            ErrorKind::FrameLength { .. }
            | ErrorKind::FrameTruncated
            | ErrorKind::StreamRange { .. } => {}
            _ => write!(f, ", item {}", self.path)?,
        }
        write!(f, ": {}", self.kind)
    }
}

impl std::error::Error for Error {}

/// The rule that an [`Error`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ErrorKind {
    #[error("the input ends before the item's format and length bytes are complete")]
    Truncated,
    #[error("format byte 0x{format_byte:02X} announces no length bytes; there must be 1 to 3")]
    ZeroLengthBytes { format_byte: u8 },
    #[error("{format} cannot hold {length} bytes: its elements have {size} bytes each")]
    Misaligned {
        format: Format,
        length: usize,
        size: usize,
    },
    #[error("{format} claims {length} {}, but only {available} bytes follow", unit(*format))]
    Overrun {
        format: Format,
        length: usize,
        available: usize,
    },
    #[error("{count} more byte(s) follow the end of the item")]
    TrailingBytes { count: usize },
    #[error("{format} holds {length} {}; the limit is {MAX_LENGTH}", unit(*format))]
    TooLong { format: Format, length: usize },
    #[error("lists are nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("a list holds items, not bytes")]
    NotALeaf,
    #[error("frame length {length} is outside 10 to {limit}")]
    FrameLength { length: usize, limit: usize },
    #[error("the input ends inside a frame")]
    FrameTruncated,
    #[error("stream {stream} is above the limit of 127")]
    StreamRange { stream: u8 },
}

fn unit(format: Format) -> &'static str {
    match format {
        Format::L => "children",
        _ => "bytes",
    }
}

impl ErrorKind {
    /// A name that stays the same across releases and bindings.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::Truncated => "truncated",
            Self::ZeroLengthBytes { .. } => "zero_length_bytes",
            Self::Misaligned { .. } => "misaligned",
            Self::Overrun { .. } => "overrun",
            Self::TrailingBytes { .. } => "trailing_bytes",
            Self::TooLong { .. } => "too_long",
            Self::TooDeep => "too_deep",
            Self::NotALeaf => "not_a_leaf",
            Self::FrameLength { .. } => "frame_length",
            Self::FrameTruncated => "frame_truncated",
            Self::StreamRange { .. } => "stream_range",
        }
    }
}

/// The child to take at each level to reach an item, counted from 0. Shown as `$[2][0]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(pub Vec<usize>);

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 16;
        f.write_str("$")?;
        for index in self.0.iter().take(SHOWN) {
            write!(f, "[{index}]")?;
        }
        if self.0.len() > SHOWN {
            write!(f, " and {} levels more", self.0.len() - SHOWN)?;
        }
        Ok(())
    }
}
