//! The layout of a model file.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};
use tercet_secs::Item;
use toml::Spanned;

use crate::gem::ControlState;

/// An id, a name or a value.
pub type Given = Spanned<Plain>;

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub model: Option<String>,
    pub revision: Option<String>,
    pub control: Option<ControlState>,
    pub id_format: Option<Spanned<String>>,
    pub conversation_timeout: Option<Spanned<f64>>,
    pub pass: Vec<Spanned<String>>,
    pub status: Vec<Variable>,
    pub data: Vec<Variable>,
    pub constant: Vec<Variable>,
    pub event: Vec<Event>,
    pub alarm: Vec<Alarm>,
    pub command: Vec<Command>,
    pub timer: Vec<Timer>,
    pub reply: Vec<Reply>,
    pub recipes: BTreeMap<String, Given>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    pub id: Given,
    pub name: String,
    pub value: Option<Given>,
    pub format: Option<Spanned<String>>,
    #[serde(default)]
    pub units: String,
    pub min: Option<Given>,
    pub max: Option<Given>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Event {
    pub id: Given,
    pub name: String,
    #[serde(default)]
    pub variables: Vec<Given>,
    #[serde(default)]
    pub enabled: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alarm {
    pub id: Given,
    pub name: String,
    pub text: Option<String>,
    pub category: Option<Spanned<u8>>,
    pub enabled: Option<bool>,
    pub set_event: Option<Given>,
    pub clear_event: Option<Given>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    pub name: Spanned<String>,
    #[serde(default)]
    pub parameters: Vec<String>,
    #[serde(default)]
    pub code: u8,
    #[serde(default)]
    pub then: Actions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Timer {
    pub every: Spanned<f64>,
    pub then: Actions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    pub to: Spanned<String>,
    pub with: Option<Spanned<String>>,
    pub delay: Option<Spanned<f64>>,
    #[serde(default)]
    pub then: Actions,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct Actions {
    pub set: BTreeMap<String, Given>,
    pub add: BTreeMap<String, Spanned<f64>>,
    pub raise: Vec<Given>,
    pub clear: Vec<Given>,
    pub events: Vec<Given>,
    pub send: Vec<Spanned<String>>,
}

/// A TOML value as an item: numbers at full width, and a string as A or, in `<>`, as SML.
pub struct Plain {
    pub item: Item,
    /// Whether SML fixed the format.
    pub is_sml: bool,
}

impl<'de> Deserialize<'de> for Plain {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PlainVisitor)
    }
}

struct PlainVisitor;

fn plain<E>(item: impl Into<Item>) -> Result<Plain, E> {
    let (item, is_sml) = (item.into(), false);
    Ok(Plain { item, is_sml })
}

impl<'de> Visitor<'de> for PlainVisitor {
    type Value = Plain;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a boolean, a string, an array of numbers, or SML in a string")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Plain, E> {
        plain(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<Plain, E> {
        plain(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<Plain, E> {
        plain(value)
    }

    fn visit_f64<E>(self, value: f64) -> Result<Plain, E> {
        plain(value)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Plain, E> {
        if !text.trim_start().starts_with('<') {
            return plain(text);
        }
        let item = text.parse();
        let item = item.map_err(|error: tercet_secs::sml::Error| E::custom(error.message()))?;
        Ok(Plain { item, is_sml: true })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Plain, A::Error> {
        let mut items = Vec::new();
        while let Some(Plain { item, .. }) = sequence.next_element()? {
            items.push(item);
        }
        if let Some(integers) = items.iter().map(Item::as_int).collect::<Option<Vec<i64>>>() {
            return plain(Item::i8(integers));
        }
        match items.iter().map(Item::as_f64).collect::<Option<Vec<_>>>() {
            Some(floats) => plain(Item::f8(floats)),
            None => Err(A::Error::custom(
                "an array holds only numbers; write a list as SML, such as '<L <A \"x\">>'",
            )),
        }
    }
}
