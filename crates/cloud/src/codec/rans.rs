//! Interleaved rANS on 16-bit words, one state for each lane.
//!
//! Raw bits pass through the same states as the tokens, so a row needs no other bookkeeping.

use fearless_simd::{Level, dispatch, f32x16, i32x16, mask32x16, prelude::*, u8x64, u32x16};

use super::{
    bits::ensure,
    lanes::{LANES, Row, Shape},
    simd::{gather, to_float},
    tables::{MAX_SLOTS, MAX_TABLES, Tables},
    tokens::{ALPHABET, Contexts, Tokens},
};
use crate::Result;

const WORD_BITS: u32 = 16;
/// The least state, at which encoding starts and decoding ends.
const FLOOR: u32 = 1 << WORD_BITS;

/// A value takes at most three words.
const MAX_WORDS: usize = (3 * crate::MAX_CHUNK_POINTS).next_power_of_two();

/// The buffers of the coder. Words are held in 32 bits, as the lanes take them.
#[derive(Default)]
pub(super) struct Rans {
    pub(super) tables: Tables,
    entries: Vec<u32>,
    words: Vec<u32>,
    written: usize,
}

/// How the residuals of one sequence are coded, apart from the tables.
#[derive(Clone, Copy)]
pub(super) struct Coder<'a> {
    pub(super) shape: Shape,
    pub(super) tokens: Tokens,
    pub(super) contexts: Contexts,
    /// The classes of the points in another sequence, or nothing.
    pub(super) side: &'a [Row],
}

impl Coder<'_> {
    /// Sets `codes` to `context << 8 | token`. Returns the alphabet's size and the raw bits.
    pub(super) fn tokenise(
        self,
        level: Level,
        residuals: &[Row],
        codes: &mut Vec<Row>,
    ) -> (usize, u32) {
        codes.resize(residuals.len(), Row::default());
        dispatch!(level, simd => {
            let used = self.shape.used(simd);
            let [mut mean, mut highest, mut raw_bits] = [u32x16::splat(simd, 0); 3];
            for (index, (code, residual)) in codes.iter_mut().zip(residuals).enumerate() {
                let token = self.tokens.token(residual.load(simd) & used);
                code.store((self.context(mean, index) << 8) | token);
                mean = self.contexts.advance(mean, token);
                highest = highest.max(token);
                raw_bits += self.tokens.raw_bits(token);
            }
            (highest.reduce_max() as usize + 1, raw_bits.reduce_sum())
        })
    }

    pub(super) fn context_count(self) -> usize {
        self.contexts.count(!self.side.is_empty())
    }

    #[inline(always)]
    #[expect(clippy::manual_map, reason = "a closure would not get the SIMD level")]
    fn context<S: Simd>(self, mean: u32x16<S>, row: usize) -> u32x16<S> {
        let side = match self.side.get(row) {
            Some(classes) => Some(classes.load(mean.simd)),
            None => None,
        };
        self.contexts.context(mean, side)
    }

    /// The most raw bits that any token of `tables` has.
    fn most_raw_bits(self, tables: &Tables) -> u32 {
        let last = tables.alphabet as u32 - 1;
        (last >> (self.tokens.mantissa + self.tokens.sign_bits())).saturating_sub(1)
    }
}

/// Room for any sequence's words. Pages that are never used cost nothing.
fn room(words: &mut Vec<u32>) -> &mut [u32; MAX_WORDS + LANES] {
    if words.is_empty() {
        *words = vec![0; MAX_WORDS + LANES];
    }
    words.first_chunk_mut().expect("allocated above")
}

#[inline(always)]
fn table_of<S: Simd>(of_context: u8x64<S>, context: u32x16<S>) -> u32x16<S> {
    of_context
        .swizzle_dyn(context.bitcast::<u8x64<S>>())
        .bitcast::<u32x16<S>>()
        & 0xFF
}

#[inline(always)]
fn low_bits<S: Simd>(value: u32x16<S>, count: u32x16<S>) -> u32x16<S> {
    value & !(u32x16::splat(value.simd, u32::MAX) << count)
}

impl Rans {
    /// Encodes `residuals`, tokenised as `codes`, with [`Self::tables`]. Returns the final states.
    pub(super) fn encode(
        &mut self,
        level: Level,
        coder: Coder,
        residuals: &[Row],
        codes: &[Row],
    ) -> Row {
        let Self {
            tables,
            entries,
            words,
            ..
        } = self;
        entries.resize(MAX_SLOTS + LANES, 0);
        for table in 0..tables.roots.len() {
            tables.frequencies(table, |token, start, frequency| {
                entries[table * ALPHABET + token as usize] = frequency << 16 | start;
            });
        }
        let entries: &[u32; MAX_TABLES * ALPHABET] = entries.first_chunk().expect("resized above");
        let most_raw_bits = coder.most_raw_bits(tables);
        let words = room(words);

        let mut states = Row::default();
        self.written = dispatch!(level, simd => {
            let of_context = u8x64::load_array(simd, tables.of_context);
            let used = coder.shape.used(simd);
            let mut lanes = Encoding { state: used & FLOOR, used: used.simd_ne(0), words, written: 0 };
            for (code, residual) in codes.iter().zip(residuals).rev() {
                let (token, context) = (code.load(simd) & 0xFF, code.load(simd) >> 8);
                if most_raw_bits > 0 {
                    let raw = coder.tokens.fold(residual.load(simd)) >> coder.tokens.sign_bits();
                    let count = coder.tokens.raw_bits(token);
                    if most_raw_bits > WORD_BITS && count.simd_gt(WORD_BITS).any_true() {
                        lanes.put_bits(raw >> WORD_BITS, count.max(WORD_BITS) - WORD_BITS);
                    }
                    lanes.put_bits(raw, count.min(WORD_BITS));
                }
                let entry = gather(entries, (table_of(of_context, context) << 8) | token);
                lanes.put_token(entry & 0xFFFF, entry >> 16, tables.precision);
            }
            states.store(lanes.state);
            lanes.written
        });

        states
    }

    /// How many words [`Self::encode`] made.
    pub(super) fn word_count(&self) -> usize {
        self.written
    }

    /// Appends those words, in the order in which the decoder takes them.
    pub(super) fn write_words(&self, level: Level, out: &mut Vec<u8>) {
        let start = out.len();
        out.resize(start + 2 * self.written, 0);
        dispatch!(level, _simd => {
            for (bytes, &word) in out[start..].as_chunks_mut().0.iter_mut().zip(self.words[..self.written].iter().rev()) {
                *bytes = (word as u16).to_le_bytes();
            }
        });
    }

    /// Decodes `residuals` with [`Self::tables`], and as many rows of `classes` as there are.
    pub(super) fn decode(
        &mut self,
        level: Level,
        coder: Coder,
        (states, bytes): (Row, &[u8]),
        residuals: &mut [Row],
        classes: &mut [Row],
    ) -> Result<()> {
        self.build_slots(level);
        let Self {
            tables,
            entries,
            words,
            ..
        } = self;
        let slots: &[u32; MAX_SLOTS] = entries.first_chunk().expect("the slots were built");
        let (precision, most_raw_bits) = (tables.precision, coder.most_raw_bits(tables));
        let words = room(words);
        let whole = dispatch!(level, simd => {
                    for (word, &bytes) in words.iter_mut().zip(bytes.as_chunks().0) {
                        *word = u16::from_le_bytes(bytes).into();
                    }
                    let of_context = u8x64::load_array(simd, tables.of_context);
                    let used = coder.shape.used(simd);
                    // A copy of the parameters stays in registers.
        let (coder, precision, most_raw_bits) = (coder, precision, most_raw_bits);
        let mut lanes = Decoding { state: states.load(simd), floor: used & FLOOR, words, read: 0 };
                    let mut mean = u32x16::splat(simd, 0);
                    for (index, residual) in residuals.iter_mut().enumerate() {
                        let table = table_of(of_context, coder.context(mean, index));
                        let token = lanes.take_token(slots, table << precision, precision);
                        mean = coder.contexts.advance(mean, token);
                        let mut raw = u32x16::splat(simd, 0);
                        if most_raw_bits > 0 {
                            let count = coder.tokens.raw_bits(token);
                            raw = lanes.take_bits(count.min(WORD_BITS));
                            if most_raw_bits > WORD_BITS && count.simd_gt(WORD_BITS).any_true() {
                                raw |= lanes.take_bits(count.max(WORD_BITS) - WORD_BITS) << WORD_BITS;
                            }
                        }
                        residual.store(coder.tokens.residual(token, raw));
                        if let Some(classes) = classes.get_mut(index) {
                            classes.store(coder.contexts.class(token));
                        }
                    }
                    lanes.read == bytes.len() / 2 && (lanes.state & used).simd_eq(lanes.floor).all_true()
                });
        ensure(whole, "a rANS stream does not end where it began")
    }

    /// Fills each slot with `frequency - 1 << 20 | place among the token's slots << 8 | token`.
    fn build_slots(&mut self, level: Level) {
        let Self {
            tables, entries, ..
        } = self;
        entries.resize(MAX_SLOTS + LANES, 0);
        dispatch!(level, simd => {
            let places = u32x16::from_fn(simd, |lane| lane as u32) << 8;
            for table in 0..tables.roots.len() {
                let slots = &mut entries[table << tables.precision..];
                tables.frequencies(table, #[inline(always)] |token, start, frequency| {
                    // Whole vectors are stored; the next token overwrites the excess.
                    let mut entries = places + ((frequency - 1) << 20 | token);
                    let len = (frequency as usize).next_multiple_of(LANES);
                    for slots in slots[start as usize..][..len].as_chunks_mut().0 {
                        entries.store_array(slots);
                        entries += (LANES as u32) << 8;
                    }
                });
            }
        });
    }
}

struct Encoding<'a, S: Simd> {
    state: u32x16<S>,
    used: mask32x16<S>,
    /// The words in reverse.
    words: &'a mut [u32],
    written: usize,
}

impl<S: Simd> Encoding<'_, S> {
    #[inline(always)]
    fn spill(&mut self, full: mask32x16<S>) {
        let full = full & self.used;
        let words = self.state.reverse().compress(full.reverse());
        words.store_slice(&mut self.words[self.written..][..LANES]);
        self.written += full.to_bitmask().count_ones() as usize;
        self.state = full.select(self.state >> WORD_BITS, self.state);
    }

    #[inline(always)]
    fn put_bits(&mut self, bits: u32x16<S>, count: u32x16<S>) {
        self.spill(
            self.state
                .simd_gt(u32x16::splat(count.simd, u32::MAX) >> count),
        );
        self.state = (self.state << count) | low_bits(bits, count);
    }

    #[inline(always)]
    fn put_token(&mut self, start: u32x16<S>, frequency: u32x16<S>, precision: u32) {
        self.spill(self.state.simd_gt((frequency << (32 - precision)) - 1));
        // The quotient is below 2^22, so floats get it within one.
        let reciprocal = f32x16::splat(start.simd, 1.0) / to_float(frequency);
        let estimate = self.state.to_float::<f32x16<S>>() * reciprocal;
        let quotient = estimate.to_int::<i32x16<S>>().cast_unsigned();
        let remainder = (self.state - quotient * frequency).cast_signed();
        let gap = u32x16::splat(start.simd, 1 << precision) - frequency;
        let state = (quotient << precision) + start + remainder.cast_unsigned();
        let state = remainder.simd_lt(0).select(state - gap, state);
        self.state = remainder
            .simd_ge(frequency.cast_signed())
            .select(state + gap, state);
    }
}

struct Decoding<'a, S: Simd> {
    state: u32x16<S>,
    /// [`FLOOR`] in the lanes in use, and 0 in the others, which therefore take no words.
    floor: u32x16<S>,
    words: &'a [u32; MAX_WORDS + LANES],
    read: usize,
}

impl<S: Simd> Decoding<'_, S> {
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
    fn take_token(
        &mut self,
        slots: &[u32; MAX_SLOTS],
        table: u32x16<S>,
        precision: u32,
    ) -> u32x16<S> {
        let entry = gather(slots, table | (self.state & ((1 << precision) - 1)));
        let quotient = self.state >> precision;
        self.refill((entry >> 20) * quotient + (quotient + ((entry >> 8) & 0xFFF)));
        entry & 0xFF
    }
}
