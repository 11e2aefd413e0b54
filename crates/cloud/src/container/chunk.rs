//! The framing of chunks, and the fields that open their payloads.

use std::ops::Range;

use super::bytes::{Fields, Put, check, truncated};
use super::profile::Profile;
use crate::codec::Coding;
use crate::extent::Extent;
use crate::{
    Coordinates, Error, Interval, MAX_CHUNK_POINTS, MAX_WINDOW_BYTES, MAX_WINDOW_POINTS, Result,
};

const HEADER_BYTES: usize = 60;
/// The part of the header that the payload's first four bytes are the checksum of.
const GUARDED_BYTES: usize = 56;
/// A header and its checksum: what must be read before a chunk's length can be trusted.
pub(crate) const HEAD_BYTES: usize = HEADER_BYTES + 4;

const CODEC_FLAGS: u16 = 0xff;
const KIND_SHIFT: u16 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Points = 0,
    Blob = 1,
    FrameEnd = 2,
    End = 3,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ChunkHeader {
    /// The number of chunks of points before this chunk.
    pub id: u32,
    pub kind: Kind,
    pub points: u32,
    /// The whole chunk's length, header included.
    pub len: u64,
    flags: u16,
    model_id: u16,
    keys: [[u32; 3]; 2],
    states: [u32; 4],
    pub payload_checksum: u32,
}

impl ChunkHeader {
    pub fn new(kind: Kind, id: u32) -> Self {
        Self {
            id,
            kind,
            points: 0,
            len: 0,
            flags: 0,
            model_id: 0,
            keys: [[0; 3]; 2],
            states: [0; 4],
            payload_checksum: 0,
        }
    }

    pub fn for_points(
        id: u32,
        points: usize,
        coding: &Coding,
        extent: &Extent,
        profile: &Profile,
    ) -> Self {
        Self {
            points: points as u32,
            flags: coding.flags,
            model_id: coding.model_id,
            keys: box_keys(extent, &profile.schema.coordinates),
            states: coding.states,
            ..Self::new(Kind::Points, id)
        }
    }

    pub fn coding(&self) -> Coding {
        Coding {
            flags: self.flags,
            model_id: self.model_id,
            states: self.states,
        }
    }

    /// Writes the header and checksums over the first `HEAD_BYTES` of `chunk`. Its offset is unset.
    pub fn seal(mut self, mut chunk: Vec<u8>) -> Chunk {
        self.len = chunk.len() as u64;
        // A longer chunk is never written: the tally does not admit it.
        let payload_len = (chunk.len() - HEADER_BYTES) as u32;
        let mut head = Vec::with_capacity(HEAD_BYTES);
        head.put([self.id, self.points, payload_len]);
        head.put([self.flags | (self.kind as u16) << KIND_SHIFT, self.model_id]);
        head.put(self.keys);
        head.put(self.states);
        chunk[..GUARDED_BYTES].copy_from_slice(&head);
        chunk[HEADER_BYTES..HEAD_BYTES].copy_from_slice(&crc32fast::hash(&head).to_le_bytes());
        self.payload_checksum = crc32fast::hash(&chunk[HEADER_BYTES..]);
        chunk[GUARDED_BYTES..HEADER_BYTES].copy_from_slice(&self.payload_checksum.to_le_bytes());
        Chunk {
            offset: 0,
            header: self,
            bytes: chunk,
        }
    }

    /// A quick test that all but one in millions of random places fail, for searching.
    pub fn is_plausible(head: &[u8]) -> bool {
        head[6] <= 1 && head[7] == 0 && head[13] <= Kind::End as u8 && head[8..12] != [0; 4]
    }

    /// Reads the header at the start of `bytes`.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let head = bytes
            .get(..HEAD_BYTES)
            .ok_or_else(|| truncated("chunk header"))?;
        let mut fields = Fields::new(head, "chunk header");
        let [id, points, payload_len]: [u32; 3] = fields.get()?;
        let [flags, model_id]: [u16; 2] = fields.get()?;
        let (keys, states, payload_checksum) = (fields.get()?, fields.get()?, fields.get()?);
        check(&head[..GUARDED_BYTES], fields.get()?, "chunk header")?;
        let kinds = [Kind::Points, Kind::Blob, Kind::FrameEnd, Kind::End];
        let Some(&kind) = kinds.get(usize::from(flags >> KIND_SHIFT)) else {
            return Err(Error::unsupported(format!(
                "the chunk has the unknown flags {flags:#06x}"
            )));
        };
        if (kind == Kind::Points) != (points > 0) || points as usize > MAX_CHUNK_POINTS {
            return Err(fields.fault(format_args!("claims {points} points")));
        }
        if payload_len < 4 {
            return Err(fields.fault(format_args!("claims a payload of {payload_len} bytes")));
        }
        let len = u64::from(payload_len) + HEADER_BYTES as u64;
        Ok(Self {
            id,
            kind,
            points,
            len,
            flags: flags & CODEC_FLAGS,
            model_id,
            keys,
            states,
            payload_checksum,
        })
    }
}

/// A whole chunk whose checksums have passed.
#[derive(Clone, Debug)]
pub(crate) struct Chunk {
    pub offset: u64,
    pub header: ChunkHeader,
    bytes: Vec<u8>,
}

impl Chunk {
    /// Checks `bytes`, which start with `header`.
    pub fn new(offset: u64, header: ChunkHeader, bytes: Vec<u8>) -> Result<Self> {
        if (bytes.len() as u64) < header.len {
            return Err(truncated("chunk's payload"));
        }
        check(
            &bytes[HEADER_BYTES..],
            header.payload_checksum,
            "chunk's payload",
        )?;
        Ok(Self {
            offset,
            header,
            bytes,
        })
    }

    /// Checks `bytes`, which an index says are one chunk.
    pub fn parse(offset: u64, bytes: Vec<u8>) -> Result<Self> {
        match ChunkHeader::parse(&bytes)? {
            header if header.len == bytes.len() as u64 => Self::new(offset, header, bytes),
            _ => Err(Error::corrupt(
                "the chunk's length is not the one in the index",
            )),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What follows the header and its checksum.
    pub fn content(&self) -> &[u8] {
        &self.bytes[HEAD_BYTES..]
    }

    /// Where in the file the chunk lies.
    pub fn span(&self) -> Range<u64> {
        self.offset..self.offset + self.header.len
    }

    /// Names this chunk as the place of `error`.
    pub fn blame(&self, error: Error) -> Error {
        error.in_chunk(self.header.id).at(self.offset)
    }
}

/// Maps a stored coordinate to an unsigned number of the same order.
pub(crate) fn key(stored: f64, coordinates: &Coordinates) -> u32 {
    let ordered = |bits: u32| {
        if bits >> 31 == 0 {
            bits | 1 << 31
        } else {
            !bits
        }
    };
    match coordinates {
        Coordinates::Grid { .. } => stored as i32 as u32 ^ 1 << 31,
        Coordinates::F32 => ordered((stored as f32).to_bits()),
        Coordinates::F64 => ordered((stored.to_bits() >> 32) as u32),
    }
}

fn box_keys(extent: &Extent, coordinates: &Coordinates) -> [[u32; 3]; 2] {
    if extent.stored[0].is_empty() {
        return [[u32::MAX; 3], [0; 3]];
    }
    [
        extent.stored.map(|r| key(r.min, coordinates)),
        extent.stored.map(|r| key(r.max, coordinates)),
    ]
}

/// Where a chunk of points belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// The number of points in all earlier windows.
    pub window_start: u64,
    pub window_len: usize,
    /// The number of points in the earlier chunks of this window.
    pub before: usize,
}

impl Place {
    /// Starts a chunk of points: room for the head, then the fields that precede the streams.
    pub fn open_chunk(&self, extent: &Extent, profile: &Profile) -> Vec<u8> {
        let mut bytes = vec![0; HEAD_BYTES];
        bytes.put_varint(self.window_start);
        bytes.put_varint(self.window_len as u64);
        bytes.put_varint(self.before as u64);
        if profile.has_time() {
            bytes.put_interval(extent.time);
        }
        // 32 bits of an f64 are metres at UTM northings, too coarse to prune a building by.
        if profile.schema.coordinates == Coordinates::F64 {
            extent
                .stored
                .iter()
                .for_each(|&range| bytes.put_interval(range));
        }
        bytes
    }
}

/// A chunk of points, read up to its streams.
#[derive(Clone, Debug)]
pub(crate) struct PointChunk {
    pub chunk: Chunk,
    pub place: Place,
    pub extent: Extent,
    streams_len: usize,
}

impl PointChunk {
    pub fn new(chunk: Chunk, profile: &Profile) -> Result<Self> {
        let (place, extent, streams_len) =
            Self::read_fields(&chunk, profile).map_err(|e| chunk.blame(e))?;
        Ok(Self {
            chunk,
            place,
            extent,
            streams_len,
        })
    }

    fn read_fields(chunk: &Chunk, profile: &Profile) -> Result<(Place, Extent, usize)> {
        let mut fields = Fields::new(chunk.content(), "chunk");
        let most = MAX_WINDOW_POINTS.min(MAX_WINDOW_BYTES / profile.schema.point_size());
        let place = Place {
            window_start: fields.varint()?,
            window_len: fields.count(most, "points in its window")?,
            before: fields.count(most, "points before it")?,
        };
        if chunk.header.kind != Kind::Points
            || place.before + chunk.header.points as usize > place.window_len
        {
            return Err(fields.fault("does not fit in its window"));
        }
        let time = if profile.has_time() {
            fields.interval()?
        } else {
            Interval::EMPTY
        };
        let [low, high] = chunk.header.keys;
        let from_keys = |number: fn(u32) -> f64| {
            std::array::from_fn(|i| {
                if low[i] > high[i] {
                    Interval::EMPTY
                } else {
                    Interval::new(number(low[i]), number(high[i]))
                }
            })
        };
        let stored = match profile.schema.coordinates {
            Coordinates::Grid { .. } => from_keys(|key| f64::from((key ^ 1 << 31) as i32)),
            Coordinates::F32 => from_keys(|key| {
                f32::from_bits(if key >> 31 == 1 { key ^ 1 << 31 } else { !key }).into()
            }),
            Coordinates::F64 => [fields.interval()?, fields.interval()?, fields.interval()?],
        };
        let extent = Extent { stored, time };
        if box_keys(&extent, &profile.schema.coordinates) != chunk.header.keys {
            return Err(fields.fault("has a box that contradicts itself"));
        }
        Ok((place, extent, fields.rest().len()))
    }

    pub fn len(&self) -> usize {
        self.chunk.header.points as usize
    }

    /// The part of the payload that the chunk codec wrote.
    pub fn streams(&self) -> &[u8] {
        &self.chunk.bytes[self.chunk.bytes.len() - self.streams_len..]
    }

    /// Whether this chunk comes after `earlier`, in the same window.
    pub fn follows(&self, earlier: &Self) -> bool {
        Place {
            before: 0,
            ..self.place
        } == Place {
            before: 0,
            ..earlier.place
        } && self.place.before >= earlier.place.before + earlier.len()
    }

    pub fn ends_window(&self) -> bool {
        self.place.before + self.len() == self.place.window_len
    }
}
