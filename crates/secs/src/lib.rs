//! SECS-II (SEMI E5) items and messages, as bytes and as SML.
//!
//! ```
//! use tercet_secs::{Item, ItemRef, list};
//!
//! let report = list![Item::u4(4050), list!["LOT42", 21.5_f32]];
//! let bytes = report.encode()?;
//! assert_eq!(Item::decode(&bytes)?[1][0].as_str(), Some("LOT42"));
//!
//! // The view checks and reads the same bytes without allocating.
//! let view = ItemRef::decode(&bytes)?;
//! assert_eq!(view.get(0).and_then(|id| id.as_int::<u16>()), Some(4050));
//!
//! assert_eq!(report, r#"<L <U4 4050> <L <A "LOT42"> <F4 21.5>>>"#.parse()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]

mod array;
mod build;
pub mod catalog;
mod decode;
mod digits;
mod encode;
mod error;
mod explain;
mod format;
mod frame;
pub mod hex;
mod id;
mod item;
pub mod json;
mod leaf;
mod list;
mod long;
mod message;
mod place;
mod printable;
mod short;
pub mod sml;
pub mod structs;
mod text;
mod view;

pub use array::{Array, Number};
pub use build::Elements;
pub use bytes::Bytes;
pub use catalog::Catalog;
pub use decode::{Visitor, visit};
pub use encoding_rs::Encoding;
pub use error::{Error, ErrorKind, Path};
pub use explain::{explain, explain_frame};
pub use format::Format;
pub use frame::{Frame, Header, SessionType};
pub use id::Id;
pub use item::Item;
pub use leaf::{Leaf, Value};
pub use long::LARGE;
pub use message::{Content, Message};
pub use view::{Children, ItemRef};

/// The most bytes that a leaf holds, and the most children that a list holds.
pub const MAX_LENGTH: usize = 0xFF_FFFF;

/// The most lists that may enclose one another.
pub const MAX_DEPTH: usize = 256;
