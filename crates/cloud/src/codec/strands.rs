//! Finds beams whose points are interleaved, as in a spinning or dual-channel scanner.

use fearless_simd::Level;

use super::{bits::bit_length, numbers::Field, simd::vectorised, tokens::ALPHABET, tracks::Tracks};
use crate::{Points, Role, positions::Positions};

/// How many consecutive points are looked at.
const SAMPLES: usize = 384;
/// The most beams that are found by their turns alone.
const MAX_PERIOD: usize = 128;

#[derive(Default)]
pub(super) struct Strands {
    /// Each row's strand, below 256.
    pub(super) labels: Vec<u32>,
    axes: [Vec<u64>; 3],
    numbers: Vec<u64>,
}

impl Strands {
    /// Labels the rows and returns true, if points lie much nearer to their strand's last than to the last.
    ///
    /// A strand is a value of some small column, such as a ring or a channel, or a turn in a cycle.
    pub(super) fn find(
        &mut self,
        level: Level,
        tracks: &Tracks,
        chunk: &Points,
        positions: Option<&Positions>,
    ) -> bool {
        let Some(spare) = chunk.len().checked_sub(SAMPLES) else {
            return false;
        };
        let rows = Vec::from_iter((spare / 2) as u32..(spare / 2 + SAMPLES) as u32);
        for (numbers, axis) in self.axes.iter_mut().zip(&chunk.xyz) {
            Field::whole(axis).load(level, Some(&rows), numbers);
        }
        let [xs, ys, zs] = self.axes.each_ref().map(|axis| &axis[..SAMPLES]);
        let distance = |a: usize, b: usize| {
            bit_length(xs[a].abs_diff(xs[b]) | ys[a].abs_diff(ys[b]) | zs[a].abs_diff(zs[b]))
        };
        let judged = MAX_PERIOD..SAMPLES;
        let plain: u32 = judged.clone().map(|row| distance(row, row - 1)).sum();
        // A strand must halve the distances.
        let mut least = plain.saturating_sub(judged.len() as u32);

        let mut by_column = None;
        let small = tracks
            .all
            .iter()
            .map(|track| (track.role, track.field(chunk)));
        for (_, field) in small.filter(|(role, field)| {
            matches!(role, Role::Other | Role::Class) && field.kind().size() <= 2
        }) {
            field.load(level, Some(&rows), &mut self.numbers);
            if self.numbers.iter().all(|&number| number == self.numbers[0]) {
                continue;
            }
            let (mut last, mut bits) = ([0; ALPHABET], 0);
            for (row, &number) in self.numbers.iter().enumerate() {
                let before = std::mem::replace(&mut last[number as usize % ALPHABET], row);
                bits += if judged.contains(&row) {
                    distance(row, before)
                } else {
                    0
                };
            }
            if bits < least {
                (least, by_column) = (bits, Some(field));
            }
        }
        if let Some(field) = by_column {
            field.load(level, None, &mut self.numbers);
            self.labels.clear();
            self.labels.extend(
                self.numbers
                    .iter()
                    .map(|&number| number as u32 % ALPHABET as u32),
            );
            return true;
        }

        let bits_at = |period: usize, count: usize| -> u32 {
            vectorised!(
                level,
                (SAMPLES - count..SAMPLES)
                    .map(|row| distance(row, row - period))
                    .sum()
            )
        };
        let period = (2..=MAX_PERIOD)
            .min_by_key(|&period| bits_at(period, 16))
            .unwrap_or(2);
        if bits_at(period, judged.len()) >= least {
            return false;
        }
        self.labels.clear();
        let turn = |row: usize| (row % period) as u32;
        match positions {
            Some(positions) => self
                .labels
                .extend(positions.runs().iter().flat_map(|run| run.rows()).map(turn)),
            None => self.labels.extend((0..chunk.len()).map(turn)),
        }
        true
    }
}

/// Sets `order` to the rows of strand 0, then those of strand 1, and so on.
pub(super) fn comb(labels: &[u32], order: &mut Vec<u32>) {
    let mut starts = [0u32; ALPHABET];
    labels
        .iter()
        .for_each(|&label| starts[label as usize % ALPHABET] += 1);
    starts
        .iter_mut()
        .fold(0, |start, count| start + std::mem::replace(count, start));
    order.resize(labels.len(), 0);
    for (row, &label) in (0..).zip(labels) {
        let start = &mut starts[label as usize % ALPHABET];
        order[*start as usize] = row;
        *start += 1;
    }
}
