#![doc = include_str!("../README.md")]

mod batch;
mod collect;
mod columns;
mod database;
mod encode;
mod error;
mod formats;
mod gate;
mod ids;
mod input;
mod normalize;
mod options;
mod pack;
mod refusal;
mod runs;
mod shards;
mod source;
mod states;
mod window;

pub use batch::Float;
pub use database::Database;
pub use encode::{Encoded, encode};
pub use error::{Error, Result};
pub use formats::{Format, decode_to_npy};
pub use gate::{Gate, check_null_count};
pub use ids::IdList;
pub use input::{Array, Input};
pub use options::EncodeOptions;
pub use states::{blame, compare_nulls, open_state, open_states, repeated_input};
