//! Items and messages as serde data.

use serde::ser::{Error as _, Serialize, SerializeMap, SerializeSeq, SerializeStruct, Serializer};

use super::form::{Form, Scalars};
use crate::sml::Float;
use crate::structs::{Bytes, WIRE_ITEM};
use crate::{Content, Header, Id, Item, Message};

/// An item as plain values, for people and scripts: a list is an array, one number is a number and
/// text is a string. The formats are lost.
pub fn natural(item: &Item) -> impl Serialize + '_ {
    Natural(item)
}

struct Natural<'a>(&'a Item);

impl Serialize for Natural<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.split() {
            Ok(leaf) => Form::natural(leaf).serialize(serializer),
            Err(children) => serializer.collect_seq(children.iter().map(Natural)),
        }
    }
}

/// The JSON form in formats for people, and the wire bytes in others.
impl Serialize for Item {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            let wire = self.encode().map_err(S::Error::custom)?;
            return serializer.serialize_newtype_struct(WIRE_ITEM, &Bytes(&wire));
        }
        let mut map = serializer.serialize_map(Some(1))?;
        match self.split() {
            Err(children) => map.serialize_entry("L", children)?,
            Ok(leaf) => {
                let (name, form) = Form::exact(leaf);
                map.serialize_entry(name, &form)?;
            }
        }
        map.end()
    }
}

impl Serialize for Form<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => serializer.serialize_str(text),
            Self::Hex(bytes) => serializer.serialize_str(&crate::hex::digits(bytes)),
            Self::Single(elements) => {
                let mut single = Single(Some(serializer), None);
                elements.each(&mut single);
                single.1.expect("the leaf has one element")
            }
            Self::Array(elements) => {
                let mut array =
                    Sequence(serializer.serialize_seq(Some(elements.leaf.len()))?, Ok(()));
                elements.each(&mut array);
                array.1.and_then(|()| array.0.end())
            }
        }
    }
}

trait Take {
    fn take(&mut self, value: impl Serialize);
}

/// A serializer, and then what it made of its value.
struct Single<S: Serializer>(Option<S>, Option<Result<S::Ok, S::Error>>);

impl<S: Serializer> Take for Single<S> {
    fn take(&mut self, value: impl Serialize) {
        self.1 = self.0.take().map(|serializer| value.serialize(serializer));
    }
}

/// An array, and its first error.
struct Sequence<S: SerializeSeq>(S, Result<(), S::Error>);

impl<S: SerializeSeq> Take for Sequence<S> {
    fn take(&mut self, value: impl Serialize) {
        if self.1.is_ok() {
            self.1 = self.0.serialize_element(&value);
        }
    }
}

impl<K: Take> Scalars for K {
    fn flag(&mut self, value: bool) {
        self.take(value);
    }

    fn integer(&mut self, value: i64) {
        self.take(value);
    }

    fn float<T: Float + Serialize>(&mut self, finite: T) {
        self.take(finite);
    }

    fn word(&mut self, text: &str) {
        self.take(text);
    }
}

/// The header's ten bytes in hex.
impl Serialize for Header {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&crate::hex::digits(&self.to_bytes()))
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Message", 5)?;
        fields.serialize_field("stream", &self.stream)?;
        fields.serialize_field("function", &self.function)?;
        fields.serialize_field("wait", &self.wait)?;
        fields.serialize_field("system_bytes", &self.system_bytes)?;
        fields.serialize_field("body", &self.body)?;
        fields.end()
    }
}

impl Serialize for Content {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Message(message) => message.serialize(serializer),
            Self::Item(item) => item.serialize(serializer),
        }
    }
}

/// A number or a string in formats for people, and the narrowest item in others.
impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            _ if !serializer.is_human_readable() => self.to_item().serialize(serializer),
            Self::Int(number) => match i64::try_from(*number) {
                Ok(number) => serializer.serialize_i64(number),
                Err(_) => serializer.serialize_i128(*number),
            },
            Self::Text(text) => serializer.serialize_str(&String::from_utf8_lossy(text)),
        }
    }
}
