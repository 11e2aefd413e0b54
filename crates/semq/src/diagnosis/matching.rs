//! Looks for each suspect's vector among the other rows of the reference.

use super::survey::Suspects;
use crate::kernels::Hamming;
use crate::{Engine, Result, State};

/// A suspect and the nearest other row of the reference.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub row: u64,
    pub own_hamming: u32,
    pub nearest_row: u64,
    pub hamming: u32,
}

impl Match {
    /// Of equal rows, the nearest in id order is the likeliest source.
    fn offer(&mut self, row: u64, hamming: u32) {
        let rank = |row: u64, hamming| (hamming, row.abs_diff(self.row));
        if row != self.row && rank(row, hamming) < rank(self.nearest_row, self.hamming) {
            (self.nearest_row, self.hamming) = (row, hamming);
        }
    }

    /// How many places later in id order the vector now is.
    pub fn offset(self) -> i64 {
        self.row as i64 - self.nearest_row as i64
    }
}

pub(super) fn find(
    reference: &dyn State,
    suspects: &Suspects,
    engine: &Engine,
) -> Result<Vec<Match>> {
    let unmatched = |&(row, own_hamming)| Match {
        row,
        own_hamming,
        nearest_row: row,
        hamming: u32::MAX,
    };
    let fresh = || suspects.places.iter().map(unmatched).collect::<Vec<_>>();
    let mut best = fresh();
    if best.is_empty() {
        return Ok(best);
    }
    let header = reference.header();
    let (hamming, width) = (
        Hamming::new(engine.simd(), header.config),
        header.config.bytes_per_vector(),
    );
    let search = |range: std::ops::Range<u64>| -> Result<_> {
        let (mut buffer, mut matches) = (Vec::new(), fresh());
        let rows = reference.read_rows(range.clone(), &mut buffer)?;
        for (index, found) in matches.iter_mut().enumerate() {
            let distances = hamming.distances_to(&suspects.rows[index * width..], rows);
            for (row, distance) in range.clone().zip(distances) {
                if distance <= found.hamming {
                    found.offer(row, distance);
                }
            }
        }
        Ok((matches, range.end - range.start))
    };
    engine.map_in_order(
        header.row_bytes() * best.len() as u64,
        header.blocks(),
        search,
        |searched| {
            let (matches, rows) = searched?;
            for (best, found) in best.iter_mut().zip(matches) {
                best.offer(found.nearest_row, found.hamming);
            }
            engine.advance(rows)
        },
    )?;
    Ok(best)
}
