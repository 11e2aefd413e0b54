//! The character sets of A, J and format 22.

use std::borrow::Cow;

use encoding_rs::Encoding;

const KATAKANA_SHIFT: u32 = 0xFF61 - 0xA1;

pub(crate) fn jis8_char(byte: u8) -> Option<char> {
    match byte {
        0x5C => Some('¥'),
        0x7E => Some('‾'),
        0x00..=0x7F => Some(char::from(byte)),
        0xA1..=0xDF => char::from_u32(u32::from(byte) + KATAKANA_SHIFT),
        _ => None,
    }
}

/// A backslash and a tilde are taken too: Japanese editors show those bytes as `¥` and `‾`.
pub(crate) fn jis8_byte(character: char) -> Option<u8> {
    match character {
        '¥' => Some(0x5C),
        '‾' => Some(0x7E),
        '\0'..='\x7F' => Some(character as u8),
        '\u{FF61}'..='\u{FF9F}' => Some((u32::from(character) - KATAKANA_SHIFT) as u8),
        _ => None,
    }
}

/// `text` without its byte order mark.
pub(crate) fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text)
}

pub(crate) fn decode<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Option<Cow<'a, str>> {
    encoding.decode_without_bom_handling_and_without_replacement(bytes)
}

pub(crate) fn encode<'a>(text: &'a str, encoding: &'static Encoding) -> Option<Cow<'a, [u8]>> {
    if encoding == encoding_rs::UTF_16BE {
        return Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
    }
    let (bytes, used, lossy) = encoding.encode(text);
    (used == encoding && !lossy).then_some(bytes)
}

/// The body of a format 22 item, split after its encoding number if it starts with one.
#[derive(Clone, Copy)]
pub(crate) struct Localized<'a> {
    pub number: Option<u8>,
    pub bytes: &'a [u8],
}

impl<'a> Localized<'a> {
    pub const UTF8: u8 = 2;
    pub const LAST_NUMBER: u8 = 14;

    pub fn of(body: &'a [u8]) -> Self {
        let (number, bytes) = match body {
            [0, number @ 1..=Self::LAST_NUMBER, rest @ ..] => (Some(*number), rest),
            _ => (None, body),
        };
        Self { number, bytes }
    }

    pub fn unit_size(self) -> usize {
        if self.number > Some(1) { 1 } else { 2 }
    }

    /// `None` for ISCII (7) and EUC-TW (14), which have no decoder here.
    pub fn encoding(self) -> Option<&'static Encoding> {
        Some(match self.number.unwrap_or(1) {
            1 => encoding_rs::UTF_16BE,
            2 | 3 => encoding_rs::UTF_8,
            4 => encoding_rs::WINDOWS_1252,
            5 | 6 => encoding_rs::WINDOWS_874,
            8 => encoding_rs::SHIFT_JIS,
            9 => encoding_rs::EUC_JP,
            10 => encoding_rs::EUC_KR,
            11 | 12 => encoding_rs::GBK,
            13 => encoding_rs::BIG5,
            _ => return None,
        })
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        decode(self.bytes, self.encoding()?)
    }
}
