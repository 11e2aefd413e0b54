//! How a leaf's values are spelt in SML.

use crate::array::{QUIET_NAN_F4, QUIET_NAN_F8};
use crate::digits::{put, write_integers as integers};
use crate::printable::is_printable;
use crate::text::{self, Localized};
use crate::{Array, Encoding, Leaf, Number, Value};

/// Each byte as ` 0xAB`.
static HEX_BYTES: [[u8; 5]; 256] = {
    let (mut table, digits) = ([*b" 0x00"; 256], b"0123456789ABCDEF");
    let mut byte = 0;
    while byte < 256 {
        (table[byte][3], table[byte][4]) = (digits[byte >> 4], digits[byte & 15]);
        byte += 1;
    }
    table
};

/// Appends each value after a space. Format 22 starts with its name, which its body decides.
#[inline(always)]
pub(crate) fn write_values(leaf: Leaf<'_>, encoding: Option<&'static Encoding>, out: &mut Vec<u8>) {
    match leaf.value() {
        Value::Binary(bytes) | Value::Unknown(bytes) => hex_bytes(bytes, out),
        Value::Boolean(_) => leaf.bytes.iter().for_each(|&byte| match byte {
            0 | 1 => put(
                &[*b" False", *b" True "][usize::from(byte)],
                6 - usize::from(byte),
                out,
            ),
            _ => hex_bytes(&[byte], out),
        }),
        Value::Ascii(bytes) if is_printable(bytes, *b"\"") => {
            out.extend_from_slice(b" \"");
            out.extend_from_slice(bytes);
            out.push(b'"');
        }
        Value::Ascii(bytes) => encoded(bytes, encoding, out),
        Value::Jis8(bytes) => runs(
            bytes.iter().map(|&b| {
                text::jis8_char(b)
                    .filter(|&c| is_quotable(c))
                    .ok_or(b.into())
            }),
            2,
            out,
        ),
        Value::Localized(bytes) => localized(Localized::of(bytes), out),
        Value::I1(numbers) => integers(numbers, out),
        Value::I2(numbers) => integers(numbers, out),
        Value::I4(numbers) => integers(numbers, out),
        Value::I8(numbers) => integers(numbers, out),
        Value::U1(numbers) => integers(numbers, out),
        Value::U2(numbers) => integers(numbers, out),
        Value::U4(numbers) => integers(numbers, out),
        Value::U8(numbers) => integers(numbers, out),
        Value::F4(numbers) => floats(numbers, out),
        Value::F8(numbers) => floats(numbers, out),
    }
}

#[inline(always)]
fn floats<T: Float>(numbers: Array<'_, T>, out: &mut Vec<u8>) {
    for number in numbers {
        out.push(b' ');
        match number.special() {
            None => out.extend_from_slice(zmij::Buffer::new().format_finite(number).as_bytes()),
            Some(text) => out.extend_from_slice(text.as_bytes()),
        }
    }
}

pub(crate) trait Float: Number + zmij::Float {
    /// How an infinity or a NaN is spelt.
    fn special(self) -> Option<String>;
}

macro_rules! float {
    ($float:ty, $quiet_nan:expr) => {
        impl Float for $float {
            #[inline(always)]
            fn special(self) -> Option<String> {
                (!self.is_finite()).then(|| match self.to_bits() {
                    _ if self.is_infinite() => if self > 0.0 { "+Inf" } else { "-Inf" }.to_owned(),
                    bits if bits == $quiet_nan => "NaN".to_owned(),
                    bits => format!("NaN(0x{bits:X})"),
                })
            }
        }
    };
}

float!(f32, QUIET_NAN_F4);
float!(f64, QUIET_NAN_F8);

#[inline(always)]
fn hex_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    if let [only] = bytes {
        return out.extend_from_slice(&HEX_BYTES[usize::from(*only)]);
    }
    out.extend(bytes.iter().flat_map(|&byte| HEX_BYTES[usize::from(byte)]));
}

fn is_quotable(character: char) -> bool {
    character != '"' && !character.is_control()
}

/// Characters go between quotes, and other units as hex numbers of `digits` digits.
fn runs(pieces: impl Iterator<Item = Result<char, u16>>, digits: usize, out: &mut Vec<u8>) {
    let (start, mut quoting) = (out.len(), false);
    for piece in pieces {
        if quoting != piece.is_ok() {
            out.extend_from_slice(if quoting { b"\"" } else { b" \"" });
            quoting = !quoting;
        }
        match piece {
            Ok(character) => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            Err(byte) if digits == 2 => hex_bytes(&[byte as u8], out),
            Err(unit) => out.extend(format!(" 0x{unit:04X}").bytes()),
        }
    }
    if quoting {
        out.push(b'"');
    } else if out.len() == start {
        out.extend_from_slice(b" \"\"");
    }
}

/// Bytes are shown as text only if encoding that text gives them back.
fn encoded(bytes: &[u8], encoding: Option<&'static Encoding>, out: &mut Vec<u8>) {
    let text = encoding
        .filter(|encoding| encoding.is_ascii_compatible())
        .and_then(|encoding| {
            let text = text::decode(bytes, encoding)?;
            let hides_wide = text.chars().any(|c| !c.is_ascii() && !is_quotable(c));
            (!hides_wide && text::encode(&text, encoding)? == bytes).then_some(text)
        });
    let piece = |c: char, shown: bool| {
        if shown && is_quotable(c) {
            Ok(c)
        } else {
            Err(c as u16)
        }
    };
    match text {
        Some(text) => runs(text.chars().map(|c| piece(c, true)), 2, out),
        None => runs(
            bytes
                .iter()
                .map(|&byte| piece(byte.into(), byte.is_ascii())),
            2,
            out,
        ),
    }
}

fn localized(text: Localized<'_>, out: &mut Vec<u8>) {
    match text.number {
        None => out.extend_from_slice(b"<C"),
        Some(Localized::UTF8) => out.extend_from_slice(b"<W"),
        Some(number) => out.extend(format!("<W{number}").bytes()),
    }
    if text.unit_size() == 1 {
        return encoded(text.bytes, text.encoding(), out);
    }
    let pieces = char::decode_utf16(Array::<u16>::new(text.bytes)).map(|unit| match unit {
        Ok(character) if is_quotable(character) => Ok(character),
        Ok(control) => Err(control as u16),
        Err(lone) => Err(lone.unpaired_surrogate()),
    });
    runs(pieces, 4, out);
}
