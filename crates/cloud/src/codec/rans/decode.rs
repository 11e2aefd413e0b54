//! The decoder.

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use super::{Coder, FLOOR, Setup, WORD_BITS, at_least, low_bits, most_words};
use crate::{
    Result,
    codec::{
        bits::{BitReader, ensure},
        lanes::{LANES, Row},
        simd::{gather, map, unpack},
        tables::Tables,
    },
};

/// Most tokens have no more slots than this, so filling them takes no unpredictable branch.
const SLOTS_AT_ONCE: usize = 4 * LANES;

#[derive(Default)]
pub(in crate::codec) struct RansDecoder {
    /// For each slot, `frequency - 1 << 20 | place among its token's slots << 8 | token`.
    slots: Vec<u32>,
    /// Each half's words, in 32 bits as the lanes take them, and a vector's worth to spare.
    words: [Vec<u32>; 2],
    /// States from the chunk's header, which the next sequence takes as its first.
    pub(in crate::codec) header_states: Option<[u32; 4]>,
}

impl RansDecoder {
    /// Reads `residuals`, and as many rows of `classes` as there are.
    pub(in crate::codec) fn read(
        &mut self,
        level: Level,
        coder: Coder,
        tables: &Tables,
        input: &mut BitReader,
        (residuals, classes): (&mut [Row], &mut [Row]),
    ) -> Result<()> {
        let mut starts = [(Row([FLOOR; LANES]), 0); 2];
        for (_, count) in &mut starts[..coder.shape.halves()] {
            *count = input.count(most_words(coder.shape), "rANS words")?;
        }
        for ((states, count), words) in starts
            .iter_mut()
            .zip(&mut self.words)
            .take(coder.shape.halves())
        {
            let lent = self.header_states.take().map_or(0, |first| {
                states.0[..first.len()].copy_from_slice(&first);
                first.len()
            });
            let own: &mut [u8] = bytemuck::cast_slice_mut(&mut states.0[lent..coder.shape.lanes]);
            own.copy_from_slice(input.bytes(own.len())?);
            let bytes = input.bytes(2 * *count)?.as_chunks().0;
            map(level, bytes, at_least(words, *count + LANES), |_, bytes| {
                u16::from_le_bytes(bytes).into()
            });
        }
        let len = tables.roots.len().next_power_of_two() << tables.precision;
        let (slots, words) = (at_least(&mut self.slots, len + SLOTS_AT_ONCE), &self.words);
        let whole = dispatch!(level, simd => {
            fill_slots(simd, tables, slots);
            decode(Setup::new(simd, coder, tables, &slots[..len]), starts, words, residuals, classes)
        });
        ensure(whole, "a rANS stream does not end where it began")
    }
}

#[inline(always)]
fn fill_slots<S: Simd>(simd: S, tables: &Tables, slots: &mut [u32]) {
    let places = u32x16::from_fn(simd, |lane| lane as u32) << 8;
    for table in 0..tables.roots.len() {
        let slots = &mut slots[table << tables.precision..];
        tables.frequencies(
            table,
            #[inline(always)]
            |token, start, frequency| {
                // Whole blocks are stored; the next token overwrites the excess.
                let mut entries = places + ((frequency - 1) << 20 | token);
                let (mut place, end) = (start as usize, (start + frequency) as usize);
                while place < end {
                    for slots in slots[place..][..SLOTS_AT_ONCE].as_chunks_mut().0 {
                        entries.store_array(slots);
                        entries += (LANES as u32) << 8;
                    }
                    place += SLOTS_AT_ONCE;
                }
            },
        );
    }
}

/// Decodes from each half's states and number of words, and says whether both end as they should.
#[inline(always)]
fn decode<S: Simd>(
    setup: Setup<S>,
    starts: [(Row, usize); 2],
    words: &[Vec<u32>; 2],
    residuals: &mut [Row],
    classes: &mut [Row],
) -> bool {
    let (simd, shape) = (setup.of_context.simd, setup.coder.shape);
    let mut first = Half {
        state: starts[0].0.load(simd),
        mean: u32x16::splat(simd, 0),
        floor: shape.used(simd) & FLOOR,
        words: &words[0],
        read: 0,
        row: 0,
    };
    let mut second = Half {
        state: starts[1].0.load(simd),
        words: &words[1],
        row: shape.first_half(),
        ..first
    };
    while second.row < shape.rows {
        take_rows(setup, [&mut first, &mut second], residuals, classes);
    }
    while first.row < shape.first_half() {
        take_rows(setup, [&mut first], residuals, classes);
    }
    first.has_ended(starts[0].1) && second.has_ended(starts[1].1)
}

/// Decodes the next row of each half, step by step side by side, so that their waits overlap.
#[inline(always)]
fn take_rows<S: Simd, const N: usize>(
    setup: Setup<S>,
    halves: [&mut Half<S>; N],
    residuals: &mut [Row],
    classes: &mut [Row],
) {
    let Setup {
        coder, precision, ..
    } = setup;
    let Coder {
        tokens, contexts, ..
    } = coder;
    let [mut indices, mut entries, mut raw] = [[u32x16::splat(setup.of_context.simd, 0); N]; 3];
    for i in 0..N {
        let table = setup.table(coder.context(halves[i].mean, halves[i].row));
        indices[i] = (table << precision) | (halves[i].state & ((1 << precision) - 1));
    }
    for i in 0..N {
        // Only sequences in sixteen lanes have two halves.
        entries[i] = if N == 2 {
            gather(setup.entries, indices[i])
        } else {
            setup.entry(indices[i])
        };
    }
    for i in 0..N {
        let (entry, quotient) = (entries[i], halves[i].state >> precision);
        halves[i].refill((entry >> 20) * quotient + (quotient + ((entry >> 8) & 0xFFF)));
        halves[i].mean = contexts.advance(halves[i].mean, entry & 0xFF);
    }
    if setup.most_raw_bits > 0 {
        for i in 0..N {
            raw[i] = halves[i].take_bits(tokens.raw_bits(entries[i] & 0xFF).min(WORD_BITS));
        }
    }
    for i in 0..N {
        let counts = tokens.raw_bits(entries[i] & 0xFF);
        if setup.is_long(counts) {
            raw[i] |= halves[i].take_bits(counts.max(WORD_BITS) - WORD_BITS) << WORD_BITS;
        }
    }
    for i in 0..N {
        let (token, row) = (entries[i] & 0xFF, halves[i].row);
        residuals[row].store(tokens.residual(token, raw[i]));
        if let Some(classes) = classes.get_mut(row) {
            classes.store(contexts.class(token));
        }
        halves[i].row += 1;
    }
}

struct Half<'a, S: Simd> {
    state: u32x16<S>,
    /// The running mean of the tokens.
    mean: u32x16<S>,
    /// [`FLOOR`] in the lanes in use, and 0 in the others, which therefore take no words.
    floor: u32x16<S>,
    words: &'a [u32],
    read: usize,
    row: usize,
}

impl<S: Simd> Half<'_, S> {
    #[inline(always)]
    fn refill(&mut self, state: u32x16<S>) {
        let empty = state.simd_lt(self.floor);
        let Some(words) = self.words.get(self.read..).and_then(<[u32]>::first_chunk) else {
            // The count of words taken is already too high, which is checked afterwards.
            return;
        };
        let (words, count) = unpack(state.simd, words, empty);
        self.read += count;
        self.state = empty.select(state << WORD_BITS, state) | words;
    }

    #[inline(always)]
    fn take_bits(&mut self, count: u32x16<S>) -> u32x16<S> {
        let bits = low_bits(self.state, count);
        self.refill(self.state >> count);
        bits
    }

    #[inline(always)]
    fn has_ended(&self, words: usize) -> bool {
        self.read == words && (self.state.simd_eq(FLOOR) | self.floor.simd_eq(0)).all_true()
    }
}
