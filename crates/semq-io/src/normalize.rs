//! The one rule by which vectors become unit float32.

use tercet_semq::Manifest;

use crate::{Error, Result};

const KEY: &str = "tercet.normalize";
const RULE: &str = "l2-binary64";

/// Each sum waits for its last addition, so this many rows are summed side by side.
const ROWS_AT_ONCE: usize = 8;

/// Whether a state with this manifest was made from normalised vectors.
pub(crate) fn is_recorded(manifest: &Manifest) -> Result<bool> {
    match manifest.get(KEY) {
        None => Ok(false),
        Some(RULE) => Ok(true),
        Some(other) => Err(Error::invalid(format!(
            "the manifest's {KEY} is {other:?}, but the only rule is {RULE:?}"
        ))),
    }
}

pub(crate) fn record(manifest: &mut Manifest) {
    manifest.insert(KEY, RULE);
}

/// The norm of each of `N` rows, with squares summed in binary64 in index order.
fn norms<T: Copy + Into<f64>, const N: usize>(rows: [&[T]; N]) -> [f64; N] {
    let dim = rows[0].len();
    let rows = rows.map(|row| &row[..dim]);
    let mut sums = [0.0; N];
    for index in 0..dim {
        for (sum, row) in sums.iter_mut().zip(rows) {
            let x: f64 = row[index].into();
            *sum += x * x;
        }
    }
    sums.map(f64::sqrt)
}

pub(crate) fn norm<T: Copy + Into<f64>>(row: &[T]) -> f64 {
    norms([row])[0]
}

/// Overwrites `out` with the rows divided by their norms. A row whose norm is zero or not finite
/// comes out as one that the encoder refuses.
pub(crate) fn normalize<T: Copy + Into<f64>>(values: &[T], dim: usize, out: &mut [f32]) {
    let step = ROWS_AT_ONCE * dim;
    for (group, out) in values.chunks(step).zip(out.chunks_mut(step)) {
        let last = group.len() / dim - 1;
        let rows: [_; ROWS_AT_ONCE] =
            std::array::from_fn(|row| &group[row.min(last) * dim..][..dim]);
        for ((row, norm), out) in rows.into_iter().zip(norms(rows)).zip(out.chunks_mut(dim)) {
            for (&x, unit) in row.iter().zip(out) {
                *unit = (x.into() / norm) as f32;
            }
        }
    }
}
