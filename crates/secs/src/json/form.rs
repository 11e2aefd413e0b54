//! How a leaf is spelt in JSON, whoever writes it.

use std::borrow::Cow;

use crate::sml::Float;
use crate::text::Localized;
use crate::{Array, Format, Leaf, Number, Value};

/// The largest integer that every JSON reader holds exactly.
const MAX_SAFE: u128 = (1 << 53) - 1;

/// The only F4 whose shortest digits, read as a double and then rounded, give another F4.
const ROUNDS_TWICE: u32 = 0x15AE_43FD;

pub(super) enum Form<'a> {
    Text(Cow<'a, str>),
    /// A string of two digits for each byte.
    Hex(&'a [u8]),
    /// The leaf's one element, not in an array.
    Single(Elements<'a>),
    Array(Elements<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Elements<'a> {
    pub leaf: Leaf<'a>,
    /// Whether a true that is not 1 stays a number.
    exact: bool,
}

/// Takes each element as the JSON value that stands for it.
pub(super) trait Scalars {
    fn flag(&mut self, value: bool);
    fn integer(&mut self, value: i64);
    fn float<T: Float + serde::Serialize>(&mut self, finite: T);
    /// A number that JSON has no safe spelling for, as a string that needs no escapes.
    fn word(&mut self, text: &str);
}

impl<'a> Form<'a> {
    /// The key and the value that lose nothing. Text is a string only if it can be rebuilt from it.
    #[inline(always)]
    pub fn exact(leaf: Leaf<'a>) -> (&'static str, Self) {
        let name = leaf.format.name();
        let text = match leaf.value() {
            Value::Binary(bytes) | Value::Unknown(bytes) => return (name, Self::Hex(bytes)),
            Value::Ascii(_) | Value::Jis8(_) => text(leaf).map(|text| (name, text)),
            Value::Localized(bytes) => match Localized::of(bytes).number {
                None => text(leaf).map(|text| (name, text)),
                Some(Localized::UTF8) => text(leaf).map(|text| ("W", text)),
                Some(_) => None,
            },
            _ => None,
        };
        match text {
            Some((name, text)) => (name, Self::Text(text)),
            None => (name, Self::Array(Elements { leaf, exact: true })),
        }
    }

    /// The plain value.
    #[inline(always)]
    pub fn natural(leaf: Leaf<'a>) -> Self {
        let elements = Elements { leaf, exact: false };
        match leaf.value() {
            Value::Binary([_]) => Self::Single(elements),
            Value::Binary(bytes) | Value::Unknown(bytes) => Self::Hex(bytes),
            _ if leaf.format.is_text() => text(leaf).map_or(Self::Array(elements), Self::Text),
            _ if leaf.len() == 1 => Self::Single(elements),
            _ => Self::Array(elements),
        }
    }
}

#[inline(always)]
fn text(leaf: Leaf<'_>) -> Option<Cow<'_, str>> {
    match leaf.format {
        Format::A => leaf.as_str().map(Cow::Borrowed),
        _ => leaf.text(None),
    }
}

impl Elements<'_> {
    #[inline(always)]
    pub fn each(self, to: &mut impl Scalars) {
        match self.leaf.value() {
            Value::Boolean(_) => {
                for &byte in self.leaf.bytes {
                    match byte {
                        2.. if self.exact => to.integer(byte.into()),
                        _ => to.flag(byte != 0),
                    }
                }
            }
            Value::I1(numbers) => integers(numbers, to),
            Value::I2(numbers) => integers(numbers, to),
            Value::I4(numbers) => integers(numbers, to),
            Value::I8(numbers) => integers(numbers, to),
            Value::U2(numbers) => integers(numbers, to),
            Value::U4(numbers) => integers(numbers, to),
            Value::U8(numbers) => integers(numbers, to),
            Value::F4(numbers) => {
                for number in numbers {
                    match number.abs().to_bits() {
                        ROUNDS_TWICE => to.float(f64::from(number)),
                        _ => float(number, to),
                    }
                }
            }
            Value::F8(numbers) => {
                for number in numbers {
                    float(number, to);
                }
            }
            _ => integers(Array::<u8>::new(self.leaf.bytes), to),
        }
    }
}

#[inline(always)]
fn integers<T: Number + Into<i128>>(numbers: Array<'_, T>, to: &mut impl Scalars) {
    for number in numbers {
        match number.into() {
            safe if safe.unsigned_abs() <= MAX_SAFE => to.integer(safe as i64),
            large => to.word(itoa::Buffer::new().format(large)),
        }
    }
}

#[inline(always)]
fn float<T: Float + serde::Serialize + Into<f64>>(number: T, to: &mut impl Scalars) {
    match number.special() {
        Some(text) => to.word(&text),
        // JavaScript writes a negative zero back as 0.
        None if number.into().to_bits() == (-0.0_f64).to_bits() => to.word("-0.0"),
        None => to.float(number),
    }
}
