//! Floats that lie on a decimal grid, as a grid index and a correction in units of the last place.

use fearless_simd::Level;

use super::{
    bits::{BitReader, BitWriter, bit_length, zigzag},
    numbers::{float_of, number_of},
    simd::map,
};
use crate::Type;

/// Indices and corrections are signed; adding this makes them numbers that sort alike.
pub(super) const BIAS: u64 = 1 << 63;
const SAMPLES: usize = 48;
const GLANCE_STRIDE: usize = 6;

/// The nearest integer to a float below 2^50, in a way that vectorises.
#[inline(always)]
pub(super) fn nearest_integer(float: f64) -> Option<i64> {
    /// Adding this leaves the rounded value in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let rounded = (float + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i64;
    (float.abs() < (1u64 << 50) as f64).then_some(rounded)
}

/// How the source seems to have turned an index into a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Recipe {
    /// As parsing text does.
    Divide,
    Multiply,
    DivideToSingle,
    MultiplyInSingle,
}

impl Recipe {
    const ALL: [Self; 4] = [
        Self::Divide,
        Self::Multiply,
        Self::DivideToSingle,
        Self::MultiplyInSingle,
    ];
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Decimal {
    kind: Type,
    digits: u32,
    /// 10^`digits`, which is exact.
    power: f64,
    recipe: Recipe,
}

impl Decimal {
    fn new(kind: Type, digits: u32, recipe: Recipe) -> Self {
        Self {
            kind,
            digits,
            power: 10u64.pow(digits) as f64,
            recipe,
        }
    }

    /// The grid that saves the most on a sample of `numbers`, if any saves two bits each.
    pub(super) fn detect(kind: Type, numbers: &[u64]) -> Option<Self> {
        let sample = numbers
            .iter()
            .copied()
            .step_by((numbers.len() / SAMPLES) | 1);
        // Zero lies on every grid, and says nothing of the others.
        let sample: Vec<_> = sample
            .filter(|&number| float_of(kind, number).is_normal())
            .collect();
        let plain_grids = || (0..10).map(|digits| Self::new(kind, digits, Recipe::Divide));
        // Most floats lie on no grid, which a few of them show.
        let few = Vec::from_iter(sample.iter().copied().step_by(GLANCE_STRIDE));
        Self::best(plain_grids(), &few, 1)?;
        let grid = Self::best(plain_grids(), &sample, 2)?;
        Self::best(
            Recipe::ALL
                .into_iter()
                .map(|recipe| Self { recipe, ..grid }),
            &sample,
            2,
        )
    }

    /// The first of the grids that save the most on `sample`, if that is over `least` bits each.
    fn best(grids: impl Iterator<Item = Self>, sample: &[u64], least: usize) -> Option<Self> {
        let saving = |grid: Self| (sample.iter().map(|&n| grid.saving(n)).sum::<i32>(), grid);
        let best = grids
            .map(saving)
            .reduce(|best, next| if next.0 > best.0 { next } else { best })?;
        (best.0 > (least * sample.len()) as i32).then_some(best.1)
    }

    /// The bits between neighbours on the grid, less those of the correction.
    fn saving(self, number: u64) -> i32 {
        let Some(index) = self.index(number) else {
            return 0;
        };
        let outward = if index < 0 { index - 1 } else { index + 1 };
        let gap = self.number(index).abs_diff(self.number(outward));
        let correction = zigzag(number.wrapping_sub(self.number(index)) as i64);
        bit_length(gap >> 1) as i32 - bit_length(correction) as i32 - i32::from(correction != 0)
    }

    #[inline(always)]
    fn index(self, number: u64) -> Option<i64> {
        nearest_integer(float_of(self.kind, number) * self.power)
    }

    #[inline(always)]
    fn number(self, index: i64) -> u64 {
        let (index, step) = (index as f64, 1.0 / self.power);
        let float = match self.recipe {
            Recipe::Divide => index / self.power,
            Recipe::Multiply => index * step,
            Recipe::DivideToSingle => ((index / self.power) as f32).into(),
            Recipe::MultiplyInSingle => (index as f32 * step as f32).into(),
        };
        number_of(self.kind, float)
    }

    /// Sets `indices` and `corrections` from `numbers`. A float off any grid takes the first index.
    pub(super) fn split(
        self,
        level: Level,
        numbers: &[u64],
        indices: &mut Vec<u64>,
        corrections: &mut Vec<u64>,
    ) {
        let fallback = numbers
            .iter()
            .find_map(|&number| self.index(number))
            .unwrap_or(0);
        indices.resize(numbers.len(), 0);
        numbers.clone_into(corrections);
        map(level, numbers, indices, move |_, number| {
            self.index(number).unwrap_or(fallback) as u64 ^ BIAS
        });
        map(level, indices, corrections, move |number, index| {
            number.wrapping_sub(self.number((index ^ BIAS) as i64)) ^ BIAS
        });
    }

    /// Turns `indices` back into numbers.
    pub(super) fn join(self, level: Level, indices: &mut [u64], corrections: &[u64]) {
        map(level, corrections, indices, move |index, correction| {
            self.number((index ^ BIAS) as i64)
                .wrapping_add(correction ^ BIAS)
        });
    }

    pub(super) fn write(self, out: &mut BitWriter) {
        out.bits(self.digits.into(), 4);
        out.bits(self.recipe as u64, 2);
    }

    pub(super) fn read(kind: Type, input: &mut BitReader) -> Self {
        Self::new(kind, input.bits(4), Recipe::ALL[input.bits(2) as usize])
    }
}
