//! Sorts the rows of two blocks into removed, added and common ones.

use std::cmp::Ordering;

use crate::{Id, IdSlice};

/// Consecutive rows of one state.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub first_row: u64,
    pub ids: IdSlice<'a>,
    pub rows: &'a [u8],
    /// Whether rows after these are still to be paired.
    pub has_more: bool,
}

impl<'a> Block<'a> {
    pub fn row(&self, index: usize, width: usize) -> &'a [u8] {
        &self.rows[index * width..][..width]
    }
}

/// Ascending indices into a block of the reference and one of the candidate.
#[derive(Default)]
pub(crate) struct Pairing {
    pub removed: Vec<usize>,
    pub added: Vec<usize>,
    pub common: Vec<[usize; 2]>,
    /// How many ids were taken out of the lists, and how many of those have equal rows.
    pub skipped: u64,
    pub skipped_unchanged: u64,
}

impl Pairing {
    /// Pairs the ids that no later block can match, and returns how many that is on each side.
    pub fn pair(&mut self, before: &Block<'_>, after: &Block<'_>) -> [usize; 2] {
        let (ours, theirs) = (before.ids, after.ids);
        self.common.clear();
        self.common
            .extend((0..ours.shared_prefix(theirs)).map(|index| [index; 2]));
        self.removed.clear();
        self.added.clear();
        let mut ends = match ours.as_u64().zip(theirs.as_u64()) {
            Some((ours, theirs)) => self.merge_numbers(ours, theirs),
            None => self.merge_texts(ours, theirs),
        };
        if ends[1] == theirs.len() && !after.has_more {
            self.removed.extend(ends[0]..ours.len());
            ends[0] = ours.len();
        }
        if ends[0] == ours.len() && !before.has_more {
            self.added.extend(ends[1]..theirs.len());
            ends[1] = theirs.len();
        }
        ends
    }

    /// Goes on from the ids that are already in `common`, until one side has no more.
    fn merge_texts(&mut self, before: IdSlice<'_>, after: IdSlice<'_>) -> [usize; 2] {
        let [mut ours, mut theirs] = [self.common.len(); 2];
        while ours < before.len() && theirs < after.len() {
            match before.bytes(ours).cmp(after.bytes(theirs)) {
                Ordering::Less => {
                    self.removed.push(ours);
                    ours += 1;
                }
                Ordering::Greater => {
                    self.added.push(theirs);
                    theirs += 1;
                }
                Ordering::Equal => {
                    self.common.push([ours, theirs]);
                    (ours, theirs) = (ours + 1, theirs + 1);
                }
            }
        }
        [ours, theirs]
    }

    /// The same without a branch, as comparing two numbers costs far less than a wrong guess: each
    /// index is written to the end of each list, and stays in the one that grows.
    fn merge_numbers(&mut self, before: &[u64], after: &[u64]) -> [usize; 2] {
        let lengths = [before.len(), after.len()];
        let [mut ours, mut theirs, mut common] = [self.common.len(); 3];
        self.removed.resize(lengths[0] - common, 0);
        self.added.resize(lengths[1] - common, 0);
        self.common.resize(lengths[0].min(lengths[1]), [0; 2]);
        while ours < lengths[0] && theirs < lengths[1] {
            let (our_id, their_id) = (before[ours], after[theirs]);
            self.removed[ours - common] = ours;
            self.added[theirs - common] = theirs;
            self.common[common] = [ours, theirs];
            ours += usize::from(our_id <= their_id);
            theirs += usize::from(our_id >= their_id);
            common += usize::from(our_id == their_id);
        }
        self.removed.truncate(ours - common);
        self.added.truncate(theirs - common);
        self.common.truncate(common);
        [ours, theirs]
    }

    /// Takes the ascending ids of `skip` out of the lists, and counts them.
    pub fn set_aside(&mut self, skip: IdSlice<'_>, [before, after]: [&Block<'_>; 2], width: usize) {
        let removed = extract(&mut self.removed, skip, |&index| before.ids.get(index));
        let added = extract(&mut self.added, skip, |&index| after.ids.get(index));
        let common = extract(&mut self.common, skip, |pair| before.ids.get(pair[0]));
        let is_unchanged =
            |&&[ours, theirs]: &&[usize; 2]| before.row(ours, width) == after.row(theirs, width);
        self.skipped = (removed.len() + added.len() + common.len()) as u64;
        self.skipped_unchanged = common.iter().filter(is_unchanged).count() as u64;
    }
}

/// Removes and returns the items whose id is among `ids`. Both ascend.
fn extract<'a, T>(items: &mut Vec<T>, ids: IdSlice<'_>, id_of: impl Fn(&T) -> Id<'a>) -> Vec<T> {
    let start = items.first().map_or(0, |item| ids.count_below(id_of(item)));
    let mut ids = ids.slice(start..ids.len()).iter().peekable();
    let is_listed = |item: &mut T| {
        let id = id_of(item);
        while ids.next_if(|&listed| listed < id).is_some() {}
        ids.peek() == Some(&id)
    };
    items.extract_if(.., is_listed).collect()
}
