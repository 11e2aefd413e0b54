//! Reading packed rows: their symbols, their representatives and their validity.

use fearless_simd::{dispatch, prelude::*, u8x64};

use super::bits::Packing;
use super::{BLOCK, keep_first};
use crate::{Config, Operator, SimdLevel, rules};

/// What each byte decodes to, so that a lookup needs no bounds check.
#[derive(Clone, Debug)]
pub(crate) enum Representatives {
    Single(Box<[[f32; 1]; 256]>),
    Pair(Box<[[f32; 2]; 256]>),
}

impl Representatives {
    pub fn new(config: Config) -> Self {
        let mut pairs = [[0.0; 2]; 256];
        for symbol in 0..config.alphabet() {
            pairs[symbol as usize] = rules::representative(config, symbol);
        }
        match config.operator() {
            Operator::Phase => Self::Pair(Box::new(pairs)),
            _ => Self::Single(Box::new(pairs.map(|[x, _]| [x]))),
        }
    }
}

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

/// Writes the representatives of `rows`.
pub(crate) fn decode(
    simd: SimdLevel,
    config: Config,
    table: &Representatives,
    rows: &[u8],
    out: &mut [f32],
) {
    let (width, units) = (config.bytes_per_vector(), config.units_per_row());
    let batch = (8192 / units).max(1);
    let mut symbols = vec![0; batch.min(rows.len() / width) * units];
    for (rows, out) in rows
        .chunks(batch * width)
        .zip(out.chunks_mut(batch * config.dim()))
    {
        let symbols = &mut symbols[..rows.len() / width * units];
        unpack(simd, config, rows, symbols);
        match table {
            Representatives::Single(table) => look_up(simd, config, table, symbols, out),
            Representatives::Pair(table) => look_up(simd, config, table, symbols, out),
        }
    }
}

fn look_up<const N: usize>(
    simd: SimdLevel,
    config: Config,
    table: &[[f32; N]; 256],
    symbols: &[u8],
    out: &mut [f32],
) {
    let done = permute(simd, config, table, symbols, out);
    for (unit, &symbol) in out[done * N..]
        .as_chunks_mut()
        .0
        .iter_mut()
        .zip(&symbols[done..])
    {
        *unit = table[usize::from(symbol)];
    }
}

/// Looks up whole blocks, and returns how many symbols that was. Only AVX-512 permutes 128 bytes in
/// one instruction; elsewhere plain loads are faster.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn permute<const N: usize>(
    simd: SimdLevel,
    config: Config,
    table: &[[f32; N]; 256],
    symbols: &[u8],
    out: &mut [f32],
) -> usize {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = simd.0.as_avx512()
        && config.alphabet() as usize * 4 * N <= 2 * BLOCK
    {
        let blocks = symbols.as_chunks().0;
        simd.vectorize(
            #[inline(always)]
            || permute_blocks(simd, table, blocks, out),
        );
        return blocks.len() * BLOCK;
    }
    0
}

/// Holds the first 128 bytes of `table` in two vectors.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn permute_blocks<S: Simd, const N: usize>(
    simd: S,
    table: &[[f32; N]; 256],
    blocks: &[[u8; BLOCK]],
    out: &mut [f32],
) {
    let size = 4 * N;
    let table: &[u8] = bytemuck::cast_slice(table.as_flattened());
    let (low, high) = (
        u8x64::from_slice(simd, &table[..BLOCK]),
        u8x64::from_slice(simd, &table[BLOCK..2 * BLOCK]),
    );
    let unit_of_byte = u8x64::from_fn(simd, |byte| (byte / size) as u8);
    let place_in_unit = u8x64::from_fn(simd, |byte| (byte % size) as u8);
    let out = bytemuck::cast_slice_mut::<f32, u8>(out).chunks_exact_mut(size * BLOCK);
    for (block, out) in blocks.iter().zip(out) {
        let offsets = u8x64::load_array_ref(simd, block) << size.ilog2();
        for (index, out) in out.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
            let bytes =
                offsets.swizzle_dyn(unit_of_byte + (index * BLOCK / size) as u8) | place_in_unit;
            low.concat_swizzle_dyn(high, bytes).store_array(out);
        }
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
