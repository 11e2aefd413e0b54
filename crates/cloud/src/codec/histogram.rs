//! Counts tokens by context, prices the counts, and merges contexts that do not repay a table.

use std::cmp::Reverse;

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};

use super::{
    lanes::{LANES, Row},
    simd::{log2, pack_reversed, to_float, total_bits},
    tables::{MAX_TABLES, Tables},
    tokens::{ALPHABET, CONTEXTS},
};

/// What a table pays for each token that occurs in it.
pub(super) const BITS_PER_ENTRY: f32 = 4.0;
/// What a table must save besides, for the time that the decoder takes to build it.
const BITS_PER_TABLE: f32 = 64.0;

type Counts = [u32; ALPHABET];

pub(super) struct Histogram {
    counts: Box<[Counts; CONTEXTS]>,
    /// The codes apart from a dominant one.
    others: Vec<u32>,
    contexts: usize,
    alphabet: usize,
}

impl Default for Histogram {
    fn default() -> Self {
        Self {
            counts: Box::new([[0; ALPHABET]; CONTEXTS]),
            others: Vec::new(),
            contexts: 0,
            alphabet: 0,
        }
    }
}

impl Histogram {
    /// Counts `codes`, each `context << 8 | token`.
    pub(super) fn count(
        &mut self,
        level: Level,
        codes: &[Row],
        lanes: usize,
        contexts: usize,
        alphabet: usize,
    ) {
        (self.contexts, self.alphabet) = (contexts, alphabet);
        for counts in &mut self.counts[..contexts] {
            counts[..alphabet.next_multiple_of(LANES)].fill(0);
        }
        let cells = self.counts.as_flattened_mut();
        let mut add = |&code: &u32| cells[code as usize % (CONTEXTS * ALPHABET)] += 1;
        // Each count of one code would wait for the one before.
        if lanes == LANES
            && let Some(common) = dominant(codes)
        {
            self.others.resize((codes.len() + 1) * LANES, 0);
            let count =
                dispatch!(level, simd => pack_others(simd, codes, common, &mut self.others));
            self.others[..count].iter().for_each(add);
            cells[common as usize] += (codes.len() * LANES - count) as u32;
        } else if lanes == LANES {
            codes.iter().for_each(|row| row.0.iter().for_each(&mut add));
        } else {
            codes
                .iter()
                .for_each(|row| row.0[..lanes].iter().for_each(&mut add));
        }
    }

    /// The bits that the tokens take with one table for each context.
    pub(super) fn bits(&self, level: Level, bits_per_entry: f32) -> f32 {
        dispatch!(level, simd => {
            let mut bits = 0.0;
            for counts in &self.counts[..self.contexts] {
                bits += price(simd, counts, &[0; ALPHABET], self.alphabet, bits_per_entry);
            }
            bits
        })
    }

    /// The tokens between which all but the rarest at either end lie.
    pub(super) fn bulk(&self) -> (u32, u32) {
        let count = |token: &usize| {
            self.counts[..self.contexts]
                .iter()
                .map(|c| c[*token])
                .sum::<u32>()
        };
        let tail = (0..self.alphabet).map(|token| count(&token)).sum::<u32>() / 32;
        let past_tail = || {
            let mut seen = 0;
            move |token: &usize| {
                seen += count(token);
                seen > tail
            }
        };
        let low = (0..self.alphabet).find(past_tail()).unwrap_or(0);
        let high = (0..self.alphabet).rfind(past_tail()).unwrap_or(0);
        (low as u32, high as u32)
    }

    /// Gives each context, the busiest first, a table of its own or the one it suits best.
    pub(super) fn merge_into(&mut self, level: Level, tables: &mut Tables) {
        let alphabet = self.alphabet;
        let totals = self.counts[..self.contexts]
            .iter()
            .map(|c| c[..alphabet].iter().sum::<u32>());
        let mut busiest: Vec<_> = totals
            .map(Reverse)
            .zip(0..)
            .filter(|(t, _)| t.0 > 0)
            .collect();
        busiest.sort_unstable();

        // A table's counts gather in the context that opened it.
        let mut opened: Vec<(usize, f32)> = Vec::new();
        let mut of_context = [None; CONTEXTS];
        dispatch!(level, simd => {
            for &(_, context) in &busiest {
                let counts = self.counts[context];
                let alone = price(simd, &counts, &[0; ALPHABET], alphabet, BITS_PER_ENTRY);
                let mut best = opened.len();
                let mut least = if best < MAX_TABLES { alone + BITS_PER_TABLE } else { f32::MAX };
                for (table, &(owner, bits)) in opened.iter().enumerate() {
                    let extra = price(simd, &counts, &self.counts[owner], alphabet, BITS_PER_ENTRY) - bits;
                    if extra < least {
                        (best, least) = (table, extra);
                    }
                }
                match opened.get_mut(best) {
                    Some((owner, bits)) => {
                        *bits += least;
                        let sums = self.counts[*owner][..alphabet].iter_mut();
                        sums.zip(counts).for_each(|(sum, count)| *sum += count);
                    }
                    None => opened.push((context, alone)),
                }
                of_context[context] = Some(best as u8);
            }
            tables.roots.clear();
            for &(owner, _) in &opened {
                let mut roots = [0; ALPHABET];
                for (root, &count) in roots.iter_mut().zip(&self.counts[owner][..alphabet]) {
                    *root = ((count as f32).sqrt() + 0.5) as u16;
                }
                tables.roots.push(roots);
            }
        });

        let mut previous = 0;
        tables.of_context = of_context.map(|table| {
            previous = table.unwrap_or(previous);
            previous
        });
        tables.alphabet = alphabet;
        // Many tables are coarser, so that they stay in the first-level cache.
        tables.precision = match opened.len() {
            ..=2 => 12,
            3..=5 => 11,
            _ => 10,
        };
    }
}

/// A code that makes up over a quarter of a sample.
fn dominant(codes: &[Row]) -> Option<u32> {
    const SAMPLES: usize = 32;
    let sample: [u32; SAMPLES] =
        std::array::from_fn(|index| codes[index * codes.len() / SAMPLES].0[index % LANES]);
    let count = |code: u32| sample.iter().filter(|&&other| other == code).count();
    sample[..SAMPLES / 4]
        .iter()
        .copied()
        .find(|&code| count(code) > SAMPLES / 4)
}

/// Copies the codes other than `common` to `others`, and counts them.
#[inline(always)]
fn pack_others<S: Simd>(simd: S, codes: &[Row], common: u32, others: &mut [u32]) -> usize {
    let mut count = 0;
    for row in codes {
        let (row, room) = (row.load(simd), others[count..].first_chunk_mut());
        count += pack_reversed(
            row,
            row.simd_ne(common),
            room.expect("there is room to spare"),
        );
    }
    count
}

/// The entropy of the sum of two rows of counts, with the cost of their table.
#[inline(always)]
fn price<S: Simd>(simd: S, a: &Counts, b: &Counts, alphabet: usize, bits_per_entry: f32) -> f32 {
    let (mut total, mut bits) = (u32x16::splat(simd, 0), f32x16::splat(simd, 0.0));
    for (a, b) in a
        .as_chunks()
        .0
        .iter()
        .zip(b.as_chunks().0)
        .take(alphabet.div_ceil(LANES))
    {
        let counts = u32x16::load_array_ref(simd, a) + u32x16::load_array_ref(simd, b);
        total += counts;
        bits += to_float(counts.min(1)) * bits_per_entry
            - to_float(counts) * log2(to_float(counts.max(1)));
    }
    let all = f32x16::splat(simd, total.reduce_sum().max(1) as f32);
    total_bits(bits + to_float(total) * log2(all))
}
