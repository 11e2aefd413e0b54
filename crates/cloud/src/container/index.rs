//! The end chunk and the table of contents.
//!
//! Both follow from the chunks before them. The writer and the sequential reader therefore keep
//! the same [`Tally`], and the reader checks them by building them again.

use std::ops::Range;

use super::blob::Blob;
use super::bytes::Put;
use super::chunk::{ChunkHeader, Kind, Place, PointChunk};
use super::header::bit_depth;
use super::profile::Profile;
use crate::extent::Extent;
use crate::{Bounds, Error, ErrorKind, Interval, MAX_STORED_BYTES, Result, Schema, codec};

pub(crate) const TOC_ENTRY_BYTES: u64 = 36;

pub(super) const WINDOW: u8 = 0;
pub(super) const BLOB: u8 = 1;
pub(super) const FRAME_END: u8 = 2;

/// A file's true totals.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// The number of points.
    pub points: u64,
    /// The number of chunks that hold points.
    pub chunks: u32,
    /// The number of windows.
    pub windows: u64,
    /// The number of frame ends.
    pub frames: u64,
    /// The least box around the finite points; empty if there are none.
    pub bounds: Bounds,
    /// The range of the time column; empty if there is none.
    pub time: Interval,
    /// The least of 10, 16, 21 and 32 bits that holds the extent on every axis.
    pub bit_depth: u8,
    /// Bytes spent on the order of the points.
    pub order_bytes: u64,
    /// Bytes spent on x, y and z.
    pub geometry_bytes: u64,
    /// Bytes spent on each of the schema's columns.
    pub column_bytes: Vec<u64>,
    /// Bytes spent on blobs.
    pub blob_bytes: u64,
}

/// What the index says about one chunk of points.
#[derive(Clone, Debug, PartialEq)]
pub struct ChunkInfo {
    /// Where in the file the chunk lies.
    pub bytes: Range<u64>,
    /// The number of points.
    pub points: u32,
    /// A box around the finite points, rounded outward to `f32`.
    pub bounds: Bounds,
    /// The range of the time column; empty if there is none.
    pub time: Interval,
    /// Ties the index to the chunk, so that a file replaced between two reads is noticed.
    pub(crate) checksum: u32,
}

/// One step through a file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Part {
    /// The numbers of a window's chunks.
    Window(Range<usize>),
    Blob {
        bytes: Range<u64>,
        checksum: u32,
        name: String,
        by_row: bool,
    },
    FrameEnd,
}

/// Where everything in a file is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Index {
    pub chunks: Vec<ChunkInfo>,
    pub parts: Vec<Part>,
}

/// The running account of a file's chunks.
#[derive(Clone, Debug)]
pub(crate) struct Tally {
    pub summary: Summary,
    pub blob_pieces: u64,
    /// A stream has none, so that it can run for ever in constant memory.
    pub index: Option<Index>,
    extent: Extent,
    /// Where the next chunk must belong, if a window is unfinished.
    open_window: Option<Place>,
    /// The bytes of the unfinished window's chunks.
    open_bytes: u64,
}

impl Tally {
    pub fn new(schema: &Schema, indexed: bool) -> Self {
        let summary = Summary {
            points: 0,
            chunks: 0,
            windows: 0,
            frames: 0,
            bounds: [Interval::EMPTY; 3],
            time: Interval::EMPTY,
            bit_depth: bit_depth(&Extent::EMPTY.stored, &schema.coordinates),
            order_bytes: 0,
            geometry_bytes: 0,
            column_bytes: vec![0; schema.columns.len()],
            blob_bytes: 0,
        };
        Self {
            summary,
            blob_pieces: 0,
            index: indexed.then(Index::default),
            extent: Extent::EMPTY,
            open_window: None,
            open_bytes: 0,
        }
    }

    /// Fails unless a chunk with `header` may come next.
    pub fn admit(&self, header: &ChunkHeader) -> Result<()> {
        if header.id != self.summary.chunks {
            return Err(Error::corrupt(format!(
                "the chunk here is numbered {}",
                header.id
            )));
        }
        if header.kind != Kind::Points && self.open_window.is_some() {
            return Err(Error::corrupt(
                "the window before this chunk is missing points",
            ));
        }
        // A reader holds a window's chunks, and a stream could send them without end.
        if self.open_bytes + header.len > MAX_STORED_BYTES {
            let message = match header.kind {
                Kind::Points => "a window's chunks pass 1 GiB: it is cut into too many",
                _ => "a chunk passes 1 GiB",
            };
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(())
    }

    pub fn add_points(
        &mut self,
        chunk: &PointChunk,
        profile: &Profile,
        stored: &Schema,
    ) -> Result<()> {
        let (summary, place) = (&mut self.summary, chunk.place);
        if place
            != self.open_window.unwrap_or(Place {
                window_start: summary.points,
                before: 0,
                ..place
            })
        {
            return Err(Error::corrupt(
                "the chunk does not follow on from the one before",
            ));
        }
        if summary.chunks == u32::MAX - 1 {
            return Err(Error::new(
                ErrorKind::Limit,
                "a file cannot hold 2^32 chunks",
            ));
        }
        let sizes = codec::stream_sizes(stored, chunk.streams())?;
        let (columns, corrections) = sizes.columns.split_at(summary.column_bytes.len());
        summary.order_bytes += sizes.positions as u64;
        summary.geometry_bytes += (sizes.geometry + corrections.iter().sum::<usize>()) as u64;
        summary
            .column_bytes
            .iter_mut()
            .zip(columns)
            .for_each(|(sum, &size)| *sum += size as u64);

        let coordinates = &profile.schema.coordinates;
        self.extent = self.extent.union(chunk.extent);
        summary.bounds = self.extent.bounds(coordinates);
        summary.time = self.extent.time;
        summary.bit_depth = bit_depth(&self.extent.stored, coordinates);
        summary.points += chunk.len() as u64;
        summary.chunks += 1;
        summary.windows += u64::from(place.before == 0);
        self.open_window = (!chunk.ends_window()).then_some(Place {
            before: place.before + chunk.len(),
            ..place
        });

        self.open_bytes = self
            .open_window
            .map_or(0, |_| self.open_bytes + chunk.chunk.header.len);

        if let Some(Index { chunks, parts }) = &mut self.index {
            match parts.last_mut() {
                Some(Part::Window(window)) if place.before > 0 => window.end += 1,
                _ => parts.push(Part::Window(chunks.len()..chunks.len() + 1)),
            }
            chunks.push(ChunkInfo {
                bytes: chunk.chunk.span(),
                points: chunk.chunk.header.points,
                bounds: chunk.extent.bounds(coordinates).map(round_outward),
                time: chunk.extent.time,
                checksum: chunk.chunk.header.payload_checksum,
            });
        }
        Ok(())
    }

    pub fn add_blob(&mut self, bytes: Range<u64>, checksum: u32, blob: &Blob) {
        self.blob_pieces += 1;
        self.summary.blob_bytes += bytes.end - bytes.start;
        if let Some(index) = &mut self.index {
            index.parts.push(Part::Blob {
                bytes,
                checksum,
                name: blob.name.clone(),
                by_row: blob.by_row,
            });
        }
    }

    pub fn add_frame_end(&mut self) {
        self.summary.frames += 1;
        if let Some(index) = &mut self.index {
            index.parts.push(Part::FrameEnd);
        }
    }

    /// What the end chunk holds between the copy of the schema and its own length.
    pub fn end_fields(&self, profile: &Profile, with_parts: bool) -> Vec<u8> {
        let (summary, mut bytes) = (&self.summary, Vec::new());
        bytes.put([summary.points, summary.windows, summary.frames]);
        summary
            .bounds
            .iter()
            .chain([&summary.time])
            .for_each(|&range| bytes.put_interval(range));
        bytes.push(summary.bit_depth);
        let sizes = [
            summary.order_bytes,
            summary.geometry_bytes,
            summary.blob_bytes,
        ];
        sizes
            .iter()
            .chain(&summary.column_bytes)
            .for_each(|&size| bytes.put_varint(size));
        let Some(index) = self.index.as_ref().filter(|_| with_parts) else {
            return bytes;
        };
        for part in &index.parts {
            match part {
                Part::Window(window) => {
                    bytes.push(WINDOW);
                    bytes.put_varint(window.len() as u64);
                    for chunk in &index.chunks[window.clone()] {
                        bytes.put_varint(chunk.bytes.end - chunk.bytes.start);
                        bytes.put(chunk.checksum);
                        if profile.has_time() {
                            bytes.put_interval(chunk.time);
                        }
                    }
                }
                Part::Blob {
                    bytes: place,
                    checksum,
                    name,
                    by_row,
                } => {
                    bytes.push(BLOB);
                    bytes.put_varint(place.start);
                    bytes.put_varint(place.end - place.start);
                    bytes.put(*checksum);
                    bytes.put_bytes(name.as_bytes());
                    bytes.push((*by_row).into());
                }
                Part::FrameEnd => bytes.push(FRAME_END),
            }
        }
        bytes
    }

    /// The table of contents with its checksum; nothing for a stream.
    pub fn toc(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        if let Some(index) = &self.index {
            for chunk in &index.chunks {
                bytes.put(chunk.bytes.start);
                bytes.put(chunk.bounds.map(|range| range.min as f32));
                bytes.put(chunk.bounds.map(|range| range.max as f32));
                bytes.put(chunk.points);
            }
            bytes.put_checksum(0);
        }
        bytes
    }
}

fn round_outward(range: Interval) -> Interval {
    let (min, max) = (range.min as f32, range.max as f32);
    let min = if f64::from(min) > range.min {
        min.next_down()
    } else {
        min
    };
    let max = if f64::from(max) < range.max {
        max.next_up()
    } else {
        max
    };
    Interval::new(min.into(), max.into())
}
