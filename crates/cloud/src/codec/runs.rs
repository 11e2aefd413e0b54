//! A sequence as runs of equal values.

use fearless_simd::Level;

use super::{
    bits::{BitReader, BitWriter, ensure, unzigzag},
    lists::estimate_list,
    simd::vectorised,
};
use crate::Result;

/// Values are compared, and runs filled, this many at a time.
const BLOCK: usize = 32;

/// The runs of equal values in a sequence.
#[derive(Default)]
pub(super) struct Runs {
    first: u32,
    /// The length of every run but the last, less one.
    lengths: Vec<u32>,
    /// The zigzag change to each next run's value.
    changes: Vec<u32>,
}

impl Runs {
    pub(super) fn count(level: Level, values: &[u32]) -> usize {
        let pairs = values.iter().zip(&values[1..]);
        1 + vectorised!(level, pairs.map(|(a, b)| u32::from(a != b)).sum::<u32>()) as usize
    }

    pub(super) fn find(&mut self, level: Level, values: &[u32]) {
        self.first = values[0];
        self.lengths.clear();
        self.changes.clear();
        vectorised!(level, self.find_changes(values));
    }

    #[inline(always)]
    fn find_changes(&mut self, values: &[u32]) {
        let zigzag = |change: u32| change << 1 ^ (change as i32 >> 31) as u32;
        let (blocks, mut start) = (values.chunks(BLOCK).zip(values[1..].chunks(BLOCK)), 0);
        for (first, (before, after)) in (0..).step_by(BLOCK).zip(blocks) {
            let pairs = before.iter().zip(after);
            let differing = pairs.clone().enumerate();
            let mut ends = differing.fold(0, |set, (i, (a, b))| set | u32::from(a != b) << i);
            if ends == u32::MAX && start == first {
                self.lengths.extend([0; BLOCK]);
                self.changes
                    .extend(pairs.map(|(&a, b)| zigzag(b.wrapping_sub(a))));
                (start, ends) = (first + BLOCK, 0);
            }
            while ends != 0 {
                let last = first + ends.trailing_zeros() as usize;
                self.lengths.push((last - start) as u32);
                self.changes
                    .push(zigzag(values[last + 1].wrapping_sub(values[last])));
                (start, ends) = (last + 1, ends & (ends - 1));
            }
        }
    }

    /// About how many bits [`Self::write`] takes.
    pub(super) fn bits(&self, level: Level) -> f32 {
        24.0 + estimate_list(level, &self.lengths) + estimate_list(level, &self.changes)
    }

    pub(super) fn write(&self, out: &mut BitWriter) {
        out.number(self.lengths.len() as u64);
        out.number(self.first.into());
        for list in [&self.lengths, &self.changes] {
            out.list(list.iter().map(|&number| number.into()));
        }
    }
}

/// Replaces the contents of `values` with `len` of them, read as runs.
pub(super) fn read_runs(
    level: Level,
    input: &mut BitReader,
    len: usize,
    [lengths, changes]: &mut [Vec<u64>; 2],
    values: &mut Vec<u32>,
) -> Result<()> {
    let count = input.count(len - 1, "changes of value")?;
    let mut value = input.number() as u32;
    input.list(count, lengths);
    input.list(count, changes);
    let covered = lengths
        .iter()
        .fold(count as u64, |sum, &length| sum.saturating_add(length));
    ensure(covered < len as u64, "runs are longer than their sequence")?;
    values.resize(len + BLOCK, 0);
    vectorised!(level, {
        let mut start = 0;
        for (&length, &change) in lengths.iter().zip(&*changes) {
            // Whole blocks are filled; the next run overwrites the excess.
            let length = length as usize + 1;
            for block in values[start..][..length.next_multiple_of(BLOCK)]
                .as_chunks_mut()
                .0
            {
                *block = [value; BLOCK];
            }
            start += length;
            value = value.wrapping_add(unzigzag(change) as u32);
        }
        values[start..].fill(value);
    });
    values.truncate(len);
    Ok(())
}
