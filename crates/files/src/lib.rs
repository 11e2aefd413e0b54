//! File handling shared by the `tercet` command, the bindings and the format readers.

mod output;

pub use output::{OutputFile, refuse_overwriting_input};
