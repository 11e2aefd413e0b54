//! Where a chunk's points stood in their window.

use std::ops::Range;

use crate::{Error, Result};

/// Consecutive rows of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The first row.
    pub start: u32,
    /// How many rows, at least one.
    pub len: u32,
}

impl Run {
    /// The rows, as indices.
    #[inline]
    pub fn rows(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// The rows of a window that one chunk holds, in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Positions {
    runs: Vec<Run>,
    len: usize,
}

impl Positions {
    /// The rows, as runs that do not touch.
    pub(crate) fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// How many rows there are.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// One past the last row.
    pub(crate) fn end(&self) -> usize {
        self.runs.last().map_or(0, |run| run.rows().end)
    }

    /// Replaces the rows with `len` of them in `runs`, which ascend and do not touch.
    pub(crate) fn replace(&mut self, runs: impl Iterator<Item = Run>, len: usize) {
        self.runs.clear();
        self.runs.extend(runs);
        self.len = len;
    }

    /// The rows of `runs`, which ascend and may touch.
    pub(crate) fn joining(mut runs: Vec<Run>) -> Self {
        let (mut count, mut len, mut start, mut end) = (0, 0, 0, u32::MAX);
        // Without branches, since which runs touch is unpredictable.
        for index in 0..runs.len() {
            let run = runs[index];
            count += usize::from(run.start != end);
            start = std::hint::select_unpredictable(run.start == end, start, run.start);
            end = run.start + run.len;
            runs[count - 1] = Run {
                start,
                len: end - start,
            };
            len += run.len as usize;
        }
        runs.truncate(count);
        Self { runs, len }
    }

    /// Adds `len` rows from `start`, which must not lie before [`Self::end`].
    #[inline]
    pub(crate) fn push(&mut self, start: u32, len: u32) {
        self.len += len as usize;
        match self.runs.last_mut() {
            Some(last) if last.start + last.len == start => last.len += len,
            _ => self.runs.push(Run { start, len }),
        }
    }

    /// Marks these rows as taken, or fails if one is taken already or lies outside the window.
    pub(crate) fn claim(&self, seen: &mut Coverage) -> Result<()> {
        if self.end() > seen.rows {
            let (row, rows) = (self.end() - 1, seen.rows);
            let message = format!("source position {row} lies outside a window of {rows} points");
            return Err(Error::corrupt(message));
        }
        for run in &self.runs {
            let Range { mut start, end } = run.rows();
            loop {
                let count = (end - start).min(64 - start % 64);
                let mask = u64::MAX >> (64 - count) << (start % 64);
                let word = &mut seen.taken[start / 64];
                if *word & mask != 0 {
                    let row = start / 64 * 64 + (*word & mask).trailing_zeros() as usize;
                    return Err(Error::corrupt(format!(
                        "two points claim source position {row}"
                    )));
                }
                *word |= mask;
                start += count;
                if start == end {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// Which rows of a window have been claimed.
#[derive(Debug)]
pub(crate) struct Coverage {
    taken: Vec<u64>,
    rows: usize,
}

impl Coverage {
    pub(crate) fn new(rows: usize) -> Self {
        Self {
            taken: vec![0; rows.div_ceil(64)],
            rows,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn positions(runs: &[(u32, u32)]) -> Positions {
        let mut positions = Positions::default();
        runs.iter()
            .for_each(|&(start, len)| positions.push(start, len));
        positions
    }

    #[test]
    fn a_row_is_claimed_once_and_inside_its_window() {
        let mut seen = Coverage::new(200);
        positions(&[(0, 130)]).claim(&mut seen).unwrap();
        positions(&[(130, 60)]).claim(&mut seen).unwrap();
        let twice = positions(&[(129, 1)]).claim(&mut seen).unwrap_err();
        assert!(twice.message().contains("129"));
        assert!(positions(&[(199, 2)]).claim(&mut seen).is_err());
    }
}
