//! Short lists of numbers: their least, and each one's excess in a Golomb code.

use fearless_simd::Level;

use super::{
    bits::{BitReader, BitWriter, bit_length},
    simd::vectorised,
};

impl BitWriter {
    /// Writes numbers whose count the reader knows.
    pub(super) fn list(&mut self, values: impl Iterator<Item = u64> + Clone) {
        let Some(list) = ListCoding::of(values.clone()) else {
            return;
        };
        self.number(list.least);
        self.flag(list.order.is_some());
        if let Some(order) = list.order {
            self.bits(order.into(), 6);
            values.for_each(|value| self.golomb(value - list.least, order));
        }
    }
}

impl BitReader<'_> {
    /// Replaces the contents of `values` with a list of `count` numbers.
    pub(super) fn list(&mut self, count: usize, values: &mut Vec<u64>) {
        values.clear();
        if count == 0 {
            return;
        }
        let least = self.number();
        if self.flag() {
            let order = self.bits(6);
            // A copy keeps the position in a register.
            let mut reader = self.clone();
            values.extend((0..count).map(|_| reader.golomb(order).wrapping_add(least)));
            *self = reader;
        } else {
            values.resize(count, least);
        }
    }
}

/// About how many bits [`BitWriter::list`] takes for `values`.
pub(super) fn list_bits(values: impl Iterator<Item = u64> + Clone) -> f32 {
    ListCoding::of(values).map_or(0.0, |list| list.bits as f32 + list_head_bits(list.least))
}

/// Like [`list_bits`], from the exact least value and a sample of the others.
pub(super) fn estimate_list(level: Level, values: &[u32]) -> f32 {
    const SAMPLES: usize = 128;
    let extremes = |(least, most): (u32, u32), &value: &u32| (least.min(value), most.max(value));
    let (least, most) = vectorised!(level, values.iter().fold((u32::MAX, 0), extremes));
    if least >= most {
        return list_bits(values.iter().take(1).map(|&value| value.into()));
    }
    let sample = values.iter().step_by((values.len() / SAMPLES) | 1);
    let scale = values.len() as f32 / sample.len() as f32;
    let bits = ListCoding::above(least.into(), sample.map(|&value| value.into())).bits;
    // Unless all are equal, each takes a bit or more.
    (bits as f32 * scale).max(values.len() as f32) + list_head_bits(least.into())
}

fn list_head_bits(least: u64) -> f32 {
    (13 + bit_length(least)) as f32
}

struct ListCoding {
    least: u64,
    /// The best Golomb order, unless the numbers are all equal.
    order: Option<u32>,
    bits: u32,
}

impl ListCoding {
    fn of(values: impl Iterator<Item = u64> + Clone) -> Option<Self> {
        let extremes = |(least, most): (u64, u64), value: u64| (least.min(value), most.max(value));
        let (least, most) = values.clone().fold((u64::MAX, 0), extremes);
        // If all are equal, one tells as much as the rest.
        let telling = if least == most { 1 } else { usize::MAX };
        (least <= most).then(|| Self::above(least, values.take(telling)))
    }

    fn above(least: u64, values: impl Iterator<Item = u64>) -> Self {
        // Equal lengths in a row would each wait for the count before, were there only one table.
        let mut tables = [[0u32; 65]; 4];
        values
            .enumerate()
            .for_each(|(index, value)| tables[index % 4][bit_length(value - least) as usize] += 1);
        let lengths: [u32; 65] =
            std::array::from_fn(|length| tables.iter().map(|table| table[length]).sum());
        let longest = lengths.iter().rposition(|&count| count > 0).unwrap_or(0);
        // With order 0, a number takes twice its length, or one bit for a zero. Each higher order
        // costs the numbers that are shorter than it one bit, and saves the longer ones one.
        let count: u32 = lengths.iter().sum();
        let mut bits = (0..)
            .zip(&lengths)
            .map(|(length, count)| (2 * length).max(1) * count)
            .sum::<u32>();
        let (mut best, mut shorter) = (None::<(u32, u32)>, 0);
        for order in 0..longest {
            if best.is_none_or(|best| bits < best.0) {
                best = Some((bits, order as u32));
            }
            shorter += lengths[order];
            bits = bits + shorter - (count - shorter - lengths[order + 1]);
        }
        Self {
            least,
            order: best.map(|best| best.1),
            bits: best.map_or(0, |best| best.0),
        }
    }
}
