//! A depth camera's x and y, as a pixel index and a correction in units of the last place.
//!
//! Such a camera computes `x = (column - centre) / focal length * z`, so `x / z` lies on a grid.

use fearless_simd::Level;

use super::{
    bits::{BitReader, BitWriter},
    decimal::{BIAS, nearest_integer},
    numbers::{float_of, number_of},
    simd::{map, vectorised},
};
use crate::Type;

const SAMPLES: usize = 384;
/// Ratios nearer than this are one pixel's; the next pixel is at least ten times as far.
const SAME_PIXEL: f64 = 2e-6;

/// The grid of the ratios between one axis and the depth.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pixels {
    kind: Type,
    step: f64,
    offset: f64,
}

impl Pixels {
    /// Fits a grid to a sample of the floats, if they all lie on one.
    pub(super) fn detect(kind: Type, numbers: &[u64], depths: &[u64]) -> Option<Self> {
        let sample = numbers
            .iter()
            .zip(depths)
            .step_by((numbers.len() / SAMPLES) | 1);
        let ratios = sample.map(|(&number, &depth)| float_of(kind, number) / float_of(kind, depth));
        let mut ratios: Vec<_> = ratios.filter(|ratio| ratio.is_finite()).collect();
        ratios.sort_unstable_by(f64::total_cmp);
        let gaps = ratios.windows(2).map(|pair| pair[1] - pair[0]);
        let apart = gaps.clone().filter(|&gap| gap > SAME_PIXEL);
        let step = apart.clone().reduce(f64::min)?;
        if step < 10.0 * SAME_PIXEL || apart.count() < 4 {
            return None;
        }

        // Least squares, weighted by precision: floats are finest near the optical axis.
        let (mut pixel, mut sums) = (0.0, [0.0; 5]);
        for (gap, &ratio) in gaps.zip(&ratios[1..]) {
            let pixels = nearest_integer(gap / step)? as f64;
            if (gap / step - pixels).abs() > 0.02 {
                return None;
            }
            pixel += pixels;
            let weight = 1.0 / (ratio * ratio + step * step);
            let terms = [1.0, pixel, pixel * pixel, ratio, pixel * ratio];
            sums.iter_mut()
                .zip(terms)
                .for_each(|(sum, term)| *sum += weight * term);
        }
        let [n, p, pp, r, pr] = sums;
        let step = (n * pr - p * r) / (n * pp - p * p);
        let offset = (r - step * p) / n;
        (step.is_normal() && offset.is_finite()).then_some(Self { kind, step, offset })
    }

    #[inline(always)]
    fn number(self, biased: u64, depth: u64) -> u64 {
        let float =
            ((biased ^ BIAS) as i64 as f64 * self.step + self.offset) * float_of(self.kind, depth);
        // The bits of a computed NaN differ between CPUs.
        number_of(self.kind, if float.is_finite() { float } else { 0.0 })
    }

    /// Turns `numbers` into corrections, and sets the pixels' `indices`.
    pub(super) fn split(
        self,
        level: Level,
        depths: &[u64],
        numbers: &mut [u64],
        indices: &mut Vec<u64>,
    ) {
        depths.clone_into(indices);
        map(level, numbers, indices, move |depth, number| {
            let ratio = float_of(self.kind, number) / float_of(self.kind, depth);
            nearest_integer((ratio - self.offset) / self.step).unwrap_or(0) as u64 ^ BIAS
        });
        vectorised!(level, self.correct(depths, indices, numbers));
    }

    #[inline(always)]
    fn correct(self, depths: &[u64], indices: &[u64], numbers: &mut [u64]) {
        for ((number, &index), &depth) in numbers.iter_mut().zip(indices).zip(depths) {
            *number = number.wrapping_sub(self.number(index, depth)) ^ BIAS;
        }
    }

    /// Turns `indices` back into numbers.
    pub(super) fn join(
        self,
        level: Level,
        depths: &[u64],
        corrections: &[u64],
        indices: &mut [u64],
    ) {
        map(level, depths, indices, move |index, depth| {
            self.number(index, depth)
        });
        map(level, corrections, indices, |number, correction| {
            number.wrapping_add(correction ^ BIAS)
        });
    }

    pub(super) fn write(self, out: &mut BitWriter) {
        out.number(self.step.to_bits());
        out.number(self.offset.to_bits());
    }

    pub(super) fn read(kind: Type, input: &mut BitReader) -> Self {
        Self {
            kind,
            step: f64::from_bits(input.number()),
            offset: f64::from_bits(input.number()),
        }
    }
}
