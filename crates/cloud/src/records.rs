//! Points as packed records, and the transposition to and from columns.

use fearless_simd::{Level, dispatch, prelude::*, u32x4};

use crate::{Error, Points, Result, Run, Schema};

/// Records are transposed in blocks that stay in the first-level cache.
const BLOCK_BYTES: usize = 12 << 10;

/// Runs of up to this many rows on average are copied row by row.
const SHORT_RUN: usize = 8;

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
    (BLOCK_BYTES / record_size).max(1).next_multiple_of(16)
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
pub(crate) fn gather(records: &[u8], runs: &[Run], chunk: &mut Points, scratch: &mut Scratch) {
    let size = record_size(chunk);
    let (count, block_len) = (
        runs.iter().map(|run| run.len as usize).sum(),
        block_len(size),
    );
    chunk.resize(count);
    let (block, mut pieces) = scratch.prepare(runs, count, size);
    for first in (0..count).step_by(block_len) {
        let block = &mut block[..block_len.min(count - first) * size];
        pieces.touch(records, block_len);
        pieces.take(block.len(), |row, place, len| {
            copy(&records[row..][..len], &mut block[place..][..len])
        });
        split(block, chunk, first);
    }
}

/// Writes the points of `chunk` into `records` at `runs`.
pub(crate) fn scatter(chunk: &Points, runs: &[Run], records: &mut [u8], scratch: &mut Scratch) {
    let size = record_size(chunk);
    let block_len = block_len(size);
    let (block, mut pieces) = scratch.prepare(runs, chunk.len(), size);
    // The block keeps what the first round put there, so a constant column is written once.
    let varies: Vec<_> = chunk.iter().map(|values| !values.is_constant()).collect();
    for first in (0..chunk.len()).step_by(block_len) {
        let block = &mut block[..block_len.min(chunk.len() - first) * size];
        assemble(chunk, first, block, |index| first == 0 || varies[index]);
        pieces.take(block.len(), |row, place, len| {
            copy(&block[place..][..len], &mut records[row..][..len])
        });
    }
}

/// Copies a record or more. For one, a call to `memcpy` would take longer than the copy.
#[inline(always)]
fn copy(from: &[u8], to: &mut [u8]) {
    #[inline(always)]
    fn both_ends<const N: usize>(from: &[u8], to: &mut [u8]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..][..N].copy_from_slice(&from[last..]);
    }
    match from.len() {
        8..=16 => both_ends::<8>(from, to),
        17..=32 => both_ends::<16>(from, to),
        33..=64 => both_ends::<32>(from, to),
        _ => to.copy_from_slice(from),
    }
}

/// The buffers of [`gather`] and [`scatter`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Scratch {
    block: Vec<u8>,
    rows: Vec<u32>,
}

impl Scratch {
    /// A block for records of `size`, and the pieces of `runs`, which hold `count` rows.
    fn prepare<'a>(
        &'a mut self,
        runs: &'a [Run],
        count: usize,
        size: usize,
    ) -> (&'a mut [u8], Pieces<'a>) {
        self.block.resize(block_len(size) * size, 0);
        if runs.len() * SHORT_RUN < count {
            return (
                &mut self.block,
                Pieces::Runs {
                    runs,
                    used: 0,
                    size,
                },
            );
        }
        self.rows.resize(count + SHORT_RUN, 0);
        let mut rest = &mut self.rows[..];
        for run in runs {
            // Whole groups are stored; the next run overwrites the excess.
            let mut done = 0;
            while done < run.len {
                let group: [u32; SHORT_RUN] =
                    std::array::from_fn(|row| run.start + done + row as u32);
                rest[done as usize..][..SHORT_RUN].copy_from_slice(&group);
                done += SHORT_RUN as u32;
            }
            rest = &mut rest[run.len as usize..];
        }
        (
            &mut self.block,
            Pieces::Rows {
                rows: &self.rows[..count],
                size,
            },
        )
    }
}

/// Hands out the records of a list of runs, a block at a time.
enum Pieces<'a> {
    /// Long runs, and the bytes of the first that are taken.
    Runs {
        runs: &'a [Run],
        used: usize,
        size: usize,
    },
    /// Short runs row by row, which spares a mispredicted branch for each.
    Rows { rows: &'a [u32], size: usize },
}

impl Pieces<'_> {
    /// Loads the next scattered records into the cache, in a loop tight enough for misses to overlap.
    fn touch(&self, records: &[u8], count: usize) {
        if let Self::Rows { rows, size } = *self {
            let ends =
                |&row: &u32| records[row as usize * size] ^ records[row as usize * size + size - 1];
            std::hint::black_box(
                rows.iter()
                    .take(count)
                    .map(ends)
                    .fold(0, |all, byte| all ^ byte),
            );
        }
    }

    /// Calls `visit(offset among the records, offset in the block, length)` for the next `bytes`.
    #[inline(always)]
    fn take(&mut self, bytes: usize, mut visit: impl FnMut(usize, usize, usize)) {
        match self {
            Self::Rows { rows, size } => {
                let (taken, size) = (rows.split_off(..bytes / *size).unwrap_or_default(), *size);
                for (index, &row) in taken.iter().enumerate() {
                    visit(row as usize * size, index * size, size);
                }
            }
            Self::Runs { runs, used, size } => {
                let mut place = 0;
                while place < bytes {
                    let (start, whole) =
                        (runs[0].start as usize * *size, runs[0].len as usize * *size);
                    let len = (bytes - place).min(whole - *used);
                    visit(start + *used, place, len);
                    (place, *used) = (place + len, *used + len);
                    if *used == whole {
                        (*runs, *used) = (&runs[1..], 0);
                    }
                }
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
    let columns = Vec::from_iter(points.iter().map(|values| {
        let width = values.kind().size();
        (width, &values.as_bytes()[first * width..])
    }));
    let mut index = 0;
    while let Some(&(width, column)) = columns.get(index) {
        if let [(4, a), (4, b), (4, c), (4, d), ..] = columns[index..]
            && block.len().is_multiple_of(4 * size)
        {
            dispatch!(Level::baseline(), simd => put_four(simd, [a, b, c, d], block, size, offset));
            (index, offset) = (index + 4, offset + 16);
            continue;
        }
        match width {
            _ if !wanted(index) => {}
            1 => put::<1>(column, block, size, offset),
            2 => put::<2>(column, block, size, offset),
            4 => put::<4>(column, block, size, offset),
            _ => put::<8>(column, block, size, offset),
        }
        (index, offset) = (index + 1, offset + width);
    }
}

/// Writes four neighbouring columns of four bytes with one store for each record.
#[inline(always)]
fn put_four<S: Simd>(
    simd: S,
    [a, b, c, d]: [&[u8]; 4],
    block: &mut [u8],
    size: usize,
    offset: usize,
) {
    assert!(offset < size && 16 <= size - offset);
    let [a, b, c, d] = [a, b, c, d].map(|column| column.as_chunks::<16>().0);
    let load = |bytes: &[u8; 16]| u32x4::load_array(simd, bytemuck::cast(*bytes));
    for (records, ((a, b), (c, d))) in block
        .chunks_exact_mut(4 * size)
        .zip(a.iter().zip(b).zip(c.iter().zip(d)))
    {
        let ((e, f), (g, h)) = (load(a).interleave(load(c)), load(b).interleave(load(d)));
        let ((i, j), (k, l)) = (e.interleave(g), f.interleave(h));
        for (row, fields) in [i, j, k, l].into_iter().enumerate() {
            records[row * size + offset..][..16]
                .copy_from_slice(bytemuck::bytes_of(&fields.to_array()));
        }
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
