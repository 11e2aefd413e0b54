//! Interleaved rANS on 16-bit words, one state for each lane.
//!
//! Raw bits pass through the same states as the tokens, so a row needs no other bookkeeping. Each
//! row waits for the one before, mostly for the table, so a long sequence's rows
//! form two halves with states and words of their own, which the CPU overlaps.

mod decode;
mod encode;

pub(super) use decode::RansDecoder;
pub(super) use encode::RansEncoder;
use fearless_simd::{Level, dispatch, prelude::*, u8x64, u32x16};

use super::{
    lanes::{LANES, Row, Shape},
    simd::{gather, gather_four},
    tables::Tables,
    tokens::{CLASSES, Contexts, Tokens},
};

const WORD_BITS: u32 = 16;
/// The least state, at which encoding starts and decoding ends.
const FLOOR: u32 = 1 << WORD_BITS;
/// A value takes at most one word for its token and two for its raw bits.
const MOST_WORDS_A_VALUE: usize = 3;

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
        dispatch!(level, simd => self.tokenise_rows(simd, residuals, codes))
    }

    #[inline(always)]
    fn tokenise_rows<S: Simd>(self, simd: S, residuals: &[Row], codes: &mut [Row]) -> (usize, u32) {
        let (used, zero, second_half) = (
            self.shape.used(simd),
            u32x16::splat(simd, 0),
            self.shape.first_half(),
        );
        let [mut mean, mut highest, mut raw_bits] = [zero; 3];
        for (index, (code, residual)) in codes.iter_mut().zip(residuals).enumerate() {
            if index == second_half {
                mean = zero;
            }
            let token = self.tokens.token(residual.load(simd) & used);
            code.store((self.context(mean, index) << 8) | token);
            mean = self.contexts.advance(mean, token);
            highest = highest.max(token);
            raw_bits += self.tokens.raw_bits(token);
        }
        (highest.reduce_max() as usize + 1, raw_bits.reduce_sum())
    }

    pub(super) fn context_count(self) -> usize {
        self.contexts.count(!self.side.is_empty())
    }

    #[inline(always)]
    fn context<S: Simd>(self, mean: u32x16<S>, row: usize) -> u32x16<S> {
        let own = self.contexts.own(mean, !self.side.is_empty());
        match self.side.get(row) {
            Some(classes) => own + classes.load(mean.simd) * CLASSES,
            None => own,
        }
    }
}

/// What every row of a sequence is coded with. Copies of it stay in registers.
#[derive(Clone, Copy)]
struct Setup<'a, S: Simd> {
    coder: Coder<'a>,
    entries: &'a [u32],
    of_context: u8x64<S>,
    precision: u32,
    /// The most raw bits that any token has.
    most_raw_bits: u32,
}

impl<'a, S: Simd> Setup<'a, S> {
    #[inline(always)]
    fn new(simd: S, coder: Coder<'a>, tables: &Tables, entries: &'a [u32]) -> Self {
        let last = tables.alphabet as u32 - 1;
        Self {
            coder,
            entries,
            of_context: u8x64::load_array(simd, tables.of_context),
            precision: tables.precision,
            most_raw_bits: (last >> (coder.tokens.mantissa + coder.tokens.sign_bits()))
                .saturating_sub(1),
        }
    }

    #[inline(always)]
    fn table(self, context: u32x16<S>) -> u32x16<S> {
        self.of_context
            .swizzle_dyn(context.bitcast::<u8x64<S>>())
            .bitcast::<u32x16<S>>()
            & 0xFF
    }

    #[inline(always)]
    fn entry(self, index: u32x16<S>) -> u32x16<S> {
        if self.coder.shape.lanes == LANES {
            gather(self.entries, index)
        } else {
            gather_four(self.entries, index)
        }
    }

    /// Whether a row with these counts of raw bits needs a second round for them.
    #[inline(always)]
    fn is_long(self, counts: u32x16<S>) -> bool {
        self.most_raw_bits > WORD_BITS && counts.simd_gt(WORD_BITS).any_true()
    }
}

/// The most words that one half of a sequence takes.
fn most_words(shape: Shape) -> usize {
    MOST_WORDS_A_VALUE * shape.lanes * shape.first_half()
}

/// The first `len` entries of a buffer that only grows.
fn at_least(buffer: &mut Vec<u32>, len: usize) -> &mut [u32] {
    if buffer.len() < len {
        // Zeroed pages come from the allocator without being written.
        *buffer = vec![0; len];
    }
    &mut buffer[..len]
}

#[inline(always)]
fn low_bits<S: Simd>(value: u32x16<S>, count: u32x16<S>) -> u32x16<S> {
    value & !(u32x16::splat(value.simd, u32::MAX) << count)
}
