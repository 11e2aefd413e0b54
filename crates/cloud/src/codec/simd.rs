//! The few vector operations that `fearless_simd` lacks.

use fearless_simd::{Level, f32x16, i32x16, prelude::*, u32x16};

/// Runs plain loops compiled for the instruction set of `level`, so that they vectorise.
macro_rules! vectorised {
    ($level:expr, $body:expr) => {
        fearless_simd::dispatch!($level, _simd => $body)
    };
}
pub(super) use vectorised;

/// Sets each of `to` to `function(its old value, the one of from)`, vectorised.
#[inline]
pub(super) fn map<A: Copy, B: Copy>(
    level: Level,
    from: &[A],
    to: &mut [B],
    function: impl Fn(B, A) -> B,
) {
    // As arguments and not captures, the slices are known not to overlap anything.
    #[inline(always)]
    fn run<A: Copy, B: Copy>(from: &[A], to: &mut [B], function: impl Fn(B, A) -> B) {
        for (to, &from) in to.iter_mut().zip(from) {
            *to = function(*to, from);
        }
    }
    vectorised!(level, run(from, to, function));
}

/// Applies `function` to each of `values`, vectorised.
#[inline]
pub(super) fn update<T: Copy>(level: Level, values: &mut [T], function: impl Fn(T) -> T) {
    map(level, &vec![(); values.len()], values, move |value, ()| {
        function(value)
    });
}

/// Looks up sixteen entries. Indices wrap around at `N`, a power of two.
#[inline(always)]
pub(super) fn gather<S: Simd, const N: usize>(table: &[u32; N], index: u32x16<S>) -> u32x16<S> {
    const { assert!(N.is_power_of_two() && N <= 1 << 30) };
    let simd = index.simd;
    let index = (index & (N as u32 - 1)).to_array();
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{__m256i, _mm256_i32gather_epi32, _mm512_i32gather_epi32};

        use bytemuck::cast;
        let table = table.as_ptr().cast();
        if simd.level().as_avx512().is_some() {
            // SAFETY: the level proves that the CPU has AVX-512, and every index is below `N`.
            let entries = unsafe { _mm512_i32gather_epi32::<4>(cast(index), table) };
            return u32x16::load_array(simd, cast(entries));
        }
        if simd.level().as_avx2().is_some() {
            let [low, high]: [__m256i; 2] = cast(index);
            // SAFETY: the level proves that the CPU has AVX2, and every index is below `N`.
            let entries = unsafe {
                [
                    _mm256_i32gather_epi32::<4>(table, low),
                    _mm256_i32gather_epi32::<4>(table, high),
                ]
            };
            return u32x16::load_array(simd, cast(entries));
        }
    }
    u32x16::load_array(simd, index.map(|index| table[index as usize % N]))
}

/// The signed numbers in `bits`, as floats.
#[inline(always)]
pub(super) fn to_float<S: Simd>(bits: u32x16<S>) -> f32x16<S> {
    bits.cast_signed().to_float()
}

/// The base-2 logarithm of numbers from 1 up, within 0.001, and the same on every CPU.
#[inline(always)]
pub(super) fn log2<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let bits: u32x16<S> = x.bitcast();
    let exponent: i32x16<S> = (bits >> 23).cast_signed() - 127;
    let f = ((bits & 0x007F_FFFF) | 1f32.to_bits()).bitcast::<f32x16<S>>() - 1.0;
    exponent.to_float::<f32x16<S>>() + ((f * 0.156_4 - 0.577_3) * f + 1.420_9) * f
}

/// The sum of costs in bits. It is taken in integers, whose order of addition cannot matter.
#[inline(always)]
pub(super) fn total_bits<S: Simd>(bits: f32x16<S>) -> f32 {
    (bits * 16.0).to_int::<i32x16<S>>().reduce_sum() as f32 / 16.0
}
