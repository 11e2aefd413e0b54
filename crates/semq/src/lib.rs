#![doc = include_str!("../README.md")]

#[cfg(target_endian = "big")]
compile_error!("tercet-semq reads ids and rows in place, which needs a little-endian target");

mod codec;
mod config;
mod diagnosis;
mod diff;
mod encoder;
mod encoding;
mod engine;
mod error;
mod file;
mod floor;
mod gate;
mod html;
mod ids;
mod kernels;
mod manifest;
mod memory;
mod merge;
mod order;
#[cfg(feature = "threads")]
mod pipeline;
mod rules;
mod state;
mod words;

pub use codec::Codec;
pub use config::{Config, Operator};
pub use diagnosis::{Change, Diagnosis, Finding, Move, Stretch, WorstRow, explain};
pub use diff::{Counts, Diff, Report, Selection, Share, ShareReport, Summary, UnitChange, compare};
pub use encoder::Encoder;
pub use encoding::Encoding;
pub use engine::{Engine, SimdLevel};
pub use error::{DigestKind, Error, ErrorKind, Result, Section};
pub use file::{ReadAt, StateFile};
pub use floor::{Checks, Confidence, Floor, Limits, Reason, Statistic, Verdict};
pub use gate::{GateOptions, GateReport};
pub use html::Page;
pub use ids::{Id, IdKind, IdSlice, Ids};
pub use manifest::{Manifest, ManifestChange};
pub use merge::merge;
pub use state::{Digest, Header, State};
