//! Hex as people paste it.
//!
//! Bytes may be parted by spaces, commas, colons or dashes, or not at all, and may have `0x` or
//! `\x` before them. Dumps from xxd, `hexdump -C`, `od -Ax -tx1`, tcpdump and Wireshark, and C
//! arrays, are read without their offsets and text columns.
//!
//! ```
//! let dump = tercet_secs::hex::parse(b"00000000: 4102 4869                 A.Hi")?;
//! assert_eq!(dump.bytes, tercet_secs::hex::parse(b"0x41, 0x02, 0x48, 0x69")?.bytes);
//! # Ok::<(), tercet_secs::sml::Error>(())
//! ```

use crate::sml::{Error, ErrorKind};

/// The most bytes that a dump may grow to through lines of `*`, which stand for repeated rows.
const MAX_REPEATED: usize = 64 << 20;

/// Each byte's value as a hex digit, or more than 15.
pub(crate) static DIGIT_VALUES: [u8; 256] = {
    let mut table = [0xFF; 256];
    let mut byte = 0;
    while byte < 128 {
        if let Some(digit) = (byte as u8 as char).to_digit(16) {
            table[byte] = digit as u8;
        }
        byte += 1;
    }
    table
};

/// The bytes that a text spells.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dump {
    /// All the bytes.
    pub bytes: Vec<u8>,
    /// Where in `bytes` a line of plain hex or a new dump begins, and so perhaps a new message.
    pub starts: Vec<usize>,
}

/// Two lower-case digits for each byte.
pub fn digits(bytes: &[u8]) -> String {
    let mut text = Vec::new();
    push_digits(bytes, &mut text);
    String::from_utf8(text).expect("digits are ASCII")
}

/// Appends [`digits`].
#[inline]
pub fn push_digits(bytes: &[u8], out: &mut Vec<u8>) {
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
    out.extend(
        bytes
            .iter()
            .flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]),
    );
}

pub(crate) fn from_digits(digits: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    push_pairs(digits, &mut bytes).then_some(bytes)
}

/// Appends the bytes if `digits` are pairs of hex digits and nothing else.
#[inline]
fn push_pairs(digits: &[u8], out: &mut Vec<u8>) -> bool {
    let (before, mut seen) = (out.len(), 0);
    out.extend(digits.as_chunks().0.iter().map(|&[high, low]| {
        let (high, low) = (
            DIGIT_VALUES[usize::from(high)],
            DIGIT_VALUES[usize::from(low)],
        );
        seen |= high | low;
        high << 4 | low
    }));
    let sound = seen < 16 && digits.len().is_multiple_of(2);
    if !sound {
        out.truncate(before);
    }
    sound
}

/// Reads plain hex or a dump.
pub fn parse(text: &[u8]) -> Result<Dump, Error> {
    let mut parser = Parser {
        text,
        dump: Dump::default(),
    };
    let body = crate::text::without_mark(text);
    let lines = body.split(|&byte| byte == b'\n' || byte == b'\r');
    let lines =
        lines.filter(|line| !matches!(line.trim_ascii(), [] | [b'#', ..] | [b'/', b'/', ..]));
    let mut first = lines.clone();
    if first
        .next()
        .is_some_and(|line| opens_dump(line, first.next()))
    {
        parser.rows(lines)?;
    } else {
        lines.into_iter().try_for_each(|line| parser.plain(line))?;
    }
    Ok(parser.dump)
}

fn leading(text: &[u8], wanted: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| wanted(byte)).count())
}

fn is_digit(byte: u8) -> bool {
    DIGIT_VALUES[usize::from(byte)] < 16
}

/// The offset that starts a row, and what follows it.
fn split_offset(line: &[u8]) -> Option<(usize, &[u8])> {
    let line = line.trim_ascii_start();
    let (digits, rest) = leading(line.strip_prefix(b"0x").unwrap_or(line), is_digit);
    let offset = usize::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    (digits.len() >= 4 && matches!(rest, [] | [b' ' | b'\t', ..] | [b':', b' ' | b'\t', ..]))
        .then_some((offset, rest))
}

/// A frame's length, as in `0000000A FF FF` or `0000 000A FFFF`, is not an offset.
fn opens_dump(first: &[u8], second: Option<&[u8]>) -> bool {
    let Some((offset, rest)) = split_offset(first) else {
        return false;
    };
    let apart = rest.starts_with(b"  ") || leading(rest.trim_ascii_start(), is_digit).0.len() == 2;
    let continues = second
        .and_then(split_offset)
        .is_some_and(|(next, _)| next.checked_sub(offset) == Some(16));
    rest.starts_with(b":") || apart && (offset == 0 || continues && offset.is_multiple_of(16))
}

struct Parser<'a> {
    text: &'a [u8],
    dump: Dump,
}

impl<'a> Parser<'a> {
    /// `place` is a part of the text.
    fn error(&self, place: &[u8], message: impl Into<String>) -> Error {
        Error::new(
            ErrorKind::Syntax,
            message,
            self.text,
            place.as_ptr().addr() - self.text.as_ptr().addr(),
        )
    }

    fn plain(&mut self, line: &'a [u8]) -> Result<(), Error> {
        self.dump.starts.push(self.dump.bytes.len());
        if push_pairs(line, &mut self.dump.bytes) {
            return Ok(());
        }
        // What stands before the `=` of a C array is its declaration.
        let declared = memchr::memchr(b'=', line).filter(|&at| line[..at].contains(&b'['));
        let mut rest = &line[declared.map_or(0, |at| at + 1)..];
        loop {
            rest = match rest {
                [] | [b'#', ..] | [b'/', b'/', ..] => return Ok(()),
                [
                    b' ' | b'\t' | b',' | b':' | b';' | b'-' | b'|' | b'{' | b'}' | b'[' | b']'
                    | b'(' | b')' | b'"' | b'\'',
                    rest @ ..,
                ]
                | [0xC2, 0xA0, rest @ ..] => rest,
                [b'/', b'*', comment @ ..] => match memchr::memmem::find(comment, b"*/") {
                    Some(length) => &comment[length + 2..],
                    None => return Err(self.error(rest, "this comment does not end on its line")),
                },
                [b'0' | b'\\', b'x' | b'X', number @ ..] => self.number(number, true)?,
                number => self.number(number, false)?,
            };
        }
    }

    fn number(&mut self, text: &'a [u8], prefixed: bool) -> Result<&'a [u8], Error> {
        let (digits, rest) = leading(text, is_digit);
        let rest = rest
            .strip_prefix(b"h")
            .or(rest.strip_prefix(b"H"))
            .unwrap_or(rest);
        if digits.is_empty() || rest.first().is_some_and(u8::is_ascii_alphanumeric) {
            let word = leading(&text[..text.len().min(24)], |byte| {
                !byte.is_ascii_whitespace()
            })
            .0;
            return Err(self.error(
                text,
                format!(
                    "expected hex digits, found \"{}\"",
                    String::from_utf8_lossy(word)
                ),
            ));
        }
        match digits {
            [digit] if prefixed => self.dump.bytes.push(DIGIT_VALUES[usize::from(*digit)]),
            _ if push_pairs(digits, &mut self.dump.bytes) => {}
            _ => return Err(self.error(
                text,
                format!(
                    "{} hex digit(s) here, but a byte takes two; for a dump use xxd or hexdump -C",
                    digits.len()
                ),
            )),
        }
        Ok(rest)
    }

    fn rows(&mut self, lines: impl Iterator<Item = &'a [u8]>) -> Result<(), Error> {
        // Wireshark indents one direction of a stream, and counts each on its own.
        let mut expected = [None; 2];
        let (mut row, mut repeat) = (0..0, None);
        for line in lines {
            if line.trim_ascii() == b"*" {
                repeat = Some(line);
                continue;
            }
            let Some((offset, rest)) = split_offset(line) else {
                return Err(self.error(line, "this row of the dump does not start with an offset"));
            };
            let expected = &mut expected[usize::from(line[0].is_ascii_whitespace())];
            let mut reached: usize = expected.unwrap_or(offset);
            let repeating = repeat.take().is_some() && !row.is_empty();
            if repeating
                && offset
                    .saturating_sub(reached)
                    .saturating_add(self.dump.bytes.len())
                    > MAX_REPEATED
            {
                return Err(self.error(line, "the repeated rows come to more than 64 MiB"));
            }
            while repeating && reached < offset {
                self.dump.bytes.extend_from_within(row.clone());
                reached = reached.saturating_add(row.len());
            }
            if offset == 0 {
                self.dump.starts.push(self.dump.bytes.len());
            } else if offset != reached {
                return Err(self.error(line, format!("this row is at offset 0x{offset:X}, but the rows before it end at 0x{reached:X}")));
            }
            let start = self.dump.bytes.len();
            self.row(rest.strip_prefix(b":").unwrap_or(rest).trim_ascii())?;
            row = start..self.dump.bytes.len();
            *expected = Some(offset.saturating_add(row.len()));
        }
        repeat.map_or(Ok(()), |line| {
            Err(self.error(
                line,
                "no offset follows, so the number of repeated rows is unknown",
            ))
        })
    }

    /// The text column may look like hex, and is known by the wide gap before it. The only other
    /// wide gap is the one of two spaces after a row's eighth byte.
    fn row(&mut self, mut rest: &'a [u8]) -> Result<(), Error> {
        let start = self.dump.bytes.len();
        while !rest.is_empty() {
            let (gap, next) = leading(self.number(rest, false)?, |byte| byte == b' ');
            let pair = matches!(next, [high, low] | [high, low, b' ', ..] if is_digit(*high) && is_digit(*low));
            let halfway = gap.len() == 2 && self.dump.bytes.len() - start == 8 && pair;
            if gap.len() > 1 && !halfway || next.starts_with(b"|") {
                break;
            }
            rest = next.trim_ascii_start();
        }
        Ok(())
    }
}
