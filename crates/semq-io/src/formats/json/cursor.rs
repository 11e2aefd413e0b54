//! A walk over one JSON value that lets the caller read the parts it wants.
//!
//! A JSON library would not do: it rounds numbers to binary64 first, and refuses the `NaN` that
//! Python writes, where the row's id should be named.

use std::borrow::Cow;

use memchr::memchr2;

use crate::formats::decimal::excerpt;

const MAX_DEPTH: usize = 64;

pub(super) type Parsed<T> = Result<T, String>;

/// The text that is left.
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    /// The next byte that is not a blank.
    pub fn peek(&mut self) -> Option<u8> {
        self.0 = self.0.trim_ascii_start();
        self.0.first().copied()
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.0 = &self.0[usize::from(is_next)..];
        is_next
    }

    pub fn expected(&self, what: &str) -> String {
        match self.0 {
            [] => format!("the record is cut short, where {what} is expected"),
            rest => format!("expected {what} at {}", excerpt(rest)),
        }
    }

    /// Offers each value to `visit` with its path, such as `data.0.embedding`. If `visit` reads it
    /// and returns true, the walk goes on after it; otherwise inside it. The plain items of arrays
    /// are not offered.
    pub fn walk(
        &mut self,
        path: &mut Vec<u8>,
        depth: usize,
        visit: &mut impl FnMut(&[u8], &mut Self) -> Parsed<bool>,
    ) -> Parsed<()> {
        let first = self.peek();
        if visit(path, self)? {
            return Ok(());
        }
        let close = match first {
            Some(b'{') => b'}',
            Some(b'[') => b']',
            _ => return self.skip_plain(),
        };
        if depth == MAX_DEPTH {
            return Err(format!("the record is nested more than {MAX_DEPTH} deep"));
        }
        self.0 = &self.0[1..];
        let (outer, mut index) = (path.len(), 0);
        while !self.eat(close) {
            if index > 0 && !self.eat(b',') {
                return Err(self.expected(&format!("a comma or {}", char::from(close))));
            }
            if close == b']' && !matches!(self.peek(), Some(b'{' | b'[')) {
                self.skip_plain()?;
            } else {
                path.extend((depth > 0).then_some(b'.'));
                match close {
                    b'}' => path.extend_from_slice(&self.key()?),
                    _ => path.extend(index.to_string().bytes()),
                }
                self.walk(path, depth + 1, visit)?;
                path.truncate(outer);
            }
            index += 1;
        }
        Ok(())
    }

    fn key(&mut self) -> Parsed<Cow<'a, [u8]>> {
        let key = self.string()?;
        self.eat(b':')
            .then_some(key)
            .ok_or_else(|| self.expected("a colon"))
    }

    fn skip_plain(&mut self) -> Parsed<()> {
        match self.peek() {
            Some(b'"') => self.quoted().map(drop),
            _ => self.word().map(drop),
        }
    }

    /// A number, `true`, `false` or `null`, unchecked.
    pub fn word(&mut self) -> Parsed<&'a [u8]> {
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        match self.0.iter().take_while(is_part).count() {
            0 => Err(self.expected("a value")),
            length => Ok(self.take(length)),
        }
    }

    /// A string's bytes, with its escapes undone.
    pub fn string(&mut self) -> Parsed<Cow<'a, [u8]>> {
        let quoted = self.quoted()?;
        if !quoted.contains(&b'\\') {
            return Ok(quoted[1..quoted.len() - 1].into());
        }
        let text: String = serde_json::from_slice(quoted)
            .map_err(|_| format!("the string at {} has a bad escape", excerpt(quoted)))?;
        Ok(text.into_bytes().into())
    }

    /// A string as it is written, with its quotes.
    pub fn quoted(&mut self) -> Parsed<&'a [u8]> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a name in double quotes"));
        }
        let mut at = 1;
        while let Some(found) = self.0.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
            if self.0[at + found] == b'"' {
                return Ok(self.take(at + found + 1));
            }
            at += found + 2;
        }
        Err("the record is cut short inside a string".into())
    }

    pub fn take(&mut self, length: usize) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(length);
        taken
    }
}
