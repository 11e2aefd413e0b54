//! Reads a file's structures from front to back, checking each, and decoding no points.

use std::io::Read;

use crate::container::bytes::{Fields, checked, truncated};
use crate::container::chunk::{Chunk, ChunkHeader, HEAD_BYTES, Kind, PointChunk};
use crate::container::end::End;
use crate::container::header::{HEADER_BYTES, Header};
use crate::container::index::Tally;
use crate::container::profile::MAX_SCHEMA_BYTES;
use crate::{Blob, Error, ErrorKind, Profile, Result, Schema};

/// Appends `len` bytes of `input` to `bytes`, and says whether there were that many.
pub(super) fn append(input: &mut impl Read, len: u64, bytes: &mut Vec<u8>) -> Result<bool> {
    // A length may lie, so beyond this the buffer grows only as bytes arrive.
    const TRUSTED: u64 = 4 << 20;
    bytes.reserve_exact(len.min(TRUSTED) as usize);
    Ok(input.take(len).read_to_end(bytes)? as u64 == len)
}

pub(super) fn read_header(input: &mut impl Read) -> Result<Header> {
    let mut bytes = Vec::new();
    append(input, HEADER_BYTES as u64, &mut bytes)?;
    Header::parse(&bytes).map_err(|error| error.at(0))
}

/// The length and the checksum around the body of a schema block.
pub(super) const SCHEMA_FRAME_BYTES: u64 = 8;

/// Reads the schema block, and returns its packed body too.
pub(super) fn read_schema(input: &mut impl Read) -> Result<(Profile, Vec<u8>)> {
    let mut read = || {
        let mut bytes = Vec::new();
        append(input, 4, &mut bytes)?;
        let len = u32::from_le_bytes(*bytes.first_chunk().ok_or_else(|| truncated("schema"))?);
        if len as usize > MAX_SCHEMA_BYTES + 16 {
            return Err(Error::corrupt(format!("the schema claims {len} bytes")));
        }
        if !append(input, u64::from(len) + 4, &mut bytes)? {
            return Err(truncated("schema"));
        }
        let packed = &checked(&bytes, "schema")?[4..];
        let mut fields = Fields::new(packed, "schema");
        let profile = Profile::parse(&mut fields)?;
        fields.finish()?;
        Ok((profile, packed.to_vec()))
    };
    read().map_err(|error| error.at(HEADER_BYTES as u64))
}

/// Reads the chunk at `offset`, and not a byte more, so that a live stream never blocks it.
///
/// `admit` may refuse it by its header, before the rest is read.
pub(super) fn read_chunk(
    input: &mut impl Read,
    offset: u64,
    admit: impl FnOnce(&ChunkHeader) -> Result<()>,
) -> Result<Chunk> {
    let mut bytes = Vec::new();
    append(input, HEAD_BYTES as u64, &mut bytes)?;
    if bytes.is_empty() {
        return Err(Error::new(
            ErrorKind::Truncated,
            "the file is cut short: it has no end chunk",
        ));
    }
    let header = ChunkHeader::parse(&bytes)?;
    admit(&header)?;
    append(input, header.len - HEAD_BYTES as u64, &mut bytes)?;
    Chunk::new(offset, header, bytes)
}

pub(super) enum Scanned {
    Points(Box<PointChunk>),
    Blob(Blob),
    FrameEnd,
    End,
}

pub(super) struct Scanner<R> {
    pub input: R,
    pub header: Header,
    pub profile: Profile,
    pub tally: Tally,
    stored: Schema,
    /// What the end chunk must repeat.
    packed_profile: Vec<u8>,
    offset: u64,
}

impl<R: Read> Scanner<R> {
    /// Reads up to the first chunk. With `build_index`, even a stream's tally keeps an index.
    pub fn new(mut input: R, build_index: bool) -> Result<Self> {
        let header = read_header(&mut input)?;
        let (profile, packed_profile, schema_len) = if header.has_schema() {
            let (profile, packed) = read_schema(&mut input)?;
            let len = packed.len() as u64 + SCHEMA_FRAME_BYTES;
            (profile, packed, len)
        } else {
            let profile = header.bare_profile().map_err(|error| error.at(0))?;
            let packed = profile.to_bytes()?;
            (profile, packed, 0)
        };
        Ok(Self {
            input,
            header,
            tally: Tally::new(&profile.schema, build_index || header.has_toc()),
            stored: profile.stored_schema(),
            profile,
            packed_profile,
            offset: HEADER_BYTES as u64 + schema_len,
        })
    }

    pub fn next(&mut self) -> Result<Scanned> {
        let (number, offset) = (self.tally.summary.chunks, self.offset);
        let scanned = self
            .next_chunk()
            .map_err(|error| error.in_chunk(number).at(offset))?;
        if let Scanned::End = scanned {
            self.check_rest()?;
        }
        Ok(scanned)
    }

    fn next_chunk(&mut self) -> Result<Scanned> {
        let chunk = read_chunk(&mut self.input, self.offset, |header| {
            self.tally.admit(header)
        })?;
        self.offset += chunk.header.len;
        match chunk.header.kind {
            Kind::Points => {
                let chunk = PointChunk::new(chunk, &self.profile)?;
                self.tally.add_points(&chunk, &self.profile, &self.stored)?;
                Ok(Scanned::Points(Box::new(chunk)))
            }
            Kind::Blob => {
                let (number, blob) = Blob::parse(&chunk)?;
                if number != self.tally.blob_pieces {
                    return Err(Error::corrupt(
                        "a piece of a blob is missing before this one",
                    ));
                }
                self.tally
                    .add_blob(chunk.span(), chunk.header.payload_checksum, &blob);
                Ok(Scanned::Blob(blob))
            }
            Kind::FrameEnd => {
                Fields::new(chunk.content(), "frame end").finish()?;
                self.tally.add_frame_end();
                Ok(Scanned::FrameEnd)
            }
            Kind::End => {
                let fields = self.tally.end_fields(&self.profile, self.header.has_toc());
                if End::content(&chunk)?.strip_prefix(&self.packed_profile[..]) != Some(&fields) {
                    return Err(Error::corrupt(
                        "the end chunk does not agree with the chunks before it",
                    ));
                }
                Ok(Scanned::End)
            }
        }
    }

    /// Checks the header against the totals, the table of contents, and that nothing follows.
    fn check_rest(&mut self) -> Result<()> {
        self.header
            .confirm(&self.profile, &self.tally.summary, self.offset)?;
        let expected = if self.header.has_toc() {
            self.tally.toc()
        } else {
            Vec::new()
        };
        let mut rest = Vec::new();
        append(&mut self.input, expected.len() as u64 + 1, &mut rest)?;
        let Some(toc) = rest.get(..expected.len()) else {
            return Err(truncated("table of contents").at(self.offset));
        };
        if toc != expected {
            let untrue = || Error::corrupt("the table of contents does not agree with the chunks");
            return Err(checked(toc, "table of contents")
                .err()
                .unwrap_or_else(untrue)
                .at(self.offset));
        }
        if rest.len() > toc.len() {
            return Err(Error::corrupt("more bytes follow the end of the cloud")
                .at(self.offset + toc.len() as u64));
        }
        Ok(())
    }
}
