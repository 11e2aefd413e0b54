//! A JSON form that loses nothing, even through a reader whose numbers are all doubles.
//!
//! An item is an object whose one key is its format. [`Item`] and [`Message`](crate::Message) take
//! this form through serde too, so they can be fields of other documents.
//!
//! ```
//! use tercet_secs::{Item, json, list};
//!
//! let item = list!["LOT42", Item::u2([7, 8]), f32::INFINITY];
//! let text = r#"{"L":[{"A":"LOT42"},{"U2":[7,8]},{"F4":["+Inf"]}]}"#;
//! assert_eq!(item.to_json(), text);
//! assert_eq!(Item::from_json(text)?, item);
//! assert_eq!(serde_json::to_string(&json::natural(&item)).unwrap(), r#"["LOT42",[7,8],"+Inf"]"#);
//! # Ok::<(), json::Error>(())
//! ```

mod form;
mod read;
mod record;
mod serialize;
mod write;

use serde::Deserialize;

pub use crate::digits::write_integer;
pub use crate::sml::{Error, ErrorKind};
use crate::text::without_mark;
use crate::{Content, Item, Message};
pub use record::Record;
pub use serialize::natural;
pub use write::{write_fields, write_item, write_natural, write_string};

/// Reads a sequence of messages and items: JSON Lines, or any documents one after another.
/// Each comes with the offset at which it starts. The iterator ends after the first error.
pub fn records(text: &[u8]) -> impl Iterator<Item = Result<(Record, usize), Error>> {
    let body = without_mark(text);
    let mut documents = deserializer(body).into_iter();
    std::iter::from_fn(move || {
        let start = text.len() - body[documents.byte_offset()..].trim_ascii_start().len();
        let record = documents.next()?.map_err(|error| placed(&error, body));
        Some(record.map(|record| (record, start)))
    })
}

fn deserializer(text: &[u8]) -> serde_json::Deserializer<serde_json::de::SliceRead<'_>> {
    let mut deserializer = serde_json::Deserializer::from_slice(text);
    // A list is two levels of JSON. The item reader keeps to `MAX_DEPTH` itself.
    deserializer.disable_recursion_limit();
    deserializer
}

fn only<T: for<'de> Deserialize<'de>>(text: &[u8]) -> Result<T, Error> {
    let text = without_mark(text);
    let mut deserializer = deserializer(text);
    let value =
        T::deserialize(&mut deserializer).and_then(|value| deserializer.end().map(|()| value));
    value.map_err(|error| placed(&error, text))
}

fn placed(error: &serde_json::Error, text: &[u8]) -> Error {
    let kind = match error.classify() {
        serde_json::error::Category::Eof => ErrorKind::Unclosed,
        serde_json::error::Category::Data => ErrorKind::Value,
        _ => ErrorKind::Syntax,
    };
    let lines = text
        .split_inclusive(|&byte| byte == b'\n')
        .take(error.line().saturating_sub(1));
    let offset = lines.map(<[u8]>::len).sum::<usize>() + error.column().saturating_sub(1);
    let message = error.to_string();
    let message = message
        .rsplit_once(" at line ")
        .map_or(&*message, |(cause, _)| cause);
    Error::new(
        kind,
        message.chars().take(300).collect::<String>(),
        text,
        offset,
    )
}

macro_rules! json_methods {
    ($($type:ty),*) => {$(
        impl $type {
            /// Reads the [JSON form](crate::json).
            pub fn from_json(text: impl AsRef<[u8]>) -> Result<Self, Error> {
                only(text.as_ref())
            }
        }
    )*};
}

json_methods!(Item, Message, Content);

impl Item {
    /// The [JSON form](crate::json), on one line.
    pub fn to_json(&self) -> String {
        written(Some(self), |out| write_item(self, out))
    }
}

impl Message {
    /// The [JSON form](crate::json), on one line.
    pub fn to_json(&self) -> String {
        written(self.body.as_ref(), |out| {
            out.push(b'{');
            write_fields(self, out);
            out.push(b'}');
        })
    }
}

impl Content {
    /// The [JSON form](crate::json), on one line.
    pub fn to_json(&self) -> String {
        match self {
            Self::Message(message) => message.to_json(),
            Self::Item(item) => item.to_json(),
        }
    }
}

fn written(item: Option<&Item>, write: impl FnOnce(&mut Vec<u8>)) -> String {
    let bytes = item.and_then(|item| item.encoded_len().ok()).unwrap_or(0);
    let mut out = Vec::with_capacity(3 * bytes.min(1 << 24) + 96);
    write(&mut out);
    String::from_utf8(out).expect("only ASCII and whole strings are written")
}
