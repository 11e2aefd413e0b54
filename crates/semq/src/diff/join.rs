//! Walks two states in id order, a stretch of ids to a thread.

use std::ops::Range;

use super::Share;
use super::pairing::{Block, Pairing};
use crate::kernels::Hamming;
use crate::state::{block_rows, ranges};
use crate::{Engine, Ids, Result, State};

const BLOCKS_PER_STRETCH: usize = 16;

/// How a block of the reference differs from one of the candidate.
pub(crate) struct Step<'a> {
    pub before: Block<'a>,
    pub after: Block<'a>,
    pub pairing: &'a Pairing,
    /// The distance within each common pair, and the places where it is above 0.
    hammings: &'a [u32],
    changed: &'a [usize],
}

impl Step<'_> {
    /// The indices of each changed row in the two blocks, and its hamming distance.
    pub fn changed(&self) -> impl ExactSizeIterator<Item = ([usize; 2], u32)> + Clone {
        (self.changed.iter()).map(|&place| (self.pairing.common[place], self.hammings[place]))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Join<'a> {
    pub reference: &'a dyn State,
    pub candidate: &'a dyn State,
    /// Ascending ids to set aside.
    pub skip: Option<&'a Ids>,
    pub engine: &'a Engine,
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
        let header = self.reference.header();
        let [mut our_buffers, mut their_buffers] =
            [(); 2].map(|()| (Ids::new(header.id_kind), Vec::new()));
        let (mut pairing, mut hammings, mut changed) = (Pairing::default(), Vec::new(), Vec::new());
        while !ours.is_empty() || !theirs.is_empty() {
            let before = read_block(self.reference, &ours, &mut our_buffers)?;
            let after = read_block(self.candidate, &theirs, &mut their_buffers)?;
            let paired = pairing.pair(&before, &after);
            if let Some(skip) = self.skip {
                let width = header.config.bytes_per_vector();
                pairing.set_aside(skip.as_slice(), [&before, &after], width);
            }
            hammings.resize(pairing.common.len(), 0);
            hamming.distances(before.rows, after.rows, &pairing.common, &mut hammings);
            visit(Step {
                before,
                after,
                pairing: &pairing,
                hammings: &hammings,
                changed: places_above_zero(&hammings, &mut changed),
            });
            ours.start += paired[0] as u64;
            theirs.start += paired[1] as u64;
        }
        Ok(())
    }
}

fn places_above_zero<'a>(hammings: &[u32], buffer: &'a mut Vec<usize>) -> &'a [usize] {
    if hammings.iter().fold(0, |bits, hamming| bits | hamming) == 0 {
        return &[];
    }
    // Which rows changed is unpredictable, so each place is written, and stays if the count moves on.
    buffer.resize(hammings.len(), 0);
    let (places, mut count) = (&mut buffer[..], 0);
    for (place, &hamming) in hammings.iter().enumerate() {
        places[count] = place;
        count += usize::from(hamming > 0);
    }
    &places[..count]
}

/// The first block of the rows in `rest`.
fn read_block<'a>(
    state: &'a dyn State,
    rest: &Range<u64>,
    buffers: &'a mut (Ids, Vec<u8>),
) -> Result<Block<'a>> {
    let end = rest
        .end
        .min(rest.start + block_rows(state.header().config) as u64);
    Ok(Block {
        first_row: rest.start,
        ids: state.read_ids(rest.start..end, &mut buffers.0)?,
        rows: state.read_rows(rest.start..end, &mut buffers.1)?,
        has_more: end < rest.end,
    })
}
