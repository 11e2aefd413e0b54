//! The serde serializer whose output is an item.

use serde::ser::{self, Impossible, Serialize};

use super::{Error, WIRE_ITEM};
use crate::Item;

pub(super) struct Writer;

type Written = Result<Item, Error>;

fn no_form<T>(name: &str, variant: &str) -> Result<T, Error> {
    Err(Error::new(format_args!(
        "{name}::{variant} holds data, which needs #[serde(untagged)]: an item has no place for a variant's name"
    )))
}

macro_rules! scalars {
    ($($method:ident $type:ty),*) => {$(
        fn $method(self, value: $type) -> Written {
            Ok(value.into())
        }
    )*};
}

impl ser::Serializer for Writer {
    type Ok = Item;
    type Error = Error;
    type SerializeSeq = List;
    type SerializeTuple = List;
    type SerializeTupleStruct = List;
    type SerializeStruct = List;
    type SerializeMap = List;
    type SerializeTupleVariant = Impossible<Item, Error>;
    type SerializeStructVariant = Impossible<Item, Error>;

    scalars!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64);
    scalars!(serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64);
    scalars!(serialize_f32 f32, serialize_f64 f64, serialize_bool bool, serialize_str &str);

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_char(self, value: char) -> Written {
        Ok(value.to_string().into())
    }

    fn serialize_bytes(self, value: &[u8]) -> Written {
        Ok(Item::binary(value))
    }

    fn serialize_none(self) -> Written {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Written {
        Ok(crate::list![])
    }

    fn serialize_unit_struct(self, _: &str) -> Written {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Written {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Written {
        let item = value.serialize(self)?;
        match item.as_bytes() {
            Some(wire) if name == WIRE_ITEM => Item::decode(wire).map_err(Error::new),
            _ => Ok(item),
        }
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &str,
        _: u32,
        variant: &str,
        _: &T,
    ) -> Written {
        no_form(name, variant)
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<List, Error> {
        Ok(List(Vec::with_capacity(length.unwrap_or(0))))
    }

    fn serialize_tuple(self, length: usize) -> Result<List, Error> {
        self.serialize_seq(Some(length))
    }

    fn serialize_tuple_struct(self, _: &str, length: usize) -> Result<List, Error> {
        self.serialize_seq(Some(length))
    }

    fn serialize_struct(self, _: &str, length: usize) -> Result<List, Error> {
        self.serialize_seq(Some(length))
    }

    fn serialize_map(self, length: Option<usize>) -> Result<List, Error> {
        self.serialize_seq(length)
    }

    fn serialize_tuple_variant(
        self,
        name: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant, Error> {
        no_form(name, variant)
    }

    fn serialize_struct_variant(
        self,
        name: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant, Error> {
        no_form(name, variant)
    }
}

pub(super) struct List(Vec<Item>);

impl List {
    fn push<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let item = value
            .serialize(Writer)
            .map_err(|error| error.within(self.0.len()))?;
        self.0.push(item);
        Ok(())
    }

    fn finish(self) -> Written {
        Item::try_list(self.0).map_err(|error| Error::new(error.kind))
    }
}

macro_rules! lists {
    ($($kind:ident $method:ident ($($name:ty)?)),*) => {$(
        impl ser::$kind for List {
            type Ok = Item;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Result<(), Error> {
                self.push(value)
            }

            fn end(self) -> Written {
                self.finish()
            }
        }
    )*};
}

lists!(SerializeSeq serialize_element(), SerializeTuple serialize_element());
lists!(SerializeTupleStruct serialize_field(), SerializeStruct serialize_field(&'static str));

impl ser::SerializeMap for List {
    type Ok = Item;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.push(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let mut pair = List(self.0.pop().into_iter().collect());
        pair.push(value)
            .map_err(|error| error.within(self.0.len()))?;
        self.0.push(pair.finish()?);
        Ok(())
    }

    fn end(self) -> Written {
        self.finish()
    }
}
