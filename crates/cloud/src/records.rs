//! Points as packed records, and the transposition to and from columns.

use crate::{Error, Points, Result, Run, Schema};

/// Records are transposed in blocks that stay in the first-level cache.
const BLOCK_BYTES: usize = 12 << 10;

/// Borrowed points in either layout.
#[derive(Clone, Copy, Debug)]
pub enum Batch<'a> {
    /// Column by column.
    Columns(&'a Points),
    /// Point by point: x, y, z and then each column, little-endian and without padding.
    Records(&'a [u8]),
}

impl<'a> From<&'a Points> for Batch<'a> {
    fn from(points: &'a Points) -> Self {
        Self::Columns(points)
    }
}

impl<'a> Batch<'a> {
    /// How many points there are.
    pub fn count(self, schema: &Schema) -> usize {
        match self {
            Self::Columns(points) => points.len(),
            Self::Records(bytes) => bytes.len() / schema.point_size(),
        }
    }

    /// Checks that the points fit `schema`.
    pub fn validate(self, schema: &Schema) -> Result<()> {
        match (self, schema.point_size()) {
            (Self::Columns(points), _) => points.validate(schema),
            (Self::Records(bytes), size) if bytes.len().is_multiple_of(size) => Ok(()),
            (Self::Records(bytes), size) => Err(Error::invalid(format!(
                "{} bytes are not a whole number of {size}-byte records",
                bytes.len()
            ))),
        }
    }

    /// The points as columns, transposed into `scratch` (of the same schema) if need be.
    pub fn to_columns(self, scratch: &'a mut Points) -> &'a Points {
        match self {
            Self::Columns(points) => points,
            Self::Records(bytes) => {
                scratch.resize(bytes.len() / record_size(scratch));
                let size = record_size(scratch);
                let block_len = block_len(size);
                for (number, block) in bytes.chunks(block_len * size).enumerate() {
                    split(block, scratch, number * block_len);
                }
                scratch
            }
        }
    }

    /// The points as records, transposed into `scratch` if need be.
    pub fn to_records(self, scratch: &'a mut Vec<u8>) -> &'a [u8] {
        match self {
            Self::Records(bytes) => bytes,
            Self::Columns(points) => {
                scratch.resize(points.len() * record_size(points), 0);
                assemble_all(points, 0, scratch);
                scratch
            }
        }
    }
}

fn record_size(points: &Points) -> usize {
    points.iter().map(|values| values.kind().size()).sum()
}

fn block_len(record_size: usize) -> usize {
    (BLOCK_BYTES / record_size).max(32)
}

/// Fills `records` with the points from `first` on.
pub(crate) fn assemble_all(points: &Points, first: usize, records: &mut [u8]) {
    let size = record_size(points);
    let block_len = block_len(size);
    for (number, block) in records.chunks_mut(block_len * size).enumerate() {
        assemble(points, first + number * block_len, block, |_| true);
    }
}

/// Overwrites `chunk` with the records at `runs`.
pub(crate) fn gather(records: &[u8], runs: &[Run], chunk: &mut Points, block: &mut Vec<u8>) {
    let size = record_size(chunk);
    let (count, block_len) = (
        runs.iter().map(|run| run.len as usize).sum(),
        block_len(size),
    );
    chunk.resize(count);
    let mut pieces = Pieces::new(runs);
    for first in (0..count).step_by(block_len) {
        block.clear();
        if 2 * runs.len() > count {
            touch(
                records,
                size,
                &pieces.runs[..block_len.min(pieces.runs.len())],
            );
        }
        pieces.take(block_len.min(count - first), |start, len| {
            block.extend_from_slice(&records[start * size..][..len * size]);
        });
        split(block, chunk, first);
    }
}

/// Loads scattered records into the cache, in a loop tight enough for the misses to overlap.
fn touch(records: &[u8], size: usize, runs: &[Run]) {
    let ends = |run: &Run| {
        records[run.start as usize * size] ^ records[run.start as usize * size + size - 1]
    };
    std::hint::black_box(runs.iter().map(ends).fold(0, |all, byte| all ^ byte));
}

/// Writes the points of `chunk` into `records` at `runs`.
pub(crate) fn scatter(chunk: &Points, runs: &[Run], records: &mut [u8], block: &mut Vec<u8>) {
    let size = record_size(chunk);
    let block_len = block_len(size);
    block.resize(block_len * size, 0);
    let mut pieces = Pieces::new(runs);
    // The block keeps what the first round put there, so a constant column is written once.
    let varies: Vec<_> = chunk.iter().map(|values| !values.is_constant()).collect();
    for first in (0..chunk.len()).step_by(block_len) {
        let count = block_len.min(chunk.len() - first);
        assemble(chunk, first, &mut block[..count * size], |index| {
            first == 0 || varies[index]
        });
        let mut rest = &block[..];
        pieces.take(count, |start, len| {
            let piece;
            (piece, rest) = rest.split_at(len * size);
            records[start * size..][..piece.len()].copy_from_slice(piece);
        });
    }
}

/// Hands out the rows of a list of runs, a given number at a time.
struct Pieces<'a> {
    runs: &'a [Run],
    used: usize,
}

impl<'a> Pieces<'a> {
    fn new(runs: &'a [Run]) -> Self {
        Self { runs, used: 0 }
    }

    #[inline]
    fn take(&mut self, mut count: usize, mut visit: impl FnMut(usize, usize)) {
        while count > 0 {
            let run = self.runs[0];
            let len = count.min(run.len as usize - self.used);
            visit(run.start as usize + self.used, len);
            count -= len;
            self.used += len;
            if self.used == run.len as usize {
                *self = Self::new(&self.runs[1..]);
            }
        }
    }
}

/// Writes the axes and columns that are `wanted`, by index, into the records of `block`.
fn assemble(points: &Points, first: usize, block: &mut [u8], wanted: impl Fn(usize) -> bool) {
    fn put<const N: usize>(column: &[u8], block: &mut [u8], size: usize, offset: usize) {
        assert!(offset < size && N <= size - offset);
        for (record, number) in block.chunks_exact_mut(size).zip(column.as_chunks::<N>().0) {
            record[offset..][..N].copy_from_slice(number);
        }
    }
    let (size, mut offset) = (record_size(points), 0);
    for (index, values) in points.iter().enumerate() {
        let width = values.kind().size();
        let column = &values.as_bytes()[first * width..];
        match width {
            _ if !wanted(index) => {}
            1 => put::<1>(column, block, size, offset),
            2 => put::<2>(column, block, size, offset),
            4 => put::<4>(column, block, size, offset),
            _ => put::<8>(column, block, size, offset),
        }
        offset += width;
    }
}

fn split(block: &[u8], points: &mut Points, first: usize) {
    fn get<const N: usize>(column: &mut [u8], block: &[u8], size: usize, offset: usize) {
        assert!(offset < size && N <= size - offset);
        for (record, number) in block.chunks_exact(size).zip(column.as_chunks_mut::<N>().0) {
            number.copy_from_slice(&record[offset..][..N]);
        }
    }
    let (size, mut offset) = (record_size(points), 0);
    for values in points.iter_mut() {
        let width = values.kind().size();
        let column = &mut values.as_bytes_mut()[first * width..];
        match width {
            1 => get::<1>(column, block, size, offset),
            2 => get::<2>(column, block, size, offset),
            4 => get::<4>(column, block, size, offset),
            _ => get::<8>(column, block, size, offset),
        }
        offset += width;
    }
}
