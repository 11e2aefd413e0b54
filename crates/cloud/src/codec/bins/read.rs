//! Reads the bins, and unpacks the numbers.

use fearless_simd::{Level, dispatch, prelude::*, u8x64, u32x16};

use super::{Bin, GROUP, Table, round_up};
use crate::Result;
use crate::codec::{
    bits::{BitReader, PEEK_BITS, ensure, unzigzag},
    simd::{bit_fields, is_one_register, running_sums},
};

/// Fills `numbers` from bins.
pub(in crate::codec) fn read_bins(
    level: Level,
    input: &mut BitReader,
    numbers: &mut [u64],
) -> Result<()> {
    const TOO_WIDE: &str = "a bin is wider than 64 bits";
    let (index_bits, full_width) = (input.bits(3), input.bits(7));
    ensure(full_width <= 64, TOO_WIDE)?;
    let count = input.count((1 << index_bits) - 1, "bins")?;
    let (mut changes, mut gaps) = (Vec::new(), Vec::new());
    input.list(count, &mut changes);
    input.list(count, &mut gaps);
    let mut table = Table::new(full_width);
    let (mut width, mut end) = (u64::from(full_width), 0);
    for ((bin, change), gap) in table.0.iter_mut().zip(changes).zip(gaps) {
        width = width.wrapping_add_signed(unzigzag(change));
        ensure(width <= 64, TOO_WIDE)?;
        bin.width = width as u32;
        bin.start = round_up(end, bin.width).wrapping_add(gap.unbounded_shl(bin.width));
        end = bin.end();
    }
    let indices = input.bytes((numbers.len() * index_bits as usize).div_ceil(8))?;
    dispatch!(level, simd => table.unpack(simd, index_bits, indices, input, numbers));
    Ok(())
}

impl Table {
    #[inline(always)]
    fn unpack<S: Simd>(
        &self,
        simd: S,
        index_bits: u32,
        indices: &[u8],
        input: &mut BitReader,
        mut numbers: &mut [u64],
    ) {
        let (mut indices, mut offsets) = (BitReader::new(indices), input.clone());
        if let Some(planes) = Planes::of(simd, &self.0[..1 << index_bits]) {
            let done = planes.unpack(index_bits, &mut indices, &mut offsets, numbers);
            numbers = &mut numbers[done..];
        }
        let is_narrow = self.0.iter().all(|bin| bin.width <= PEEK_BITS);
        let (groups, rest) = numbers.as_chunks_mut::<GROUP>();
        for group in groups {
            self.unpack_group(index_bits, is_narrow, &mut indices, &mut offsets, group);
        }
        self.unpack_group(index_bits, is_narrow, &mut indices, &mut offsets, rest);
        *input = offsets;
    }

    #[inline(always)]
    fn unpack_group(
        &self,
        index_bits: u32,
        is_narrow: bool,
        indices: &mut BitReader,
        offsets: &mut BitReader,
        group: &mut [u64],
    ) {
        let mut word = indices.long_bits(GROUP as u32 * index_bits);
        let mut next_bin = || {
            let bin = self.get(word & ((1 << index_bits) - 1));
            word >>= index_bits;
            bin
        };
        match offsets.window().filter(|_| is_narrow) {
            Some(mut window) => {
                for number in group {
                    let bin = next_bin();
                    *number = bin.start | window.bits(bin.width);
                }
                offsets.skip(window);
            }
            None => {
                for number in group {
                    let bin = next_bin();
                    *number = bin.start | offsets.long_bits(bin.width);
                }
            }
        }
    }
}

/// Up to 64 bins below 2^32, in registers: their widths, and each byte of their starts.
struct Planes<S: Simd> {
    widths: u8x64<S>,
    starts: [u8x64<S>; 4],
}

impl<S: Simd> Planes<S> {
    /// With narrower registers, looking up among 64 bytes is slower than plain code.
    #[inline(always)]
    fn of(simd: S, bins: &[Bin]) -> Option<Self> {
        let fits = |bin: &Bin| bin.width <= 32 && bin.start >> 32 == 0;
        if !(is_one_register::<S>() && bins.len() <= 64 && bins.iter().all(fits)) {
            return None;
        }
        let (mut widths, mut starts) = ([0; 64], [[0; 64]; 4]);
        for (index, bin) in bins.iter().enumerate() {
            widths[index] = bin.width as u8;
            for (plane, byte) in starts.iter_mut().zip(bin.start.to_le_bytes()) {
                plane[index] = byte;
            }
        }
        Some(Self {
            widths: u8x64::load_array(simd, widths),
            starts: starts.map(|plane| u8x64::load_array(simd, plane)),
        })
    }

    /// Fills `numbers` sixteen at a time until an input's end is near, and says how many that was.
    #[inline(always)]
    fn unpack(
        &self,
        index_bits: u32,
        indices: &mut BitReader,
        offsets: &mut BitReader,
        numbers: &mut [u64],
    ) -> usize {
        let simd = self.widths.simd;
        let index_widths = u32x16::splat(simd, index_bits);
        let index_places = running_sums(index_widths) - index_widths;
        let mut done = 0;
        for group in numbers.as_chunks_mut::<16>().0 {
            let (Some(our_indices), Some(our_offsets)) = (indices.window(), offsets.window())
            else {
                break;
            };
            let index = bit_fields(our_indices.register(simd), index_places, index_widths);
            let in_every_byte: u8x64<S> = (index * 0x0101_0101).bitcast();
            let look_up = |plane: u8x64<S>, byte: usize| {
                plane.swizzle_dyn(in_every_byte).bitcast::<u32x16<S>>() & (0xFF << (8 * byte))
            };
            let widths = look_up(self.widths, 0);
            let ends = running_sums(widths);
            let mut number = bit_fields(our_offsets.register(simd), ends - widths, widths);
            for (byte, &plane) in self.starts.iter().enumerate() {
                number |= look_up(plane, byte);
            }
            let (low, high) = number.widen();
            low.store_slice(&mut group[..8]);
            high.store_slice(&mut group[8..]);
            indices.advance(16 * index_bits);
            offsets.advance(ends[15]);
            done += 16;
        }
        done
    }
}
