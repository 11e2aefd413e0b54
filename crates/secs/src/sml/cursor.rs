//! A place in SML text: white space, comments and words.

use std::borrow::Cow;

use super::{Error, ErrorKind};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
}

#[inline(always)]
pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

#[inline(always)]
pub(super) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'')
}

/// The number that the leading decimal digits spell, and how many there are.
#[inline(always)]
pub(super) fn decimal(bytes: &[u8]) -> Option<(u64, usize)> {
    let (mut value, mut length) = (0_u64, 0);
    while let Some(digit @ 0..=9) = bytes.get(length).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        length += 1;
    }
    match length {
        0 => None,
        // Nineteen digits cannot have wrapped.
        1..=19 => Some((value, length)),
        _ => Some((str::from_utf8(&bytes[..length]).ok()?.parse().ok()?, length)),
    }
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.at += 1;
        }
        found
    }

    #[inline(always)]
    pub fn eat_any_case(&mut self, word: &[u8]) -> bool {
        let found = self
            .rest()
            .get(..word.len())
            .is_some_and(|w| w.eq_ignore_ascii_case(word));
        self.at += if found { word.len() } else { 0 };
        found
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        let (value, length) = decimal(self.rest())?;
        self.at += length;
        Some(value)
    }

    /// Skips spaces within the line.
    #[inline(always)]
    pub fn skip_spaces(&mut self) {
        while let Some(b' ' | b'\t') = self.peek() {
            self.at += 1;
        }
    }

    /// Skips white space and comments, and gives the byte after them.
    #[inline(always)]
    pub fn skip(&mut self) -> Result<Option<u8>, Error> {
        loop {
            // Tests in order of likelihood: a `match` becomes a jump table, which predicts worse.
            let Some(byte) = self.peek() else {
                return Ok(None);
            };
            if byte.cast_signed() >= b'.'.cast_signed() && byte != b'/' {
                return Ok(Some(byte));
            } else if byte == b'\n' {
                self.at += 1;
                while let Some(next) = self.rest().first_chunk::<16>() {
                    let others = u128::from_le_bytes(*next) ^ u128::from_le_bytes([b' '; 16]);
                    self.at += others.trailing_zeros() as usize / 8;
                    if others != 0 {
                        break;
                    }
                }
            } else if byte == b' ' || byte == b'\r' {
                self.at += 1;
            } else {
                match Self::rare_blank(self.text, self.at)? {
                    0 => return Ok(Some(byte)),
                    length => self.at += length,
                }
            }
        }
    }

    /// The length of the comment or unusual space here.
    #[inline(never)]
    fn rare_blank(text: &[u8], at: usize) -> Result<usize, Error> {
        Ok(match &text[at..] {
            [b'\t' | 0x0B | 0x0C, ..] => 1,
            // The no-break space of pasted manuals, the ideographic space and the byte order mark.
            [0xC2, 0xA0, ..] => 2,
            [0xE3, 0x80, 0x80, ..] | [0xEF, 0xBB, 0xBF, ..] => 3,
            // The colour codes of text copied from a terminal.
            [0x1B, b'[', codes @ ..] => {
                let length = codes
                    .iter()
                    .take_while(|&&byte| byte.is_ascii_digit() || byte == b';')
                    .count();
                if codes.get(length) == Some(&b'm') {
                    length + 3
                } else {
                    0
                }
            }
            rest @ ([b'*' | b'#', ..] | [b'/', b'/', ..]) => {
                memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
            }
            [b'/', b'*', rest @ ..] => match memchr::memchr_iter(b'*', rest)
                .find(|&star| rest.get(star + 1) == Some(&b'/'))
            {
                Some(length) => length + 4,
                None => {
                    let message = "unterminated comment: no */ follows";
                    return Err(Error::new(ErrorKind::Unclosed, message, text, at));
                }
            },
            _ => 0,
        })
    }

    /// The letters, digits and underscores here.
    pub fn word(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..rest.iter().take_while(|&&byte| is_word(byte)).count()]
    }

    /// What stands here, for a message.
    pub fn token(&self) -> Cow<'a, str> {
        let rest = self.rest();
        let inside = |byte: &&u8| !byte.is_ascii_whitespace() && !b"<>[]".contains(byte);
        match rest.iter().take(48).take_while(inside).count() {
            _ if rest.is_empty() => "the end of the text".into(),
            length => String::from_utf8_lossy(&rest[..length.max(1)]),
        }
    }

    pub fn moved_to(self, at: usize) -> Self {
        Self { at, ..self }
    }

    #[cold]
    pub fn error(self, kind: ErrorKind, message: impl Into<String>) -> Error {
        Error::new(kind, message, self.text, self.at)
    }
}
