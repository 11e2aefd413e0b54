//! The vector kernels, each written once and dispatched at run time.
//!
//! They work on blocks of 64 units. A block may reach past its row into the next one: lanes that
//! are read there are masked, and bytes that are written there are overwritten by that row.
//!
//! Everything in a kernel is inlined once for each level, and LLVM's time grows faster than a
//! function's size. So each kernel is an `#[inline(never)]` function of its own, and loops stay
//! loops in the source.

mod bits;
mod decode;
mod encode;
mod hamming;
#[cfg(test)]
mod tests;
mod unpack;

pub(crate) use decode::{Representatives, decode};
pub(crate) use encode::encode;
pub(crate) use hamming::Hamming;
pub(crate) use unpack::{first_bad_row, unpack};

const BLOCK: usize = 64;

/// The `N` values from `start`: in place if `values` has them, or else in `spare`, padded with zeros.
#[inline(always)]
fn window<'a, T: Copy + Default, const N: usize>(
    values: &'a [T],
    start: usize,
    spare: &'a mut [T; N],
) -> &'a [T; N] {
    #[cold]
    fn pad<T: Copy + Default>(values: &[T], spare: &mut [T]) {
        spare[..values.len()].copy_from_slice(values);
        spare[values.len()..].fill(T::default());
    }
    let rest = &values[start..];
    match rest.first_chunk() {
        Some(whole) => whole,
        None => {
            pad(rest, spare);
            spare
        }
    }
}

/// Bytes that keep the first `count` lanes of a block and clear the rest.
#[inline(always)]
fn keep_first(count: usize) -> &'static [u8] {
    static RAMP: [[u8; BLOCK]; 2] = [[u8::MAX; BLOCK], [0; BLOCK]];
    &RAMP.as_flattened()[BLOCK - count..][..BLOCK]
}
