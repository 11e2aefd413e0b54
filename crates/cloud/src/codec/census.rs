//! Finds the distinct values of a column and how often each occurs.

use std::cmp::Reverse;

/// After this many values, a column that has hardly repeated one is given up.
const PROBATION: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) value: u64,
    pub(super) count: u32,
    /// The order of first appearance.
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
                    Some(_) => slot = (slot + 1) % (1 << bits),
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

    pub(super) fn sort_by_value(&mut self) {
        self.entries.sort_unstable_by_key(|entry| entry.value);
    }

    pub(super) fn sort_by_count(&mut self) {
        self.entries
            .sort_unstable_by_key(|entry| (Reverse(entry.count), entry.value));
    }

    /// Sets `ranks` to each value's place among the sorted entries, but at most `cap`.
    pub(super) fn rank(&mut self, cap: usize, ranks: &mut Vec<u32>) {
        self.codes.resize(self.entries.len(), 0);
        for (place, entry) in self.entries.iter().enumerate() {
            self.codes[entry.id as usize] = place.min(cap) as u32;
        }
        ranks.clear();
        ranks.extend(self.ids.iter().map(|&id| self.codes[usize::from(id)]));
    }
}
