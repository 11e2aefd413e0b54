//! The values of A, J and format 22 items: quoted runs, with other bytes as numbers between them.

use std::ops::Range;

use super::cursor::{Cursor, is_quote};
use super::items::{Opening, Parser};
use super::kind::Kind;
use super::numbers::{ends_value, looks_numeric, unsigned};
use super::{Error, ErrorKind};
use crate::place::Place;
use crate::text::{self, Localized};
use crate::{Format, Item, Leaf};

const EXPECTED: &str = "quoted text and bytes from 0 to 255 (0xFF)";

/// The first `quote` in `bytes`. Most strings are too short to repay a call to `memchr`.
#[inline(always)]
fn find_quote(quote: u8, bytes: &[u8]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 0xFF;
    let Some(first) = bytes.first_chunk::<16>() else {
        return bytes.iter().position(|&byte| byte == quote);
    };
    let others = u128::from_le_bytes(*first) ^ (ONES * u128::from(quote));
    match others.wrapping_sub(ONES) & !others & (ONES << 7) {
        0 => memchr::memchr(quote, &bytes[16..]).map(|at| at + 16),
        zeros => Some(zeros.trailing_zeros() as usize / 8),
    }
}

impl Parser<'_> {
    #[inline(always)]
    pub(super) fn string(
        &mut self,
        opening: &Opening,
        place: &mut impl Place,
    ) -> Result<(), Error> {
        // Most strings are one run and a bracket, which needs no buffer.
        if let [b' ', quote @ (b'"' | b'\''), rest @ ..] | [quote @ (b'"' | b'\''), rest @ ..] =
            self.cursor.rest()
            && opening.bracketed
            && opening.kind == Kind::Plain(Format::A)
            && self.options.encoding.is_none()
            && let Some(length) = find_quote(*quote, rest)
            && let (bytes, [_, b'>', after @ ..]) = rest.split_at(length)
            && opening.count.allows(length)
            && length <= crate::MAX_LENGTH
        {
            self.cursor.at = self.cursor.text.len() - after.len();
            place.put_leaf(Leaf {
                format: Format::A,
                bytes,
            });
            return Ok(());
        }
        self.any_string(opening).map(|item| place.put(item))
    }

    #[inline(never)]
    fn any_string(&mut self, opening: &Opening) -> Result<Item, Error> {
        self.start_body(opening);
        if let Some((run, end)) = self.counted_run(opening) {
            // A count settles a quote mark left raw in the text, as in `<A [4] 'it's'>`. It is not
            // trusted over a reading that works and ends elsewhere, since counts are often wrong.
            let reached = self
                .try_runs(opening, run.len())
                .filter(|&at| at != end || self.count_fits(opening));
            if reached.is_none() {
                self.start_body(opening);
                self.append(opening, run)?;
            }
            self.cursor.at = reached.unwrap_or(end);
        } else {
            let mut multiline = None;
            let runs = self.runs(opening, &mut multiline);
            runs.map_err(|error| {
                multiline.map_or(error, |at| self.unterminated(at, ErrorKind::Syntax))
            })?;
        }
        if !self.count_fits(opening) {
            self.check_count(opening, self.body.len())?;
        }
        self.take_leaf(opening)
    }

    /// Where the item ends if its runs can be read. Only as much text is shown to them as `count`
    /// bytes could take to spell, so that a failure, which is dropped, never costs the whole text.
    fn try_runs(&mut self, opening: &Opening, count: usize) -> Option<usize> {
        let whole = self.cursor;
        let reach = count.saturating_mul(8).saturating_add(512);
        self.cursor = Cursor {
            text: whole.rest().get(..reach).unwrap_or(whole.rest()),
            at: 0,
        };
        let read = self.runs(&Opening { at: 0, ..*opening }, &mut None);
        let length = std::mem::replace(&mut self.cursor, whole).at;
        read.ok().map(|()| whole.at + length)
    }

    fn start_body(&mut self, opening: &Opening) {
        self.body.clear();
        if let Kind::Numbered(number) = opening.kind {
            self.body.extend([0, number]);
        }
    }

    /// Tools count format 22 in bytes, in bytes of text or in 16-bit characters.
    fn count_fits(&self, opening: &Opening) -> bool {
        let text = Localized::of(&self.body);
        let others = [text.bytes.len(), text.bytes.len() / text.unit_size()];
        opening.count.allows(self.body.len())
            || opening.kind.format() == Format::C && others.iter().any(|&n| opening.count.allows(n))
    }

    /// The run of exactly the declared length, if a quote and a bracket follow it, and the offset
    /// after that bracket.
    fn counted_run(&self, opening: &Opening) -> Option<(Range<usize>, usize)> {
        let mut cursor = self.cursor;
        cursor.skip_spaces();
        let quote = cursor
            .peek()
            .filter(|&byte| opening.bracketed && is_quote(byte))?;
        let start = cursor.at + 1;
        let run = start..start.checked_add(opening.count.exact()?)?;
        cursor.at = run.end;
        cursor.eat(quote).then(|| cursor.skip_spaces())?;
        let closed = cursor.eat(b'>') && !cursor.text[run.clone()].contains(&b'\n');
        closed.then_some((run, cursor.at))
    }

    /// Reads up to the end of the item, noting where the first run that spans lines starts.
    fn runs(&mut self, opening: &Opening, multiline: &mut Option<usize>) -> Result<(), Error> {
        if self.unquoted(opening)? {
            return Ok(());
        }
        loop {
            match self.cursor.skip()? {
                Some(b'>') if opening.bracketed => {
                    self.cursor.at += 1;
                    return Ok(());
                }
                Some(quote) if is_quote(quote) => self.quoted(opening, quote, multiline)?,
                Some(b',') => self.cursor.at += 1,
                Some(b'[') if self.skip_label() => {}
                _ if looks_numeric(self.cursor.rest()) => self.code_unit(opening)?,
                _ if !opening.bracketed => return Ok(()),
                _ => return Err(self.not_a_value(opening, EXPECTED)),
            }
        }
    }

    /// In the indented dialect a string has no quotes and runs to the last `>` of its line.
    fn unquoted(&mut self, opening: &Opening) -> Result<bool, Error> {
        if !self.indented {
            return Ok(false);
        }
        self.cursor.skip_spaces();
        let line = self.cursor.rest();
        if line.first().is_none_or(|&byte| is_quote(byte)) {
            return Ok(false);
        }
        let line = &line[..memchr::memchr(b'\n', line).unwrap_or(line.len())];
        let length = memchr::memrchr(b'>', line).ok_or_else(|| self.unclosed(opening))?;
        self.append(opening, self.cursor.at..self.cursor.at + length)?;
        self.cursor.at += length + 1;
        Ok(true)
    }

    fn quoted(
        &mut self,
        opening: &Opening,
        quote: u8,
        multiline: &mut Option<usize>,
    ) -> Result<(), Error> {
        let opened = self.cursor.at;
        loop {
            self.cursor.at += 1;
            let (start, rest) = (self.cursor.at, self.cursor.rest());
            let length = find_quote(quote, rest)
                .ok_or_else(|| self.unterminated(opened, ErrorKind::Unclosed))?;
            if rest[..length].contains(&b'\n') {
                multiline.get_or_insert(opened);
            }
            let doubled = rest.get(length + 1) == Some(&quote);
            self.append(opening, start..start + length + usize::from(doubled))?;
            self.cursor.at += length + 1;
            if !doubled {
                return Ok(());
            }
        }
    }

    fn unterminated(&self, at: usize, kind: ErrorKind) -> Error {
        self.cursor
            .moved_to(at)
            .error(kind, "unterminated string: its closing quote is missing")
    }

    fn code_unit(&mut self, opening: &Opening) -> Result<(), Error> {
        let rest = self.cursor.rest();
        let (read, size, expected) = match opening.kind {
            Kind::Plain(Format::C) | Kind::Numbered(1) => (
                unsigned::<2>(rest),
                2,
                "quoted text and characters from 0 to 0xFFFF",
            ),
            _ => (unsigned::<1>(rest), 1, EXPECTED),
        };
        let read = read.filter(|&(_, length)| ends_value(&rest[length..]));
        let (unit, length) = read.ok_or_else(|| self.not_a_value(opening, expected))?;
        self.body.extend_from_slice(&unit.to_be_bytes()[8 - size..]);
        self.cursor.at += length;
        Ok(())
    }

    /// Appends quoted text in the item's character set. Bytes that are not UTF-8 were saved in
    /// some local encoding, and go into a byte-oriented item as they are.
    fn append(&mut self, opening: &Opening, run: Range<usize>) -> Result<(), Error> {
        let bytes = &self.cursor.text[run.clone()];
        let encoding = match opening.kind {
            Kind::Plain(Format::C) => Some(encoding_rs::UTF_16BE),
            Kind::Numbered(number) => Localized {
                number: Some(number),
                bytes,
            }
            .encoding(),
            _ => Some(self.options.encoding.unwrap_or(encoding_rs::UTF_8)),
        };
        let converted = match (str::from_utf8(bytes), encoding) {
            (Err(_), _) => (encoding != Some(encoding_rs::UTF_16BE)).then_some(bytes.into()),
            (Ok(run), _) if opening.kind == Kind::Plain(Format::J) => {
                run.chars().map(text::jis8_byte).collect()
            }
            (Ok(run), Some(encoding)) => text::encode(run, encoding),
            (Ok(run), None) => run.is_ascii().then_some(bytes.into()),
        };
        let Some(converted) = converted else {
            let set = match (opening.kind, encoding) {
                (Kind::Plain(Format::J), _) => "JIS X 0201",
                (_, encoding) => encoding.map_or("this encoding", |encoding| encoding.name()),
            };
            let message = format!(
                "this text cannot be written in {set}: give its bytes, such as 0xB0, outside the quotes"
            );
            return Err(self
                .cursor
                .moved_to(run.start)
                .error(ErrorKind::Value, message));
        };
        self.body.extend_from_slice(&converted);
        Ok(())
    }
}
