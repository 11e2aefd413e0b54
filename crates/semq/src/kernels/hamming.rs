//! Counts the units that differ between packed rows, without unpacking them.
//!
//! The XOR of two rows is smeared downward, so that a unit's lowest bit is set if any of its bits
//! is. A mask keeps those lowest bits, and a population count adds them up. Units that are whole
//! bytes are simply compared.

use fearless_simd::{dispatch, prelude::*, u8x64, u64x8};

use crate::memory::prefetch;
use crate::{Config, SimdLevel};

const BYTES: usize = 64;
/// The hardware does not prefetch across pages.
const PREFETCH_BYTES: usize = 4096;

/// Some rows of `a` and of `b`, by indices that never fall.
#[derive(Clone, Copy)]
struct Pairs<'a> {
    a: &'a [u8],
    b: &'a [u8],
    indices: &'a [[usize; 2]],
    /// The indices of the rows that `a` and `b` start with.
    first: [usize; 2],
}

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

    /// Writes the distance within each pair of a row of `a` and one of `b`. No index may be below
    /// the one before it on its side.
    pub fn distances(&self, a: &[u8], b: &[u8], pairs: &[[usize; 2]], out: &mut [u32]) {
        // A row is read to the end of its last vector and one byte more, so the last few rows are
        // copied to where there is room for that.
        let (width, reach) = (self.width, self.unit_starts.len() + 1);
        let has_room = |&[in_a, in_b]: &[usize; 2]| {
            in_a * width + reach <= a.len() && in_b * width + reach <= b.len()
        };
        let (indices, last_few) = pairs.split_at(pairs.partition_point(has_room));
        let (out, last_out) = out.split_at_mut(indices.len());
        self.dispatch(
            Pairs {
                a,
                b,
                indices,
                first: [0; 2],
            },
            out,
        );
        if let (Some(&first), Some(last)) = (last_few.first(), last_few.last()) {
            let with_room = |rows: &[u8], side: usize| {
                [
                    &rows[first[side] * width..(last[side] + 1) * width],
                    &[0; BYTES],
                ]
                .concat()
            };
            let (a, b, indices) = (&with_room(a, 0), &with_room(b, 1), last_few);
            self.dispatch(
                Pairs {
                    a,
                    b,
                    indices,
                    first,
                },
                last_out,
            );
        }
    }

    /// The distance from the first row of `one` to each row of `many`.
    pub fn distances_to(&self, one: &[u8], many: &[u8]) -> Vec<u32> {
        let pairs: Vec<_> = (0..many.len() / self.width).map(|row| [0, row]).collect();
        let (one, mut distances) = (
            [&one[..self.width], &[0; BYTES]].concat(),
            vec![0; pairs.len()],
        );
        self.distances(&one, many, &pairs, &mut distances);
        distances
    }

    fn dispatch(&self, pairs: Pairs<'_>, out: &mut [u32]) {
        // Constant shifts are much cheaper, so the usual widths get code of their own.
        dispatch!(self.simd.0, simd => match self.bits {
            3 => self.run::<_, 3>(simd, pairs, out),
            4 => self.run::<_, 4>(simd, pairs, out),
            8 => self.run::<_, 8>(simd, pairs, out),
            _ => self.run::<_, 0>(simd, pairs, out),
        });
    }

    /// `BITS` is the width of a unit, or 0 if it is only known at run time.
    #[inline(never)]
    fn run<S: Simd, const BITS: u32>(&self, simd: S, pairs: Pairs<'_>, out: &mut [u32]) {
        simd.vectorize(
            #[inline(always)]
            || match self.unit_starts.as_chunks().0 {
                // Short rows get a copy of the code without its inner loop.
                &[only] => self.rows::<S, BITS>(simd, &[only], pairs, out),
                starts => self.rows::<S, BITS>(simd, starts, pairs, out),
            },
        );
    }

    #[inline(always)]
    fn rows<S: Simd, const BITS: u32>(
        &self,
        simd: S,
        unit_starts: &[[u8; BYTES]],
        pairs: Pairs<'_>,
        out: &mut [u32],
    ) {
        let (bits, width) = (if BITS > 0 { BITS } else { self.bits as u32 }, self.width);
        for (pair, distance) in pairs.indices.iter().zip(out) {
            let mut a = &pairs.a[(pair[0] - pairs.first[0]) * width..];
            let mut b = &pairs.b[(pair[1] - pairs.first[1]) * width..];
            let mut tally = Tally::<S, BITS>::new(simd, bits);
            for starts in unit_starts {
                tally.add(a, b, lanes(simd, starts));
                (a, b) = (&a[BYTES..], &b[BYTES..]);
            }
            *distance = tally.total();
        }
    }
}

/// The units that differ in one pair of rows. Whole bytes are counted apart from the lanes.
struct Tally<S: Simd, const BITS: u32> {
    bits: u32,
    bytes: u32,
    by_lane: u64x8<S>,
}

impl<S: Simd, const BITS: u32> Tally<S, BITS> {
    #[inline(always)]
    fn new(simd: S, bits: u32) -> Self {
        Self {
            bits,
            bytes: 0,
            by_lane: u64x8::splat(simd, 0),
        }
    }

    /// Adds the units at `starts` in the first vector of `a` and `b`.
    #[inline(always)]
    fn add(&mut self, a: &[u8], b: &[u8], starts: u64x8<S>) {
        let (simd, a, b) = (starts.simd, &a[..=BYTES], &b[..=BYTES]);
        prefetch(a.as_ptr().wrapping_add(PREFETCH_BYTES));
        prefetch(b.as_ptr().wrapping_add(PREFETCH_BYTES));
        if const { BITS == 8 } {
            let [a, b, starts]: [u8x64<S>; 3] = [
                lanes(simd, a).bitcast(),
                lanes(simd, b).bitcast(),
                starts.bitcast(),
            ];
            self.bytes += (a.simd_ne(b) & starts.simd_ne(0)).to_bitmask().count_ones();
            return;
        }
        let mut smeared = lanes(simd, a) ^ lanes(simd, b);
        if const { BITS.is_power_of_two() } {
            for step in 0..self.bits.ilog2() {
                smeared |= smeared >> (1 << step);
            }
        } else {
            // A unit may straddle two lanes; reading one byte later brings its rest in.
            let (here, later) = (smeared, lanes(simd, &a[1..]) ^ lanes(simd, &b[1..]));
            for shift in 1..self.bits {
                smeared |= (here >> shift) | (later << (8 - shift));
            }
        }
        self.by_lane += (smeared & starts).count_ones();
    }

    #[inline(always)]
    fn total(self) -> u32 {
        self.bytes + self.by_lane.reduce_sum() as u32
    }
}

#[inline(always)]
fn lanes<S: Simd>(simd: S, bytes: &[u8]) -> u64x8<S> {
    u8x64::from_slice(simd, &bytes[..BYTES]).bitcast()
}
