//! The lists of a report. A comparison only notes row numbers, and the ids are found afterwards.

use std::sync::OnceLock;

use super::join::Step;
use crate::state::block_rows;
use crate::{Encoding, Id, Ids, Result, Selection, State};

/// Ascending row numbers: the added in the candidate, and the others in the reference.
#[derive(Default)]
pub(super) struct RowLists {
    pub added: Vec<u64>,
    pub removed: Vec<u64>,
    pub changed: Vec<u64>,
    pub hammings: Vec<u32>,
}

impl RowLists {
    /// A list may pass the limit here, by less than a block.
    pub fn record(&mut self, step: &Step<'_>, selection: Selection<'_>) {
        let in_reference = |&index: &usize| step.before.first_row + index as u64;
        let in_candidate = |&index: &usize| step.after.first_row + index as u64;
        if self.added.len() < selection.limit {
            self.added
                .extend(step.pairing.added.iter().map(in_candidate));
        }
        if self.removed.len() < selection.limit {
            self.removed
                .extend(step.pairing.removed.iter().map(in_reference));
        }
        if self.changed.len() >= selection.limit {
            return;
        }
        let changed = step
            .changed()
            .map(|(pair, hamming)| (in_reference(&pair[0]), hamming));
        if selection.above == 0 {
            // With a known length, this is much the faster.
            self.changed.extend(changed.clone().map(|row| row.0));
            self.hammings.extend(changed.map(|row| row.1));
            return;
        }
        for (row, hamming) in changed.filter(|row| row.1 > selection.above) {
            self.changed.push(row);
            self.hammings.push(hamming);
        }
    }

    pub fn append(&mut self, later: Self, limit: usize) {
        fn extend<T: Copy>(list: &mut Vec<T>, mut later: Vec<T>, limit: usize) {
            later.truncate(limit - list.len());
            match list.is_empty() {
                true => *list = later,
                false => list.extend_from_slice(&later),
            }
        }
        extend(&mut self.added, later.added, limit);
        extend(&mut self.removed, later.removed, limit);
        extend(&mut self.changed, later.changed, limit);
        extend(&mut self.hammings, later.hammings, limit);
    }
}

/// The ids of some rows.
#[derive(Clone, Debug)]
pub(super) enum Listed {
    Copied(Ids),
    /// Copying long ids can take longer than comparing their rows, and a verdict needs few of them.
    InState {
        state: Encoding,
        rows: Vec<u64>,
        copy: OnceLock<Ids>,
    },
}

impl Listed {
    pub fn read(state: &dyn State, mut rows: &[u64]) -> Result<Self> {
        let header = state.header();
        let [mut ids, mut buffer] = [(); 2].map(|()| Ids::new(header.id_kind));
        while let Some(&first) = rows.first() {
            let reach = first + block_rows(header.config) as u64;
            let (near, later) = rows.split_at(rows.partition_point(|&row| row < reach));
            let block = state.read_ids(first..near[near.len() - 1] + 1, &mut buffer)?;
            near.iter()
                .for_each(|row| ids.push(block.get((row - first) as usize)));
            rows = later;
        }
        Ok(Self::Copied(ids))
    }

    pub fn in_state(state: &Encoding, rows: Vec<u64>) -> Self {
        Self::InState {
            state: state.clone(),
            rows,
            copy: OnceLock::new(),
        }
    }

    pub fn get(&self, index: usize) -> Id<'_> {
        match self {
            Self::Copied(ids) => ids.get(index),
            Self::InState { state, rows, .. } => state.ids().get(rows[index] as usize),
        }
    }

    pub fn ids(&self) -> &Ids {
        match self {
            Self::Copied(ids) => ids,
            Self::InState { state, rows, copy } => copy.get_or_init(|| {
                let mut ids = Ids::new(state.id_kind());
                (0..rows.len()).for_each(|index| ids.push(self.get(index)));
                ids
            }),
        }
    }
}
