//! A sequence cut into lanes that are coded side by side.
//!
//! Each lane is a consecutive part of the sequence with its own rANS state, contexts and
//! predictor, so one vector instruction advances all of them. A [`Row`] holds one value of each.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

pub(super) const LANES: usize = 16;
/// Shorter sequences have four lanes: twelve more states would cost them over 0.15 bits a value.
const SHORTEST_WIDE: usize = 2048;
const SHORTEST_HALVED: usize = 8192;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(64))]
pub(super) struct Row(pub(super) [u32; LANES]);

impl Row {
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> u32x16<S> {
        u32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub(super) fn store<S: Simd>(&mut self, vector: u32x16<S>) {
        vector.store_array(&mut self.0);
    }
}

/// How a sequence of `len` values is laid out. The last value is repeated to fill the last lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub(super) len: usize,
    pub(super) lanes: usize,
    pub(super) rows: usize,
}

impl Shape {
    pub(super) fn of(len: usize) -> Self {
        let lanes = if len < SHORTEST_WIDE { 4 } else { LANES };
        Self {
            len,
            lanes,
            rows: len.div_ceil(lanes),
        }
    }

    /// Into how many halves the rows fall for the entropy coder: one or two.
    pub(super) fn halves(self) -> usize {
        1 + usize::from(self.len >= SHORTEST_HALVED)
    }

    /// How many rows the first half has.
    pub(super) fn first_half(self) -> usize {
        self.rows.div_ceil(self.halves())
    }

    /// The rows on which models are compared: at most `count`, from the middle of the lanes.
    pub(super) fn sample(self, count: usize) -> Range<usize> {
        let count = count.min(self.rows);
        let start = (self.rows - count) / 2;
        start..start + count
    }

    /// All ones in the lanes that are in use.
    #[inline(always)]
    pub(super) fn used<S: Simd>(self, simd: S) -> u32x16<S> {
        u32x16::from_fn(simd, |lane| if lane < self.lanes { u32::MAX } else { 0 })
    }

    /// Lays out the rows in `range` from `values`.
    pub(super) fn split(
        self,
        level: Level,
        values: &[u32],
        range: Range<usize>,
        rows: &mut Vec<Row>,
    ) {
        rows.resize(range.len().next_multiple_of(LANES), Row::default());
        dispatch!(level, simd => self.split_blocks(simd, values, range.start, rows));
        rows.truncate(range.len());
    }

    #[inline(always)]
    fn split_blocks<S: Simd>(self, simd: S, values: &[u32], mut first: usize, rows: &mut [Row]) {
        for block in rows.as_chunks_mut::<LANES>().0 {
            let edge;
            let (source, stride) = match values.get(first..first + (LANES - 1) * self.rows + LANES)
            {
                Some(source) => (source, self.rows),
                None => {
                    edge = self.edge(values, first);
                    (edge.as_flattened(), LANES)
                }
            };
            let mut square = [u32x16::splat(simd, 0); LANES];
            for (lane, vector) in square.iter_mut().enumerate() {
                *vector = u32x16::from_slice(simd, &source[lane * stride..][..LANES]);
            }
            for (row, vector) in block.iter_mut().zip(&transpose(square)) {
                row.store(*vector);
            }
            first += LANES;
        }
    }

    /// Each lane's values from row `first` on, where that passes the end of the sequence.
    fn edge(self, values: &[u32], first: usize) -> [[u32; LANES]; LANES] {
        let mut square = [[values[self.len - 1]; LANES]; LANES];
        for (lane, row) in square.iter_mut().enumerate().take(self.lanes) {
            let rest = values.get(lane * self.rows + first..).unwrap_or_default();
            let count = rest.len().min(LANES);
            row[..count].copy_from_slice(&rest[..count]);
        }
        square
    }

    /// Puts the sequence back together.
    pub(super) fn join(self, level: Level, rows: &[Row], values: &mut Vec<u32>) {
        values.resize(self.len + 2 * LANES, 0);
        dispatch!(level, simd => self.join_blocks(simd, rows, values));
        values.truncate(self.len);
    }

    #[inline(always)]
    fn join_blocks<S: Simd>(self, simd: S, rows: &[Row], values: &mut [u32]) {
        let (blocks, rest) = rows.as_chunks::<LANES>();
        let mut last = [Row::default(); LANES];
        last[..rest.len()].copy_from_slice(rest);
        // Backwards, because a short last block spills into the start of the next lane.
        for index in (0..rows.len().div_ceil(LANES)).rev() {
            let mut square = [u32x16::splat(simd, 0); LANES];
            for (vector, row) in square.iter_mut().zip(blocks.get(index).unwrap_or(&last)) {
                *vector = row.load(simd);
            }
            for (lane, vector) in transpose(square).iter().enumerate() {
                if lane < self.lanes {
                    vector.store_slice(&mut values[lane * self.rows + index * LANES..][..LANES]);
                }
            }
        }
    }
}

#[inline(always)]
fn transpose<S: Simd>(square: [u32x16<S>; LANES]) -> [u32x16<S>; LANES] {
    riffle(riffle(riffle(riffle(square))))
}

/// Interleaves the first half of the vectors with the second. Written out, it stays in registers.
#[inline(always)]
fn riffle<S: Simd>(v: [u32x16<S>; LANES]) -> [u32x16<S>; LANES] {
    let ((a, b), (c, d)) = (v[0].interleave(v[8]), v[1].interleave(v[9]));
    let ((e, f), (g, h)) = (v[2].interleave(v[10]), v[3].interleave(v[11]));
    let ((i, j), (k, l)) = (v[4].interleave(v[12]), v[5].interleave(v[13]));
    let ((m, n), (o, p)) = (v[6].interleave(v[14]), v[7].interleave(v[15]));
    [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_are_consecutive_parts() {
        for len in (1..140).chain(SHORTEST_WIDE - 1..SHORTEST_WIDE + 20) {
            let (shape, values) = (Shape::of(len), Vec::from_iter(0..len as u32));
            let (mut rows, mut back) = (Vec::new(), Vec::new());
            shape.split(Level::new(), &values, 0..shape.rows, &mut rows);
            for (index, row) in rows.iter().enumerate() {
                let expected =
                    (0..shape.lanes).map(|l| (l * shape.rows + index).min(len - 1) as u32);
                assert!(expected.eq(row.0[..shape.lanes].iter().copied()));
            }
            shape.join(Level::new(), &rows, &mut back);
            assert_eq!(back, values);
        }
    }
}
