//! The one rule by which vectors become unit float32.

use tercet_semq::{Engine, Manifest};

use crate::batch::{BATCH_BYTES, Batch};
use crate::refusal::Fault;
use crate::{Array, Error, Float, Result};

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

impl Array {
    /// Writes the rows to `out` at unit length, by the rule of
    /// [`EncodeOptions::normalize`](crate::EncodeOptions::normalize).
    pub fn normalize_into(&self, out: &mut [f32], engine: &Engine) -> Result<()> {
        let dim = self.shape[1] as usize;
        if dim == 0 || Some(out.len() as u64) != self.shape[0].checked_mul(self.shape[1]) {
            return Err(Error::invalid(
                "there must be a column, and room for each value",
            ));
        }
        let step = (BATCH_BYTES / 4 / dim).max(1);
        engine.map_in_order(
            size_of_val(out) as u64,
            out.chunks_mut(step * dim).zip((0..).step_by(step)),
            |(out, first): (_, u64)| -> Result<u64> {
                let (mut batch, offset) =
                    (Batch::new(None), first * (dim * self.float.bytes()) as u64);
                batch.read_values(self.float, out.len(), |bytes| {
                    self.bytes.read_at(offset, bytes)
                })?;
                let refused = match self.float {
                    Float::F64 => normalize(&batch.wide, dim, out),
                    _ => normalize(&batch.narrow, dim, out),
                };
                match refused {
                    Some((row, fault)) => Err(fault.at_row(first + row as u64).into()),
                    None => Ok((out.len() / dim) as u64),
                }
            },
            |rows| Ok(engine.advance(rows?)?),
        )
    }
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

/// Overwrites `out` with the rows divided by their norms, up to the first that has no direction.
pub(crate) fn normalize<T: Copy + Into<f64>>(
    values: &[T],
    dim: usize,
    out: &mut [f32],
) -> Option<(usize, Fault)> {
    let step = ROWS_AT_ONCE * dim;
    let groups = values.chunks(step).zip(out.chunks_mut(step));
    for ((group, out), first) in groups.zip((0..).step_by(ROWS_AT_ONCE)) {
        let last = group.len() / dim - 1;
        let rows: [_; ROWS_AT_ONCE] =
            std::array::from_fn(|row| &group[row.min(last) * dim..][..dim]);
        for (index, (norm, out)) in norms(rows).into_iter().zip(out.chunks_mut(dim)).enumerate() {
            if !(norm * norm).is_normal() {
                let fault = Fault::not_finite(rows[index]).unwrap_or(Fault::NoDirection(norm));
                return Some((first + index, fault));
            }
            for (&x, unit) in rows[index].iter().zip(out) {
                *unit = (x.into() / norm) as f32;
            }
        }
    }
    None
}
