//! SML, the text form of items and messages, in the dialects that tools and manuals write.
//!
//! `str::parse` reads one [`Item`] or [`Message`], and `Display` prints one. A [`Reader`] takes
//! many, with [`Options`]; a [`Style`] prints them in other ways. Whatever is printed parses back
//! to the same item.
//!
//! ```
//! use tercet_secs::sml::{Options, Reader};
//!
//! let text = "Ping:'S1F1'W .  S1F3 W <L [2] <U4 301>> .";
//! let mut reader = Reader::new(text, &Options::default());
//! let entries = reader.by_ref().collect::<Result<Vec<_>, _>>()?;
//! assert_eq!((entries.len(), entries[0].name().as_ref()), (2, "Ping"));
//! assert!(reader.warnings()[0].message().contains("declares 2 but holds 1"));
//! # Ok::<(), tercet_secs::sml::Error>(())
//! ```

mod count;
mod cursor;
mod error;
mod header;
mod items;
mod kind;
mod numbers;
mod print;
mod reader;
mod spelling;
mod strings;

use std::fmt;
use std::str::FromStr;

pub use error::{Error, ErrorKind, Locator};
pub use header::{HeaderLine, find_header};
pub(crate) use numbers::parse_number;
pub use print::{Comment, Style};
pub use reader::{Entry, Reader};
pub(crate) use spelling::{Float, write_values};

use crate::{Content, Encoding, Item, ItemRef, Message};

/// How SML is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Which wrong counts are errors.
    pub counts: Counts,
    /// The encoding in which quoted text goes into an A item. By default its bytes are kept.
    pub encoding: Option<&'static Encoding>,
    /// The local time as the digits `YYYYMMDDhhmmsscc`, for the `<NOW>` of simulator scripts.
    pub now: Option<[u8; 16]>,
}

/// What to do when a declared count differs from the values that follow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Counts {
    /// The values decide, and [`Reader::warnings`] says so. Real files have many wrong counts.
    #[default]
    Warn,
    /// A wrong list count is an error, since it may mean a lost line. Use this before sending.
    StrictLists,
    /// Every wrong count is an error.
    Strict,
}

/// Reads exactly one item, with no header.
impl FromStr for Item {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Error> {
        Reader::new(text, &Options::default()).only_item()
    }
}

/// Reads exactly one message. A wrong list count is an error, as a message is there to be sent.
impl FromStr for Message {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Error> {
        let options = Options {
            counts: Counts::StrictLists,
            ..Options::default()
        };
        Reader::new(text, &options).only_message()
    }
}

impl Item {
    /// The item in classic SML: `to_string` without its copy.
    pub fn to_sml(&self) -> String {
        Style::default().item(self)
    }
}

impl Message {
    /// The message in classic SML: `to_string` without its copy.
    pub fn to_sml(&self) -> String {
        Style::default().message(self)
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_sml())
    }
}

/// SML on one line, or on several with `{:#?}`.
impl fmt::Debug for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &Style {
                one_line: !f.alternate(),
                ..Style::default()
            }
            .item(self),
        )
    }
}

impl fmt::Display for ItemRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.to_item(), f)
    }
}

impl fmt::Debug for ItemRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_item(), f)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_sml())
    }
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message(message) => fmt::Display::fmt(message, f),
            Self::Item(item) => fmt::Display::fmt(item, f),
        }
    }
}
