//! Packed rows to the floats that stand for them.
//!
//! The one lookup that every vector instruction set has is a shuffle of 16 bytes. So a small table
//! of floats is kept as four planes, one for each byte of a float, which are looked up apart and
//! then interleaved.

use std::array;

use fearless_simd::{dispatch, prelude::*, u8x16, u8x64};

use super::{BLOCK, unpack};
use crate::{Config, Operator, SimdLevel, rules};

/// The floats that two shuffles reach.
const SMALL_TABLE: usize = 32;
/// This many symbols are unpacked at a time, which stay in the L1 cache.
const BATCH_UNITS: usize = 8192;

/// What every value of a byte decodes to, so that a lookup needs no bounds check.
#[derive(Debug)]
pub(crate) enum Representatives {
    /// By the symbol of a coordinate.
    Singles(Box<[[f32; 1]; 256]>),
    /// The same, with the planes of a table that is small.
    Planes(Box<[[f32; 1]; 256]>, Planes),
    /// By a byte of phase that is one symbol.
    Pairs(Box<[[f32; 2]; 256]>),
    /// By a byte of phase that is two symbols.
    TwoPairs(Box<[[f32; 4]; 256]>),
}

type Planes = [[u8; SMALL_TABLE]; 4];

impl Representatives {
    pub fn new(config: Config) -> Self {
        let mut pairs = [[0.0; 2]; 256];
        for (symbol, pair) in (0..config.alphabet()).zip(&mut pairs) {
            *pair = rules::representative(config, symbol);
        }
        let singles = || Box::new(pairs.map(|[x, _]| [x]));
        let plane = |byte: usize| array::from_fn(|symbol| pairs[symbol][0].to_le_bytes()[byte]);
        let two_pairs = |byte: usize| bytemuck::cast([pairs[byte % 16], pairs[byte / 16]]);
        match (config.operator(), config.bits_per_unit()) {
            (Operator::Phase, 4) => Self::TwoPairs(Box::new(array::from_fn(two_pairs))),
            (Operator::Phase, _) => Self::Pairs(Box::new(pairs)),
            _ if config.alphabet() as usize > SMALL_TABLE => Self::Singles(singles()),
            _ => Self::Planes(singles(), array::from_fn(plane)),
        }
    }

    fn look_up(&self, simd: SimdLevel, bytes: &[u8], out: &mut [f32]) {
        match self {
            Self::Planes(table, planes) if simd.shuffles_bytes() => {
                let (blocks, rest) = bytes.as_chunks();
                let (whole, rest_out) = out.as_chunks_mut();
                dispatch!(simd.0, simd => shuffle(simd, *planes, blocks, whole));
                load(table, rest, rest_out);
            }
            Self::Singles(table) | Self::Planes(table, _) => load(table, bytes, out),
            Self::Pairs(table) => load(table, bytes, out),
            Self::TwoPairs(table) => load(table, bytes, out),
        }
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
    if config.operator() != Operator::Quant {
        return table.look_up(simd, rows, out);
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
        table.look_up(simd, symbols, out);
    }
}

fn load<const N: usize>(table: &[[f32; N]; 256], bytes: &[u8], out: &mut [f32]) {
    for (floats, &byte) in out.as_chunks_mut().0.iter_mut().zip(bytes) {
        *floats = table[usize::from(byte)];
    }
}

#[inline(never)]
fn shuffle<S: Simd>(simd: S, planes: Planes, blocks: &[[u8; BLOCK]], out: &mut [[f32; BLOCK]]) {
    simd.vectorize(
        #[inline(always)]
        || {
            for (block, out) in blocks.iter().zip(out) {
                store_floats(&planes, u8x64::load_array_ref(simd, block), out);
            }
        },
    );
}

#[inline(always)]
fn store_floats<S: Simd>(planes: &Planes, indices: u8x64<S>, out: &mut [f32; BLOCK]) {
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
