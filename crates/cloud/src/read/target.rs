//! Where decoded points go.

use crate::values::same_type;
use crate::{Points, Run, Schema, records, with_values};

/// Storage that a reader appends points to: [`Points`], [`Records`], or a layout of your own.
///
/// Chunks are decoded in any order and on any thread, and each goes straight to its rows.
pub trait Target: Send {
    /// Adds `count` rows, which the following calls of [`place`](Self::place) fill exactly once.
    fn grow(&mut self, count: usize);

    /// Stores the points of `chunk`, in order, at `runs`. Row 0 is the first of the last `added`
    /// rows, which is the number last given to [`grow`](Self::grow).
    fn place(&mut self, chunk: &Points, runs: &[Run], added: usize);
}

/// The points must have the types of the reader's schema, as [`Points::new`] gives them.
impl Target for Points {
    fn grow(&mut self, count: usize) {
        self.resize(self.len() + count);
    }

    fn place(&mut self, chunk: &Points, runs: &[Run], added: usize) {
        fn scatter<T: Copy>(mut from: &[T], runs: &[Run], into: &mut [T]) {
            for run in runs {
                let piece;
                (piece, from) = from.split_at(run.len as usize);
                match piece {
                    // Shuffled input has runs of one, where a call to `memcpy` would dominate.
                    [number] => into[run.start as usize] = *number,
                    _ => into[run.start as usize..][..piece.len()].copy_from_slice(piece),
                }
            }
        }
        let first = self.len() - added;
        for (into, from) in self.iter_mut().zip(chunk.iter()) {
            with_values!(into, numbers => scatter(same_type(from), runs, &mut numbers[first..]));
        }
    }
}

/// Decoded points as packed records: x, y, z and then each column, little-endian.
#[derive(Clone, Debug)]
pub struct Records {
    record_size: usize,
    /// Longer than `len` after [`clear`](Self::clear), so that reuse zeroes nothing.
    bytes: Vec<u8>,
    len: usize,
    scratch: records::Scratch,
}

impl Records {
    /// No records yet, of the size that `schema`, which must be the reader's, gives them.
    pub fn new(schema: &Schema) -> Self {
        Self {
            record_size: schema.point_size(),
            bytes: Vec::new(),
            len: 0,
            scratch: records::Scratch::default(),
        }
    }

    /// The records.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// The records, without a copy.
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.bytes.truncate(self.len);
        self.bytes
    }

    /// Removes every record, keeping the allocation.
    pub fn clear(&mut self) {
        self.len = 0;
    }
}

impl Target for Records {
    fn grow(&mut self, count: usize) {
        let len = self.len + count * self.record_size;
        if len > self.bytes.len() && self.len == 0 {
            // Zeroed pages come from the allocator without being written.
            self.bytes = vec![0; len];
        } else if len > self.bytes.len() {
            self.bytes.resize(len, 0);
        }
        self.len = len;
    }

    fn place(&mut self, chunk: &Points, runs: &[Run], added: usize) {
        let rows = &mut self.bytes[self.len - added * self.record_size..self.len];
        records::scatter(chunk, runs, rows, &mut self.scratch);
    }
}

/// Drops the points, for a check that needs them decoded but not kept.
pub(crate) struct Discard;

impl Target for Discard {
    fn grow(&mut self, _: usize) {}

    fn place(&mut self, _: &Points, _: &[Run], _: usize) {}
}
