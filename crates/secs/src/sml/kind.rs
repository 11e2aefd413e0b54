//! The type names of every dialect.

use super::cursor::{Cursor, is_word};
use crate::Format;
use crate::text::Localized;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Plain(Format),
    /// Format 22 under this encoding number: `W` is 2, and `W8` is 8.
    Numbered(u8),
    /// `NOW` in a simulator's script: the time as A.
    Now,
    /// `U4AUTO` in a simulator's script: a running number.
    Auto(Format),
}

impl Kind {
    /// Takes the type name at the cursor, if there is one.
    #[inline(always)]
    pub fn read(cursor: &mut Cursor<'_>) -> Option<Self> {
        let (format, length) = match cursor.rest() {
            [b'L', next, ..] if !is_word(*next) => (Format::L, 1),
            [b'A', next, ..] if !is_word(*next) => (Format::A, 1),
            [b'B', next, ..] if !is_word(*next) => (Format::B, 1),
            [
                letter @ (b'U' | b'I'),
                size @ (b'1' | b'2' | b'4' | b'8'),
                b' ' | b'[',
                ..,
            ] => {
                // The low bits of an integer's code are its size, modulo 8.
                let family = if *letter == b'U' {
                    Format::U8
                } else {
                    Format::I8
                };
                (Format::from_code(family.code() | size & 7)?, 2)
            }
            [b'F', b'4', b' ' | b'[', ..] => (Format::F4, 2),
            [b'F', b'8', b' ' | b'[', ..] => (Format::F8, 2),
            rest if rest.starts_with(b"BOOLEAN ") => (Format::BOOLEAN, 7),
            _ => {
                let word = cursor.word();
                let kind = Self::named(word)?;
                cursor.at += word.len();
                return Some(kind);
            }
        };
        cursor.at += length;
        Some(Self::Plain(format))
    }

    #[inline(never)]
    fn named(word: &[u8]) -> Option<Self> {
        let mut buffer = [0; 8];
        let name = buffer.get_mut(..word.len())?;
        name.copy_from_slice(word);
        name.make_ascii_uppercase();
        let name = str::from_utf8(name).ok()?;
        Some(match name {
            "LIST" => Self::Plain(Format::L),
            "BINARY" | "BIN" | "BI" => Self::Plain(Format::B),
            "BOOLEAN" | "BOOL" | "BO" | "TF" => Self::Plain(Format::BOOLEAN),
            "ASCII" => Self::Plain(Format::A),
            "JIS8" | "JIS" => Self::Plain(Format::J),
            "C2" | "UNICODE" => Self::Plain(Format::C),
            "W" => Self::Numbered(Localized::UTF8),
            "NOW" => Self::Now,
            _ => match (name.strip_prefix('W'), name.strip_suffix("AUTO")) {
                (Some(number), _) => match number.parse().ok()? {
                    number @ 1..=Localized::LAST_NUMBER => Self::Numbered(number),
                    _ => return None,
                },
                (_, Some(name)) => Self::Auto(Format::from_name(name).filter(|f| f.is_integer())?),
                _ => Self::Plain(Format::from_name(name)?),
            },
        })
    }

    pub fn format(self) -> Format {
        match self {
            Self::Plain(format) | Self::Auto(format) => format,
            Self::Numbered(_) => Format::C,
            Self::Now => Format::A,
        }
    }
}
