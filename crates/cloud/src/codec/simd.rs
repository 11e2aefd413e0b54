//! The few vector operations that `fearless_simd` lacks.

use fearless_simd::{
    Level, f32x16, i32x16, mask32x8, mask32x16, prelude::*, u8x64, u32x4, u32x8, u32x16,
};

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

/// Looks up sixteen entries. Indices wrap around at the table's length, a power of two.
#[inline(always)]
pub(super) fn gather<S: Simd>(table: &[u32], index: u32x16<S>) -> u32x16<S> {
    assert!((1..=1 << 30).contains(&table.len()));
    let (simd, last) = (index.simd, table.len() - 1);
    let index = (index & last as u32).to_array();
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{__m256i, _mm256_i32gather_epi32, _mm512_i32gather_epi32};

        use bytemuck::cast;
        let table = table.as_ptr().cast();
        if simd.level().as_avx512().is_some() {
            // SAFETY: the level proves that the CPU has AVX-512, and no index passes `last`.
            let entries = unsafe { _mm512_i32gather_epi32::<4>(cast(index), table) };
            return u32x16::load_array(simd, cast(entries));
        }
        if simd.level().as_avx2().is_some() {
            let [low, high]: [__m256i; 2] = cast(index);
            // SAFETY: the level proves that the CPU has AVX2, and no index passes `last`.
            let entries = unsafe {
                [
                    _mm256_i32gather_epi32::<4>(table, low),
                    _mm256_i32gather_epi32::<4>(table, high),
                ]
            };
            return u32x16::load_array(simd, cast(entries));
        }
    }
    u32x16::load_array(simd, index.map(|index| table[index as usize & last]))
}

/// Like [`gather`], in the first four lanes alone, which takes half as long. The others are 0.
#[inline(always)]
pub(super) fn gather_four<S: Simd>(table: &[u32], index: u32x16<S>) -> u32x16<S> {
    let (simd, last) = (index.simd, table.len() - 1);
    let [a, b, c, d] = index.split().0.split().0.to_array();
    let entry = |index: u32| table[index as usize & last];
    let four = u32x4::load_array(simd, [entry(a), entry(b), entry(c), entry(d)]);
    let none = u32x4::splat(simd, 0);
    four.combine(none).combine(none.combine(none))
}

/// Whether sixteen lanes are one register. If not, they are best packed half by half.
#[inline(always)]
pub(super) fn is_one_register<S: Simd>() -> bool {
    size_of::<S::u32s>() >= size_of::<u32x16<S>>()
}

/// Each lane plus all the lanes before it.
#[inline(always)]
pub(super) fn running_sums<S: Simd>(mut lanes: u32x16<S>) -> u32x16<S> {
    lanes += lanes.shift_elements_right::<1>(0);
    lanes += lanes.shift_elements_right::<2>(0);
    lanes += lanes.shift_elements_right::<4>(0);
    lanes + lanes.shift_elements_right::<8>(0)
}

/// Sixteen fields of up to 32 bits, which lie within the 512 of `words`, lowest bit first.
#[inline(always)]
pub(super) fn bit_fields<S: Simd>(
    words: u32x16<S>,
    starts: u32x16<S>,
    widths: u32x16<S>,
) -> u32x16<S> {
    let word = |index: u32x16<S>| {
        words.swizzle_dyn(((index & 15) * 0x0404_0404 + 0x0302_0100).bitcast::<u8x64<S>>())
    };
    let (index, shift) = (starts >> 5, starts & 31);
    // No single shift may reach 32.
    let bits = word(index) >> shift | (word(index + 1) << 1) << (shift ^ 31);
    let half = widths >> 1;
    bits & !((u32x16::splat(words.simd, u32::MAX) << half) << (widths - half))
}

/// Deals the first of `words` to the lanes in `mask`, and counts them. The other lanes are 0.
#[inline(always)]
pub(super) fn unpack<S: Simd>(
    simd: S,
    words: &[u32; 16],
    mask: mask32x16<S>,
) -> (u32x16<S>, usize) {
    if is_one_register::<S>() {
        let count = mask.to_bitmask().count_ones() as usize;
        return (u32x16::load_array_ref(simd, words).expand(mask), count);
    }
    let (low, high) = simd.split_mask32x16(mask);
    let (first, second) = (count_lanes(low), count_lanes(high));
    let low = u32x8::from_slice(simd, &words[..8]).expand(low);
    let high = u32x8::from_slice(simd, &words[first..][..8]).expand(high);
    (low.combine(high), first + second)
}

/// Stores the lanes in `mask`, the last first, at the start of `words`, and counts them.
#[inline(always)]
pub(super) fn pack_reversed<S: Simd>(
    lanes: u32x16<S>,
    mask: mask32x16<S>,
    words: &mut [u32; 16],
) -> usize {
    let (lanes, mask) = (lanes.reverse(), mask.reverse());
    if is_one_register::<S>() {
        lanes.compress(mask).store_array(words);
        return mask.to_bitmask().count_ones() as usize;
    }
    let ((low, high), (low_mask, high_mask)) = (lanes.split(), lanes.simd.split_mask32x16(mask));
    let first = count_lanes(low_mask);
    low.compress(low_mask).store_slice(&mut words[..8]);
    high.compress(high_mask)
        .store_slice(&mut words[first..][..8]);
    first + count_lanes(high_mask)
}

#[inline(always)]
fn count_lanes<S: Simd>(mask: mask32x8<S>) -> usize {
    (mask.to_bitmask() as u8).count_ones() as usize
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
