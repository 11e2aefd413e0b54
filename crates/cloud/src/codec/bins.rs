//! Noise as the index of a bin and an offset in it, both in plain bits.
//!
//! The bins are about equally likely, so an index of fixed width wastes little, and no value waits
//! for the one before. This suits numbers that nothing predicts, such as a splat's floats.

use std::{collections::BinaryHeap, ops::Range};

use fearless_simd::{Level, dispatch, prelude::*, u8x64, u32x16};

use super::{
    bits::{BitReader, BitWriter, PEEK_BITS, bit_length, ensure, unzigzag, zigzag},
    lists::list_bits,
    simd::{bit_fields, is_one_register, running_sums, vectorised},
};
use crate::Result;

const MAX_INDEX_BITS: u32 = 7;
/// More bins fit no better, since a common value then pays more for its index.
const USUAL_INDEX_BITS: u32 = 6;
/// This many indices fit in one word.
const GROUP: usize = 8;
/// How many samples there are for each bin, up to a third of the numbers.
const SAMPLES_PER_BIN: usize = 32;
/// Fewer samples than this say too little about where in a bin the numbers lie.
const FEW_SAMPLES: usize = 6;

/// The numbers from `start`, which is a multiple of 2^`width`, up to the next one.
#[derive(Clone, Copy, Default)]
struct Bin {
    start: u64,
    width: u32,
}

/// A bin in the making, ordered by what halving it would save.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Node {
    saving: usize,
    first: usize,
    len: usize,
    width: u32,
}

impl Node {
    fn new(sorted: &[u64], rows: Range<usize>, width: u32) -> Self {
        let bits = |(rows, width): (Range<usize>, u32)| rows.len() * width as usize;
        let mut node = Self {
            saving: 0,
            first: rows.start,
            len: rows.len(),
            width,
        };
        if width > 0 && rows.len() >= FEW_SAMPLES {
            let halves: usize = node.halves(sorted).map(bits).iter().sum();
            node.saving = bits((rows, width)) - halves;
        }
        node
    }

    /// The samples of each half, and the width of the least bin that holds them.
    fn halves(&self, sorted: &[u64]) -> [(Range<usize>, u32); 2] {
        let (start, end, half) = (self.first, self.first + self.len, self.width - 1);
        let middle = start + sorted[start..end].partition_point(|number| number >> half & 1 == 0);
        [start..middle, middle..end].map(|rows| match sorted[rows.clone()] {
            [first, .., last] if rows.len() >= FEW_SAMPLES => (rows, bit_length(first ^ last)),
            _ => (rows, half),
        })
    }
}

#[derive(Default)]
pub(super) struct BinsWriter {
    sorted: Vec<u64>,
    /// In ascending order. One more index stands for the bin that holds every number.
    bins: Vec<Bin>,
    index_bits: u32,
    full_width: u32,
    greatest: u64,
    /// For each value of the leading bits, the index of the bin that lies there.
    cells: Vec<u8>,
    indices: Vec<u8>,
}

impl BinsWriter {
    /// The index width that repays its bins' description for `len` numbers.
    pub(super) fn index_bits_for(len: usize) -> u32 {
        (len.ilog2() / 2 + 1).min(USUAL_INDEX_BITS)
    }

    /// Places bins over `multiples` plus `base`, none above `greatest`, and estimates their bits.
    ///
    /// The bins fall on the numbers' own binary digits, and so on a float's exponents.
    pub(super) fn plan(
        &mut self,
        multiples: &[u64],
        base: u64,
        greatest: u64,
        index_bits: u32,
    ) -> f32 {
        let stride = (multiples.len() / (SAMPLES_PER_BIN << index_bits)).max(3) | 1;
        let sorted = &mut self.sorted;
        sorted.clear();
        sorted.extend(
            multiples
                .iter()
                .step_by(stride)
                .map(|multiple| multiple + base),
        );
        sorted.sort_unstable();

        let whole = bit_length(sorted[0] ^ sorted[sorted.len() - 1]);
        let mut nodes = BinaryHeap::from([Node::new(sorted, 0..sorted.len(), whole)]);
        while nodes.len() + 1 < 1 << index_bits && nodes.peek().is_some_and(|node| node.saving > 0)
        {
            let halves = nodes.pop().expect("there is a node").halves(sorted);
            nodes.extend(halves.map(|(rows, width)| Node::new(sorted, rows, width)));
        }
        let bin = |node: &Node| Bin {
            start: sorted[node.first] & u64::MAX.unbounded_shl(node.width),
            width: node.width,
        };
        self.bins.clear();
        self.bins.extend(nodes.iter().map(bin));
        self.bins.sort_unstable_by_key(|bin| bin.start);
        (self.index_bits, self.full_width) = (index_bits, bit_length(greatest + base));

        self.greatest = greatest;

        let offset_bits: usize = nodes
            .iter()
            .map(|node| node.len * node.width as usize)
            .sum();
        let each = index_bits as f32 + offset_bits as f32 / sorted.len() as f32;
        each * multiples.len() as f32 + list_bits(self.width_changes()) + list_bits(self.gaps())
    }

    fn width_changes(&self) -> impl Iterator<Item = u64> + Clone {
        self.bins.iter().scan(self.full_width, |before, bin| {
            let before = std::mem::replace(before, bin.width);
            Some(zigzag(i64::from(bin.width) - i64::from(before)))
        })
    }

    fn gaps(&self) -> impl Iterator<Item = u64> + Clone {
        self.bins.iter().scan(0, |end, bin| {
            let gap = (bin.start - round_up(*end, bin.width)).unbounded_shr(bin.width);
            *end = bin.end();
            Some(gap)
        })
    }

    /// Finds the index of each of `multiples` plus `base`, mostly by a table of its leading bits.
    fn locate(&mut self, multiples: &[u64], base: u64) {
        const SEVERAL: u8 = u8::MAX;
        let Self {
            bins,
            greatest,
            cells,
            indices,
            ..
        } = self;
        let shift = bit_length(*greatest).saturating_sub(bit_length(multiples.len() as u64));
        let cell = |number: u64| {
            ((number.clamp(base, base + *greatest) >> shift) - (base >> shift)) as usize
        };
        cells.clear();
        cells.resize(cell(u64::MAX) + 1, 0);
        let mut taken = None;
        for (index, bin) in (0..).zip(&*bins) {
            let (first, last) = (cell(bin.start), cell(bin.end().wrapping_sub(1)));
            cells[first..=last].fill(index);
            if taken.replace(last) == Some(first) {
                cells[first] = SEVERAL;
            }
        }
        let index = |&multiple: &u64| {
            let number = multiple + base;
            let index = match cells[((number >> shift) - (base >> shift)) as usize] {
                SEVERAL => bins
                    .partition_point(|bin| bin.start <= number)
                    .saturating_sub(1),
                index => index.into(),
            };
            let inside = (number ^ bins[index].start).unbounded_shr(bins[index].width) == 0;
            (if inside { index } else { bins.len() }) as u8
        };
        indices.clear();
        indices.extend(multiples.iter().map(index));
    }

    /// Writes the numbers that [`Self::plan`] was last given.
    pub(super) fn write(
        &mut self,
        level: Level,
        multiples: &[u64],
        base: u64,
        out: &mut BitWriter,
    ) {
        out.bits(self.index_bits.into(), 3);
        out.bits(self.full_width.into(), 7);
        out.number(self.bins.len() as u64);
        out.list(self.width_changes());
        out.list(self.gaps());
        out.aligned();

        let mut table = Table::new(self.full_width);
        table.0[..self.bins.len()].copy_from_slice(&self.bins);
        self.locate(multiples, base);
        let indices = &self.indices;
        vectorised!(
            level,
            table.pack(self.index_bits, indices, multiples, base, out)
        );
    }
}

/// The bin of every index.
struct Table([Bin; 1 << MAX_INDEX_BITS]);

impl Table {
    fn new(full_width: u32) -> Self {
        Self(
            [Bin {
                start: 0,
                width: full_width,
            }; _],
        )
    }

    #[inline(always)]
    fn get(&self, index: u64) -> Bin {
        self.0[index as usize % self.0.len()]
    }

    #[inline(always)]
    fn pack(
        &self,
        index_bits: u32,
        indices: &[u8],
        multiples: &[u64],
        base: u64,
        out: &mut BitWriter,
    ) {
        out.fields(indices.chunks(GROUP).map(|group| {
            let word = group
                .iter()
                .rfold(0, |word, &index| word << index_bits | u64::from(index));
            (word, index_bits * group.len() as u32)
        }));
        out.aligned();
        let offset =
            |(multiple, &index): (&u64, &u8)| (multiple + base, self.get(index.into()).width);
        out.fields(multiples.iter().zip(indices).map(offset));
    }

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

impl Bin {
    fn end(self) -> u64 {
        self.start.wrapping_add(1u64.unbounded_shl(self.width))
    }
}

/// The next multiple of 2^`width`.
fn round_up(number: u64, width: u32) -> u64 {
    let high = u64::MAX.unbounded_shl(width);
    number.wrapping_add(!high) & high
}

/// Fills `numbers` from bins.
pub(super) fn read_bins(level: Level, input: &mut BitReader, numbers: &mut [u64]) -> Result<()> {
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
