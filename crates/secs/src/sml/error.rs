//! Faults in text, with their place.

use std::borrow::Cow;
use std::fmt;

/// Characters of the source line shown on either side of a fault.
const CONTEXT: usize = 60;
const CONTEXT_BYTES: usize = 4 * CONTEXT;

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

/// Places many faults in one text. If they come in order, no line or column is counted twice.
#[derive(Clone, Debug)]
pub struct Locator<'a> {
    text: &'a [u8],
    offset: usize,
    lines_before: usize,
    columns_before: usize,
}

impl<'a> Locator<'a> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            offset: 0,
            lines_before: 0,
            columns_before: 0,
        }
    }

    /// A fault at byte `offset` of the text.
    pub fn error(&mut self, kind: ErrorKind, message: impl Into<String>, offset: usize) -> Error {
        self.move_to(offset.min(self.text.len()));
        let (before, after) = self.text.split_at(self.offset);
        let left = last_line(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
        let left: Vec<_> = left.chars().collect();
        let left = &left[left.len().saturating_sub(CONTEXT)..];
        let right = String::from_utf8_lossy(&after[..after.len().min(CONTEXT_BYTES)]);
        let right = right.lines().next().unwrap_or_default();
        let shown = left.iter().copied().chain(right.chars().take(CONTEXT));
        Error(Box::new(Details {
            kind,
            message: message.into().chars().map(printable).collect(),
            offset,
            line: 1 + self.lines_before,
            column: 1 + self.columns_before,
            excerpt: shown.map(printable).collect(),
            caret: left.len(),
        }))
    }

    fn move_to(&mut self, offset: usize) {
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        let passed = &self.text[self.offset..offset];
        if let lines @ 1.. = memchr::memchr_iter(b'\n', passed).count() {
            (self.lines_before, self.columns_before) = (self.lines_before + lines, 0);
        }
        self.columns_before += last_line(passed).chars().count();
        self.offset = offset;
    }
}

/// What follows the last line end, without a byte order mark.
fn last_line(text: &[u8]) -> Cow<'_, str> {
    let line = &text[memchr::memrchr(b'\n', text).map_or(0, |at| at + 1)..];
    String::from_utf8_lossy(crate::text::without_mark(line))
}

impl Error {
    /// A fault at byte `offset` of `text`. This counts the lines before it: see [`Locator`].
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>, text: &[u8], offset: usize) -> Self {
        Locator::new(text).error(kind, message, offset)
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
