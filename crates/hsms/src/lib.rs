//! HSMS (SEMI E37) links and GEM (SEMI E30) for host and equipment.
//!
//! | To | Use |
//! |---|---|
//! | talk to a tool, or be one | [`gem::Host`], [`gem::Equipment`] |
//! | send and receive any message | [`Link`] |
//! | do either without async code | [`blocking`] |
//! | bring your own sockets and clock | [`machine::Machine`] |
//!
//! ```
//! use tercet_hsms::blocking::{Equipment, Host};
//! use tercet_hsms::{Config, gem::Model};
//!
//! let tool = Equipment::listen("127.0.0.1:0", Config::equipment(), Model::default())?;
//! let host = Host::connect(tool.local_address().unwrap(), Config::host())?;
//! assert_eq!(host.status(&["Recipe".into()])?[0].as_str(), Some("OX-7"));
//! # Ok::<(), tercet_hsms::Error>(())
//! ```
#![forbid(unsafe_code)]

pub mod blocking;
mod config;
mod error;
pub mod gem;
mod link;
pub mod machine;
mod queue;
mod shape;
#[cfg(feature = "trace")]
pub mod trace;

pub use config::{Config, Direction, Role, Tap};
pub use error::{Error, ErrorKind, Timer};
pub use link::{Event, Link, Received, Reply};
pub use machine::Fault;
