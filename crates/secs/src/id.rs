//! Identifiers such as SVID, CEID and RPTID.

use std::fmt;

use crate::{Format, Item};

/// An identifier's value, whatever width it was sent in.
///
/// U1 7, U4 7 and I2 7 are one identifier, so an `Id` serves as a map's key. To answer in the
/// width that was received, send back the received [`Item`].
///
/// ```
/// use tercet_secs::{Format, Id, Item};
///
/// assert_eq!(Item::u4(300).as_id(), Some(Id::from(300)));
/// assert_eq!(Id::from(300).to_item(), Item::u2(300));
/// assert_eq!(Id::from(300).to_item_as(Format::U4), Some(Item::u4(300)));
/// ```
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Id {
    /// A number from `i64::MIN` to `u64::MAX`.
    Int(i128),
    /// The bytes of an A item.
    Text(Box<[u8]>),
}

impl Id {
    /// The narrowest unsigned item that holds the number, the narrowest signed one if it is
    /// negative, or A for text. A number that no format holds goes out as its digits.
    pub fn to_item(&self) -> Item {
        use Format as F;
        match self {
            Self::Int(number) => [F::U1, F::U2, F::U4, F::U8, F::I1, F::I2, F::I4, F::I8]
                .into_iter()
                .find_map(|format| Item::integer(format, *number))
                .unwrap_or_else(|| Item::ascii(number.to_string())),
            Self::Text(text) => Item::ascii(&**text),
        }
    }

    /// The identifier for a tool that insists on one format: an integer format that holds the
    /// number, or A. Text is always A.
    pub fn to_item_as(&self, format: Format) -> Option<Item> {
        match self {
            Self::Int(number) if format == Format::A => Some(Item::ascii(number.to_string())),
            Self::Int(number) => Item::integer(format, *number),
            Self::Text(_) => Some(self.to_item()),
        }
    }

    /// The number if it fits `T`, whether it came as an integer or as decimal digits in A.
    pub fn as_int<T: TryFrom<i128>>(&self) -> Option<T> {
        let number = match self {
            Self::Int(number) => *number,
            Self::Text(text) => str::from_utf8(text).ok()?.trim().parse().ok()?,
        };
        number.try_into().ok()
    }
}

macro_rules! from_integers {
    ($($type:ty),*) => {$(
        impl From<$type> for Id {
            fn from(number: $type) -> Self {
                Self::Int(number.into())
            }
        }
    )*};
}

from_integers!(u8, u16, u32, u64, i8, i16, i32, i64);

impl From<&str> for Id {
    fn from(text: &str) -> Self {
        Self::Text(text.as_bytes().into())
    }
}

impl From<Id> for Item {
    fn from(id: Id) -> Self {
        id.to_item()
    }
}

impl From<&Id> for Item {
    fn from(id: &Id) -> Self {
        id.to_item()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(number) => write!(f, "{number}"),
            Self::Text(text) => write!(f, "{}", text.escape_ascii()),
        }
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(_) => write!(f, "{self}"),
            Self::Text(_) => write!(f, "\"{self}\""),
        }
    }
}
