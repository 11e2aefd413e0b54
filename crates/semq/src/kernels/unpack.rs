//! Reading packed rows: their symbols and their validity.

use fearless_simd::{dispatch, prelude::*, u8x64};

use super::bits::Packing;
use super::{BLOCK, keep_first};
use crate::{Config, SimdLevel, rules};

/// Writes one byte for each unit of `rows`.
pub(crate) fn unpack(simd: SimdLevel, config: Config, rows: &[u8], out: &mut [u8]) {
    if config.bits_per_unit() == 8 {
        return out.copy_from_slice(rows);
    }
    dispatch!(simd.0, simd => unpack_rows(simd, config, rows, out));
}

#[inline(never)]
fn unpack_rows<S: Simd>(simd: S, config: Config, rows: &[u8], out: &mut [u8]) {
    simd.vectorize(
        #[inline(always)]
        || {
            let packing = Packing::new(simd, config.bits_per_unit());
            let (width, units) = stream_shape(config, rows);
            let mut spare = [0; BLOCK];
            for row in 0..rows.len() / width {
                for block in 0..units.div_ceil(BLOCK) {
                    let symbols =
                        packing.load(rows, row * width + block * packing.stride(), &mut spare);
                    let out = &mut out[row * units + block * BLOCK..];
                    match out.first_chunk_mut() {
                        Some(whole) => symbols.store_array(whole),
                        None => out.copy_from_slice(&symbols.as_slice()[..out.len()]),
                    }
                }
            }
        },
    );
}

/// The bytes and units of each separate bit stream. Rows without padding join into one.
fn stream_shape(config: Config, rows: &[u8]) -> (usize, usize) {
    let (width, units) = (config.bytes_per_vector(), config.units_per_row());
    match rules::padding_mask(config) {
        0 if !rows.is_empty() => (rows.len(), rows.len() / width * units),
        _ => (width, units),
    }
}

/// The index of the first row that [`rules::check_row`] refuses.
pub(crate) fn first_bad_row(simd: SimdLevel, config: Config, rows: &[u8]) -> Option<usize> {
    let each_row = || rows.chunks_exact(config.bytes_per_vector());
    let padding = rules::padding_mask(config);
    let padding_is_clear = padding == 0 || each_row().all(|row| row[row.len() - 1] & padding == 0);
    let all_are_symbols = config.alphabet() == 1 << config.bits_per_unit()
        || u32::from(dispatch!(simd.0, simd => largest_symbol(simd, config, rows)))
            < config.alphabet();
    if padding_is_clear && all_are_symbols {
        return None;
    }
    each_row().position(|row| rules::check_row(config, row).is_err())
}

#[inline(never)]
fn largest_symbol<S: Simd>(simd: S, config: Config, rows: &[u8]) -> u8 {
    simd.vectorize(
        #[inline(always)]
        || {
            let packing = Packing::new(simd, config.bits_per_unit());
            let (width, units) = stream_shape(config, rows);
            let tail = u8x64::from_slice(simd, keep_first(units % BLOCK));
            let (mut largest, mut spare) = (u8x64::splat(simd, 0), [0; BLOCK]);
            for row in 0..rows.len() / width {
                for block in 0..units.div_ceil(BLOCK) {
                    let symbols =
                        packing.load(rows, row * width + block * packing.stride(), &mut spare);
                    largest = largest.max(if block == units / BLOCK {
                        symbols & tail
                    } else {
                        symbols
                    });
                }
            }
            largest.reduce_max()
        },
    )
}
