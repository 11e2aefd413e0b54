//! What every format of vectors is read through.

use tercet_semq::{IdKind, Ids};

use crate::input::Bytes;
use crate::{Error, Result, npy};

/// A batch of this many bytes of floats is still in the L2 cache when it is encoded.
pub(crate) const BATCH_BYTES: usize = 512 << 10;

/// Vectors of one length, as a stream of batches in file order.
pub(crate) struct Source {
    pub dim: usize,
    /// How many vectors there are, if the format says so up front.
    pub rows: Option<u64>,
    /// The kind of the ids in the batches, or `None` if the format has no ids.
    pub id_kind: Option<IdKind>,
    /// Called by one thread at a time, so it should only do what must be done in order.
    pub batches: Box<dyn Iterator<Item = Result<Pending>> + Send>,
}

/// The rest of a batch's reading and parsing, which runs on any thread. The batch that it is given
/// has been used before, and must be overwritten.
pub(crate) type Pending = Box<dyn FnOnce(&mut Batch) -> Result<()> + Send>;

#[derive(Default)]
pub(crate) struct Batch {
    pub ids: Option<Ids>,
    /// `dim` floats for each row.
    pub vectors: Vec<f32>,
}

impl Source {
    pub fn open(bytes: Bytes) -> Result<Self> {
        if bytes.head.starts_with(npy::MAGIC) {
            return npy::open(bytes.reader);
        }
        Err(Error::invalid(if bytes.head.is_empty() {
            "the file is empty"
        } else if bytes.is_state() {
            "it is a .semq state, not vectors"
        } else {
            "not a .npy file"
        }))
    }
}
