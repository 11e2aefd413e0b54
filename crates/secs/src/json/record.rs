//! Whole documents from serde data.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error as _, MapAccess, SeqAccess, Visitor};

use super::read::{Key, Nested};
use crate::{Content, ErrorKind, Header, Item, Message};

pub(super) const FIELDS: [&str; 8] = [
    "stream",
    "function",
    "wait",
    "system_bytes",
    "body",
    "device_id",
    "name",
    "control",
];

/// One JSON document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    /// An item alone.
    Item(Item),
    /// A message, with what the document says about its frame.
    Message {
        /// The message.
        message: Message,
        /// The document's `device_id`.
        device_id: Option<u16>,
        /// Whether the document gave `system_bytes`.
        numbered: bool,
    },
    /// An HSMS control frame, whose header the document gives in hex as `control`.
    Control(Header),
}

impl From<Content> for Record {
    fn from(content: Content) -> Self {
        match content {
            Content::Item(item) => Self::Item(item),
            Content::Message(message) => Self::Message {
                message,
                device_id: None,
                numbered: false,
            },
        }
    }
}

struct Document;

impl<'de> Visitor<'de> for Document {
    type Value = Record;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a message such as {"stream":1,"function":1}, or an item such as {"U4":[1]}"#)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, _: A) -> Result<Record, A::Error> {
        Err(A::Error::custom(
            "documents follow one another with no array around them, as jq '.[]' gives them",
        ))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Record, A::Error> {
        let mut key = map.next_key()?;
        if !matches!(key, Some(Key::Field(_))) {
            return Nested(0).after_key(key, map).map(Record::Item);
        }
        let (mut message, mut seen) = (Message::default(), Vec::new());
        let (mut device_id, mut system_bytes, mut control) = (None, None, None);
        while let Some(name) = key {
            let Key::Field(field) = name else {
                return Err(A::Error::custom("a message's item goes under \"body\""));
            };
            match field {
                _ if seen.contains(&field) => return Err(A::Error::duplicate_field(field)),
                "stream" => message.stream = map.next_value()?,
                "function" => message.function = map.next_value()?,
                "wait" => message.wait = map.next_value()?,
                "body" => message.body = map.next_value()?,
                "system_bytes" => system_bytes = map.next_value()?,
                "device_id" => device_id = map.next_value()?,
                "control" => control = Some(map.next_value()?),
                _ => drop(map.next_value::<Option<String>>()?),
            }
            if let stream @ 128.. = message.stream {
                return Err(A::Error::custom(ErrorKind::StreamRange { stream }));
            }
            seen.push(field);
            key = map.next_key()?;
        }
        if let Some(header) = control {
            return Ok(Record::Control(header));
        }
        if let Some(missing) = ["stream", "function"]
            .into_iter()
            .find(|field| !seen.contains(field))
        {
            return Err(A::Error::missing_field(missing));
        }
        message.system_bytes = system_bytes.unwrap_or(0);
        Ok(Record::Message {
            message,
            device_id,
            numbered: system_bytes.is_some(),
        })
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Document)
    }
}

impl<'de> Deserialize<'de> for Header {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = crate::hex::from_digits(String::deserialize(deserializer)?.as_bytes());
        let header = bytes
            .and_then(|bytes| bytes.try_into().ok())
            .map(Self::from_bytes);
        header.ok_or_else(|| D::Error::custom("a header is 20 hex digits"))
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Record::deserialize(deserializer)? {
            Record::Item(item) => Ok(Self::Item(item)),
            Record::Message { message, .. } => Ok(Self::Message(message)),
            Record::Control(header) => Err(D::Error::custom(format_args!(
                "{header} is a control frame, not a message"
            ))),
        }
    }
}

impl<'de> Deserialize<'de> for Message {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            let (stream, function, wait, system_bytes, body) =
                Deserialize::deserialize(deserializer)?;
            return Ok(Self {
                stream,
                function,
                wait,
                system_bytes,
                body,
            });
        }
        match Content::deserialize(deserializer)? {
            Content::Message(message) => Ok(message),
            Content::Item(_) => Err(D::Error::missing_field("stream")),
        }
    }
}
