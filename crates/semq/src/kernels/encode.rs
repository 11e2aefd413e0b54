//! Vectors to packed rows, in one pass that also checks the norm.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use fearless_simd::{dispatch, f32x16, f64x8, i32x16, prelude::*, u8x64, u64x8};

use super::bits::Packing;
use super::{BLOCK, keep_first, window};
use crate::memory::prefetch;
use crate::rules::{self, ATAN, NORM_WINDOW};
use crate::{Config, Operator, Result, SimdLevel};

const LANES: usize = 16;

/// Adding 2^52 rounds a small binary64 to an integer, ties to even, and leaves it in the low bits.
const TO_LOW_BITS: f64 = (1u64 << 52) as f64;

/// For the lanes past a row's end: too small to count in the norm, and unlike zeros, a pair that
/// is not on the edge of a sector.
const FILLER: [f32; 2] = [1e-12, 3.7e-13];

/// Packs the rows of `vectors` that `order` names, or else all of them, into `out`.
/// An error's row is an index into `vectors`.
pub(crate) fn encode(
    simd: SimdLevel,
    config: Config,
    vectors: &[f32],
    order: Option<&[usize]>,
    out: &mut [u8],
) -> Result<()> {
    let job = Job {
        config,
        vectors,
        order,
    };
    let parameter = config.parameter();
    match config.operator() {
        Operator::Quant => {
            let range = config.quant_range();
            let rule = Quant {
                bins: parameter,
                range,
            };
            dispatch!(simd.0, simd => job.run::<_, BLOCK>(simd, rule, out))
        }
        Operator::Orbit => {
            let rule = Orbit {
                scale: f64::from(parameter),
            };
            dispatch!(simd.0, simd => job.run::<_, BLOCK>(simd, rule, out))
        }
        Operator::Phase => {
            let sectors = f64::from(parameter);
            let rule = Phase {
                per_radian: sectors / TAU,
                last: sectors - 1.0,
            };
            dispatch!(simd.0, simd => job.run::<_, { 2 * BLOCK }>(simd, rule, out))
        }
    }
}

struct Job<'a> {
    config: Config,
    vectors: &'a [f32],
    order: Option<&'a [usize]>,
}

impl Job<'_> {
    /// `FLOATS` is the number of coordinates in a block.
    #[inline(never)]
    fn run<S: Simd, const FLOATS: usize>(
        &self,
        simd: S,
        rule: impl Rule,
        out: &mut [u8],
    ) -> Result<()> {
        simd.vectorize(
            #[inline(always)]
            || self.rows::<S, FLOATS>(simd, rule, out),
        )
    }

    #[inline(always)]
    fn rows<S: Simd, const FLOATS: usize>(
        &self,
        simd: S,
        rule: impl Rule,
        out: &mut [u8],
    ) -> Result<()> {
        let (dim, width) = (self.config.dim(), self.config.bytes_per_vector());
        let packing = Packing::new(simd, self.config.bits_per_unit());
        let (whole_blocks, tail) = (dim / FLOATS, dim % FLOATS);
        let tail_symbols = u8x64::from_slice(simd, keep_first(self.config.units_per_row() % BLOCK));

        let surely_admitted = surely_admitted(dim);
        let rows_ahead = 1024usize.div_ceil(dim);
        let (mut spare, mut kept) = ([0.0; FLOATS], [0.0; FLOATS]);

        for place in 0..out.len() / width {
            let row = self.row_at(place);
            let (vector, out) = (&self.vectors[row * dim..], &mut out[place * width..]);
            // The hardware does not prefetch across pages, nor guess a shuffled order.
            let ahead = self
                .vectors
                .as_ptr()
                .wrapping_add(self.row_at(place + rows_ahead) * dim);
            let mut squares = f32x16::splat(simd, 0.0);
            for index in 0..dim.div_ceil(FLOATS) {
                prefetch_floats::<FLOATS>(ahead.wrapping_add(index * FLOATS));
                let mut floats = window(vector, index * FLOATS, &mut spare);
                let is_tail = index == whole_blocks;
                if is_tail {
                    keep_floats(simd, floats, tail, &mut kept);
                    floats = &kept;
                }
                let mut symbols = block(simd, rule, floats, &mut squares);
                if is_tail {
                    symbols &= tail_symbols;
                }
                packing.store(symbols, &mut out[index * packing.stride()..]);
            }
            let squared = squares.reduce_sum();
            // A NaN or an infinity spoils the sum, so it is found here too.
            let is_sure = (squared - 1.0).abs() <= surely_admitted;
            if !is_sure {
                rules::admit(&vector[..dim]).map_err(|error| error.at_row(row as u64))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn row_at(&self, place: usize) -> usize {
        match self.order {
            Some(order) => order.get(place).copied().unwrap_or(0),
            None => place,
        }
    }
}

/// How near 1 the float32 sum of squares must be for the ordered binary64 sum to be in the window.
///
/// A square passes through at most 8 additions in its block, one for each block, and 4 across lanes.
/// All terms are positive and the total is near 1, so each rounding errs by about 2^-24 at most.
/// The margin allows twice that, which also covers underflow and the ordered sum's own error.
fn surely_admitted(dim: usize) -> f32 {
    NORM_WINDOW as f32 - (dim / 64 + 14) as f32 * f32::EPSILON
}

/// Copies the first `count` of `floats`, and the filler after them.
#[inline(always)]
fn keep_floats<S: Simd, const FLOATS: usize>(
    simd: S,
    floats: &[f32; FLOATS],
    count: usize,
    kept: &mut [f32; FLOATS],
) {
    let lanes = i32x16::from_fn(simd, |lane| lane as i32);
    let filler = f32x16::from_fn(simd, |lane| FILLER[lane % 2]);
    for start in (0..FLOATS).step_by(LANES) {
        let values = f32x16::from_slice(simd, &floats[start..][..LANES]);
        let is_kept = lanes.simd_lt(count as i32 - start as i32);
        is_kept
            .select(values, filler)
            .store_slice(&mut kept[start..][..LANES]);
    }
}

#[inline(always)]
fn prefetch_floats<const FLOATS: usize>(start: *const f32) {
    for line in 0..FLOATS / LANES {
        prefetch(start.wrapping_add(line * LANES));
    }
}

#[inline(always)]
fn block<S: Simd, const FLOATS: usize>(
    simd: S,
    rule: impl Rule,
    floats: &[f32; FLOATS],
    squares: &mut f32x16<S>,
) -> u8x64<S> {
    // Summing each block apart keeps the chain of dependent additions short.
    let mut block_squares = f32x16::splat(simd, 0.0);
    let mut quarters = [i32x16::splat(simd, 0); 4];
    for (quarter, floats) in quarters.iter_mut().zip(floats.chunks_exact(FLOATS / 4)) {
        *quarter = rule.symbols(simd, floats, &mut block_squares);
    }
    *squares += block_squares;
    let [a, b, c, d] = quarters;
    let (low, high) = (a.saturating_narrow(b), c.saturating_narrow(d));
    low.cast_unsigned().saturating_narrow(high.cast_unsigned())
}

#[inline(always)]
fn load<S: Simd>(simd: S, floats: &[f32], squares: &mut f32x16<S>) -> f32x16<S> {
    let x = f32x16::from_slice(simd, &floats[..LANES]);
    *squares = x.mul_add(x, *squares);
    x
}

#[inline(always)]
fn low_bits<S: Simd>(low: f64x8<S>, high: f64x8<S>) -> i32x16<S> {
    let (low, high): (u64x8<S>, u64x8<S>) = (
        (low + TO_LOW_BITS).bitcast(),
        (high + TO_LOW_BITS).bitcast(),
    );
    low.narrow(high).cast_signed()
}

trait Rule: Copy {
    /// The symbols of 16 units, whose squares are added to `squares`. A row that is not admitted
    /// may get any symbols.
    fn symbols<S: Simd>(self, simd: S, floats: &[f32], squares: &mut f32x16<S>) -> i32x16<S>;
}

#[derive(Clone, Copy)]
struct Quant {
    bins: u32,
    range: f32,
}

impl Rule for Quant {
    #[inline(always)]
    fn symbols<S: Simd>(self, simd: S, floats: &[f32], squares: &mut f32x16<S>) -> i32x16<S> {
        let x = load(simd, floats, squares);
        let bins = self.bins as f32;
        let bin: i32x16<S> = (x.abs() * bins / self.range).min(bins - 1.0).to_int();
        // Subnormals count as +0, whether or not the CPU flushes them.
        let negative = x.simd_le(-f32::MIN_POSITIVE);
        negative.select(bin, bin + self.bins as i32)
    }
}

#[derive(Clone, Copy)]
struct Orbit {
    scale: f64,
}

impl Rule for Orbit {
    #[inline(always)]
    fn symbols<S: Simd>(self, simd: S, floats: &[f32], squares: &mut f32x16<S>) -> i32x16<S> {
        let x = load(simd, floats, squares);
        let (low, high) = x.abs().widen();
        let rounded = low_bits(low * self.scale, high * self.scale);
        // 2^18 is 1 modulo 9, so this keeps the digital root, and float32 can then divide exactly.
        let folded = (rounded >> 18) + (rounded & 0x3ffff);
        let nines: i32x16<S> = (folded.to_float::<f32x16<S>>())
            .mul_add(1.0 / 9.0, -0.5 / 9.0)
            .to_int();
        let root = folded - (nines << 3) - nines;
        (x.simd_lt(0.0) & root.simd_gt(0)).select(root + 9, root)
    }
}

#[derive(Clone, Copy)]
struct Phase {
    per_radian: f64,
    last: f64,
}

impl Rule for Phase {
    #[inline(always)]
    fn symbols<S: Simd>(self, simd: S, floats: &[f32], squares: &mut f32x16<S>) -> i32x16<S> {
        let first = load(simd, floats, squares);
        let (x, y) = first.deinterleave(load(simd, &floats[LANES..], squares));
        let (estimate, is_sure) = self.estimate(x, y);
        if is_sure {
            estimate
        } else {
            self.exact(simd, floats)
        }
    }
}

#[inline(always)]
fn flush<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    x.abs()
        .simd_lt(f32::MIN_POSITIVE)
        .select(f32x16::splat(x.simd, 0.0), x)
}

impl Phase {
    #[cold]
    #[inline(never)]
    fn exact<S: Simd>(self, simd: S, floats: &[f32]) -> i32x16<S> {
        simd.vectorize(
            #[inline(always)]
            || {
                let mut sectors = [f64x8::splat(simd, 0.0); 2];
                for (sectors, floats) in sectors.iter_mut().zip(floats.chunks_exact(LANES)) {
                    let (low, high) = flush(f32x16::from_slice(simd, floats)).widen();
                    let (x, y) = low.deinterleave(high);
                    *sectors = self.sector(x, y);
                }
                low_bits(sectors[0], sectors[1])
            },
        )
    }

    /// The rule in float32, at twice the lanes, and whether binary64 must give the same sectors.
    ///
    /// Its roundings move an angle by under 2e-6 in all, so it is right unless an angle is nearer
    /// than that to a sector's edge, or a pair is so small that subnormals matter.
    #[inline(always)]
    fn estimate<S: Simd>(self, x: f32x16<S>, y: f32x16<S>) -> (i32x16<S>, bool) {
        let (ax, ay, per_radian) = (x.abs(), y.abs(), self.per_radian as f32);
        let larger = ax.max(ay);
        let t = ax.min(ay) / larger;
        let square = t * t;
        let octant = square
            .mul_add(ATAN[2] as f32, ATAN[1] as f32)
            .mul_add(square, ATAN[0] as f32)
            * t;
        let quadrant = ax.simd_lt(ay).select(FRAC_PI_2 as f32 - octant, octant);
        let half = x.simd_lt(0.0).select(PI as f32 - quadrant, quadrant);
        let raw = (half.copysign(y) + PI as f32) * per_radian;
        let sector: i32x16<S> = raw.to_int();
        let off_centre = (raw - sector.to_float::<f32x16<S>>() - 0.5).abs();
        let is_sure = off_centre.simd_lt(0.5 - 4e-6 * per_radian) & larger.simd_gt(1e-30);
        (sector, is_sure.all_true())
    }

    #[inline(always)]
    fn sector<S: Simd>(self, x: f64x8<S>, y: f64x8<S>) -> f64x8<S> {
        let (ax, ay) = (x.abs(), y.abs());
        // The least divisor turns a zero pair's 0 / 0 into its angle of 0.
        let t = ax.min(ay) / ax.max(ay).max(f64::MIN_POSITIVE);
        let square = t * t;
        let octant = square
            .mul_add_precise(ATAN[2], ATAN[1])
            .mul_add_precise(square, ATAN[0])
            * t;
        let quadrant = ax.simd_lt(ay).select(FRAC_PI_2 - octant, octant);
        let half = x.simd_lt(0.0).select(PI - quadrant, quadrant);
        ((half.copysign(y) + PI) * self.per_radian)
            .min(self.last)
            .floor()
    }
}
