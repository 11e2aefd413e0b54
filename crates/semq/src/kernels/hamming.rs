//! Counts the units that differ between packed rows, without unpacking them.
//!
//! The XOR of two rows is smeared downward, so that a unit's lowest bit is set if any of its bits
//! is. A mask keeps those lowest bits, and a population count adds them up.

use fearless_simd::{dispatch, prelude::*, u8x64, u64x8};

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
            3 => self.run::<_, 3>(simd, a, a_stride, b, out),
            4 => self.run::<_, 4>(simd, a, a_stride, b, out),
            8 => self.run::<_, 8>(simd, a, a_stride, b, out),
            _ => self.run::<_, 0>(simd, a, a_stride, b, out),
        });
    }

    /// `BITS` is the width of a unit, or 0 if it is only known at run time.
    #[inline(never)]
    fn run<S: Simd, const BITS: u32>(
        &self,
        simd: S,
        a: &[u8],
        a_stride: usize,
        b: &[u8],
        out: &mut [u32],
    ) {
        simd.vectorize(
            #[inline(always)]
            || self.rows::<S, BITS>(simd, a, a_stride, b, out),
        );
    }

    #[inline(always)]
    fn rows<S: Simd, const BITS: u32>(
        &self,
        simd: S,
        a: &[u8],
        a_stride: usize,
        b: &[u8],
        out: &mut [u32],
    ) {
        let bits = if BITS > 0 { BITS } else { self.bits as u32 };
        // A row is read to the end of its last vector, and one byte more.
        let reach = self.unit_starts.len() + 1;
        let (mut spare_a, mut spare_b) = (Vec::new(), Vec::new());
        let starts = self.unit_starts.as_chunks::<BYTES>().0;
        for (row, distance) in out.iter_mut().enumerate() {
            let a = padded(&a[row * a_stride..], reach, &mut spare_a);
            let b = padded(&b[row * self.width..], reach, &mut spare_b);
            let here = a
                .as_chunks::<BYTES>()
                .0
                .iter()
                .zip(b.as_chunks::<BYTES>().0);
            let later = a[1..]
                .as_chunks::<BYTES>()
                .0
                .iter()
                .zip(b[1..].as_chunks::<BYTES>().0);
            let mut counts = u64x8::splat(simd, 0);
            for ((here, later), starts) in here.zip(later).zip(starts) {
                prefetch(here.0.as_ptr().wrapping_add(2048));
                prefetch(here.1.as_ptr().wrapping_add(2048));
                let mut smeared = lanes(simd, here.0) ^ lanes(simd, here.1);
                if const { BITS.is_power_of_two() } {
                    for step in 0..bits.ilog2() {
                        smeared |= smeared >> (1 << step);
                    }
                } else {
                    // A unit may straddle two lanes; reading one byte later brings its rest in.
                    let (here, later) = (smeared, lanes(simd, later.0) ^ lanes(simd, later.1));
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

/// The first `length` of `bytes`: in place if it has them, or else in `spare`, with any padding.
#[inline(always)]
fn padded<'a>(bytes: &'a [u8], length: usize, spare: &'a mut Vec<u8>) -> &'a [u8] {
    if bytes.len() >= length {
        return &bytes[..length];
    }
    spare.resize(length, 0);
    spare[..bytes.len()].copy_from_slice(bytes);
    &spare[..length]
}

#[inline(always)]
fn lanes<S: Simd>(simd: S, bytes: &[u8; BYTES]) -> u64x8<S> {
    u8x64::load_array_ref(simd, bytes).bitcast()
}
