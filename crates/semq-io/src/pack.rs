//! A batch into packed rows, or into the reasons why not.

use tercet_semq::{Codec, ErrorKind};

use crate::batch::{Batch, Gap};
use crate::normalize::{norm, normalize};
use crate::refusal::{Fault, Faults};
use crate::{Float, Result};

pub(crate) struct Packer {
    pub codec: Codec,
    pub normalize: bool,
}

impl Packer {
    /// `unit` is space for normalised vectors.
    pub fn pack(&self, batch: &Batch, unit: &mut Vec<f32>) -> Result<Result<Vec<u8>, Faults>> {
        let dim = self.codec.config().dim();
        let is_whole = batch.gaps.is_empty() && batch.lengths.iter().all(|&length| length == dim);
        if is_whole && let Some(rows) = self.pack_rows(batch, 0, batch.lengths.len(), unit)? {
            return Ok(Ok(rows));
        }
        let (mut faults, mut gaps, mut start) =
            (Faults::default(), batch.gaps.iter().peekable(), 0);
        for (row, &length) in batch.lengths.iter().enumerate() {
            match gaps.next_if(|gap| gap.0 == row) {
                Some(&(_, Gap::Null)) => faults.add(row, Fault::Null),
                Some(&(_, Gap::At(column))) => faults.add(row, Fault::NullAt(column)),
                None if length != dim => faults.add(row, Fault::Length { length, dim }),
                None if self.pack_rows(batch, start, 1, unit)?.is_some() => {}
                None if batch.float == Float::F64 => {
                    faults.add(row, self.fault(&batch.wide[start..][..dim], batch.float));
                }
                None => faults.add(row, self.fault(&batch.narrow[start..][..dim], batch.float)),
            }
            start += length;
        }
        Ok(Err(faults))
    }

    /// Packs `count` vectors from the value at `start`. `None` means that one was refused.
    fn pack_rows(
        &self,
        batch: &Batch,
        start: usize,
        count: usize,
        unit: &mut Vec<f32>,
    ) -> Result<Option<Vec<u8>>> {
        let config = self.codec.config();
        let range = start..start + count * config.dim();
        let vectors = match (self.normalize, batch.float) {
            (false, Float::F32) => &batch.narrow[range],
            (false, _) => return Ok((count == 0).then(Vec::new)),
            (true, float) => {
                unit.resize(range.len(), 0.0);
                let refused = match float {
                    Float::F64 => normalize(&batch.wide[range], config.dim(), unit),
                    _ => normalize(&batch.narrow[range], config.dim(), unit),
                };
                if refused.is_some() {
                    return Ok(None);
                }
                unit
            }
        };
        let mut rows = vec![0; count * config.bytes_per_vector()];
        match self.codec.encode_rows(vectors, &mut rows) {
            Ok(()) => Ok(Some(rows)),
            Err(error) if error.kind() == ErrorKind::InvalidInput => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    fn fault<T: Copy + Into<f64>>(&self, vector: &[T], float: Float) -> Fault {
        Fault::not_finite(vector).unwrap_or_else(|| match norm(vector) {
            norm if self.normalize || norm == 0.0 => Fault::NoDirection(norm),
            norm => Fault::NotUnit(float, norm),
        })
    }
}
