//! GEM (SEMI E30): a [`Host`] that drives a tool, and an [`Equipment`] that is one.
//!
//! Wherever an [`Id`](tercet_secs::Id) is asked for, a name does as well.
//!
//! ```
//! use tercet_hsms::Config;
//! use tercet_hsms::gem::{Equipment, Event, Host, Model};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), tercet_hsms::Error> {
//! let tool = Equipment::listen("127.0.0.1:0", Config::equipment(), Model::default()).await?;
//! let host = Host::connect(tool.link().local_address().unwrap(), Config::host()).await?;
//! host.subscribe("ProcessStarted", &["Pressure".into()]).await?;
//! host.command("START", &[]).await?;
//! while let Some(event) = host.recv().await {
//!     if let Event::Report(report) = event {
//!         assert_eq!(report.get("Pressure"), Some(&1.5_f32.into()));
//!         break;
//!     }
//! }
//! host.unsubscribe().await?;
//! # Ok(()) }
//! ```

mod body;
mod clock;
mod communication;
mod equipment;
mod event;
mod host;
mod model;
mod table;

pub use self::clock::local_time;
pub use self::equipment::{ControlState, Equipment};
pub use self::event::{Alarm, Event, Report, Sample, Value};
pub use self::host::{Directory, Entry, Host};
pub use self::model::Model;
