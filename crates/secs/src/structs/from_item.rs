//! The serde deserializer whose input is an item.

use std::borrow::Cow;

use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor};

use super::{Error, WIRE_ITEM};
use crate::{Format, Item, Leaf, Value};

#[derive(Clone, Copy)]
pub(super) enum Reader<'a> {
    Item(&'a Item),
    /// One element of a leaf that is read as a sequence.
    Element(Leaf<'a>),
}

impl<'a> Reader<'a> {
    fn split(self) -> Result<Leaf<'a>, &'a [Item]> {
        match self {
            Self::Item(item) => item.split(),
            Self::Element(leaf) => Ok(leaf),
        }
    }

    fn len(self) -> usize {
        self.split().map_or_else(<[Item]>::len, Leaf::len)
    }

    fn text(self) -> Option<Cow<'a, str>> {
        self.split().ok()?.text(None)
    }

    fn mismatch(self, expected: &dyn de::Expected) -> Error {
        let format = self.split().map_or(Format::L, Leaf::format);
        Error::new(format_args!(
            "expected {expected}, found <{format} [{}]>",
            self.len()
        ))
    }
}

macro_rules! same_as {
    ($other:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
            self.$other(visitor)
        }
    )*};
}

impl<'a> de::Deserializer<'a> for Reader<'a> {
    type Error = Error;

    same_as!(deserialize_u64: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u128);
    same_as!(deserialize_u64: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    same_as!(deserialize_u64: deserialize_f32 deserialize_f64 deserialize_bool);
    same_as!(deserialize_str: deserialize_string deserialize_char deserialize_identifier);
    same_as!(deserialize_bytes: deserialize_byte_buf);

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.split().map(Leaf::value) {
            _ if self.text().is_some() => self.deserialize_str(visitor),
            Err(_) => self.deserialize_seq(visitor),
            Ok(
                Value::Ascii(bytes)
                | Value::Jis8(bytes)
                | Value::Localized(bytes)
                | Value::Unknown(bytes),
            ) => visitor.visit_borrowed_bytes(bytes),
            Ok(_) if self.len() == 1 => self.deserialize_u64(visitor),
            Ok(_) => self.deserialize_seq(visitor),
        }
    }

    /// Reads any one number or boolean; the visitor refuses what does not fit its type.
    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let Ok(leaf) = self.split() else {
            return Err(self.mismatch(&visitor));
        };
        match (leaf.value(), leaf.as_int::<i128>()) {
            (_, Some(number @ 0..)) => visitor.visit_u64(number as u64),
            (_, Some(number)) => visitor.visit_i64(number as i64),
            (Value::Binary(&[byte]), _) => visitor.visit_u8(byte),
            (Value::Boolean(_), _) if leaf.len() == 1 => visitor.visit_bool(leaf.bytes != [0]),
            (Value::F4(numbers), _) if numbers.len() == 1 => {
                visitor.visit_f32(numbers.get(0).unwrap_or_default())
            }
            (Value::F8(numbers), _) if numbers.len() == 1 => {
                visitor.visit_f64(numbers.get(0).unwrap_or_default())
            }
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.text() {
            Some(Cow::Borrowed(text)) => visitor.visit_borrowed_str(text),
            Some(Cow::Owned(text)) => visitor.visit_string(text),
            None if self.split().is_ok_and(|leaf| leaf.format.is_text()) => Err(Error::new(
                "this text is in another encoding: read it as bytes or as an Item",
            )),
            None => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.split() {
            Ok(leaf) if leaf.format.element_size() == 1 => visitor.visit_borrowed_bytes(leaf.bytes),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.len() == 0 {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.len() == 0 {
            visitor.visit_unit()
        } else {
            Err(self.mismatch(&visitor))
        }
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let wire = match self {
            _ if name != WIRE_ITEM => return visitor.visit_newtype_struct(self),
            Self::Item(item) => item.encode(),
            Self::Element(leaf) => Item::from(leaf).encode(),
        };
        visitor.visit_bytes(&wire.map_err(Error::new)?)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Sequence {
            parent: self,
            next: 0,
        })
    }

    fn deserialize_tuple<V: Visitor<'a>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.len() != length {
            return Err(self.mismatch(
                &format!("{length} values for {}", &visitor as &dyn de::Expected).as_str(),
            ));
        }
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        name: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        // `fields` holds aliases too, so too few children are left for the visitor to refuse.
        if self.split().is_ok() || self.len() > fields.len() {
            return Err(
                self.mismatch(&format!("a list of {name}'s {}", fields.join(", ")).as_str())
            );
        }
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.split() {
            Err(pairs) => visitor.visit_map(Pairs { pairs, next: 0 }),
            Ok(_) => Err(self.mismatch(&"a list of pairs")),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.text() {
            Some(name) => visitor.visit_enum(name.into_deserializer()),
            None => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }
}

struct Sequence<'a> {
    parent: Reader<'a>,
    next: usize,
}

impl<'a> de::SeqAccess<'a> for Sequence<'a> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'a>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Error> {
        let index = self.next;
        if index == self.parent.len() {
            return Ok(None);
        }
        self.next += 1;
        let value = match self.parent.split() {
            Err(children) => seed
                .deserialize(Reader::Item(&children[index]))
                .map_err(|error| error.within(index)),
            Ok(Leaf { format, bytes }) => {
                let size = format.element_size();
                // The elements of text are its bytes.
                let format = if format.is_text() { Format::B } else { format };
                seed.deserialize(Reader::Element(Leaf {
                    format,
                    bytes: &bytes[index * size..][..size],
                }))
            }
        };
        value.map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.parent.len() - self.next)
    }
}

struct Pairs<'a> {
    pairs: &'a [Item],
    next: usize,
}

impl<'a> Pairs<'a> {
    fn side<T: DeserializeSeed<'a>>(&self, side: usize, seed: T) -> Result<T::Value, Error> {
        let pair = &self.pairs[self.next];
        let value = match pair.as_list() {
            Some(sides @ [_, _]) => seed
                .deserialize(Reader::Item(&sides[side]))
                .map_err(|error| error.within(side)),
            _ => Err(Reader::Item(pair).mismatch(&"a list of a key and a value")),
        };
        value.map_err(|error| error.within(self.next))
    }
}

impl<'a> de::MapAccess<'a> for Pairs<'a> {
    type Error = Error;

    fn next_key_seed<T: DeserializeSeed<'a>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Error> {
        (self.next < self.pairs.len())
            .then(|| self.side(0, seed))
            .transpose()
    }

    fn next_value_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<T::Value, Error> {
        let value = self.side(1, seed);
        self.next += 1;
        value
    }
}
