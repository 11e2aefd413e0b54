//! The decoder.

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use super::{Coder, FLOOR, MAX_WORDS, Setup, WORD_BITS, Words, low_bits, zeroed};
use crate::{
    Result,
    codec::{
        bits::{BitReader, ensure},
        lanes::{LANES, Row},
        simd::{gather, map},
        tables::{MAX_SLOTS, Tables},
    },
};

pub(in crate::codec) struct RansDecoder {
    /// For each slot, `frequency - 1 << 20 | place among its token's slots << 8 | token`.
    slots: Box<[u32; MAX_SLOTS + LANES]>,
    words: [Box<Words>; 2],
    /// States from the chunk's header, which the next sequence takes as its first.
    pub(in crate::codec) header_states: Option<[u32; 4]>,
}

impl RansDecoder {
    pub(in crate::codec) fn new() -> Self {
        Self {
            slots: zeroed(),
            words: [zeroed(), zeroed()],
            header_states: None,
        }
    }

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
            *count = input.count(MAX_WORDS, "rANS words")?;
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
            map(level, bytes, &mut words[..], |_, bytes| {
                u16::from_le_bytes(bytes).into()
            });
        }
        let Self { slots, words, .. } = self;
        let whole = dispatch!(level, simd => {
            fill_slots(simd, tables, &mut slots[..]);
            let slots = slots.first_chunk().expect("there are slots to spare");
            decode(Setup::new(simd, coder, tables, slots), starts, words, residuals, classes)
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
                // Whole vectors are stored; the next token overwrites the excess.
                let mut entries = places + ((frequency - 1) << 20 | token);
                let len = (frequency as usize).next_multiple_of(LANES);
                for slots in slots[start as usize..][..len].as_chunks_mut().0 {
                    entries.store_array(slots);
                    entries += (LANES as u32) << 8;
                }
            },
        );
    }
}

/// Decodes from each half's states and number of words, and says whether both end as they should.
#[inline(always)]
fn decode<S: Simd>(
    setup: Setup<S, MAX_SLOTS>,
    starts: [(Row, usize); 2],
    words: &[Box<Words>; 2],
    residuals: &mut [Row],
    classes: &mut [Row],
) -> bool {
    let (simd, shape, split) = (
        setup.of_context.simd,
        setup.coder.shape,
        setup.coder.shape.first_half(),
    );
    let (floor, mean) = (shape.used(simd) & FLOOR, u32x16::splat(simd, 0));
    let mut first = Half {
        state: starts[0].0.load(simd),
        mean,
        floor,
        words: &words[0],
        read: 0,
    };
    let mut second = Half {
        state: starts[1].0.load(simd),
        words: &words[1],
        ..first
    };
    for row in 0..split {
        first.take_row(setup, row, residuals, classes);
        if split + row < shape.rows {
            second.take_row(setup, split + row, residuals, classes);
        }
    }
    first.has_ended(starts[0].1) && second.has_ended(starts[1].1)
}

struct Half<'a, S: Simd> {
    state: u32x16<S>,
    /// The running mean of the tokens.
    mean: u32x16<S>,
    /// [`FLOOR`] in the lanes in use, and 0 in the others, which therefore take no words.
    floor: u32x16<S>,
    words: &'a Words,
    read: usize,
}

impl<S: Simd> Half<'_, S> {
    #[inline(always)]
    fn take_row(
        &mut self,
        setup: Setup<S, MAX_SLOTS>,
        row: usize,
        residuals: &mut [Row],
        classes: &mut [Row],
    ) {
        let Coder {
            tokens, contexts, ..
        } = setup.coder;
        let table = setup.table(setup.coder.context(self.mean, row));
        let slot = self.state & ((1 << setup.precision) - 1);
        let entry = gather(setup.entries, (table << setup.precision) | slot);
        let (token, quotient) = (entry & 0xFF, self.state >> setup.precision);
        self.refill((entry >> 20) * quotient + (quotient + ((entry >> 8) & 0xFFF)));
        self.mean = contexts.advance(self.mean, token);

        let mut raw = u32x16::splat(token.simd, 0);
        if setup.most_raw_bits > 0 {
            let counts = tokens.raw_bits(token);
            raw = self.take_bits(counts.min(WORD_BITS));
            if setup.is_long(counts) {
                raw |= self.take_bits(counts.max(WORD_BITS) - WORD_BITS) << WORD_BITS;
            }
        }
        residuals[row].store(tokens.residual(token, raw));
        if let Some(classes) = classes.get_mut(row) {
            classes.store(contexts.class(token));
        }
    }

    #[inline(always)]
    fn refill(&mut self, state: u32x16<S>) {
        let empty = state.simd_lt(self.floor);
        // Past the end any words will do, since the count is checked afterwards.
        let words = &self.words[self.read % MAX_WORDS..][..LANES];
        let words = u32x16::from_slice(state.simd, words).expand(empty);
        self.read += empty.to_bitmask().count_ones() as usize;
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
