//! Writes the points of `binary_compressed`: all of one array, then all of the next, in LZF.

use std::io::Write;

use tercet_cloud::{Batch, Error, ErrorKind, Points, Result, Values};

use super::header::Header;
use super::lzf;
use crate::fields::{Export, Piece, Spool, row_size};
use crate::output::Destination;
use crate::relay::Relay;

/// Compresses each array as its pieces come, and puts them in order at the end.
pub(super) struct Compressed {
    counts: Vec<usize>,
    relay: Relay<Piece<Vec<Vec<u8>>>>,
    spool: Spool,
    /// The offset and length in the spool of each array's pieces.
    pieces: Vec<Vec<(u64, usize)>>,
    size: u64,
}

impl Compressed {
    pub fn new(header: &Header, threads: usize) -> Self {
        let counts = header.counts();
        Self {
            pieces: vec![Vec::new(); counts.len()],
            counts,
            relay: Relay::new(threads),
            spool: Spool::default(),
            size: 0,
        }
    }

    pub fn add(&mut self, points: Batch, export: &mut Export) -> Result<()> {
        let compress = |rows: &Points, packed: &mut _| compress(rows, &self.counts, packed);
        export.convert(points, &self.relay, compress, |packed| {
            for (pieces, bytes) in self.pieces.iter_mut().zip(packed) {
                pieces.push((self.spool.len(), bytes.len()));
                self.spool.write_all(bytes)?;
            }
            Ok(())
        })?;
        self.size = export.count * row_size(&export.fields) as u64;
        self.sizes().map(drop)
    }

    fn sizes(&self) -> Result<[u32; 2]> {
        match [self.spool.len(), self.size].map(u32::try_from) {
            [Ok(packed), Ok(size)] => Ok([packed, size]),
            _ => Err(Error::new(
                ErrorKind::Limit,
                "compressed PCD holds at most 4 GiB of points; choose the format pcd-binary",
            )),
        }
    }

    pub fn finish(mut self, output: &mut Destination) -> Result<()> {
        output.write_all(self.sizes()?.map(u32::to_le_bytes).as_flattened())?;
        let mut bytes = Vec::new();
        for (offset, len) in self.pieces.into_iter().flatten() {
            bytes.resize(len, 0);
            self.spool.read_at(offset, &mut bytes)?;
            output.write_all(&bytes)?;
        }
        Ok(())
    }
}

/// Overwrites `packed` with the arrays of `rows`, which take `counts` fields each.
fn compress(rows: &Points, counts: &[usize], packed: &mut Vec<Vec<u8>>) {
    let mut fields = rows.iter();
    packed.resize(counts.len(), Vec::new());
    for (&count, packed) in counts.iter().zip(packed) {
        let members: Vec<_> = fields.by_ref().take(count).collect();
        let size = members[0].kind().size();
        match members[..] {
            [only] => lzf::compress(only.as_bytes(), size, packed),
            _ => lzf::compress(&interleave(&members, size), size, packed),
        }
    }
}

fn interleave(members: &[&Values], size: usize) -> Vec<u8> {
    let row = |row: usize| {
        members
            .iter()
            .map(move |values| &values.as_bytes()[row * size..][..size])
    };
    (0..members[0].len())
        .flat_map(row)
        .flatten()
        .copied()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pcd::Data;

    #[test]
    fn more_than_4_gib_is_refused_rather_than_wrapped() {
        let mut body = Compressed::new(&Header::new(Vec::new(), Data::Compressed), 1);
        body.size = u32::MAX.into();
        assert_eq!(body.sizes().unwrap(), [0, u32::MAX]);
        body.size += 1;
        assert_eq!(body.sizes().unwrap_err().kind(), ErrorKind::Limit);
    }
}
