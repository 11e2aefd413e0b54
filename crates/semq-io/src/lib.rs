#![doc = include_str!("../README.md")]

mod encode;
mod error;
mod gate;
mod ids;
mod input;
mod npy;
mod source;
mod states;

pub use encode::{EncodeOptions, Encoded, encode};
pub use error::{Error, Result};
pub use gate::Gate;
pub use ids::read_ids;
pub use input::Input;
pub use npy::decode_to_npy;
pub use states::{blame, compare_nulls, open_state, open_states, repeated_input};
