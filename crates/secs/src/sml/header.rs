//! Message headers, and the names and log prefixes before them.

use super::cursor::{Cursor, is_quote, is_word};
use super::{Error, ErrorKind};
use crate::Message;

/// The longest name or log prefix that may stand before a header.
const MAX_PREFIX: usize = 1024;

/// A header such as `'S6F11' W` found in a line of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeaderLine {
    /// Where the header starts, in bytes: the length of its name or log prefix.
    pub start: usize,
    /// Where the header ends, after its `W`.
    pub end: usize,
    /// Whether nothing but a body, a comment or a full stop follows on the line.
    pub clean: bool,
    pub(super) stream: u64,
    pub(super) function: u64,
    pub(super) wait: bool,
}

/// Finds a message header in the first line of `text`, after any name or log prefix.
///
/// Of several, one that ends the line wins, so a name may look like a header.
#[inline(always)]
pub fn find_header(text: &[u8]) -> Option<HeaderLine> {
    let mut first = None;
    let line = text
        .iter()
        .take(MAX_PREFIX)
        .take_while(|&&byte| byte != b'\n' && byte != b'\r');
    for (at, &byte) in line.enumerate() {
        if byte | 0x20 != b's' || at > 0 && is_word(text[at - 1]) {
            continue;
        }
        match HeaderLine::read(Cursor { text, at }) {
            Some(header) if header.clean => return Some(header),
            header => first = first.or(header),
        }
    }
    first
}

impl HeaderLine {
    /// Reads the header whose `S` is at the cursor.
    #[inline(always)]
    fn read(mut cursor: Cursor<'_>) -> Option<Self> {
        let mut start = cursor.at;
        cursor.at += 1;
        let stream = cursor.number()?;
        let function = cursor.eat_any_case(b"F").then(|| cursor.number())??;
        let mut wait = eat_wait(&mut cursor);
        if !wait && cursor.peek().is_some_and(is_word) {
            return None;
        }
        if start > 0 && is_quote(cursor.text[start - 1]) && cursor.eat(cursor.text[start - 1]) {
            start -= 1;
            wait = wait || eat_wait(&mut cursor);
        }
        let end = cursor.at;
        cursor.skip_spaces();
        let clean = matches!(
            cursor.rest(),
            [] | [b'\r' | b'\n' | 0x1B | b'<' | b'.' | b'*' | b'#', ..] | [b'/', b'/' | b'*', ..]
        );
        Some(Self {
            start,
            end,
            clean,
            stream,
            function,
            wait,
        })
    }

    /// The header-only message; `None` if the stream or the function is too large.
    #[inline]
    pub fn message(&self) -> Option<Message> {
        let stream = self
            .stream
            .try_into()
            .ok()
            .filter(|&s| s <= Message::MAX_STREAM)?;
        let message = Message::new(stream, self.function.try_into().ok()?, None);
        Some(Message {
            wait: self.wait,
            ..message
        })
    }

    pub(super) fn range_error(&self, at: Cursor<'_>) -> Error {
        let message = if self.stream > Message::MAX_STREAM.into() {
            format!("stream {} is above the limit of 127", self.stream)
        } else {
            format!("function {} is above the limit of 255", self.function)
        };
        at.error(ErrorKind::Value, message)
    }

    /// Whether what stands before the header in `line` is a name or a log prefix. Prose that
    /// happens to end in a header, such as "never send S1F15", is not a message.
    pub(super) fn is_introduced(&self, line: &[u8]) -> bool {
        let prefix = line[..self.start].trim_ascii_end();
        is_quote(line[self.start])
            || prefix.windows(2).any(|pair| pair == b"->" || pair == b"<-")
            || matches!(
                prefix,
                [] | [.., b':' | b']' | b'>' | b'-'] | [b'0'..=b'9' | b'[', ..]
            )
    }
}

/// Takes `W`, or the `[W]` of a manual, if it is next on the line.
#[inline(always)]
pub(super) fn eat_wait(cursor: &mut Cursor<'_>) -> bool {
    let mut next = *cursor;
    next.skip_spaces();
    let found = next.eat_any_case(b"[W]")
        || next.eat_any_case(b"W") && !next.peek().is_some_and(|b| is_word(b) || b == b':');
    if found {
        *cursor = next;
    }
    found
}
