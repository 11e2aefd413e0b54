//! Between a block of symbols, one a byte, and its bit stream.
//!
//! Eight symbols of `bits` bits fill `bits` bytes. So each 64-bit lane is squeezed by itself, in
//! three steps that join neighbouring fields, and a shuffle closes the gaps between lanes.

use fearless_simd::{prelude::*, u8x16, u8x64, u64x8};

use super::{BLOCK, window};

/// By `bits`: the shuffles that close and reopen the gap between two squeezed lanes.
static SHUFFLES: [[[u8; 16]; 2]; 9] = {
    let mut shuffles = [[[0; 16]; 2]; 9];
    let mut bits = 1;
    while bits <= 8 {
        let mut byte = 0;
        while byte < 2 * bits {
            let in_lanes = byte / bits * 8 + byte % bits;
            shuffles[bits][0][byte] = in_lanes as u8;
            shuffles[bits][1][in_lanes] = byte as u8;
            byte += 1;
        }
        bits += 1;
    }
    shuffles
};

#[derive(Clone, Copy)]
pub(super) struct Packing<S: Simd> {
    simd: S,
    bits: usize,
    steps: [Step; 3],
    close: u8x16<S>,
    open: u8x16<S>,
}

/// Joins pairs of fields: the upper one moves down by `gap` to sit on the lower.
#[derive(Clone, Copy)]
struct Step {
    lower: u64,
    upper: u64,
    gap: u32,
}

impl<S: Simd> Packing<S> {
    #[inline(always)]
    pub fn new(simd: S, bits: usize) -> Self {
        let step = |symbols: u32, each_pair: u64| {
            let width = symbols * bits as u32;
            let lower = ((1 << width) - 1) * each_pair;
            Step {
                lower,
                upper: lower << width,
                gap: 8 * symbols - width,
            }
        };
        Self {
            simd,
            bits,
            steps: [
                step(1, 0x0001_0001_0001_0001),
                step(2, 0x0000_0001_0000_0001),
                step(4, 1),
            ],
            close: u8x16::from_slice(simd, &SHUFFLES[bits][0]),
            open: u8x16::from_slice(simd, &SHUFFLES[bits][1]),
        }
    }

    /// Bytes in a packed block.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        8 * self.bits
    }

    /// Writes a block at the start of `out`, as far as it fits. Up to 64 bytes are overwritten.
    #[inline(always)]
    pub fn store(&self, symbols: u8x64<S>, out: &mut [u8]) {
        match out.first_chunk_mut() {
            Some(whole) => self.store_whole(symbols, whole),
            None => self.store_cut(symbols, out),
        }
    }

    #[cold]
    #[inline(never)]
    fn store_cut(self, symbols: u8x64<S>, out: &mut [u8]) {
        let mut spare = [0; BLOCK];
        self.simd.vectorize(
            #[inline(always)]
            || self.store_whole(symbols, &mut spare),
        );
        out.copy_from_slice(&spare[..out.len()]);
    }

    #[inline(always)]
    fn store_whole(&self, symbols: u8x64<S>, out: &mut [u8; BLOCK]) {
        if self.bits >= 8 {
            return symbols.store_array(out);
        }
        let mut lanes: u64x8<S> = symbols.bitcast();
        for step in self.steps {
            lanes = (lanes & step.lower) | ((lanes >> step.gap) & step.upper);
        }
        let bytes: u8x64<S> = lanes.bitcast();
        let (low, high) = bytes
            .swizzle_dyn_within_blocks(u8x64::block_splat(self.close))
            .split();
        let ((a, b), (c, d)) = (low.split(), high.split());
        for (index, quarter) in [a, b, c, d].into_iter().enumerate() {
            quarter.store_slice(&mut out[index * 2 * self.bits..][..16]);
        }
    }

    /// Reads the block at byte `start`. Past the end of `packed` the symbols are zero.
    #[inline(always)]
    pub fn load(&self, packed: &[u8], start: usize, spare: &mut [u8; BLOCK]) -> u8x64<S> {
        let bytes = window(packed, start, spare);
        if self.bits >= 8 {
            return u8x64::load_array_ref(self.simd, bytes);
        }
        let low = self.quarter(bytes, 0).combine(self.quarter(bytes, 1));
        let high = self.quarter(bytes, 2).combine(self.quarter(bytes, 3));
        let opened = (low.combine(high)).swizzle_dyn_within_blocks(u8x64::block_splat(self.open));
        let mut lanes: u64x8<S> = opened.bitcast();
        for step in self.steps.into_iter().rev() {
            lanes = (lanes & step.lower) | ((lanes & step.upper) << step.gap);
        }
        lanes.bitcast()
    }

    #[inline(always)]
    fn quarter(&self, bytes: &[u8; BLOCK], index: usize) -> u8x16<S> {
        u8x16::from_slice(self.simd, &bytes[index * 2 * self.bits..][..16])
    }
}
