//! Faults in text, with their place.

use std::fmt;

/// Characters of the source line shown on either side of a fault.
const CONTEXT: usize = 60;

/// A fault at a place in a text. `Display` shows the line and column, then the source line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    offset: usize,
    line: usize,
    column: usize,
    excerpt: String,
    caret: usize,
}

/// The sort of fault that an [`Error`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Something stands where it cannot.
    Syntax,
    /// The text ends inside an item, a string or a comment: more text may complete it.
    Unclosed,
    /// A value that its format cannot hold.
    Value,
    /// A declared count that the values do not match.
    Count,
    /// An item is too long or nested too deep.
    Limit,
    /// A message that differs from its entry in a catalogue.
    Shape,
}

impl ErrorKind {
    /// A name that stays the same across releases and bindings.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::Unclosed => "unclosed",
            Self::Value => "value",
            Self::Count => "count",
            Self::Limit => "limit",
            Self::Shape => "shape",
        }
    }
}

impl Error {
    /// A fault at byte `offset` of `text`. This counts the lines before it.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>, text: &[u8], offset: usize) -> Self {
        let (before, after) = text.split_at(offset.min(text.len()));
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        let left = String::from_utf8_lossy(&before[line_start..]);
        let left = left.trim_start_matches('\u{FEFF}');
        let right = String::from_utf8_lossy(&after[..after.len().min(4 * CONTEXT)]);
        let right = right.lines().next().unwrap_or_default();
        let column = left.chars().count();
        let caret = column.min(CONTEXT);
        let shown = left
            .chars()
            .skip(column - caret)
            .chain(right.chars().take(CONTEXT));
        Self(Box::new(Details {
            kind,
            message: message.into().chars().map(printable).collect(),
            offset,
            line: 1 + memchr::memchr_iter(b'\n', before).count(),
            column: 1 + column,
            excerpt: shown.map(printable).collect(),
            caret,
        }))
    }

    /// The same fault in a text that has `lines` more lines before it.
    #[must_use]
    pub fn after_lines(mut self, lines: usize) -> Self {
        self.0.line += lines;
        self
    }

    /// The sort of fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without its place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The place in bytes, from 0.
    pub fn offset(&self) -> usize {
        self.0.offset
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.0.line
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        self.0.column
    }
}

fn printable(character: char) -> char {
    match character {
        '\t' | '\r' | '\n' => ' ',
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details {
            message,
            line,
            column,
            excerpt,
            caret,
            ..
        } = &*self.0;
        write!(f, "line {line}, column {column}: {message}")?;
        if !excerpt.is_empty() {
            write!(f, "\n  | {excerpt}\n  | {:caret$}^", "")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
