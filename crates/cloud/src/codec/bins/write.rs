//! Places the bins over a sample, and packs the numbers.

use std::{collections::BinaryHeap, ops::Range};

use fearless_simd::Level;

use super::{Bin, GROUP, Table, round_up};
use crate::codec::{
    bits::{BitWriter, bit_length, zigzag},
    lists::list_bits,
    simd::vectorised,
};

/// More bins fit no better, since a common value then pays more for its index.
const USUAL_INDEX_BITS: u32 = 6;
/// How many samples there are for each bin, up to a third of the numbers.
const SAMPLES_PER_BIN: usize = 32;
/// Fewer samples than this say too little about where in a bin the numbers lie.
const FEW_SAMPLES: usize = 6;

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
pub(in crate::codec) struct BinsWriter {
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
    pub fn index_bits_for(len: usize) -> u32 {
        (len.ilog2() / 2 + 1).min(USUAL_INDEX_BITS)
    }

    /// Places bins over `multiples` plus `base`, none above `greatest`, and estimates their bits.
    ///
    /// The bins fall on the numbers' own binary digits, and so on a float's exponents.
    pub fn plan(&mut self, multiples: &[u64], base: u64, greatest: u64, index_bits: u32) -> f32 {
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
    pub fn write(&mut self, level: Level, multiples: &[u64], base: u64, out: &mut BitWriter) {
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

impl Table {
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
}
