//! Reading the values of an item that is not a list.

use std::borrow::Cow;

use crate::{Array, Encoding, ErrorKind, Format, Id, Number, text};

/// The format and bytes of an item that is not a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leaf<'a> {
    pub(crate) format: Format,
    pub(crate) bytes: &'a [u8],
}

/// A leaf's contents by format, for `match`.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant is the format of its name")]
pub enum Value<'a> {
    Binary(&'a [u8]),
    Boolean(Array<'a, bool>),
    Ascii(&'a [u8]),
    Jis8(&'a [u8]),
    /// Format 22, with its encoding number if it has one.
    Localized(&'a [u8]),
    I1(Array<'a, i8>),
    I2(Array<'a, i16>),
    I4(Array<'a, i32>),
    I8(Array<'a, i64>),
    U1(Array<'a, u8>),
    U2(Array<'a, u16>),
    U4(Array<'a, u32>),
    U8(Array<'a, u64>),
    F4(Array<'a, f32>),
    F8(Array<'a, f64>),
    /// The bytes under an unassigned format code.
    Unknown(&'a [u8]),
}

impl<'a> Leaf<'a> {
    /// Checks that `bytes` are a whole number of the format's elements.
    pub(crate) fn new(format: Format, bytes: &'a [u8]) -> Result<Self, ErrorKind> {
        let size = match format {
            Format::L => return Err(ErrorKind::NotALeaf),
            Format::C => text::Localized::of(bytes).unit_size(),
            _ => format.element_size(),
        };
        let length = bytes.len();
        if length & (size - 1) != 0 {
            return Err(ErrorKind::Misaligned {
                format,
                length,
                size,
            });
        }
        Ok(Self { format, bytes })
    }

    /// The format.
    #[inline]
    pub fn format(self) -> Format {
        self.format
    }

    /// The body as it is on the wire.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The count of numbers, or of bytes in a format that holds no numbers.
    #[inline]
    pub fn len(self) -> usize {
        self.bytes.len() >> self.format.element_size().trailing_zeros()
    }

    /// Whether the leaf holds nothing.
    pub fn is_empty(self) -> bool {
        self.bytes.is_empty()
    }

    /// The contents by format.
    #[inline(always)]
    pub fn value(self) -> Value<'a> {
        let bytes = self.bytes;
        match self.format {
            Format::B => Value::Binary(bytes),
            Format::BOOLEAN => Value::Boolean(Array::new(bytes)),
            Format::A => Value::Ascii(bytes),
            Format::J => Value::Jis8(bytes),
            Format::C => Value::Localized(bytes),
            Format::I1 => Value::I1(Array::new(bytes)),
            Format::I2 => Value::I2(Array::new(bytes)),
            Format::I4 => Value::I4(Array::new(bytes)),
            Format::I8 => Value::I8(Array::new(bytes)),
            Format::U1 => Value::U1(Array::new(bytes)),
            Format::U2 => Value::U2(Array::new(bytes)),
            Format::U4 => Value::U4(Array::new(bytes)),
            Format::U8 => Value::U8(Array::new(bytes)),
            Format::F4 => Value::F4(Array::new(bytes)),
            Format::F8 => Value::F8(Array::new(bytes)),
            _ => Value::Unknown(bytes),
        }
    }

    /// Each integer, of whatever width and sign; nothing for another format.
    #[inline]
    pub fn integers(self) -> impl Iterator<Item = i128> + 'a {
        let format = self.format;
        let bytes = if format.is_integer() { self.bytes } else { &[] };
        bytes
            .chunks_exact(format.element_size())
            .map(move |number| {
                let negative = !format.is_unsigned() && number[0] >= 0x80;
                let sign = -i128::from(negative);
                number
                    .iter()
                    .fold(sign, |n, &byte| n << 8 | i128::from(byte))
            })
    }

    pub(crate) fn array<T: Number>(self) -> Option<Array<'a, T>> {
        (self.format == T::FORMAT).then(|| Array::new(self.bytes))
    }

    pub(crate) fn as_int<T: TryFrom<i128>>(self) -> Option<T> {
        let only = self.integers().next().filter(|_| self.len() == 1)?;
        only.try_into().ok()
    }

    pub(crate) fn as_f64(self) -> Option<f64> {
        match self.value() {
            Value::F4(numbers) => numbers.single().map(f64::from),
            Value::F8(numbers) => numbers.single(),
            _ => self.as_int::<i128>().map(|n| n as f64),
        }
    }

    pub(crate) fn as_code(self) -> Option<u8> {
        match (self.format, self.bytes) {
            (Format::B, &[code]) => Some(code),
            _ => self.as_int(),
        }
    }

    pub(crate) fn as_str(self) -> Option<&'a str> {
        str::from_utf8(self.bytes)
            .ok()
            .filter(|_| self.format == Format::A)
    }

    pub(crate) fn as_id(self) -> Option<Id> {
        match self.format {
            Format::A => Some(Id::Text(self.bytes.into())),
            _ => self.as_int().map(Id::Int),
        }
    }

    /// The text of an A item in `encoding` (by default UTF-8), of a J item in JIS X 0201, or of
    /// format 22 in the encoding that it names. `None` if the bytes are not such text.
    pub fn text(self, encoding: Option<&'static Encoding>) -> Option<Cow<'a, str>> {
        match self.format {
            Format::A => text::decode(self.bytes, encoding.unwrap_or(encoding_rs::UTF_8)),
            Format::J => self.bytes.iter().map(|&b| text::jis8_char(b)).collect(),
            Format::C => text::Localized::of(self.bytes).text(),
            _ => None,
        }
    }
}

/// The readers that `Item` and `ItemRef` share. Each needs an `as_leaf` method.
macro_rules! leaf_readers {
    ($life:lifetime) => {
        /// The numbers, if their format is exactly that of `T`.
        pub fn array<T: crate::Number>(&self) -> Option<crate::Array<$life, T>> {
            self.as_leaf()?.array()
        }

        /// The one integer of an item of any width and sign, if it fits `T`.
        pub fn as_int<T: TryFrom<i128>>(&self) -> Option<T> {
            self.as_leaf()?.as_int()
        }

        /// The one number of a float or integer item.
        pub fn as_f64(&self) -> Option<f64> {
            self.as_leaf()?.as_f64()
        }

        /// The one value of a BOOLEAN item.
        pub fn as_bool(&self) -> Option<bool> {
            self.array()?.single()
        }

        /// An acknowledge code: one byte of B, or an integer that fits a byte.
        pub fn as_code(&self) -> Option<u8> {
            self.as_leaf()?.as_code()
        }

        /// The body of any leaf, as it is on the wire.
        pub fn as_bytes(&self) -> Option<&$life [u8]> {
            Some(self.as_leaf()?.bytes())
        }

        /// The text of an A item that holds ASCII or UTF-8.
        pub fn as_str(&self) -> Option<&$life str> {
            self.as_leaf()?.as_str()
        }

        /// The text of an A (ASCII or UTF-8), J or format 22 item.
        /// [`Leaf::text`](crate::Leaf::text) reads A in another encoding.
        pub fn text(&self) -> Option<std::borrow::Cow<$life, str>> {
            self.as_leaf()?.text(None)
        }

        /// An identifier: one integer of any width and sign, or A text.
        pub fn as_id(&self) -> Option<crate::Id> {
            self.as_leaf()?.as_id()
        }
    };
}
pub(crate) use leaf_readers;
