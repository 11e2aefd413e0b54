//! Splits residuals into a token and raw bits, and picks each token's context.

use fearless_simd::{prelude::*, u32x16};

use super::{
    bits::{BitReader, BitWriter, ensure},
    simd::to_float,
};
use crate::Result;

pub(super) const ALPHABET: usize = 256;
/// How many contexts a sequence has before they are merged into tables.
pub(super) const CONTEXTS: usize = 64;
/// How many classes a sequence sorts its points into, for later ones to use as context.
pub(super) const CLASSES: u32 = 8;

/// A token holds a residual's length and leading bits; the bits below those are stored raw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tokens {
    /// Whether residuals are signed, and zigzag coded.
    pub(super) signed: bool,
    /// Whether the token also holds the lowest bit, which is then the sign.
    pub(super) keeps_sign: bool,
    /// How many bits after the leading one the token holds, from 1 to 7.
    pub(super) mantissa: u32,
}

impl Tokens {
    /// Numbers below 256 as they are.
    pub(super) const SYMBOLS: Self = Self {
        signed: false,
        keeps_sign: false,
        mantissa: 7,
    };
    pub(super) const UNSIGNED: Self = Self {
        signed: false,
        keeps_sign: false,
        mantissa: 3,
    };

    /// Signed residuals. Telling the signs apart doubles the tables, which only long sequences repay.
    pub(super) fn signed(len: usize) -> Self {
        Self {
            signed: true,
            keeps_sign: len >= 2048,
            mantissa: 2,
        }
    }

    #[inline(always)]
    pub(super) fn sign_bits(self) -> u32 {
        self.keeps_sign.into()
    }

    /// How many tokens stand for 32-bit residuals.
    pub(super) fn alphabet(self) -> usize {
        let lengths = 33 - self.sign_bits() - self.mantissa;
        ((lengths << (self.mantissa + self.sign_bits())) as usize).min(ALPHABET)
    }

    /// The residual as an unsigned code.
    #[inline(always)]
    pub(super) fn fold<S: Simd>(self, residual: u32x16<S>) -> u32x16<S> {
        if self.signed {
            (residual << 1) ^ (residual.cast_signed() >> 31).cast_unsigned()
        } else {
            residual
        }
    }

    #[inline(always)]
    pub(super) fn token<S: Simd>(self, residual: u32x16<S>) -> u32x16<S> {
        let code = self.fold(residual);
        let magnitude = code >> self.sign_bits();
        // Halved to convert as signed, and with a bit cleared so that it cannot round up.
        let half = (magnitude >> 1) & !(magnitude >> 9);
        let exponent = to_float(half).bitcast::<u32x16<S>>() >> 23;
        let raw = exponent.max(126 + self.mantissa) - (126 + self.mantissa);
        (((raw << self.mantissa) + (magnitude >> raw)) << self.sign_bits())
            | (code & self.sign_bits())
    }

    /// How many raw bits follow `token`.
    #[inline(always)]
    pub(super) fn raw_bits<S: Simd>(self, token: u32x16<S>) -> u32x16<S> {
        (token >> (self.mantissa + self.sign_bits())).max(1) - 1
    }

    #[inline(always)]
    pub(super) fn residual<S: Simd>(self, token: u32x16<S>, raw: u32x16<S>) -> u32x16<S> {
        let raw_bits = self.raw_bits(token);
        let leading = (token >> self.sign_bits()) - (raw_bits << self.mantissa);
        let code = (((leading << raw_bits) | raw) << self.sign_bits()) | (token & self.sign_bits());
        if self.signed {
            (code >> 1) ^ (!(code & 1) + 1)
        } else {
            code
        }
    }

    pub(super) fn write(self, out: &mut BitWriter) {
        out.flag(self.signed);
        out.flag(self.keeps_sign);
        out.bits(self.mantissa.into(), 3);
    }

    pub(super) fn read(input: &mut BitReader) -> Result<Self> {
        let tokens = Self {
            signed: input.flag(),
            keeps_sign: input.flag(),
            mantissa: input.bits(3),
        };
        ensure(tokens.mantissa > 0, "tokens have no mantissa")?;
        Ok(tokens)
    }
}

/// Turns a running mean of a lane's tokens, in sixteenths, into a small context number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Contexts {
    /// Each token moves the mean by 2^-`memory` of the way, from 0 to 3.
    pub(super) memory: u32,
    /// The token at which context 0 starts.
    pub(super) low: u32,
    /// Contexts per 256 tokens, below 1024.
    pub(super) scale: u32,
}

impl Contexts {
    /// The context is the previous token.
    pub(super) const PREVIOUS: Self = Self {
        memory: 0,
        low: 0,
        scale: 256,
    };

    /// Every token has context 0.
    pub(super) const NONE: Self = Self {
        memory: 2,
        low: 0,
        scale: 0,
    };

    /// Spreads the classes over the tokens from `low` to `high`.
    pub(super) fn between(low: u32, high: u32) -> Self {
        Self {
            memory: 2,
            low,
            scale: CLASSES * 256 / (high - low).max(3),
        }
    }

    #[inline(always)]
    pub(super) fn advance<S: Simd>(self, mean: u32x16<S>, token: u32x16<S>) -> u32x16<S> {
        mean - (mean >> self.memory) + (token << (4 - self.memory))
    }

    #[inline(always)]
    fn step<S: Simd>(self, mean: u32x16<S>, steps: u32) -> u32x16<S> {
        (((mean.max(self.low << 4) - (self.low << 4)) * self.scale) >> 12).min(steps - 1)
    }

    /// The lane's own part of the next token's context.
    #[inline(always)]
    pub(super) fn own<S: Simd>(self, mean: u32x16<S>, has_side: bool) -> u32x16<S> {
        self.step(
            mean,
            if has_side {
                CLASSES
            } else {
                self.count(false) as u32
            },
        )
    }

    /// How many contexts there are.
    #[inline(always)]
    pub(super) fn count(self, has_side: bool) -> usize {
        if has_side || self.memory == 0 {
            CONTEXTS
        } else {
            CLASSES as usize
        }
    }

    /// The class of the point whose token is `token`.
    #[inline(always)]
    pub(super) fn class<S: Simd>(self, token: u32x16<S>) -> u32x16<S> {
        self.step(token << 4, CLASSES)
    }

    pub(super) fn write(self, out: &mut BitWriter) {
        out.bits(self.memory.into(), 2);
        out.bits(self.low.into(), 8);
        out.bits(self.scale.into(), 10);
    }

    pub(super) fn read(input: &mut BitReader) -> Self {
        Self {
            memory: input.bits(2),
            low: input.bits(8),
            scale: input.bits(10),
        }
    }
}
