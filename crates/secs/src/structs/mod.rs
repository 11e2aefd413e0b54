//! Your own types as items, through serde.
//!
//! | Rust | Item |
//! |---|---|
//! | struct, tuple, `Vec` | a list of the fields or elements, in order |
//! | map | a list of pairs |
//! | integer, float, `bool` | the format of that type; any width that fits is read |
//! | `String`, unit variant | A; J and format 22 are read too |
//! | `Option` | `None` is an empty list, and any empty item reads as `None` |
//! | [`Item`], [`Id`](crate::Id) | itself |
//! | a field `with` [`mod@array`] or [`binary`] | one leaf of numbers, or B |
//!
//! ```
//! use serde::{Deserialize, Serialize};
//! use tercet_secs::{Id, Item, structs};
//!
//! #[derive(Serialize, Deserialize)]
//! struct Alarm {
//!     #[serde(with = "structs::binary")]
//!     code: [u8; 1],
//!     id: Id,
//!     text: String,
//! }
//!
//! let item: Item = r#"<L <B 0x82> <U1 25> <A "door open">>"#.parse()?;
//! let alarm: Alarm = structs::from_item(&item)?;
//! assert_eq!((alarm.code, &alarm.id), ([0x82], &Id::from(25)));
//! assert_eq!(structs::to_item(&alarm)?, item);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod from_item;
mod to_item;

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use crate::{Item, Path};

/// The name of a newtype around an item's wire bytes, by which an `Item` field passes unchanged.
pub(crate) const WIRE_ITEM: &str = "$tercet_secs::Item";

pub(crate) struct Bytes<'a>(pub &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// Turns a value into an item.
pub fn to_item<T: Serialize + ?Sized>(value: &T) -> Result<Item, Error> {
    value.serialize(to_item::Writer)
}

/// Reads a value from an item. It may borrow the item's text and bytes.
pub fn from_item<'a, T: Deserialize<'a>>(item: &'a Item) -> Result<T, Error> {
    T::deserialize(from_item::Reader::Item(item))
}

/// A value and an item that do not fit each other.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("item {path}: {message}")]
pub struct Error {
    /// The item at fault.
    pub path: Path,
    /// What was expected, and what was found.
    pub message: String,
}

impl Error {
    fn new(message: impl fmt::Display) -> Self {
        Self {
            path: Path::default(),
            message: message.to_string(),
        }
    }

    fn within(mut self, index: usize) -> Self {
        self.path.0.insert(0, index);
        self
    }
}

impl serde::ser::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

/// `#[serde(with = "tercet_secs::structs::array")]` writes numbers as one leaf, not as a list.
pub mod array {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::{Item, Number};

    /// Writes the numbers as one leaf.
    pub fn serialize<T: Number + Serialize, S: Serializer>(
        values: &impl AsRef<[T]>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return values.as_ref().serialize(serializer);
        }
        Item::from_slice(values.as_ref()).serialize(serializer)
    }

    /// Reads numbers from a leaf or from a list.
    pub fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        T::deserialize(deserializer)
    }
}

/// `#[serde(with = "tercet_secs::structs::binary")]` writes bytes as B.
pub mod binary {
    use serde::Serializer;

    pub use super::array::deserialize;

    /// Writes the bytes as B.
    pub fn serialize<S: Serializer>(
        bytes: &impl AsRef<[u8]>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytes.as_ref())
    }
}
