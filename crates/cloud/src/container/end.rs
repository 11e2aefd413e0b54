//! Reads the end chunk and the table of contents, as [`Tally`](super::index::Tally) writes them.

use super::bytes::{Fields, Put, checked};
use super::chunk::{Chunk, HEAD_BYTES, Kind};
use super::index::{BLOB, ChunkInfo, FRAME_END, Index, Part, Summary, WINDOW};
use super::profile::Profile;
use crate::{Error, Interval, MAX_CHUNK_POINTS, Result};

/// The end chunk, read up to its totals.
pub(crate) struct End<'a> {
    chunk: &'a Chunk,
    pub profile: Profile,
    /// What `Tally::end_fields` wrote.
    fields: &'a [u8],
}

impl<'a> End<'a> {
    /// The unsealed chunk.
    pub fn chunk(packed_profile: &[u8], fields: &[u8]) -> Vec<u8> {
        let mut bytes = [&[0; HEAD_BYTES], packed_profile, fields].concat();
        bytes.put(bytes.len() as u32 + 4);
        bytes
    }

    /// The copy of the schema, and the fields after it.
    pub fn content(chunk: &'a Chunk) -> Result<&'a [u8]> {
        match chunk.content().split_last_chunk() {
            Some((content, &len))
                if chunk.header.kind == Kind::End
                    && u64::from(u32::from_le_bytes(len)) == chunk.header.len =>
            {
                Ok(content)
            }
            _ => Err(Error::corrupt("the end chunk does not end with its length")),
        }
    }

    pub fn parse(chunk: &'a Chunk) -> Result<Self> {
        let mut fields = Fields::new(Self::content(chunk)?, "end chunk");
        Ok(Self {
            chunk,
            profile: Profile::parse(&mut fields)?,
            fields: fields.rest(),
        })
    }

    /// The totals, and the fields after them.
    pub fn summary(&self) -> Result<(Summary, Fields<'a>)> {
        let mut fields = Fields::new(self.fields, "end chunk");
        let summary = Summary {
            points: fields.get()?,
            chunks: self.chunk.header.id,
            windows: fields.get()?,
            frames: fields.get()?,
            bounds: [fields.interval()?, fields.interval()?, fields.interval()?],
            time: fields.interval()?,
            bit_depth: fields.get()?,
            order_bytes: fields.varint()?,
            geometry_bytes: fields.varint()?,
            blob_bytes: fields.varint()?,
            column_bytes: self
                .profile
                .schema
                .columns
                .iter()
                .map(|_| fields.varint())
                .collect::<Result<_>>()?,
        };
        Ok((summary, fields))
    }

    /// The totals and the index, given the table of contents that follows this chunk.
    pub fn index(&self, toc: &[u8]) -> Result<(Summary, Index)> {
        let toc =
            checked(toc, "table of contents").map_err(|error| error.at(self.chunk.span().end))?;
        let mut toc = Fields::new(toc, "table of contents");
        let (summary, mut fields) = self.summary()?;
        let (mut index, mut reached) = (Index::default(), 0);
        // Ranges must ascend within the file, so a query reads no byte twice.
        let mut claim = |start: u64, len: u64| match start.checked_add(len) {
            Some(end) if start >= reached && end <= self.chunk.offset => {
                reached = end;
                Ok(start..end)
            }
            _ => Err(Error::corrupt(format!(
                "the index puts a chunk of {len} bytes at byte {start}"
            ))),
        };
        while !fields.rest().is_empty() {
            // A part takes one byte here, but dozens in memory.
            if index.parts.len() as u64 >= self.chunk.offset / HEAD_BYTES as u64 {
                return Err(fields.fault("lists more parts than the file has room for"));
            }
            let part = match fields.choice(&[WINDOW, BLOB, FRAME_END], "part")? {
                WINDOW => {
                    let first = index.chunks.len();
                    for _ in 0..fields.varint()? {
                        let bytes = claim(toc.get()?, fields.varint()?)?;
                        let checksum = fields.get()?;
                        let [min, max]: [[f32; 3]; 2] = toc.get()?;
                        let bounds =
                            std::array::from_fn(|i| Interval::new(min[i].into(), max[i].into()));
                        let time = if self.profile.has_time() {
                            fields.interval()?
                        } else {
                            Interval::EMPTY
                        };
                        index.chunks.push(ChunkInfo {
                            bytes,
                            points: toc.get()?,
                            bounds,
                            time,
                            checksum,
                        });
                    }
                    Part::Window(first..index.chunks.len())
                }
                BLOB => Part::Blob {
                    bytes: claim(fields.varint()?, fields.varint()?)?,
                    checksum: fields.get()?,
                    name: fields.text()?,
                    by_row: fields.flag()?,
                },
                _ => Part::FrameEnd,
            };
            index.parts.push(part);
        }
        toc.finish()?;
        let counts = index.chunks.iter().map(|chunk| u64::from(chunk.points));
        if counts.clone().any(|count| count > MAX_CHUNK_POINTS as u64)
            || counts.sum::<u64>() != summary.points
            || index.chunks.len() != summary.chunks as usize
        {
            return Err(Error::corrupt(
                "the table of contents does not add up to the totals",
            ));
        }
        Ok((summary, index))
    }
}
