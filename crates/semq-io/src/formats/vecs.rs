//! The formats of nearest-neighbour benchmarks: `.fbin`, `.f16bin` and `.fvecs`.

use std::io::Read;

use super::matrix::Matrix;
use crate::batch::BATCH_BYTES;
use crate::input::{Bytes, Reader};
use crate::source::{Source, pending};
use crate::{Error, Float, Result};

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let words = bytes.as_chunks().0.iter();
    words.map(|&word| u32::from_le_bytes(word).into())
}

pub(super) fn open_bin(mut reader: Reader, float: Float) -> Result<Source> {
    let header = reader
        .next_bytes(8)?
        .ok_or_else(|| Error::invalid("the header is truncated"))?;
    Matrix::new(float, &words(&header).collect::<Vec<_>>())?.read(reader, None)
}

pub(super) fn open_fvecs(Bytes { head, mut reader }: Bytes) -> Result<Source> {
    let dim = words(&head).next().unwrap_or(0);
    if Matrix::new(Float::F32, &[0, dim]).is_err() {
        return Err(Error::invalid(format!(
            "the first vector declares {dim} values, but dim must be 1 to 65536"
        )));
    }
    let row_bytes = 4 + 4 * dim as usize;
    let step = (BATCH_BYTES / row_bytes * row_bytes) as u64;
    Ok(Source::new(false, move || {
        let mut bytes = Vec::with_capacity(step as usize);
        if reader.by_ref().take(step).read_to_end(&mut bytes)? == 0 {
            return Ok(None);
        }
        Ok(Some(pending(move |batch| {
            for (row, index) in bytes.chunks(row_bytes).zip(0..) {
                // After a row of another length there is no telling where the next one starts.
                let message = match words(row).next() {
                    Some(length) if length != dim => {
                        format!("the vector has {length} values, not {dim}")
                    }
                    _ if row.len() < row_bytes => "the file is truncated".into(),
                    _ => {
                        batch.copy_values(Float::F32, &row[4..]);
                        batch.end_row(dim as usize, None);
                        continue;
                    }
                };
                return Err(Error::invalid(message).cause.at_row(index).into());
            }
            Ok(())
        })))
    }))
}
