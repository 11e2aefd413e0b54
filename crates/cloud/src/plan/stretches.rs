//! Groups consecutive points that stay close together.

use std::ops::Range;

use super::{BATCH, GRID_BITS};
use crate::curve::Keys;

/// A stretch's key, and one past its last row.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub key: u32,
    pub end: u32,
}

/// Cuts consecutive points into stretches, a batch at a time.
pub(super) struct Cutter<const D: usize> {
    reach: u32,
    /// The cells of the open stretch's first and last point.
    first: [u32; D],
    last: [u32; D],
    /// For each stretch that the batch closed, twice its middle, and one past its last row.
    middles: [[u32; BATCH + 1]; D],
    pub ends: [u32; BATCH + 1],
}

impl<const D: usize> Cutter<D> {
    pub fn new(reach: u32) -> Self {
        Self {
            reach,
            first: [0; D],
            last: [0; D],
            middles: [[0; _]; D],
            ends: [0; _],
        }
    }

    /// Takes the `cells` of a `batch` of `rows`, and counts the stretches that it closes.
    pub fn cut(
        &mut self,
        cells: &[[u32; BATCH]; D],
        batch: Range<usize>,
        rows: &Range<usize>,
    ) -> usize {
        if self.reach == 0 {
            for (middles, cells) in self.middles.iter_mut().zip(cells) {
                middles
                    .iter_mut()
                    .zip(cells)
                    .for_each(|(middle, cell)| *middle = 2 * cell);
            }
            self.ends = std::array::from_fn(|index| (batch.start + index + 1) as u32);
            return batch.len();
        }
        let (mut first, mut last, mut count) = (self.first, self.last, 0);
        if batch.start == rows.start {
            first = std::array::from_fn(|axis| cells[axis][0]);
        }
        let mut close = |first: [u32; D], last: [u32; D], end: usize| {
            (0..D).for_each(|axis| self.middles[axis][count] = first[axis] + last[axis]);
            self.ends[count] = end as u32;
            count += 1;
        };
        for (index, row) in (0..BATCH).zip(batch.clone()) {
            let cell: [u32; D] = std::array::from_fn(|axis| cells[axis][index]);
            if (0..D).fold(0, |far, a| cell[a].abs_diff(first[a]).max(far)) > self.reach {
                close(first, last, row);
                first = cell;
            }
            last = cell;
        }
        if batch.end == rows.end {
            close(first, last, rows.end);
        }
        (self.first, self.last) = (first, last);
        count
    }

    #[inline(always)]
    pub fn morton_keys(&self, depth: u32, keys: &mut [u64]) {
        for (index, key) in (0..BATCH + 1).zip(keys) {
            let mut cell = [0; D];
            for (coordinate, middles) in cell.iter_mut().zip(&self.middles) {
                *coordinate = middles[index] >> (GRID_BITS + 1 - depth);
            }
            *key = Keys::<D>::interleave(cell);
        }
    }
}
