//! Making items from Rust values.

use crate::short::Short;
use crate::text::{self, Localized};
use crate::{Encoding, Format, Item, Leaf, Number, Value};

/// Builds a list from anything that converts to an [`Item`].
///
/// A number takes the format of its Rust type, so `7_u16` is U2 and a plain `7` is I4. Like
/// [`Item::list`] and `collect`, this panics past [`MAX_DEPTH`](crate::MAX_DEPTH) levels.
///
/// ```
/// use tercet_secs::{Item, list};
///
/// let command = list!["START", list![list!["SLOTS", Item::u1([1, 2, 25])]], true];
/// assert_eq!(command[1][0][1].to_string(), "<U1 [3] 1 2 25>");
/// ```
#[macro_export]
macro_rules! list {
    ($($child:expr),* $(,)?) => {
        $crate::Item::list::<$crate::Item>(::std::vec![$($crate::Item::from($child)),*])
    };
}

/// One number, or an array, slice or vector of them.
pub trait Elements<T> {
    /// The numbers.
    fn elements(&self) -> &[T];
}

impl<T: Number> Elements<T> for T {
    fn elements(&self) -> &[T] {
        std::slice::from_ref(self)
    }
}

macro_rules! sequences {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<T: Number, $($generics)*> Elements<T> for $type {
            fn elements(&self) -> &[T] {
                &self[..]
            }
        }
    )*};
}

sequences!([] &[T], [] Vec<T>, [] &Vec<T>, [const N: usize] [T; N], [const N: usize] &[T; N]);

macro_rules! constructors {
    ($($name:ident $type:ty),*) => {$(
        impl Item {
            #[doc = concat!("A leaf of one `", stringify!($type), "` or of several.")]
            #[inline]
            pub fn $name(values: impl Elements<$type>) -> Self {
                Self::from_slice(values.elements())
            }
        }

        impl From<$type> for Item {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$name(value)
            }
        }
    )*};
}

constructors!(u1 u8, u2 u16, u4 u32, u8 u64, i1 i8, i2 i16, i4 i32, i8 i64);
constructors!(f4 f32, f8 f64, boolean bool);

impl Item {
    /// A leaf in the format whose elements are `T`.
    #[inline]
    pub fn from_slice<T: Number>(values: &[T]) -> Self {
        let format = T::FORMAT;
        if let [only] = values {
            let wire = only.to_wire();
            return Leaf {
                format,
                bytes: wire.as_ref(),
            }
            .into();
        }
        let wire = values.iter().map(|value| value.to_wire()).collect();
        Self::from_vec(format, T::flatten(wire))
    }

    /// An integer in the given format; `None` if that is no integer format or too narrow.
    pub fn integer(format: Format, value: i128) -> Option<Self> {
        let fits = format.range()?.contains(&value);
        fits.then(|| Self::scalar(format, format.element_size(), value as u64))
    }

    /// The same numbers in another format, where B and BOOLEAN count as bytes. The error is the
    /// index of the first that does not fit. Only a conversion to F4 or F8 may round.
    pub fn convert(self, format: Format) -> Result<Self, usize> {
        let Some(mut leaf) = self.as_leaf().filter(|leaf| leaf.format != format) else {
            return (self.format() == format).then_some(self).ok_or(0);
        };
        if matches!(leaf.format, Format::B | Format::BOOLEAN) {
            leaf.format = Format::U1;
        }
        let integers = leaf.integers();
        let range = format.range().unwrap_or(0..=255);
        let narrow = |wide: f64| {
            ((wide as f32).is_finite() == wide.is_finite()).then(|| (wide as f32).to_bits().into())
        };
        match (leaf.value(), format) {
            (Value::F4(numbers), Format::F8) => {
                packed(format, numbers.map(|n| Some(f64::from(n).to_bits())))
            }
            (Value::F8(numbers), Format::F4) => packed(format, numbers.map(narrow)),
            _ if !leaf.format.is_integer() && !leaf.is_empty()
                || format == Format::L
                || format.is_text() =>
            {
                Err(0)
            }
            (_, Format::F4) => packed(format, integers.map(|n| Some((n as f32).to_bits().into()))),
            (_, Format::F8) => packed(format, integers.map(|n| Some((n as f64).to_bits()))),
            _ => packed(
                format,
                integers.map(|n| range.contains(&n).then_some(n as u64)),
            ),
        }
    }

    /// A B item.
    #[inline]
    pub fn binary(bytes: impl AsRef<[u8]> + Into<Vec<u8>>) -> Self {
        Self::from_byte_string(Format::B, bytes)
    }

    /// An A item that holds these bytes, ASCII or not.
    #[inline]
    pub fn ascii(text: impl AsRef<[u8]> + Into<Vec<u8>>) -> Self {
        Self::from_byte_string(Format::A, text)
    }

    /// An A item that holds `text` in `encoding`, if that has every character.
    pub fn encoded(text: &str, encoding: &'static Encoding) -> Option<Self> {
        text::encode(text, encoding).map(Self::ascii)
    }

    /// A J item, if JIS X 0201 has every character.
    pub fn jis8(text: &str) -> Option<Self> {
        let bytes = text.chars().map(text::jis8_byte).collect::<Option<_>>()?;
        Some(Self::from_vec(Format::J, bytes))
    }

    /// A format 22 item with encoding number 2 and UTF-8 text: `W` in SML.
    pub fn utf8(text: &str) -> Self {
        Self::from_vec(Format::C, [&[0, Localized::UTF8], text.as_bytes()].concat())
    }

    /// A format 22 item of 16-bit characters with no encoding number: `C` in SML.
    pub fn ucs2(text: &str) -> Self {
        let bytes = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        Self::from_vec(Format::C, bytes)
    }

    /// Copies a short string without allocating, and takes over a long one's allocation.
    #[inline]
    fn from_byte_string(format: Format, string: impl AsRef<[u8]> + Into<Vec<u8>>) -> Self {
        match string.as_ref() {
            bytes if bytes.len() <= Short::CAPACITY => Leaf { format, bytes }.into(),
            _ => Self::from_vec(format, string.into()),
        }
    }
}

fn packed(format: Format, elements: impl Iterator<Item = Option<u64>>) -> Result<Item, usize> {
    let size = format.element_size();
    let mut bytes = Vec::with_capacity(elements.size_hint().0 * size + 8);
    for (index, bits) in elements.enumerate() {
        bytes.extend_from_slice(&(bits.ok_or(index)? << (64 - 8 * size)).to_be_bytes());
        bytes.truncate((index + 1) * size);
    }
    Ok(Item::from_vec(format, bytes))
}

impl From<&str> for Item {
    #[inline]
    fn from(text: &str) -> Self {
        Self::ascii(text)
    }
}

impl From<String> for Item {
    fn from(text: String) -> Self {
        Self::ascii(text)
    }
}

impl From<&String> for Item {
    fn from(text: &String) -> Self {
        Self::ascii(text.as_str())
    }
}

impl From<&Item> for Item {
    fn from(item: &Item) -> Self {
        item.clone()
    }
}

impl From<Vec<Item>> for Item {
    fn from(items: Vec<Item>) -> Self {
        Self::list(items)
    }
}

impl<T: Into<Item>> FromIterator<T> for Item {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::list(items)
    }
}
