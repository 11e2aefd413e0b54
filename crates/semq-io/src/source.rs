//! What every format of vectors is read through.

use std::iter;

use crate::batch::Batch;
use crate::{Error, Result};

/// Vectors as a stream of batches in file order.
pub(crate) struct Source {
    /// The length of the vectors, if the format says so up front.
    pub dim: Option<usize>,
    pub has_ids: bool,
    /// Called by one thread at a time, so it should only do what must be done in order.
    pub batches: Box<dyn Iterator<Item = Result<Pending>> + Send>,
}

/// The rest of a batch's reading and parsing, which runs on any thread. An error's row counts from
/// the batch's first.
pub(crate) type Pending = Box<dyn FnOnce(&mut Batch) -> Result<()> + Send>;

pub(crate) fn pending(fill: impl FnOnce(&mut Batch) -> Result<()> + Send + 'static) -> Pending {
    Box::new(fill)
}

impl Source {
    /// The batches that `next` gives until it returns `None` or fails.
    pub fn new(
        has_ids: bool,
        mut next: impl FnMut() -> Result<Option<Pending>> + Send + 'static,
    ) -> Self {
        let mut has_failed = false;
        let batches = iter::from_fn(move || {
            let batch = if has_failed { Ok(None) } else { next() };
            has_failed |= batch.is_err();
            batch.transpose()
        });
        Self {
            dim: None,
            has_ids,
            batches: Box::new(batches),
        }
    }

    /// No rows, as in a shard that a job left empty.
    pub fn empty() -> Self {
        Self::new(true, || Ok(None))
    }

    pub fn failed(error: Error) -> Self {
        let mut error = Some(error);
        Self::new(true, move || error.take().map_or(Ok(None), Err))
    }
}
