//! Plumbing shared by the `tercet` command, the bindings and the format readers.

mod allocator;
pub mod float;
pub mod npy;
mod output;
mod panics;
pub mod table;

use std::io::Read;

pub use allocator::HugePages;
pub use output::{OutputFile, refuse_overwriting_input};
pub use panics::catch_panic;

/// Reads `source` as UTF-8 text: a byte order mark is dropped, and UTF-16 that has one is
/// converted. Other bytes pass through unchecked.
pub fn text<R: Read>(source: R) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source)
}
