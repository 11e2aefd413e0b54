//! Packed rows to the floats that stand for them.
//!
//! The one lookup that every vector instruction set has is a shuffle of 16 bytes. So a small table
//! of floats is kept as four planes, one for each byte of a float, which are looked up apart and
//! then interleaved.

use fearless_simd::{dispatch, prelude::*, u8x16, u8x64};

use super::{BLOCK, unpack};
use crate::{Config, SimdLevel, rules};

/// The floats that two shuffles reach.
const SMALL_TABLE: usize = 32;
/// This many symbols are unpacked at a time, which stay in the L1 cache.
const BATCH_UNITS: usize = 8192;

/// What each symbol decodes to.
#[derive(Debug)]
pub(crate) struct Representatives {
    /// One or two for every value of a byte, so that a lookup needs no bounds check.
    floats: [f32; 2 * 256],
    planes: [[u8; SMALL_TABLE]; 4],
}

impl Representatives {
    pub fn new(config: Config) -> Self {
        let (mut floats, per_unit) = ([0.0; 2 * 256], config.coordinates_per_unit());
        for (symbol, unit) in (0..config.alphabet()).zip(floats.chunks_mut(per_unit)) {
            unit.copy_from_slice(&rules::representative(config, symbol)[..per_unit]);
        }
        let plane = |byte: usize| std::array::from_fn(|index| floats[index].to_le_bytes()[byte]);
        Self {
            floats,
            planes: std::array::from_fn(plane),
        }
    }

    fn look_up(&self, simd: SimdLevel, config: Config, symbols: &[u8], out: &mut [f32]) {
        let per_unit = config.coordinates_per_unit();
        let mut done = 0;
        if config.alphabet() as usize * per_unit <= SMALL_TABLE && simd.shuffles_bytes() {
            let blocks = symbols.as_chunks().0;
            dispatch!(simd.0, simd => self.shuffle(simd, per_unit, blocks, out));
            done = blocks.len() * BLOCK;
        }
        match per_unit {
            1 => self.load::<1>(&symbols[done..], &mut out[done..]),
            _ => self.load::<2>(&symbols[done..], &mut out[2 * done..]),
        }
    }

    fn load<const PER_UNIT: usize>(&self, symbols: &[u8], out: &mut [f32]) {
        let table = self.floats.as_chunks::<PER_UNIT>().0;
        for (unit, &symbol) in out.as_chunks_mut().0.iter_mut().zip(symbols) {
            *unit = table[usize::from(symbol)];
        }
    }

    #[inline(never)]
    fn shuffle<S: Simd>(&self, simd: S, per_unit: usize, blocks: &[[u8; BLOCK]], out: &mut [f32]) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (planes, out) = (self.planes, out.as_chunks_mut::<BLOCK>().0);
                for (block, out) in blocks.iter().zip(out.chunks_exact_mut(per_unit)) {
                    let symbols = u8x64::load_array_ref(simd, block);
                    if per_unit == 1 {
                        store_floats(&planes, symbols, &mut out[0]);
                    } else {
                        let first_of_pair = symbols + symbols;
                        let (low, high) = first_of_pair.interleave(first_of_pair | 1);
                        store_floats(&planes, low, &mut out[0]);
                        store_floats(&planes, high, &mut out[1]);
                    }
                }
            },
        );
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
    if config.bits_per_unit() == 8 {
        return table.look_up(simd, config, rows, out);
    }
    let (width, units) = (config.bytes_per_vector(), config.units_per_row());
    let batch = (BATCH_UNITS / units).max(1);
    let mut symbols = vec![0; batch.min(rows.len() / width) * units];
    for (rows, out) in rows
        .chunks(batch * width)
        .zip(out.chunks_mut(batch * config.dim()))
    {
        let symbols = &mut symbols[..rows.len() / width * units];
        unpack(simd, config, rows, symbols);
        table.look_up(simd, config, symbols, out);
    }
}

#[inline(always)]
fn store_floats<S: Simd>(
    planes: &[[u8; SMALL_TABLE]; 4],
    indices: u8x64<S>,
    out: &mut [f32; BLOCK],
) {
    let even = pick(&planes[0], indices).interleave(pick(&planes[2], indices));
    let odd = pick(&planes[1], indices).interleave(pick(&planes[3], indices));
    let ((a, b), (c, d)) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
    let out = bytemuck::cast_slice_mut::<f32, u8>(out).as_chunks_mut().0;
    for (bytes, out) in [a, b, c, d].into_iter().zip(out) {
        bytes.store_array(out);
    }
}

#[inline(always)]
fn pick<S: Simd>(plane: &[u8; SMALL_TABLE], indices: u8x64<S>) -> u8x64<S> {
    let low = u8x64::block_splat(u8x16::from_slice(indices.simd, &plane[..16]));
    let high = u8x64::block_splat(u8x16::from_slice(indices.simd, &plane[16..]));
    let within = indices & 15;
    indices.simd_eq(within).select(
        low.swizzle_dyn_within_blocks(within),
        high.swizzle_dyn_within_blocks(within),
    )
}
