//! Cuts a window of points into chunks along a space-filling curve.
//!
//! Consecutive points that stay close together form a *stretch*, which travels as one: a scan
//! line is then cut in few places, and needs one key for many points. The chunks are what sorting
//! the stretches by key would give, but only the cells on a border between chunks are sorted.

mod deal;
mod stretches;

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use self::deal::deal;
use self::stretches::{Cutter, Stretch};
use crate::{
    Curve, Result, Scalar, Type, Values, curve::Keys, level, parallel, positions::Positions,
    with_values,
};

/// The bits of each axis on the planning grid.
const GRID_BITS: u32 = 16;
const GRID_MAX: f64 = ((1 << GRID_BITS) - 1) as f64;
/// How many points are sampled to place the grid.
const SAMPLES: usize = 512;
/// How many points are put on the grid at a time.
const BATCH: usize = 512;
/// How many unordered points one thread takes at a time.
const SEGMENT: usize = 64 * BATCH;
/// Fewer points than this do not repay starting a thread.
const POINTS_A_THREAD: usize = 50_000;
/// In how many places the length of the stretches is tried.
const PROBES: usize = 8;

/// One axis of a window, in a column or in packed records: number `i` is at `bytes[i * stride..]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strided<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) stride: usize,
    pub(crate) kind: Type,
}

impl Strided<'_> {
    /// Fills `out` with every `step`th number from `first` on.
    fn read(&self, first: usize, step: usize, out: &mut [f64]) {
        fn read<T: Scalar>(_: &[T], bytes: &[u8], stride: usize, out: &mut [f64]) {
            for (row, number) in out.iter_mut().enumerate() {
                let bytes = &bytes[row * stride..][..size_of::<T>()];
                *number = bytemuck::pod_read_unaligned::<T>(bytes).to_f64();
            }
        }
        let bytes = &self.bytes[first * self.stride..];
        with_values!(&Values::new(self.kind), none => read(none, bytes, self.stride * step, out));
    }
}

/// Cuts rows `0..count` into chunks of at most `chunk_points`, in curve order.
///
/// `axes` are x, y, z and, on a curve through four dimensions, time. With `keep_order`, chunks
/// may overlap a little where that keeps neighbours in the source together.
pub(crate) fn plan_window(
    axes: &[Strided],
    count: usize,
    curve: Curve,
    chunk_points: usize,
    keep_order: bool,
    threads: usize,
) -> Result<Vec<Positions>> {
    let chunks = count.div_ceil(chunk_points);
    if chunks < 2 {
        return Ok(plan_in_order(count, chunk_points));
    }
    let (grid, level) = (Grid::over(axes, count), level::current());
    let reach = grid.reach(level, count, chunks, keep_order);
    // Where a scan's stretch starts depends on the one before, so it is one segment.
    let segment = if reach == 0 { SEGMENT } else { count };
    let segments = (0..count)
        .step_by(segment)
        .map(|start| start..count.min(start + segment));
    let threads = threads.min(count / POINTS_A_THREAD).max(1);
    let stretches = parallel::map(&mut vec![(); threads], segments, |(), rows| {
        Ok(match grid.axes.len() {
            2 => grid.stretches::<2>(level, rows, curve, reach),
            3 => grid.stretches::<3>(level, rows, curve, reach),
            _ => grid.stretches::<4>(level, rows, curve, reach),
        })
    })?;
    Ok(deal(&stretches, count, chunks))
}

/// Cuts rows `0..count` into chunks of consecutive rows, whatever their places.
pub(crate) fn plan_in_order(count: usize, chunk_points: usize) -> Vec<Positions> {
    let chunk = |start: usize| {
        let mut positions = Positions::default();
        positions.push(start as u32, chunk_points.min(count - start) as u32);
        positions
    };
    (0..count).step_by(chunk_points).map(chunk).collect()
}

/// A grid over the bulk of a window. Outliers fall into its outermost cells.
struct Grid<'a> {
    axes: Vec<GridAxis<'a>>,
}

struct GridAxis<'a> {
    numbers: Strided<'a>,
    low: f64,
    extent: f64,
    cells_per_unit: f64,
}

impl<'a> Grid<'a> {
    fn over(axes: &[Strided<'a>], count: usize) -> Self {
        let mut axes: Vec<_> = axes
            .iter()
            .map(|&axis| GridAxis::over(axis, count))
            .collect();
        let widest = axes[..3]
            .iter()
            .fold(0.0, |widest, axis| axis.extent.max(widest));
        for (index, axis) in axes.iter_mut().enumerate() {
            // Space keeps its proportions; time has no common unit with it.
            let span = if index < 3 { widest } else { axis.extent };
            axis.cells_per_unit = if span > 1e-300 { GRID_MAX / span } else { 0.0 };
        }
        // On terrain, a third axis would only part the canopy from the ground below it.
        if axes.len() == 3 && axes[2].extent * 2.0 <= axes[0].extent.min(axes[1].extent) {
            axes.pop();
        }
        Self { axes }
    }

    /// The side of a chunk in cells, if the points covered a surface evenly.
    fn chunk_side(&self, chunks: usize) -> u32 {
        let mut sides: Vec<_> = self
            .axes
            .iter()
            .map(|a| a.extent * a.cells_per_unit)
            .collect();
        sides.sort_by(|a, b| b.total_cmp(a));
        let length = sides[0] / chunks as f64;
        (length * sides[1]).sqrt().max(length) as u32
    }

    /// How far a stretch may stray from its first point, in cells.
    ///
    /// A scan gets the least reach that makes its stretches long, since every cut costs a jump in
    /// each column. Points in no spatial order get none, which keeps the chunks tight.
    fn reach(&self, level: Level, count: usize, chunks: usize, keep_order: bool) -> u32 {
        let side = self.chunk_side(chunks);
        let reaches =
            [side / 2, side, side.saturating_mul(2)].map(|reach| reach.min(1 << (GRID_BITS - 1)));
        let len = BATCH.min(count);
        let mut cuts = [0; 3];
        let mut cells = vec![[0; BATCH]; self.axes.len()];
        for probe in 0..PROBES {
            for (axis, cells) in self.axes.iter().zip(&mut cells) {
                axis.place(level, (count - len) / PROBES * probe, 0, &mut cells[..len]);
            }
            for (cuts, reach) in cuts.iter_mut().zip(reaches) {
                let mut first = 0;
                for row in 0..len {
                    if cells
                        .iter()
                        .any(|cells| cells[row].abs_diff(cells[first]) > reach)
                    {
                        (first, *cuts) = (row, *cuts + 1);
                    }
                }
            }
        }
        let lengths = cuts.map(|cuts| len * PROBES / (cuts + 1));
        // Free to reorder, the models do better with tight chunks unless the scan lines are clean.
        let is_scan = if keep_order {
            lengths[2] >= 12
        } else {
            lengths[0] >= 32
        };
        let long = lengths.iter().position(|&length| length >= 128);
        if is_scan {
            reaches[long.unwrap_or(2)]
        } else {
            0
        }
    }

    fn stretches<const D: usize>(
        &self,
        level: Level,
        rows: Range<usize>,
        curve: Curve,
        reach: u32,
    ) -> Vec<Stretch> {
        let depth = (32 / D as u32).next_multiple_of(Keys::<D>::STEP);
        let mut stretches = Vec::with_capacity(if reach == 0 { rows.len() } else { 0 });
        let (mut cells, mut cutter) = ([[0; BATCH]; D], Cutter::new(reach));
        let mut keys = [0; BATCH + 1];
        for start in rows.clone().step_by(BATCH) {
            let batch = start..rows.end.min(start + BATCH);
            for (axis, cells) in self.axes.iter().zip(&mut cells) {
                axis.place(level, start, cells[BATCH - 1], &mut cells[..batch.len()]);
            }
            let keys = &mut keys[..cutter.cut(&cells, batch, &rows)];
            dispatch!(level, _ => cutter.morton_keys(depth, keys));
            Keys::<D>::from_morton(curve, keys, depth);
            stretches.extend(keys.iter().zip(&cutter.ends).map(|(key, &end)| Stretch {
                key: (key >> (depth * D as u32 - 32)) as u32,
                end,
            }));
        }
        stretches
    }
}

impl<'a> GridAxis<'a> {
    fn over(numbers: Strided<'a>, count: usize) -> Self {
        // An odd step does not fall in with the rows of a raster.
        let step = (count / SAMPLES) | 1;
        let mut sample = vec![0.0; count.div_ceil(step)];
        numbers.read(0, step, &mut sample);
        sample.retain(|number| number.abs() < f64::MAX / 8.0);
        sample.sort_unstable_by(f64::total_cmp);
        let (low, extent) = if let [least, .., most] = sample[..] {
            let tail = sample.len() / 64;
            let (low, high) = (sample[tail], sample[sample.len() - 1 - tail]);
            let (low, high) = (least.max(low - (high - low)), most.min(high + (high - low)));
            (low, high - low)
        } else {
            (0.0, 0.0)
        };
        Self {
            numbers,
            low,
            extent,
            cells_per_unit: 0.0,
        }
    }

    /// Sets the cell of each number, and says whether any has none.
    #[inline(always)]
    fn round(&self, numbers: &[f64], cells: &mut [u32]) -> bool {
        let mut holes = false;
        for (cell, number) in cells.iter_mut().zip(numbers) {
            let place = (number - self.low) * self.cells_per_unit;
            holes |= place.is_nan();
            // Adding 2^52 leaves the rounded value in the low bits, and vectorises where `as` does not.
            *cell = (place.clamp(0.0, GRID_MAX) + (1u64 << 52) as f64).to_bits() as u32;
        }
        holes
    }

    /// Puts the rows from `start` on the grid. A NaN stays with the point before it.
    fn place(&self, level: Level, start: usize, mut previous: u32, cells: &mut [u32]) {
        let numbers = &mut [0.0; BATCH][..cells.len()];
        self.numbers.read(start, 1, numbers);
        let holes = dispatch!(level, _ => self.round(numbers, cells));
        if holes {
            for (cell, number) in cells.iter_mut().zip(&*numbers) {
                if ((number - self.low) * self.cells_per_unit).is_nan() {
                    *cell = previous;
                }
                previous = *cell;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::positions::Coverage;

    fn plan(axes: &[Vec<f64>], curve: Curve, chunk_points: usize) -> Vec<Positions> {
        let count = axes[0].len();
        let columns: Vec<_> = axes.iter().cloned().map(Values::from).collect();
        let axes: Vec<_> = columns
            .iter()
            .map(|values| Strided {
                bytes: values.as_bytes(),
                stride: 8,
                kind: Type::F64,
            })
            .collect();
        let chunks = plan_window(&axes, count, curve, chunk_points, true, 2).unwrap();
        let mut seen = Coverage::new(count);
        for chunk in &chunks {
            assert!((1..=chunk_points).contains(&chunk.len()));
            assert!(chunk.runs().is_sorted_by(|a, b| a.start + a.len < b.start));
            chunk.claim(&mut seen).unwrap();
        }
        assert_eq!(chunks.iter().map(Positions::len).sum::<usize>(), count);
        chunks
    }

    #[test]
    fn every_row_lands_in_one_chunk() {
        let mut rng = fastrand::Rng::with_seed(2);
        let odd = [f64::NAN, f64::INFINITY, f64::MIN, f64::MAX, 5e-324, 0.0];
        for round in 0..300 {
            let count = rng.usize(..700);
            let mut number = || match round % 4 {
                0 => 7.0,
                1 => odd[rng.usize(..odd.len())],
                2 => rng.f64() * 1e-320,
                _ => rng.f64(),
            };
            let axes: Vec<_> = (0..3 + round % 3 / 2)
                .map(|_| (0..count).map(|_| number()).collect())
                .collect();
            plan(&axes, Curve::Morton, 1 + round);
            plan(&axes, Curve::Hilbert, 1 + round % 7);
        }
    }

    #[test]
    fn chunks_are_compact_in_scan_order_and_shuffled() {
        let mut rows: Vec<u32> = (0..512 * 512).collect();
        for shuffled in [false, true] {
            if shuffled {
                fastrand::Rng::with_seed(3).shuffle(&mut rows);
            }
            let axis = |of: fn(u32) -> u32| rows.iter().map(|&row| f64::from(of(row))).collect();
            let mut axes: [Vec<f64>; 3] = [axis(|r| r % 512), axis(|r| r / 512), axis(|r| r % 5)];
            axes[2][0] = 1e30;
            let side = |chunk: &Positions, axis: &[f64]| {
                let numbers = || {
                    chunk
                        .runs()
                        .iter()
                        .flat_map(|run| &axis[run.rows()])
                        .copied()
                };
                numbers().fold(0.0, f64::max) - numbers().fold(f64::MAX, f64::min)
            };
            let chunks = plan(&axes, Curve::Hilbert, 4096);
            let area: f64 = chunks
                .iter()
                .map(|c| side(c, &axes[0]) * side(c, &axes[1]))
                .sum();
            assert!(area < 3.0 * 512.0 * 512.0, "{area}");
        }
    }
}
