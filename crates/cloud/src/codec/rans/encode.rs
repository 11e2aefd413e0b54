//! The encoder, which goes through the rows backwards.

use fearless_simd::{Level, dispatch, f32x16, i32x16, mask32x16, prelude::*, u32x16};

use super::{Coder, FLOOR, Setup, WORD_BITS, at_least, low_bits, most_words};
use crate::codec::{
    bits::BitWriter,
    lanes::{LANES, Row},
    simd::{pack_reversed, to_float, vectorised},
    tables::Tables,
    tokens::ALPHABET,
};

#[derive(Default)]
pub(in crate::codec) struct RansEncoder {
    /// For each table and token, `frequency << 16 | first slot`.
    entries: Vec<u32>,
    /// Each half's words, in 32 bits as the lanes give them.
    words: [Vec<u32>; 2],
}

impl RansEncoder {
    /// Writes `residuals`, tokenised as `codes`. Returns where in `out` the first states lie.
    pub(in crate::codec) fn write(
        &mut self,
        level: Level,
        coder: Coder,
        tables: &Tables,
        (residuals, codes): (&[Row], &[Row]),
        out: &mut BitWriter,
    ) -> usize {
        let entries = at_least(
            &mut self.entries,
            tables.roots.len().next_power_of_two() * ALPHABET,
        );
        let most = most_words(coder.shape) + LANES;
        let mut words = self.words.each_mut().map(|words| at_least(words, most));
        for table in 0..tables.roots.len() {
            tables.frequencies(table, |token, start, frequency| {
                entries[table * ALPHABET + token as usize] = frequency << 16 | start;
            });
        }
        let ends = dispatch!(level, simd => encode(Setup::new(simd, coder, tables, entries), residuals, codes, &mut words));
        let ends = &ends[..coder.shape.halves()];
        ends.iter()
            .for_each(|&(_, written)| out.number(written as u64));
        let bytes = out.aligned();
        let first_states = bytes.len();
        for ((states, written), words) in ends.iter().zip(words) {
            bytes.extend_from_slice(bytemuck::cast_slice(&states.0[..coder.shape.lanes]));
            let start = bytes.len();
            bytes.resize(start + 2 * written, 0);
            vectorised!(
                level,
                reverse_into(&words[..*written], bytes[start..].as_chunks_mut().0)
            );
        }
        first_states
    }
}

#[inline(always)]
fn reverse_into(words: &[u32], bytes: &mut [[u8; 2]]) {
    for (bytes, &word) in bytes.iter_mut().zip(words.iter().rev()) {
        *bytes = (word as u16).to_le_bytes();
    }
}

/// Returns each half's final states and its number of words.
#[inline(always)]
fn encode<S: Simd>(
    setup: Setup<S>,
    residuals: &[Row],
    codes: &[Row],
    [words, more_words]: &mut [&mut [u32]; 2],
) -> [(Row, usize); 2] {
    let (shape, split) = (setup.coder.shape, setup.coder.shape.first_half());
    let used = shape.used(setup.of_context.simd);
    let mut first = Half {
        state: used & FLOOR,
        used: used.simd_ne(0),
        words,
        written: 0,
    };
    let mut second = Half {
        words: more_words,
        ..first
    };
    for row in (0..split).rev() {
        first.put_row(setup, &residuals[row], &codes[row]);
        if split + row < shape.rows {
            second.put_row(setup, &residuals[split + row], &codes[split + row]);
        }
    }
    [
        (Row(first.state.to_array()), first.written),
        (Row(second.state.to_array()), second.written),
    ]
}

struct Half<'a, S: Simd> {
    state: u32x16<S>,
    used: mask32x16<S>,
    /// The words in reverse.
    words: &'a mut [u32],
    written: usize,
}

impl<S: Simd> Half<'_, S> {
    #[inline(always)]
    fn put_row(&mut self, setup: Setup<S>, residual: &Row, code: &Row) {
        let (tokens, code) = (setup.coder.tokens, code.load(self.state.simd));
        let (token, context) = (code & 0xFF, code >> 8);
        if setup.most_raw_bits > 0 {
            let raw = tokens.fold(residual.load(code.simd)) >> tokens.sign_bits();
            let counts = tokens.raw_bits(token);
            if setup.is_long(counts) {
                self.put_bits(raw >> WORD_BITS, counts.max(WORD_BITS) - WORD_BITS);
            }
            self.put_bits(raw, counts.min(WORD_BITS));
        }
        let entry = setup.entry((setup.table(context) << 8) | token);
        self.put_token(entry & 0xFFFF, entry >> 16, setup.precision);
    }

    #[inline(always)]
    fn spill(&mut self, full: mask32x16<S>) {
        let full = full & self.used;
        let words = self.words[self.written..].first_chunk_mut();
        self.written += pack_reversed(self.state, full, words.expect("there are words to spare"));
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
