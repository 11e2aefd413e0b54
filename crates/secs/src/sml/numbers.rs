//! The values of binary, boolean, integer and float items.

use super::cursor::{Cursor, decimal, is_quote, is_word};
use super::items::{Opening, Parser};
use super::{Error, ErrorKind};
use crate::hex::DIGIT_VALUES as HEX;
use crate::place::Place;
use crate::short::Short;
use crate::{Format, Item};

/// A value's bits and the length of its text.
type Read = Option<(u64, usize)>;

/// How one value of a format is spelt. A function passed as a value would not be inlined.
trait Spelt {
    fn read(text: &[u8]) -> Read;
}

macro_rules! spelt {
    ($($type:ty => $read:expr),*) => {$(
        impl Spelt for $type {
            #[inline(always)]
            fn read(text: &[u8]) -> Read {
                $read(text)
            }
        }
    )*};
}

spelt!(u8 => unsigned::<1>, u16 => unsigned::<2>, u32 => unsigned::<4>, u64 => unsigned::<8>);
spelt!(i8 => signed::<1>, i16 => signed::<2>, i32 => signed::<4>, i64 => signed::<8>);
spelt!(bool => boolean, f32 => single, f64 => double);

impl Parser<'_> {
    #[inline(always)]
    pub(super) fn numbers(
        &mut self,
        opening: &Opening,
        format: Format,
        place: &mut impl Place,
    ) -> Result<(), Error> {
        match format {
            Format::BOOLEAN => self.values::<bool>(opening, format, place),
            Format::U2 => self.values::<u16>(opening, format, place),
            Format::U4 => self.values::<u32>(opening, format, place),
            Format::U8 => self.values::<u64>(opening, format, place),
            Format::I1 => self.values::<i8>(opening, format, place),
            Format::I2 => self.values::<i16>(opening, format, place),
            Format::I4 => self.values::<i32>(opening, format, place),
            Format::I8 => self.values::<i64>(opening, format, place),
            Format::F4 => self.values::<f32>(opening, format, place),
            Format::F8 => self.values::<f64>(opening, format, place),
            _ => self.values::<u8>(opening, format, place),
        }
    }

    #[inline(always)]
    fn values<T: Spelt>(
        &mut self,
        opening: &Opening,
        format: Format,
        place: &mut impl Place,
    ) -> Result<(), Error> {
        // Most leaves are one value and a bracket, which needs no buffer.
        let mut cursor = self.cursor;
        cursor.eat(b' ');
        if opening.bracketed
            && let Some((bits, length)) = T::read(cursor.rest())
        {
            cursor.at += length;
            if cursor.eat(b'>') {
                self.cursor.at = cursor.at;
                self.check_count(opening, 1)?;
                place.put_short(Short::scalar(format, size_of::<T>(), bits));
                return Ok(());
            }
        }
        self.any_values::<T>(opening).map(|item| place.put(item))
    }

    #[inline(never)]
    fn any_values<T: Spelt>(&mut self, opening: &Opening) -> Result<Item, Error> {
        let size = size_of::<T>();
        self.body.clear();
        let expected = opening
            .count
            .exact()
            .unwrap_or(0)
            .min(self.cursor.rest().len() / 2);
        self.body.reserve(expected.min(crate::MAX_LENGTH) * size);
        // The bracket or quote that closes a group of values, as in `[7, 8]` or `'40'`.
        let mut group = None;
        let (mut tight_comma, mut named) = (None, false);
        // Where a group in square brackets starts, and the bytes that it gave.
        let mut bracketed = None;
        loop {
            let next = self.cursor.skip()?;
            if self.run::<T>() {
                continue;
            }
            match next {
                _ if group.is_some() && next == group => {
                    if let (Some(b']'), Some((_, bytes))) = (group.take(), &mut bracketed) {
                        *bytes = self.body.len() - *bytes;
                    }
                }
                Some(b',') => {
                    let around = self.cursor.text.get(self.cursor.at - 1..self.cursor.at + 2);
                    if group.is_none()
                        && matches!(around, Some([b'0'..=b'9', _, b'0'..=b'9']))
                        && !self.cursor.rest().starts_with(b",0x")
                    {
                        tight_comma.get_or_insert(self.cursor);
                    }
                }
                Some(b'>') if group.is_none() && opening.bracketed => {
                    self.cursor.at += 1;
                    break;
                }
                Some(b'[') if group.is_none() => {
                    let inside = &self.cursor.rest()[1..];
                    if !T::read(inside).is_some_and(|(_, n)| ends_value(&inside[n..]))
                        && self.skip_label()
                    {
                        named = true;
                        continue;
                    }
                    (group, bracketed) = (Some(b']'), Some((self.cursor, self.body.len())));
                }
                Some(quote) if group.is_none() && is_quote(quote) => group = next,
                _ if group.is_none()
                    && !opening.bracketed
                    && !looks_numeric(self.cursor.rest()) =>
                {
                    break;
                }
                _ => return Err(self.bad_number(opening)),
            }
            self.cursor.at += 1;
        }
        if let Some((place, _)) = bracketed.filter(|&(_, bytes)| bytes != self.body.len()) {
            let message =
                "a count goes straight after the type, and brackets around values hold them all";
            return Err(place.error(ErrorKind::Syntax, message));
        }
        self.refuse_ambiguity(opening, self.body.len() / size, tight_comma, named)?;
        self.check_count(opening, self.body.len() / size)?;
        self.take_leaf(opening)
    }

    /// Takes values that single spaces separate, and says whether there was one.
    #[inline(always)]
    fn run<T: Spelt>(&mut self) -> bool {
        let mut body = std::mem::take(&mut self.body);
        let (before, mut rest) = (body.len(), self.cursor.rest());
        while let Some((bits, length)) = T::read(rest) {
            rest = match &rest[length..] {
                [b' ', after @ ..] => after,
                after if ends_value(after) => after,
                _ => break,
            };
            body.extend_from_slice(&bits.to_be_bytes()[8 - size_of::<T>()..]);
        }
        self.cursor.at = self.cursor.text.len() - rest.len();
        self.body = body;
        self.body.len() > before
    }

    fn refuse_ambiguity(
        &self,
        opening: &Opening,
        actual: usize,
        tight_comma: Option<Cursor<'_>>,
        named: bool,
    ) -> Result<(), Error> {
        let declared = opening.count.exact();
        if let Some(comma) = tight_comma.filter(|_| declared != Some(actual)) {
            let message = "this comma may part two values or lie inside one: write a space, or a decimal point";
            return Err(comma.error(ErrorKind::Value, message));
        }
        let message = match declared {
            _ if actual > 0 => return Ok(()),
            None if named => {
                "this item has a name but no value: put one in, or declare the count 0"
            }
            Some(1..) if !opening.bracketed => {
                "the brackets may hold a count or a value: write the value without them"
            }
            _ => return Ok(()),
        };
        Err(self.error(opening, ErrorKind::Value, message))
    }

    #[cold]
    fn bad_number(&self, opening: &Opening) -> Error {
        let format = opening.kind.format();
        let expected = match format.range() {
            Some(range) => format!("whole numbers from {} to {}", range.start(), range.end()),
            None => match format {
                Format::BOOLEAN => "True or False",
                Format::F4 => "numbers up to 3.4028235e38 in size",
                Format::F8 => "numbers up to 1.7976931348623157e308 in size",
                _ => "bytes from 0 to 255 (0xFF)",
            }
            .to_owned(),
        };
        self.not_a_value(opening, &expected)
    }
}

/// The bits of the float or 8-byte integer that fills `text`.
pub(crate) fn parse_number(format: Format, text: &[u8]) -> Option<u64> {
    let (bits, length) = match format {
        Format::F4 => single(text),
        Format::F8 => double(text),
        Format::I8 => signed::<8>(text),
        Format::U8 => unsigned::<8>(text),
        _ => None,
    }?;
    (length == text.len()).then_some(bits)
}

/// Whether a value may end before `rest`. A full stop may be the one that ends the message.
#[inline(always)]
pub(super) fn ends_value(rest: &[u8]) -> bool {
    match rest {
        [b'.', next, ..] => !is_word(*next),
        [b'-' | b'+', ..] => false,
        [next, ..] => !is_word(*next),
        [] => true,
    }
}

pub(super) fn looks_numeric(text: &[u8]) -> bool {
    matches!(
        text,
        [b'0'..=b'9' | b'-' | b'+', ..] | [b'.', b'0'..=b'9', ..]
    )
}

/// Decimal, `0x` or `0b` digits. A leading zero does not mean octal.
#[inline(always)]
fn magnitude(text: &[u8]) -> Read {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => {
            if let [high, low, b' ' | b'>', ..] = digits {
                let (high, low) = (HEX[usize::from(*high)], HEX[usize::from(*low)]);
                if high | low < 16 {
                    return Some((u64::from(high << 4 | low), 4));
                }
            }
            prefixed(digits, 16)
        }
        [b'0', b'b' | b'B', digits @ ..] => prefixed(digits, 2),
        _ => decimal(text),
    }
}

fn prefixed(digits: &[u8], radix: u8) -> Read {
    let length = digits
        .iter()
        .take_while(|&&byte| HEX[usize::from(byte)] < radix)
        .count();
    let value = u64::from_str_radix(str::from_utf8(&digits[..length]).ok()?, radix.into());
    Some((value.ok()?, 2 + length))
}

#[inline(always)]
pub(super) fn unsigned<const SIZE: usize>(text: &[u8]) -> Read {
    let (value, length) = match text {
        [b'+', digits @ ..] => magnitude(digits).map(|(value, length)| (value, length + 1))?,
        _ => magnitude(text)?,
    };
    (value <= u64::MAX >> (64 - 8 * SIZE)).then_some((value, length))
}

#[inline(always)]
fn signed<const SIZE: usize>(text: &[u8]) -> Read {
    let first = *text.first()?;
    let (negative, sign) = (first == b'-', usize::from(matches!(first, b'-' | b'+')));
    let (value, length) = magnitude(&text[sign..])?;
    let bits = if negative {
        value.wrapping_neg()
    } else {
        value
    };
    (value < (1 << (8 * SIZE - 1)) + u64::from(negative)).then_some((bits, sign + length))
}

#[inline(always)]
fn boolean(text: &[u8]) -> Read {
    let spelt = |word: &[u8]| match text.get(..word.len()) {
        Some(start) if start.eq_ignore_ascii_case(word) => word.len(),
        _ => 1,
    };
    match text.first()? {
        b'T' | b't' => Some((1, spelt(b"true"))),
        b'F' | b'f' => Some((0, spelt(b"false"))),
        _ => unsigned::<1>(text),
    }
}

macro_rules! float {
    ($name:ident, $float:ty, $bits:ty, $quiet_nan:expr) => {
        #[inline(always)]
        fn $name(text: &[u8]) -> Read {
            let (value, length) = fast_float2::parse_partial::<$float, _>(text).ok()?;
            if value.is_finite() {
                return Some((value.to_bits().into(), length));
            }
            if value.is_infinite() {
                // Digits that overflow are an error; only the word means infinity.
                let spelt = text[length - 1].is_ascii_alphabetic();
                return spelt.then_some((value.to_bits().into(), length));
            }
            let [b'(', payload @ ..] = &text[length..] else {
                let sign = <$bits>::from(text[0] == b'-').rotate_right(1);
                return Some(((sign | $quiet_nan).into(), length));
            };
            let (bits, digits) = magnitude(payload)?;
            let is_nan = <$float>::from_bits(bits.try_into().ok()?).is_nan();
            (is_nan && payload.get(digits) == Some(&b')')).then_some((bits, length + digits + 2))
        }
    };
}

float!(single, f32, u32, crate::array::QUIET_NAN_F4);
float!(double, f64, u64, crate::array::QUIET_NAN_F8);
