//! Walks two states in id order, a stretch of ids to a thread.

use std::cmp::Ordering;
use std::ops::Range;

use super::Share;
use crate::kernels::Hamming;
use crate::state::{block_rows, ranges};
use crate::{Engine, Id, IdSlice, Ids, Result, State};

const BLOCKS_PER_STRETCH: usize = 16;

pub(crate) enum Step<'a> {
    Added(Id<'a>),
    Removed(Id<'a>),
    /// An id in the list to skip, and whether its row is there and the same on both sides.
    Skipped {
        unchanged: bool,
    },
    Common(Run<'a>),
}

/// Rows that are neighbours in both states.
pub(crate) struct Run<'a> {
    /// Where they start in the reference.
    pub first_row: u64,
    pub ids: IdSlice<'a>,
    pub reference: &'a [u8],
    pub candidate: &'a [u8],
    pub hammings: &'a [u32],
}

#[derive(Clone, Copy)]
pub(crate) struct Join<'a> {
    pub reference: &'a dyn State,
    pub candidate: &'a dyn State,
    /// Ascending ids to set aside.
    pub skip: Option<&'a Ids>,
    pub engine: &'a Engine,
}

/// One side's current block.
#[derive(Clone, Copy)]
struct Block<'a> {
    first_row: u64,
    ids: IdSlice<'a>,
    rows: &'a [u8],
    /// Whether the stretch has rows after these.
    has_more: bool,
}

impl Join<'_> {
    /// Folds each stretch's steps into a value made by `start`, and hands those over in id order.
    pub fn run<T: Send>(
        self,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, Step<'_>) + Sync,
        gather: impl FnMut(T),
    ) -> Result<()> {
        self.run_share(Share::WHOLE, start, visit, gather)
    }

    /// [`run`](Self::run) over one share of the ids.
    pub fn run_share<T: Send>(
        self,
        share: Share,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, Step<'_>) + Sync,
        mut gather: impl FnMut(T),
    ) -> Result<()> {
        let header = self.reference.header();
        // An empty reference still takes one stretch, in which the candidate's rows are added.
        let share = share.of(header.rows.max(1));
        let hamming = Hamming::new(self.engine.simd(), header.config);
        let stretch = (BLOCKS_PER_STRETCH * block_rows(header.config)) as u64;
        self.engine.map_in_order(
            2 * header.row_bytes(),
            ranges(share.end - share.start, stretch),
            |rows| -> Result<_> {
                let rows = share.start + rows.start..header.rows.min(share.start + rows.end);
                let mut value = start();
                self.walk(rows.clone(), &hamming, &mut |step| visit(&mut value, step))?;
                Ok((value, rows.end - rows.start))
            },
            |walked| {
                let (value, rows) = walked?;
                gather(value);
                self.engine.advance(rows)
            },
        )
    }

    /// The candidate's row at which the stretch that starts at the reference's `row` starts.
    fn boundary(self, row: u64) -> Result<u64> {
        let (reference, candidate) = (self.reference.header(), self.candidate.header());
        if row == reference.rows {
            return Ok(candidate.rows);
        }
        let (mut ours, mut theirs) = (Ids::new(reference.id_kind), Ids::new(reference.id_kind));
        let id = self.reference.read_ids(row..row + 1, &mut ours)?.get(0);
        if row < candidate.rows && self.candidate.read_ids(row..row + 1, &mut theirs)?.get(0) == id
        {
            return Ok(row);
        }
        self.candidate.count_below(id)
    }

    fn walk(
        self,
        mut ours: Range<u64>,
        hamming: &Hamming,
        visit: &mut dyn FnMut(Step<'_>),
    ) -> Result<()> {
        let first = if ours.start == 0 {
            0
        } else {
            self.boundary(ours.start)?
        };
        let mut theirs = first..self.boundary(ours.end)?.max(first);
        let kind = self.reference.header().id_kind;
        let [mut our_buffers, mut their_buffers] = [(); 2].map(|()| (Ids::new(kind), Vec::new()));
        let mut hammings = Vec::new();
        while !ours.is_empty() || !theirs.is_empty() {
            let mut before = Block::read(self.reference, &ours, &mut our_buffers)?;
            let mut after = Block::read(self.candidate, &theirs, &mut their_buffers)?;
            while self.step(&mut before, &mut after, hamming, &mut hammings, visit) {}
            (ours.start, theirs.start) = (before.first_row, after.first_row);
        }
        Ok(())
    }

    /// Visits what comes first in the two blocks. Returns false when one of them needs reading.
    fn step(
        self,
        before: &mut Block<'_>,
        after: &mut Block<'_>,
        hamming: &Hamming,
        hammings: &mut Vec<u32>,
        visit: &mut dyn FnMut(Step<'_>),
    ) -> bool {
        let width = self.reference.header().config.bytes_per_vector();
        let (id, order) = match (before.ids.iter().next(), after.ids.iter().next()) {
            (Some(ours), Some(theirs)) => (ours.min(theirs), ours.cmp(&theirs)),
            (Some(ours), None) if !after.has_more => (ours, Ordering::Less),
            (None, Some(theirs)) if !before.has_more => (theirs, Ordering::Greater),
            _ => return false,
        };
        let next_skipped = self.skip.and_then(|skip| {
            let index = skip.as_slice().count_below(id);
            (index < skip.len()).then(|| skip.get(index))
        });
        let mut length = 1;
        visit(match order {
            _ if next_skipped == Some(id) => Step::Skipped {
                unchanged: order.is_eq() && before.rows[..width] == after.rows[..width],
            },
            Ordering::Less => Step::Removed(id),
            Ordering::Greater => Step::Added(id),
            Ordering::Equal => {
                let end = next_skipped.map_or(before.ids.len(), |id| before.ids.count_below(id));
                length = before.ids.slice(0..end.max(1)).shared_prefix(after.ids);
                hammings.resize(length, 0);
                hamming.distances(before.rows, after.rows, hammings);
                Step::Common(Run {
                    first_row: before.first_row,
                    ids: before.ids.slice(0..length),
                    reference: before.rows,
                    candidate: after.rows,
                    hammings,
                })
            }
        });
        if order.is_le() {
            before.advance(length, width);
        }
        if order.is_ge() {
            after.advance(length, width);
        }
        true
    }
}

impl<'a> Block<'a> {
    fn read(
        state: &'a dyn State,
        rest: &Range<u64>,
        buffers: &'a mut (Ids, Vec<u8>),
    ) -> Result<Self> {
        let end = rest
            .end
            .min(rest.start + block_rows(state.header().config) as u64);
        Ok(Self {
            first_row: rest.start,
            ids: state.read_ids(rest.start..end, &mut buffers.0)?,
            rows: state.read_rows(rest.start..end, &mut buffers.1)?,
            has_more: end < rest.end,
        })
    }

    fn advance(&mut self, rows: usize, width: usize) {
        self.first_row += rows as u64;
        self.ids = self.ids.slice(rows..self.ids.len());
        self.rows = &self.rows[rows * width..];
    }
}
