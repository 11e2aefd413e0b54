//! Text into records, and a record into cells.
//!
//! A CSV library would not do: cells may be parted by runs of blanks, and a bracketed vector is one
//! cell even without quotes.

use memchr::{memchr, memchr2_iter, memchr3};

/// What parts the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// One such byte.
    Byte(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

impl Separator {
    /// The byte to write between cells.
    pub fn byte(self) -> u8 {
        match self {
            Self::Byte(byte) => byte,
            Self::Blanks => b' ',
        }
    }

    fn matches(self, byte: u8) -> bool {
        match self {
            Self::Byte(separator) => byte == separator,
            Self::Blanks => byte == b' ' || byte == b'\t',
        }
    }

    fn is_padding(self, byte: u8) -> bool {
        Self::Blanks.matches(byte) && self != Self::Byte(byte)
    }

    pub(super) fn skip_padding(self, text: &[u8]) -> &[u8] {
        &text[text
            .iter()
            .take_while(|&&byte| self.is_padding(byte))
            .count()..]
    }

    /// Whether a cell begins right after `before`, the start of a record.
    fn opens_cell(self, before: &[u8]) -> bool {
        let mut bytes = before.iter().rev();
        let mark = bytes.find(|&&byte| self.matches(byte) || !self.is_padding(byte));
        mark.is_none_or(|&byte| self.matches(byte))
    }
}

pub(super) struct Record<'a> {
    pub text: &'a [u8],
    pub offset: usize,
    pub line: u64,
}

/// The whole records at the start of a text. A record ends at a line end outside quotes.
pub(super) struct Records<'a> {
    text: &'a [u8],
    separator: Separator,
    offset: usize,
    line: u64,
    is_complete: bool,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], separator: Separator, line: u64, is_complete: bool) -> Self {
        Self {
            text,
            separator,
            offset: 0,
            line,
            is_complete,
        }
    }

    /// The offset and line of what has not been taken.
    pub fn position(&self) -> (usize, u64) {
        (self.offset, self.line)
    }

    /// The position after the last whole record.
    pub fn end(mut self) -> (usize, u64) {
        let rest = &self.text[self.offset..];
        let lines = &rest[..memchr::memrchr(b'\n', rest).map_or(0, |last| last + 1)];
        // Without quotes or bare carriage returns, every line is a record.
        if memchr(b'"', lines).is_none() && !has_bare_return(lines) {
            self.offset += lines.len();
            self.line += memchr::memchr_iter(b'\n', lines).count() as u64;
        }
        self.by_ref().for_each(drop);
        self.position()
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        let rest = Some(&self.text[self.offset..]).filter(|rest| !rest.is_empty())?;
        let (mut end, mut lines) = (0, 1);
        loop {
            end += memchr3(b'\n', b'\r', b'"', &rest[end..]).unwrap_or(rest.len() - end);
            if rest.get(end) != Some(&b'"') {
                break;
            }
            let mut length = 1;
            if self.separator.opens_cell(&rest[..end]) {
                length = quoted_length(&rest[end..])?;
                lines += line_ends(&rest[end..end + length]).count() as u64;
            }
            end += length;
        }
        let ending = match rest[end..] {
            // A carriage return may be half of a line end.
            [] | [b'\r'] if !self.is_complete => return None,
            [] => 0,
            [b'\r', b'\n', ..] => 2,
            _ => 1,
        };
        let record = Record {
            text: &rest[..end],
            offset: self.offset,
            line: self.line,
        };
        self.offset += end + ending;
        self.line += lines;
        Some(record)
    }
}

fn has_bare_return(lines: &[u8]) -> bool {
    let is_bare = |(&byte, &next): (&u8, &u8)| (byte == b'\r') & (next != b'\n');
    // A fold vectorises, where a search would stop at every line.
    memchr(b'\r', lines).is_some()
        && (lines.iter().zip(&lines[1..])).fold(false, |found, pair| found | is_bare(pair))
}

pub(super) fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"))
}

/// The length of the quoted text that `text` starts with, both quotes included.
fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut length = 0;
    while text.get(length) == Some(&b'"') {
        length += 2 + memchr(b'"', &text[length + 1..])?;
    }
    Some(length)
}

/// The length of the bracketed list of numbers that `text` starts with.
pub(super) fn list_length(text: &[u8]) -> Option<usize> {
    let (&open, inside) = text.split_first()?;
    let close = match open {
        b'[' => b']',
        b'{' => b'}',
        _ => return None,
    };
    let end = memchr2_iter(open, close, inside)
        .next()
        .filter(|&at| inside[at] == close)?;
    let items = inside[..end].trim_ascii_start();
    let starts_with = |word: &[u8]| {
        items
            .get(..3)
            .is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let is_numeric = items
        .first()
        .is_none_or(|byte| b"0123456789+-.".contains(byte))
        || [b"nan", b"inf", b"nul"]
            .iter()
            .any(|word| starts_with(*word));
    is_numeric.then_some(end + 2)
}

/// Appends the cells of `record`, without their padding but with their quotes.
pub(super) fn cells<'a>(record: &'a [u8], separator: Separator, cells: &mut Vec<&'a [u8]>) {
    let mut rest = record;
    loop {
        rest = separator.skip_padding(rest);
        let protected = match rest.first() {
            Some(b'"') => quoted_length(rest).unwrap_or(0),
            Some(b'[' | b'{') => list_length(rest).unwrap_or(0),
            _ => 0,
        };
        let plain = rest[protected..]
            .iter()
            .position(|&byte| separator.matches(byte));
        let end = plain.map_or(rest.len(), |length| protected + length);
        cells.push(rest[..end].trim_ascii_end());
        match rest.get(end + 1..) {
            Some(next) => rest = next,
            None => return,
        }
    }
}
