//! Sorting and searching ids.

use std::convert::Infallible;
use std::num::NonZeroUsize;
use std::ops::Range;

use crate::memory::prefetch;
use crate::{Engine, Error, Id, IdKind, IdSlice, Ids, Result};

/// For each place in id order, the input row that goes there. `None` stands for no reordering.
pub(crate) type Order = Option<Vec<usize>>;

impl IdSlice<'_> {
    /// The first index whose id is not above the one before it.
    pub(crate) fn first_out_of_order(self) -> Option<usize> {
        match self.as_u64() {
            Some(numbers) => (1..numbers.len()).find(|&at| numbers[at - 1] >= numbers[at]),
            None => (1..self.len()).find(|&at| self.bytes(at - 1) >= self.bytes(at)),
        }
    }

    /// In ascending ids, how many are below `id`.
    pub(crate) fn count_below(self, id: Id<'_>) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.get(middle) < id {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }

    /// In ascending ids, the index of `id`.
    pub(crate) fn find(self, id: Id<'_>) -> Option<usize> {
        Some(self.count_below(id)).filter(|&index| index < self.len() && self.get(index) == id)
    }

    /// How many ids at the start of both runs are the same.
    pub(crate) fn shared_prefix(self, other: IdSlice<'_>) -> usize {
        let length = self.len().min(other.len());
        let (ours, theirs) = (self.slice(0..length), other.slice(0..length));
        let mut pairs = ours.words.iter().zip(theirs.words);
        let first_difference = match self.kind() {
            IdKind::U64 if ours.words == theirs.words => None,
            IdKind::U64 => pairs.position(|(a, b)| a != b),
            IdKind::Utf8
                if ours.text() == theirs.text()
                    && pairs.all(|(a, b)| a - ours.words[0] == b - theirs.words[0]) =>
            {
                None
            }
            IdKind::Utf8 => (0..length).find(|&at| ours.bytes(at) != theirs.bytes(at)),
        };
        first_difference.unwrap_or(length)
    }

    /// The order of checked ids. Refuses the second occurrence of the smallest repeated id.
    pub(crate) fn order(self, engine: &Engine) -> Result<Order> {
        if self.first_out_of_order().is_none() {
            return Ok(None);
        }
        let (keys, repeat) = self.sorted_keys(engine);
        if let Some(place) = repeat {
            let (first, second) = (row_of(keys[place]), row_of(keys[place + 1]));
            let error = Error::invalid(format!("duplicate id, first used by row {first}"));
            return Err(error.at_row(second as u64).with_id(self.get(second)));
        }
        Ok(Some(keys.iter().copied().map(row_of).collect()))
    }

    pub(crate) fn in_order(self, order: &Order) -> Ids {
        let Some(order) = order else {
            return self.to_ids();
        };
        if let Some(numbers) = self.as_u64() {
            return Ids::from(order.iter().map(|&row| numbers[row]).collect::<Vec<_>>());
        }
        let mut ids = Ids::new(IdKind::Utf8);
        ids.text.reserve(self.text().len());
        ids.words.reserve(order.len());
        for (place, &row) in order.iter().enumerate() {
            if let Some(&ahead) = order.get(place + 8) {
                prefetch(self.bytes(ahead).as_ptr());
            }
            ids.push(self.get(row));
        }
        ids
    }

    /// Keys in id order, and the first place at which an id repeats.
    ///
    /// A key is eight bytes of an id above its row, so sorting compares integers and never follows
    /// a pointer. Text ids that tie are sorted again by their next eight bytes,
    /// after any that all of them share.
    fn sorted_keys(self, engine: &Engine) -> (Vec<u128>, Option<usize>) {
        let mut keys: Vec<u128> = (0..self.len() as u128).collect();
        let mut repeat = None;
        let mut pending: Vec<(Range<usize>, usize)> = vec![(0..keys.len(), 0)];
        while let Some((range, depth)) = pending.pop() {
            let mut start = range.start;
            let group = &mut keys[range];
            let depth = depth + self.shared_bytes(group, depth);
            for key in group.iter_mut() {
                let row = row_of(*key);
                *key = u128::from(self.digit(row, depth)) << 64 | row as u128;
            }
            sort(group, engine.threads_for(size_of_val(group) as u64));
            for tie in group.chunk_by(|a, b| a >> 64 == b >> 64) {
                // Ids hold no NUL, so a last byte of zero means that they have ended.
                let ended = self.kind() == IdKind::U64 || (tie[0] >> 64) as u8 == 0;
                match tie.len() {
                    1 => {}
                    _ if ended => repeat = Some(repeat.map_or(start, |place| start.min(place))),
                    length => pending.push((start..start + length, depth + 8)),
                }
                start += tie.len();
            }
        }
        (keys, repeat)
    }

    /// How many bytes from `depth` are the same in all the ids of `keys`, or 0 if there are few.
    fn shared_bytes(self, keys: &[u128], depth: usize) -> usize {
        if self.kind() == IdKind::U64 {
            return 0;
        }
        let mut rests = keys.iter().map(|&key| &self.bytes(row_of(key))[depth..]);
        let mut shared = rests.next().unwrap_or_default();
        for rest in rests {
            if !rest.starts_with(shared) {
                let same = shared.iter().zip(rest).take_while(|(a, b)| a == b);
                shared = &shared[..same.count()];
            }
            if shared.len() < 8 {
                return 0;
            }
        }
        shared.len()
    }

    #[inline]
    fn digit(self, row: usize, depth: usize) -> u64 {
        if self.kind() == IdKind::U64 {
            return self.words[row];
        }
        let rest = self.bytes(row).get(depth..).unwrap_or_default();
        match rest.first_chunk() {
            Some(bytes) => u64::from_be_bytes(*bytes),
            None => (rest.iter().zip((0..8).rev())).fold(0, |digit, (&byte, place)| {
                digit | u64::from(byte) << (8 * place)
            }),
        }
    }
}

impl Ids {
    /// The distinct ids, in ascending order.
    pub fn to_sorted_set(&self) -> Ids {
        let mut distinct: Vec<Id<'_>> = self.iter().collect();
        distinct.sort_unstable();
        distinct.dedup();
        let mut set = Ids::new(self.kind);
        distinct.into_iter().for_each(|id| set.push(id));
        set
    }
}

/// Parts the keys into lower and higher ones, and sorts each on its share of the `threads`.
fn sort(keys: &mut [u128], threads: usize) {
    let Some(count) = NonZeroUsize::new(threads).filter(|count| count.get() > 1) else {
        return keys.sort_unstable();
    };
    let shares = [threads / 2, threads.div_ceil(2)];
    let middle = keys.len() / threads * shares[0];
    keys.select_nth_unstable(middle);
    let parts = <[_; 2]>::from(keys.split_at_mut(middle));
    let Ok(()) = Engine::new().with_threads(count).map_in_order(
        u64::MAX,
        parts.into_iter().zip(shares),
        |(keys, threads)| sort(keys, threads),
        Ok::<(), Infallible>,
    );
}

fn row_of(key: u128) -> usize {
    key as u64 as usize
}
