//! Finds the distinct values of a column and how often each occurs.

use std::cmp::Reverse;

use fearless_simd::Level;

use super::simd::map;

/// After this many values, a column that has hardly repeated one is given up.
const PROBATION: usize = 1024;
/// On average, a value may meet this many others in the table.
const MOST_PROBES: usize = 16;
/// Values below this are counted in a plain table.
const SMALL: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) value: u64,
    pub(super) count: u32,
    /// What stands for the value in `ids`.
    id: u32,
}

#[derive(Default)]
pub(super) struct Census {
    /// An open-addressed table of each value's id plus one.
    slots: Vec<u16>,
    pub(super) entries: Vec<Entry>,
    /// The id of each value counted.
    ids: Vec<u16>,
    codes: Vec<u32>,
}

/// Spreads `value` over `bits` bits.
#[inline(always)]
pub(super) fn hash(value: u64, bits: u32) -> usize {
    (value.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - bits)) as usize
}

impl Census {
    /// Counts `values`. Returns false if more than `most` (under 2^15) differ, or nearly all seem to.
    pub(super) fn take(&mut self, values: &[u64], most: usize) -> bool {
        let bits = (most.max(64) * 8).ilog2();
        self.slots.clear();
        self.slots.resize(1 << bits, 0);
        self.entries.clear();
        self.ids.resize(values.len(), 0);
        // Values made to share a hash would otherwise take quadratic time.
        let mut probes = MOST_PROBES * values.len().max(PROBATION);
        let Self {
            slots,
            entries,
            ids,
            ..
        } = self;
        for (index, (id, &value)) in ids.iter_mut().zip(values).enumerate() {
            let mut slot = hash(value, bits);
            loop {
                *id = slots[slot].wrapping_sub(1);
                match entries.get_mut(usize::from(*id)) {
                    Some(entry) if entry.value == value => break entry.count += 1,
                    Some(_) if probes == 0 => return false,
                    Some(_) => (slot, probes) = ((slot + 1) % (1 << bits), probes - 1),
                    None => {
                        let known = entries.len();
                        if known == most || (index >= PROBATION && known > index / 16 * 15) {
                            return false;
                        }
                        entries.push(Entry {
                            value,
                            count: 0,
                            id: known as u32,
                        });
                        slots[slot] = known as u16 + 1;
                    }
                }
            }
        }
        true
    }

    /// Like [`Self::take`], and quicker if the `greatest` value is small.
    pub(super) fn take_up_to(
        &mut self,
        level: Level,
        values: &[u64],
        greatest: u64,
        most: usize,
    ) -> bool {
        if greatest >= SMALL as u64 {
            return self.take(values, most);
        }
        // Where there are too many, the first few show it.
        if greatest >= most as u64 && !self.take(&values[..values.len().min(PROBATION / 2)], most) {
            return false;
        }
        self.ids.resize(values.len(), 0);
        map(level, values, &mut self.ids, |_, value| value as u16);
        // Equal values in a row would each wait for the count before, were there only one table.
        let mut counts = [[0u32; SMALL]; 8];
        let mut count = |group: &[u16]| {
            counts
                .iter_mut()
                .zip(group)
                .for_each(|(counts, &id)| counts[usize::from(id) % SMALL] += 1);
        };
        let (groups, rest) = self.ids.as_chunks::<8>();
        groups.iter().for_each(|group| count(group));
        count(rest);
        let entry = |value: u64| Entry {
            value,
            count: counts.iter().map(|counts| counts[value as usize]).sum(),
            id: value as u32,
        };
        self.entries.clear();
        self.entries
            .extend((0..=greatest).map(entry).filter(|entry| entry.count > 0));
        self.entries.len() <= most
    }

    pub(super) fn sort_by_value(&mut self) {
        self.entries.sort_unstable_by_key(|entry| entry.value);
    }

    pub(super) fn sort_by_count(&mut self) {
        self.entries
            .sort_unstable_by_key(|entry| (Reverse(entry.count), entry.value));
    }

    /// Sets `ranks` to each value's place among the sorted entries, but at most `cap`.
    pub(super) fn rank(&mut self, cap: usize, ranks: &mut Vec<u32>) {
        self.codes.resize(self.entries.len().max(SMALL), 0);
        for (place, entry) in self.entries.iter().enumerate() {
            self.codes[entry.id as usize] = place.min(cap) as u32;
        }
        let (codes, last) = (&self.codes[..], self.codes.len() - 1);
        ranks.clear();
        ranks.extend(self.ids.iter().map(|&id| codes[usize::from(id).min(last)]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_share_a_hash_are_given_up() {
        const MOST: usize = 512;
        let twice = |values: Vec<u64>| Vec::from_iter(values.iter().flat_map(|&value| [value; 2]));
        let colliding = (0..).filter(|&value| hash(value, (MOST * 8).ilog2()) == 0);
        assert!(!Census::default().take(&twice(colliding.take(MOST).collect()), MOST));
        assert!(Census::default().take(&twice((0..MOST as u64).collect()), MOST));
    }
}
