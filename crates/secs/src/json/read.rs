//! Items from serde data.

use std::fmt;

use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor,
};

use super::record::FIELDS;
use crate::sml::parse_number;
use crate::structs::WIRE_ITEM;
use crate::{ErrorKind, Format, Id, Item, MAX_DEPTH, MAX_LENGTH};

/// A key of a message, or the format of an item.
pub(super) enum Key {
    Field(&'static str),
    Format(Format),
    Utf8,
}

macro_rules! expecting {
    ($text:literal) => {
        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str($text)
        }
    };
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Name;
        impl Visitor<'_> for Name {
            type Value = Key;
            expecting!(
                "a format such as \"U4\", or a message's \"stream\", \"function\", \"wait\", \"system_bytes\", \"device_id\" or \"body\""
            );

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Key, E> {
                let field = || {
                    FIELDS
                        .into_iter()
                        .find(|&field| field == name)
                        .map(Key::Field)
                };
                let utf8 = || name.eq_ignore_ascii_case("W").then_some(Key::Utf8);
                let key = Format::from_name(name)
                    .map(Key::Format)
                    .or_else(field)
                    .or_else(utf8);
                key.ok_or_else(|| E::invalid_value(de::Unexpected::Str(name), &self))
            }
        }
        deserializer.deserialize_identifier(Name)
    }
}

/// Reads an item that this many lists enclose.
#[derive(Clone, Copy)]
pub(super) struct Nested(pub usize);

impl<'de> DeserializeSeed<'de> for Nested {
    type Value = Item;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Item, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl Nested {
    pub fn after_key<'de, A: MapAccess<'de>>(
        self,
        key: Option<Key>,
        mut map: A,
    ) -> Result<Item, A::Error> {
        const ONE_KEY: &str = "an item has one key, its format, as in {\"U4\":[1]}";
        let item = match key {
            Some(Key::Format(Format::L)) if self.0 == MAX_DEPTH => {
                return Err(A::Error::custom(ErrorKind::TooDeep));
            }
            Some(Key::Format(Format::L)) => map.next_value_seed(Children(Self(self.0 + 1)))?,
            Some(Key::Format(format)) => map.next_value_seed(Body(format))?,
            Some(Key::Utf8) => Item::utf8(&map.next_value::<String>()?),
            _ => return Err(A::Error::custom(ONE_KEY)),
        };
        let length = item.as_bytes().map_or(item.len(), <[u8]>::len);
        if length > MAX_LENGTH {
            return Err(A::Error::custom(ErrorKind::TooLong {
                format: item.format(),
                length,
            }));
        }
        match map.next_key::<Key>()? {
            None => Ok(item),
            Some(_) => Err(A::Error::custom(ONE_KEY)),
        }
    }
}

impl<'de> Visitor<'de> for Nested {
    type Value = Item;
    expecting!("an item such as {\"U4\":[1]}");

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Item, A::Error> {
        self.after_key(map.next_key()?, map)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Item, D::Error> {
        deserializer.deserialize_bytes(self)
    }

    fn visit_bytes<E: de::Error>(self, wire: &[u8]) -> Result<Item, E> {
        Item::decode(wire).map_err(E::custom)
    }
}

struct Children(Nested);

impl<'de> DeserializeSeed<'de> for Children {
    type Value = Item;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Item, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Children {
    type Value = Item;
    expecting!("an array of items");

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Item, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(self.0)? {
            items.push(item);
        }
        Item::try_list(items).map_err(A::Error::custom)
    }
}

/// Reads a leaf's value: an array, a string, or one number alone.
#[derive(Clone, Copy)]
struct Body(Format);

impl Body {
    fn one<E: de::Error>(self, bits: Result<u64, E>) -> Result<Item, E> {
        if self.0.is_text() {
            return Err(E::custom(format_args!(
                "{} takes a string, or an array of bytes",
                self.0
            )));
        }
        Ok(Item::scalar(self.0, self.0.element_size(), bits?))
    }
}

impl<'de> DeserializeSeed<'de> for Body {
    type Value = Item;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Item, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! single_values {
    ($($method:ident $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Item, E> {
            self.one(Bits(self.0).$method(value))
        }
    )*};
}

impl<'de> Visitor<'de> for Body {
    type Value = Item;
    expecting!("an array of values, or a string");
    single_values!(visit_bool bool, visit_i64 i64, visit_u64 u64, visit_f64 f64);

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Item, E> {
        match self.0 {
            Format::A => Ok(text.into()),
            Format::J => Item::jis8(text)
                .ok_or_else(|| E::custom("this text cannot be written in JIS X 0201")),
            Format::C => Ok(Item::ucs2(text)),
            format if format.is_integer() || format.is_float() || format == Format::BOOLEAN => {
                self.one(Bits(format).visit_str(text))
            }
            format => match crate::hex::from_digits(text.as_bytes()) {
                Some(bytes) => Ok(Item::from_vec(format, bytes)),
                None => Err(E::custom(format_args!(
                    "{format} takes pairs of hex digits, or an array of bytes"
                ))),
            },
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Item, A::Error> {
        let (format, size) = (self.0, self.0.element_size());
        let Some(first) = seq.next_element_seed(Bits(format))? else {
            return Ok(Item::from_vec(format, Vec::new()));
        };
        let mut next = seq.next_element_seed(Bits(format))?;
        if next.is_none() && format != Format::C {
            return Ok(Item::scalar(format, size, first));
        }
        let mut bytes = first.to_be_bytes()[8 - size..].to_vec();
        while let Some(bits) = next {
            bytes.extend_from_slice(&bits.to_be_bytes()[8 - size..]);
            next = seq.next_element_seed(Bits(format))?;
        }
        Item::from_bytes(self.0, &bytes).map_err(|error| A::Error::custom(error.kind))
    }
}

/// Reads one element, as its bits.
#[derive(Clone, Copy)]
struct Bits(Format);

impl Bits {
    fn integer<E: de::Error>(self, value: i128, found: de::Unexpected<'_>) -> Result<u64, E> {
        match self.0 {
            Format::F4 => Ok((value as f32).to_bits().into()),
            Format::F8 => Ok((value as f64).to_bits()),
            format if format.range().unwrap_or(0..=255).contains(&value) => Ok(value as u64),
            _ => Err(E::invalid_value(found, &self)),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Bits {
    type Value = u64;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<u64, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl Visitor<'_> for Bits {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0, self.0.range()) {
            (format, Some(range)) => write!(
                f,
                "a whole number from {} to {} for {format}",
                range.start(),
                range.end()
            ),
            (Format::BOOLEAN, _) => f.write_str("true or false"),
            (format, _) if format.is_float() => write!(f, "a number that fits {format}"),
            _ => f.write_str("a byte from 0 to 255"),
        }
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<u64, E> {
        let bits = (self.0 == Format::BOOLEAN).then_some(value.into());
        bits.ok_or_else(|| E::invalid_type(de::Unexpected::Bool(value), &self))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<u64, E> {
        self.integer(value.into(), de::Unexpected::Signed(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<u64, E> {
        self.integer(value.into(), de::Unexpected::Unsigned(value))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<u64, E> {
        match self.0 {
            Format::F8 => Ok(value.to_bits()),
            Format::F4 if (value as f32).is_finite() == value.is_finite() => {
                Ok((value as f32).to_bits().into())
            }
            _ => Err(E::invalid_value(de::Unexpected::Float(value), &self)),
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<u64, E> {
        parse_number(self.0, text.as_bytes())
            .ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

impl<'de> Deserialize<'de> for Item {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Nested(0).deserialize(deserializer)
        } else {
            deserializer.deserialize_newtype_struct(WIRE_ITEM, Nested(0))
        }
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Plain;
        impl Visitor<'_> for Plain {
            type Value = Id;
            expecting!("an identifier: a whole number or a string");

            fn visit_i64<E>(self, number: i64) -> Result<Id, E> {
                Ok(number.into())
            }

            fn visit_u64<E>(self, number: u64) -> Result<Id, E> {
                Ok(number.into())
            }

            fn visit_str<E>(self, text: &str) -> Result<Id, E> {
                Ok(text.into())
            }
        }
        if deserializer.is_human_readable() {
            return deserializer.deserialize_any(Plain);
        }
        let item = Item::deserialize(deserializer)?;
        item.as_id().ok_or_else(|| {
            D::Error::custom(format_args!(
                "expected an identifier, found {}",
                item.outline()
            ))
        })
    }
}
