//! Sorts a chunk's rows by 64-bit keys.

use super::bits::bit_length;

const DIGIT_BITS: u32 = 11;
const DIGITS: u32 = 3;
/// An item is a key's leading bits above its row.
const ROW_BITS: u32 = 16;
const _: () = assert!(crate::MAX_CHUNK_POINTS <= 1 << ROW_BITS);

#[derive(Default)]
pub(super) struct Sorter {
    items: Vec<u64>,
    spare: Vec<u64>,
}

impl Sorter {
    /// Sets `order` to the rows by ascending key; equal keys keep their order.
    ///
    /// A radix sort on the leading bits leaves few ties, which a comparison sort settles.
    pub(super) fn sort(&mut self, keys: &[u64], order: &mut Vec<u32>) {
        let key_bits = bit_length(keys.iter().fold(0, |all, key| all | key));
        let dropped = key_bits.saturating_sub(DIGITS * DIGIT_BITS);
        let digit = |item: u64, pass: usize| {
            (item >> (ROW_BITS + pass as u32 * DIGIT_BITS)) as usize % (1 << DIGIT_BITS)
        };
        let mut starts = [[0u32; 1 << DIGIT_BITS]; DIGITS as usize];
        self.items.clear();
        self.items.extend(
            keys.iter()
                .zip(0..)
                .map(|(key, row)| key >> dropped << ROW_BITS | row),
        );
        for &item in &self.items {
            starts
                .iter_mut()
                .enumerate()
                .for_each(|(pass, counts)| counts[digit(item, pass)] += 1);
        }
        self.spare.resize(keys.len(), 0);
        for (pass, starts) in starts
            .iter_mut()
            .enumerate()
            .take(key_bits.div_ceil(DIGIT_BITS) as usize)
        {
            starts
                .iter_mut()
                .fold(0, |start, count| start + std::mem::replace(count, start));
            for &item in &self.items {
                let start = &mut starts[digit(item, pass)];
                self.spare[*start as usize] = item;
                *start += 1;
            }
            std::mem::swap(&mut self.items, &mut self.spare);
        }
        let row = |item: &u64| (item % (1 << ROW_BITS)) as u32;
        if dropped > 0 {
            let ties = self
                .items
                .chunk_by_mut(|a, b| a >> ROW_BITS == b >> ROW_BITS);
            for tie in ties.filter(|tie| tie.len() > 1) {
                tie.sort_unstable_by_key(|item| (keys[row(item) as usize], *item));
            }
        }
        order.clear();
        order.extend(self.items.iter().map(row));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_stable_sort() {
        let mut rng = fastrand::Rng::with_seed(4);
        for mask in [0, 7, 0xFFFF_FFFF, u64::MAX, 0xC000_0000_0000_000F] {
            let keys: Vec<_> = (0..3000).map(|_| rng.u64(..) & mask).collect();
            let (mut expected, mut order) = (Vec::from_iter(0..3000), Vec::new());
            expected.sort_by_key(|&row| keys[row as usize]);
            Sorter::default().sort(&keys, &mut order);
            assert_eq!(order, expected);
        }
    }
}
