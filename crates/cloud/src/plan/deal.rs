//! Shares stretches out among chunks, sorting only those on a border between two.

use super::stretches::Stretch;
use crate::{Run, positions::Positions};

/// Shares the points out evenly among `chunks`, by the rank of their stretch's key.
pub(super) fn deal(segments: &[Vec<Stretch>], count: usize, chunks: usize) -> Vec<Positions> {
    /// Marks the rank of a cell that no one chunk holds the whole of.
    const BORDER: u32 = 1 << 31;
    let (share, stretches) = (
        count.div_ceil(chunks) as u32,
        segments.iter().map(Vec::len).sum::<usize>(),
    );
    let cell_bits = (stretches / 4).clamp(2, 1 << 16).ilog2();
    let cell_of = |key: u32| (key >> (32 - cell_bits)) as usize;
    let mut cells = vec![0; 1 << cell_bits];
    for_each_run(segments, |key, run| cells[cell_of(key)] += run.len);

    // Each cell's count becomes the chunk that holds it, or on a border the rank of its first point.
    let (mut rank, mut chunk) = (0, 0);
    for cell in &mut cells {
        while rank >= (chunk + 1) * share {
            chunk += 1;
        }
        let first = rank;
        rank += *cell;
        *cell = if rank <= (chunk + 1) * share {
            chunk
        } else {
            BORDER | first
        };
    }

    let mut border = Vec::new();
    for_each_run(segments, |key, run| {
        if cells[cell_of(key)] >= BORDER {
            border.push((key, border.len() as u32, run.len));
        }
    });
    border.sort_unstable_by_key(|&(key, index, _)| u64::from(key) << 32 | u64::from(index));
    let mut border_ranks = vec![0; border.len()];
    for (key, index, len) in border {
        border_ranks[index as usize] = cells[cell_of(key)] - BORDER;
        cells[cell_of(key)] += len;
    }

    let mut runs = Vec::from_iter((0..chunks).map(|_| Vec::with_capacity(stretches / chunks + 1)));
    let mut border_ranks = border_ranks.into_iter();
    for_each_run(segments, |key, mut run| match cells[cell_of(key)] {
        chunk @ ..BORDER => runs[chunk as usize].push(run),
        _ => {
            let mut rank = border_ranks.next().expect("the border was ranked");
            while run.len > 0 {
                let len = run.len.min(share - rank % share);
                runs[(rank / share) as usize].push(Run { len, ..run });
                (run.start, run.len, rank) = (run.start + len, run.len - len, rank + len);
            }
        }
    });
    runs.into_iter().map(Positions::joining).collect()
}

/// Calls `visit` with the key and the rows of each stretch.
#[inline(always)]
fn for_each_run(segments: &[Vec<Stretch>], mut visit: impl FnMut(u32, Run)) {
    let mut start = 0;
    for segment in segments {
        for &Stretch { key, end } in segment {
            visit(
                key,
                Run {
                    start,
                    len: end - start,
                },
            );
            start = end;
        }
    }
}
