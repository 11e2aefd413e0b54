//! Items and messages as serde data.

use serde::ser::{Error as _, Serialize, SerializeMap, SerializeStruct, Serializer};

use crate::sml::Float;
use crate::structs::{Bytes, WIRE_ITEM};
use crate::text::Localized;
use crate::{Content, Format, Header, Id, Item, Leaf, Message, Value};

/// The largest integer that every JSON reader holds exactly.
const MAX_SAFE: i128 = (1 << 53) - 1;

/// The only F4 whose shortest digits, read as a double and then rounded, give another F4.
const ROUNDS_TWICE: u32 = 0x15AE_43FD;

/// An item as plain values, for people and scripts: a list is an array, one number is a number and
/// text is a string. The formats are lost.
pub fn natural(item: &Item) -> impl Serialize + '_ {
    Natural(item)
}

struct Natural<'a>(&'a Item);

impl Serialize for Natural<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let leaf = match self.0.split() {
            Ok(leaf) => leaf,
            Err(children) => return serializer.collect_seq(children.iter().map(Natural)),
        };
        match (self.0.text(), leaf.value()) {
            (Some(text), _) => serializer.serialize_str(&text),
            (_, Value::Binary(&[code])) => serializer.serialize_u8(code),
            (_, Value::Boolean(_)) if leaf.len() == 1 => {
                serializer.serialize_bool(leaf.bytes != [0])
            }
            (_, Value::Boolean(values)) => serializer.collect_seq(values),
            _ if leaf.len() == 1 && (leaf.format.is_integer() || leaf.format.is_float()) => {
                Element(leaf).serialize(serializer)
            }
            _ => Values(leaf).serialize(serializer),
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
            Ok(leaf) => match named_text(leaf) {
                Some((name, text)) => map.serialize_entry(name, &text)?,
                None => map.serialize_entry(leaf.format.name(), &Values(leaf))?,
            },
        }
        map.end()
    }
}

/// The key and the string of a leaf that is text and can be rebuilt from that text.
fn named_text(leaf: Leaf<'_>) -> Option<(&'static str, std::borrow::Cow<'_, str>)> {
    let name = match (leaf.format, Localized::of(leaf.bytes).number) {
        (Format::A, _) => return Some(("A", str::from_utf8(leaf.bytes).ok()?.into())),
        (format, _) if !format.is_text() => return None,
        (Format::C, Some(Localized::UTF8)) => "W",
        (Format::C, Some(_)) => return None,
        (format, _) => format.name(),
    };
    Some((name, leaf.text(None)?))
}

struct Values<'a>(Leaf<'a>);

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Leaf { format, bytes } = self.0;
        if let Value::Binary(_) | Value::Unknown(_) = self.0.value() {
            return serializer.serialize_str(&crate::hex::digits(bytes));
        }
        let elements = bytes.chunks_exact(format.element_size());
        serializer.collect_seq(elements.map(|bytes| Element(Leaf { format, bytes })))
    }
}

/// A leaf of one element.
struct Element<'a>(Leaf<'a>);

impl Serialize for Element<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const ONE: &str = "an element is one number";
        match (self.0.value(), self.0.integers().next()) {
            (_, Some(number)) => integer(number, serializer),
            (Value::Boolean(_), _) if self.0.bytes[0] < 2 => {
                serializer.serialize_bool(self.0.bytes[0] == 1)
            }
            (Value::F4(number), _) => match number.single().expect(ONE) {
                number if number.abs().to_bits() == ROUNDS_TWICE => {
                    serializer.serialize_f64(number.into())
                }
                number => float(number, serializer),
            },
            (Value::F8(number), _) => float(number.single().expect(ONE), serializer),
            _ => serializer.serialize_u8(self.0.bytes[0]),
        }
    }
}

fn integer<S: Serializer>(number: i128, serializer: S) -> Result<S::Ok, S::Error> {
    if number.unsigned_abs() <= MAX_SAFE as u128 {
        serializer.serialize_i64(number as i64)
    } else {
        serializer.collect_str(&number)
    }
}

fn float<T: Float + Serialize + Into<f64>, S: Serializer>(
    number: T,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match number.special() {
        Some(text) => serializer.serialize_str(&text),
        // JavaScript writes a negative zero back as 0.
        None if number.into().to_bits() == (-0.0_f64).to_bits() => serializer.serialize_str("-0.0"),
        None => number.serialize(serializer),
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
