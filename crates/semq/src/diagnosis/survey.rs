//! One pass over both states that gathers where the changes are.

use std::cmp::Reverse;
use std::ops::RangeBounds;

use serde::Serialize;

use super::id_at;
use super::scale::Split;
use crate::diff::join::{Join, Step};
use crate::{Config, Counts, IdSlice, Result, SimdLevel, State, kernels};

const STRETCHES: u64 = 100;

/// Each suspect is compared with every row of the reference. This many bytes of that take a few
/// tenths of a second, and decide how many suspects are kept.
const SEARCH_BYTES: u64 = 8 << 30;

/// If not all the suspects can be searched for, a sample of this many tells as much as a larger one.
const SAMPLED_SUSPECTS: u64 = 128;

/// The changes in a run of the reference's rows, in id order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Stretch {
    /// The position after its last row. It starts where the one before it ends.
    pub end: u64,
    /// Rows that were compared.
    pub rows: u64,
    /// Those that changed.
    pub changed: u64,
    /// The sum of their distances.
    pub hamming_sum: u64,
    /// The largest of their distances.
    pub max_hamming: u32,
}

/// One of the rows that moved furthest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct WorstRow {
    /// Its id, as text.
    pub id: String,
    /// Its place among the reference's rows, from 0.
    pub position: u64,
    /// How many units differ.
    pub hamming: u32,
}

/// Rows of the candidate that may hold another id's vector: all of them, or a fair sample.
#[derive(Default)]
pub(super) struct Suspects {
    /// Each one's row in the reference, and its distance from it.
    pub places: Vec<(u64, u32)>,
    pub rows: Vec<u8>,
}

/// The first and last of some rows of the reference.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent(pub Option<(u64, u64)>);

impl Extent {
    fn extend(&mut self, later: Self) {
        if let Some((first, last)) = later.0 {
            self.0 = Some((self.0.map_or(first, |extent| extent.0), last));
        }
    }
}

#[derive(Default)]
pub(super) struct Survey {
    pub stretches: Vec<Stretch>,
    /// Changes by unit in the background, and in the rows that stand out.
    pub background_units: Vec<u64>,
    pub outlier_units: Vec<u64>,
    pub changed_extent: Extent,
    pub suspect_extent: Extent,
    pub suspects: Suspects,
    /// Distance and row, the furthest first.
    pub worst: Vec<(Reverse<u32>, u64)>,
    pub first_added: Vec<String>,
    pub first_removed: Vec<String>,
}

struct Plan<'a> {
    config: Config,
    simd: SimdLevel,
    split: &'a Split,
    rows: u64,
    stretches: u64,
    /// A suspect is kept if the hash of its row is at most this.
    keep: u64,
}

impl Survey {
    pub fn take(join: Join<'_>, counts: &Counts, split: &Split, limit: usize) -> Result<Self> {
        let header = join.reference.header();
        let affordable =
            (SEARCH_BYTES / (header.row_bytes() + 64 * header.rows).max(1)).clamp(32, 2048);
        let suspects = counts.above(split.suspect_above()).max(1);
        let wanted = match suspects <= affordable {
            true => suspects,
            false => affordable.min(SAMPLED_SUSPECTS),
        };
        let plan = Plan {
            config: header.config,
            simd: join.engine.simd(),
            split,
            rows: header.rows,
            stretches: header.rows.min(STRETCHES),
            keep: (u128::from(u64::MAX) * u128::from(wanted) / u128::from(suspects)) as u64,
        };
        let start = || Self {
            stretches: vec![Stretch::default(); plan.stretches as usize],
            background_units: vec![0; plan.config.units_per_row()],
            outlier_units: vec![0; plan.config.units_per_row()],
            ..Self::default()
        };
        let mut whole = start();
        let visit = |part: &mut Self, step: Step<'_>| {
            let note = |first: &mut Vec<String>, ids: IdSlice<'_>, indices: &[usize]| {
                let wanted = indices.iter().take(limit - first.len());
                first.extend(wanted.map(|&index| ids.get(index).to_string()));
            };
            note(&mut part.first_added, step.after.ids, &step.pairing.added);
            note(
                &mut part.first_removed,
                step.before.ids,
                &step.pairing.removed,
            );
            part.record(&step, &plan);
        };
        join.run(start, visit, |part| whole.append(part, limit))?;
        for (stretch, number) in whole.stretches.iter_mut().zip(1..) {
            stretch.end = (number * plan.rows).div_ceil(plan.stretches);
        }
        Ok(whole)
    }

    fn record(&mut self, step: &Step<'_>, plan: &Plan<'_>) {
        let width = plan.config.bytes_per_vector();
        let mut flips = Vec::new();
        let row_of = |index: usize| step.before.first_row + index as u64;
        let stretch_of = |row: u64| (row * plan.stretches / plan.rows) as usize;
        for &[ours, _] in &step.pairing.common {
            self.stretches[stretch_of(row_of(ours))].rows += 1;
        }
        for ([ours, theirs], hamming) in step.changed() {
            let row = row_of(ours);
            let stretch = &mut self.stretches[stretch_of(row)];
            stretch.changed += 1;
            stretch.hamming_sum += u64::from(hamming);
            stretch.max_hamming = stretch.max_hamming.max(hamming);
            self.changed_extent.extend(Extent(Some((row, row))));
            self.worst.push((Reverse(hamming), row));
            let (before, after) = (step.before.row(ours, width), step.after.row(theirs, width));
            flips.extend(before.iter().zip(after).map(|(a, b)| a ^ b));
            if hamming > plan.split.suspect_above() {
                self.suspect_extent.extend(Extent(Some((row, row))));
                if scatter(row) <= plan.keep {
                    self.suspects.places.push((row, hamming));
                    self.suspects.rows.extend(after);
                }
            }
        }
        let units = plan.config.units_per_row();
        let mut symbols = vec![0; flips.len() / width * units];
        kernels::unpack(plan.simd, plan.config, &flips, &mut symbols);
        for (symbols, (_, hamming)) in symbols.chunks(units).zip(step.changed()) {
            let counts = match hamming > plan.split.fence {
                true => &mut self.outlier_units,
                false => &mut self.background_units,
            };
            for (count, &flip) in counts.iter_mut().zip(symbols) {
                *count += u64::from(flip != 0);
            }
        }
    }

    fn append(&mut self, later: Self, limit: usize) {
        for (total, part) in self.stretches.iter_mut().zip(later.stretches) {
            total.rows += part.rows;
            total.changed += part.changed;
            total.hamming_sum += part.hamming_sum;
            total.max_hamming = total.max_hamming.max(part.max_hamming);
        }
        add(&mut self.background_units, &later.background_units);
        add(&mut self.outlier_units, &later.outlier_units);
        self.changed_extent.extend(later.changed_extent);
        self.suspect_extent.extend(later.suspect_extent);
        self.suspects.places.extend(later.suspects.places);
        self.suspects.rows.extend(later.suspects.rows);
        let bar = self.worst.get(limit.saturating_sub(1)).copied();
        self.worst.extend(
            later
                .worst
                .into_iter()
                .filter(|&row| bar.is_none_or(|bar| row < bar)),
        );
        self.worst.sort_unstable();
        self.worst.truncate(limit);
        for (ids, more) in [
            (&mut self.first_added, later.first_added),
            (&mut self.first_removed, later.first_removed),
        ] {
            ids.extend(more);
            ids.truncate(limit);
        }
    }

    pub fn by_unit(&self) -> Vec<u64> {
        let mut all = self.background_units.clone();
        add(&mut all, &self.outlier_units);
        all
    }

    /// Those of the furthest rows whose distance is within `range`.
    pub fn worst_within(&self, range: impl RangeBounds<u32>) -> Vec<u64> {
        let within = self
            .worst
            .iter()
            .filter(|(Reverse(hamming), _)| range.contains(hamming));
        within.map(|&(_, row)| row).collect()
    }

    pub fn worst_rows(&self, reference: &dyn State) -> Result<Vec<WorstRow>> {
        let named = |&(Reverse(hamming), position)| {
            id_at(reference, position).map(|id| WorstRow {
                id,
                position,
                hamming,
            })
        };
        self.worst.iter().map(named).collect()
    }
}

fn add(totals: &mut [u64], counts: &[u64]) {
    for (total, count) in totals.iter_mut().zip(counts) {
        *total += count;
    }
}

/// Spreads row numbers over all of u64, so that no regular pattern of rows escapes the sample.
fn scatter(row: u64) -> u64 {
    let mixed = row.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
