//! Floats as a sign and a magnitude without the zeros that all of them end in.
//!
//! Floats that were once narrower end in zeros, which the order-preserving form turns into ones
//! wherever the sign is set. And noise around 0, as in splats and normals, lies in two clusters far
//! apart in that form, but in one when the sign is the lowest bit.

use fearless_simd::Level;

use super::{
    bits::{BitReader, BitWriter},
    decimal::BIAS,
    simd::{update, vectorised},
};
use crate::Type;

#[derive(Clone, Copy, Debug)]
pub(super) struct Magnitudes {
    /// The number of +0.
    zero: u64,
    trailing_zeros: u32,
    sign_is_lowest: bool,
}

#[inline(always)]
fn magnitude(zero: u64, number: u64) -> u64 {
    if number < zero {
        zero - 1 - number
    } else {
        number - zero
    }
}

impl Magnitudes {
    fn zero(kind: Type) -> u64 {
        1 << (8 * kind.size() - 1)
    }

    /// The form for `numbers`, if their signs differ and it helps.
    pub(super) fn detect(level: Level, kind: Type, numbers: &[u64]) -> Option<Self> {
        let zero = Self::zero(kind);
        let (all, turns) = vectorised!(level, survey(zero, numbers));
        let trailing_zeros = (all | zero).trailing_zeros();
        let sign_is_lowest = turns > numbers.len() as u64 / 6;
        (sign_is_lowest || (turns > 0 && trailing_zeros > 0)).then_some(Self {
            zero,
            trailing_zeros,
            sign_is_lowest,
        })
    }

    pub(super) fn split(self, level: Level, numbers: &mut [u64]) {
        update(level, numbers, move |number| {
            let (short, negative) = (
                magnitude(self.zero, number) >> self.trailing_zeros,
                number < self.zero,
            );
            match (self.sign_is_lowest, negative) {
                (true, _) => short << 1 | u64::from(negative),
                (false, true) => !short ^ BIAS,
                (false, false) => short ^ BIAS,
            }
        });
    }

    pub(super) fn join(self, level: Level, codes: &mut [u64]) {
        update(level, codes, move |code| {
            let (short, negative) = if self.sign_is_lowest {
                (code >> 1, code & 1 == 1)
            } else {
                (magnitude(BIAS, code), code < BIAS)
            };
            let long = short << self.trailing_zeros;
            self.zero.wrapping_add(if negative { !long } else { long })
        });
    }

    pub(super) fn write(self, out: &mut BitWriter) {
        out.bits(self.trailing_zeros.into(), 6);
        out.flag(self.sign_is_lowest);
    }

    pub(super) fn read(kind: Type, input: &mut BitReader) -> Self {
        Self {
            zero: Self::zero(kind),
            trailing_zeros: input.bits(6),
            sign_is_lowest: input.flag(),
        }
    }
}

/// The bits that any magnitude has, and how often the sign changes.
#[inline(always)]
fn survey(zero: u64, numbers: &[u64]) -> (u64, u64) {
    let (mut all, mut turns) = (magnitude(zero, numbers[0]), 0);
    for (&before, &number) in numbers.iter().zip(&numbers[1..]) {
        all |= magnitude(zero, number);
        turns += u64::from((before ^ number) & zero != 0);
    }
    (all, turns)
}
