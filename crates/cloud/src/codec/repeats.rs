//! Points whose coordinates repeat an earlier point's: merged scans, and the holes of a depth frame.
//!
//! Each point gets the distance back to its twin, or 0, and the axes hold only the others.

use super::{bits::ensure, census::hash};
use crate::Result;

/// Fewer repeats than one in this many are left to the models.
const RARE: usize = 16;

#[derive(Default)]
pub(super) struct Repeats {
    pub(super) distances: Vec<u32>,
    /// The rows that repeat none.
    pub(super) fresh: Vec<u32>,
    /// For each hash, the latest row that had it.
    latest: Vec<u16>,
}

impl Repeats {
    /// Looks for repeats, and says whether there are enough. Two points that share a hash may hide one.
    pub(super) fn find(&mut self, [xs, ys, zs]: &[Vec<u64>; 3], has_holes: bool) -> bool {
        let bits = xs.len().ilog2() + 1;
        self.latest.clear();
        self.latest.resize(1 << bits, 0);
        self.distances.resize(xs.len(), 0);
        let mut repeats = 0;
        for (row, ((&x, &y), (&z, distance))) in xs
            .iter()
            .zip(ys)
            .zip(zs.iter().zip(&mut self.distances))
            .enumerate()
        {
            let slot = &mut self.latest[hash(x ^ y.rotate_left(21) ^ z.rotate_left(42), bits)];
            let twin = usize::from(std::mem::replace(slot, row as u16));
            let same = xs[twin] == x && ys[twin] == y && zs[twin] == z;
            *distance = if same { (row - twin) as u32 } else { 0 };
            repeats += usize::from(*distance != 0);
            if row == xs.len() / 4 && repeats <= row / RARE / 2 && !has_holes {
                return false;
            }
        }
        self.fresh.clear();
        self.fresh.extend(
            (0..)
                .zip(&self.distances)
                .filter(|&(_, &d)| d == 0)
                .map(|(row, _)| row),
        );
        repeats > if has_holes { 0 } else { xs.len() / RARE }
    }
}

/// Replaces each distance with the index of the point's coordinates, and returns how many there are.
pub(super) fn resolve(distances: &mut [u32]) -> Result<usize> {
    const BLOCK: usize = 8;
    let mut fresh = 0;
    for start in (0..distances.len()).step_by(BLOCK) {
        // Holes, and the points between them, come in long runs.
        match distances[start..].first_chunk_mut::<BLOCK>() {
            Some(block) if *block == [0; BLOCK] => {
                *block = std::array::from_fn(|row| fresh + row as u32);
                fresh += BLOCK as u32;
            }
            Some(block) if *block == [1; BLOCK] && start > 0 => {
                let last = distances[start - 1];
                distances[start..][..BLOCK].fill(last);
            }
            _ => {
                for row in start..distances.len().min(start + BLOCK) {
                    let distance = distances[row] as usize;
                    ensure(distance <= row, "a point repeats one before the first")?;
                    distances[row] = fresh;
                    distances[row] = distances[row - distance];
                    fresh += u32::from(distance == 0);
                }
            }
        }
    }
    Ok(fresh as usize)
}
