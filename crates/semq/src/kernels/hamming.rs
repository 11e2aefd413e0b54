//! Counts the units that differ between packed rows, without unpacking them.
//!
//! The XOR of two rows is smeared downward, so that a unit's lowest bit is set if any of its bits
//! is. A mask keeps those lowest bits, and a population count adds them up.

use fearless_simd::{dispatch, prelude::*, u8x64, u64x8};

use super::window;
use crate::memory::prefetch;
use crate::{Config, SimdLevel};

const BYTES: usize = 64;

pub(crate) struct Hamming {
    simd: SimdLevel,
    bits: usize,
    width: usize,
    /// The lowest bit of every unit of a row, padded to whole vectors.
    unit_starts: Vec<u8>,
}

impl Hamming {
    pub fn new(simd: SimdLevel, config: Config) -> Self {
        let (bits, width) = (config.bits_per_unit(), config.bytes_per_vector());
        let eight_units = (0..8).fold(0u64, |starts, unit| starts | 1 << (unit * bits));
        let mut unit_starts = eight_units.to_le_bytes()[..bits].repeat(width.div_ceil(bits));
        unit_starts.truncate(width);
        unit_starts[width - 1] &= !crate::rules::padding_mask(config);
        unit_starts.resize(width.next_multiple_of(BYTES), 0);
        Self {
            simd,
            bits,
            width,
            unit_starts,
        }
    }

    /// Writes the distance between the rows of `a` and `b`, for as many rows as `out` has room.
    pub fn distances(&self, a: &[u8], b: &[u8], out: &mut [u32]) {
        self.dispatch(a, self.width, b, out);
    }

    /// Writes the distance from the first row of `one` to each row of `many`.
    pub fn distances_to(&self, one: &[u8], many: &[u8], out: &mut [u32]) {
        self.dispatch(one, 0, many, out);
    }

    fn dispatch(&self, a: &[u8], a_stride: usize, b: &[u8], out: &mut [u32]) {
        // Constant shifts are much cheaper, so the usual widths get code of their own.
        dispatch!(self.simd.0, simd => match self.bits {
            3 => self.run(simd, 3, a, a_stride, b, out),
            4 => self.run(simd, 4, a, a_stride, b, out),
            8 => self.run(simd, 8, a, a_stride, b, out),
            bits => self.run(simd, bits as u32, a, a_stride, b, out),
        });
    }

    #[inline(always)]
    fn run<S: Simd>(
        &self,
        simd: S,
        bits: u32,
        a: &[u8],
        a_stride: usize,
        b: &[u8],
        out: &mut [u32],
    ) {
        let (mut spare_a, mut spare_b) = ([0; BYTES + 1], [0; BYTES + 1]);
        for (row, distance) in out.iter_mut().enumerate() {
            let mut counts = u64x8::splat(simd, 0);
            for (index, starts) in self.unit_starts.as_chunks::<BYTES>().0.iter().enumerate() {
                let a = window(a, row * a_stride + index * BYTES, &mut spare_a);
                let b = window(b, row * self.width + index * BYTES, &mut spare_b);
                prefetch(a.as_ptr().wrapping_add(2048));
                prefetch(b.as_ptr().wrapping_add(2048));
                let mut smeared = lanes(simd, a) ^ lanes(simd, b);
                if bits.is_power_of_two() {
                    for step in 0..bits.ilog2() {
                        smeared |= smeared >> (1 << step);
                    }
                } else {
                    // A unit may straddle two lanes; reading one byte later brings its rest in.
                    let (here, later) = (smeared, lanes(simd, &a[1..]) ^ lanes(simd, &b[1..]));
                    for shift in 1..bits {
                        smeared |= (here >> shift) | (later << (8 - shift));
                    }
                }
                counts += (smeared & lanes(simd, starts)).count_ones();
            }
            *distance = counts.reduce_sum() as u32;
        }
    }
}

#[inline(always)]
fn lanes<S: Simd>(simd: S, bytes: &[u8]) -> u64x8<S> {
    u8x64::from_slice(simd, &bytes[..BYTES]).bitcast()
}
