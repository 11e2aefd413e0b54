//! The `.semq` file: a preamble, the ids, the rows, the manifest and two digests.

mod layout;
mod read;
mod source;
mod write;

pub use read::StateFile;
pub(crate) use read::load;
pub use source::ReadAt;
pub(crate) use write::{Writer, ending, preamble};

/// The magic and format version 2. The content digest covers what follows, up to the manifest.
const SIGNATURE: &[u8; 6] = b"SEMQ\x02\x00";
/// The signature, the config, the id kind and the row count.
pub(crate) const PREAMBLE_BYTES: usize = 28;
/// The two digests.
pub(crate) const FOOTER_BYTES: usize = 64;
