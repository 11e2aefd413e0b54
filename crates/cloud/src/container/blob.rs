//! Chunks that carry bytes other than points.

use super::bytes::{Fields, Put};
use super::chunk::{Chunk, HEAD_BYTES};
use crate::Result;

/// The most bytes that one blob chunk may unpack to.
pub(crate) const MAX_BLOB_PIECE: usize = 1 << 20;
pub(crate) const MAX_BLOB_NAME: usize = 255;

/// Bytes that are not points, such as a LAS file's extended records or a mesh's faces.
///
/// A blob of any size is written and read in pieces: those of one name, in order, are the whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    /// What the bytes are, such as `las.tail`. At most 255 bytes.
    pub name: String,
    /// Whether the bytes refer to points by row, so that they hold only beside every point, in
    /// order. A query leaves such a blob out, and a file of any order refuses it.
    pub by_row: bool,
    /// This piece.
    pub bytes: Vec<u8>,
}

impl Blob {
    /// The unsealed chunk for `piece`, which is the file's piece number `number`.
    pub(crate) fn chunk(&self, number: u64, piece: &[u8]) -> Vec<u8> {
        let mut bytes = vec![0; HEAD_BYTES];
        bytes.put_varint(number);
        bytes.put_bytes(self.name.as_bytes());
        bytes.push(self.by_row.into());
        bytes.put_packed(piece);
        bytes
    }

    /// The piece in `chunk` and its number.
    pub(crate) fn parse(chunk: &Chunk) -> Result<(u64, Self)> {
        let mut fields = Fields::new(chunk.content(), "blob");
        let number = fields.varint()?;
        let blob = Self {
            name: fields.text()?,
            by_row: fields.flag()?,
            bytes: fields.packed(MAX_BLOB_PIECE)?,
        };
        if blob.name.len() > MAX_BLOB_NAME {
            return Err(fields.fault("has a name of more than 255 bytes"));
        }
        fields.finish()?;
        Ok((number, blob))
    }
}
