//! What the standard messages are called, who sends them and what their bodies hold.
//!
//! ```
//! use tercet_secs::{Catalog, Message};
//!
//! let request: Message = "S1F3 W <U2 1010>.".parse()?;
//! let findings = Catalog::standard().check(&request);
//! assert_eq!(findings[0].to_string(), "item $: expected a list of SVID, found <U2 [1]>");
//!
//! let mut catalog = Catalog::standard().clone();
//! catalog.load(r#"messages.S1F3 = { body = "{SVID*} | SVID" }"#)?;
//! assert!(catalog.check(&request).is_empty());
//! # Ok::<(), tercet_secs::sml::Error>(())
//! ```

mod check;
mod file;
mod shape;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

pub use check::Finding;
pub use shape::Shape;

use crate::Format;

/// Message definitions, and the data items that their bodies name.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    messages: BTreeMap<(u8, u8), Definition>,
    /// A shape names an item by its place here, so that an override reaches every message.
    items: Vec<DataItem>,
}

/// One message of a [`Catalog`].
#[derive(Clone, Debug)]
pub struct Definition {
    /// What the message is called.
    pub name: String,
    /// Who sends it.
    pub from: Sender,
    /// Whether it has the W bit.
    pub reply: Reply,
    /// Whether it only asks, and changes nothing in a tool, so that it is safe to send again.
    pub read_only: bool,
    /// What its body holds.
    pub body: Shape,
}

/// The side that sends a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sender {
    /// Only the host.
    Host,
    /// Only the equipment.
    Equipment,
    /// Either side.
    Both,
}

/// Whether a message asks for a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    /// W is set.
    Required,
    /// W may be set.
    Optional,
    /// W is clear.
    None,
}

/// A named value such as CEID or HCACK.
#[derive(Clone, Debug)]
struct DataItem {
    name: Arc<str>,
    /// Empty for any format, a list included.
    formats: Vec<Format>,
    /// At most one number.
    single: bool,
    /// The least and the most elements.
    length: Option<[usize; 2]>,
    codes: BTreeMap<u8, String>,
}

static STANDARD: LazyLock<Catalog> = LazyLock::new(|| {
    let mut catalog = Catalog::default();
    catalog
        .load(Catalog::STANDARD_TOML)
        .expect("the standard catalogue is tested");
    catalog
});

static ABORT: LazyLock<Definition> = LazyLock::new(|| Definition {
    name: "Abort".into(),
    from: Sender::Both,
    reply: Reply::None,
    read_only: false,
    body: Shape::NONE,
});

impl Catalog {
    /// The file that [`Catalog::standard`] is read from.
    pub const STANDARD_TOML: &str =
        concat!(include_str!("messages.toml"), include_str!("items.toml"));

    /// The standard messages of streams 1, 2, 5, 6, 7, 9 and 10.
    pub fn standard() -> &'static Self {
        &STANDARD
    }

    /// A message's definition. Function 0 is the abort of any stream.
    pub fn get(&self, stream: u8, function: u8) -> Option<&Definition> {
        let abort = || (function == 0).then_some(&*ABORT);
        self.messages.get(&(stream, function)).or_else(abort)
    }

    /// Each stream and function with its definition, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u8, u8, &Definition)> {
        self.messages
            .iter()
            .map(|(&(stream, function), definition)| (stream, function, definition))
    }

    /// What `code` means in a data item such as `HCACK`.
    pub fn meaning(&self, item: &str, code: u8) -> Option<&str> {
        Some(self.items[self.index_of(item)?].codes.get(&code)?)
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.items.iter().position(|item| &*item.name == name)
    }
}
