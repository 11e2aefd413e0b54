//! The reader that fetches only the chunks it needs.

use std::collections::VecDeque;
use std::ops::Range;

use super::range::Blocks;
use super::scan::{Scanned, Scanner};
use super::window::WindowDecoder;
use super::{Decode, Event, RangeSource, ReadOptions, Target};
use crate::container::chunk::{Chunk, Kind, PointChunk};
use crate::container::end::End;
use crate::container::header::{HEADER_BYTES, Header};
use crate::container::index::{Index, Part};
use crate::{Blob, ChunkInfo, Error, Points, Profile, Result, Schema, Summary};

/// Chunks of later windows are fetched along with those of this one, up to about this much.
const FETCH_BYTES: u64 = 16 << 20;

/// Reads a file by byte range, fetching only the chunks that a query may match.
///
/// Opening takes at most three reads. A saved stream has no table of contents, so opening one
/// reads it through once to find its chunks.
pub struct IndexedReader<S> {
    source: S,
    size: u64,
    has_toc: bool,
    summary: Summary,
    index: Index,
    decoder: WindowDecoder,
    skip_blobs: bool,
    next_part: usize,
    /// The bytes that the parts from `next_part` on need, one entry a part.
    fetched: VecDeque<Vec<Vec<u8>>>,
}

impl<S: RangeSource> IndexedReader<S> {
    /// Reads the header and the index.
    pub fn open(mut source: S, options: &ReadOptions) -> Result<Self> {
        let size = source.size()?;
        let header = source.read_range(0..size.min(HEADER_BYTES as u64))?;
        let header = Header::parse(&header).map_err(|error| error.at(0))?;
        let (profile, summary, index) = if header.has_toc() {
            read_index(&mut source, size, &header)?
        } else {
            let mut scanner = Scanner::new(Blocks::new(source)?, true)?;
            while !matches!(scanner.next()?, Scanned::End) {}
            source = scanner.input.source;
            (
                scanner.profile,
                scanner.tally.summary,
                scanner.tally.index.unwrap_or_default(),
            )
        };
        Ok(Self {
            source,
            size,
            has_toc: header.has_toc(),
            summary,
            index,
            decoder: WindowDecoder::new(profile, options)?,
            skip_blobs: false,
            next_part: 0,
            fetched: VecDeque::new(),
        })
    }

    /// Starts again from the first point, with other options.
    pub fn restart(&mut self, options: &ReadOptions) -> Result<()> {
        self.decoder = WindowDecoder::new(self.profile().clone(), options)?;
        self.next_part = 0;
        self.fetched.clear();
        Ok(())
    }

    /// Leaves the blobs unfetched from now on.
    pub fn skip_blobs(&mut self) {
        self.skip_blobs = true;
        self.fetched.clear();
    }

    /// The file's totals.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The file's length in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether the file has a table of contents, as opposed to being a saved stream.
    pub fn has_toc(&self) -> bool {
        self.has_toc
    }

    /// Every chunk of points.
    pub fn chunks(&self) -> &[ChunkInfo] {
        &self.index.chunks
    }

    /// Whether the query may match a point of `chunk`.
    pub fn may_match(&self, chunk: &ChunkInfo) -> bool {
        self.decoder.may_match(&chunk.bounds, chunk.time)
    }

    /// The points of chunk `number` that the query matches, in their original order.
    pub fn read_chunk(&mut self, number: usize) -> Result<Points> {
        let Some(info) = self.index.chunks.get(number) else {
            let count = self.index.chunks.len();
            return Err(Error::invalid(format!(
                "there is no chunk {number}: the file has {count}"
            )));
        };
        let bytes = self.source.read_range(info.bytes.clone())?;
        let mut points = Points::new(self.schema());
        self.decoder
            .decode(&[self.point_chunk(number, bytes)?], &mut points)?;
        Ok(points)
    }

    fn point_chunk(&self, number: usize, bytes: Vec<u8>) -> Result<PointChunk> {
        let info = &self.index.chunks[number];
        let parse = || match Chunk::parse(info.bytes.start, bytes)? {
            chunk
                if (chunk.header.points, chunk.header.payload_checksum)
                    == (info.points, info.checksum) =>
            {
                PointChunk::new(chunk, self.profile())
            }
            _ => Err(Error::corrupt(
                "the chunk is not the one that the index describes",
            )),
        };
        parse().map_err(|error| error.in_chunk(number as u32).at(info.bytes.start))
    }

    fn matching(&self, window: &Range<usize>) -> impl Iterator<Item = usize> {
        window
            .clone()
            .filter(|&number| self.may_match(&self.index.chunks[number]))
    }

    fn needs(&self, part: &Part) -> Vec<Range<u64>> {
        match part {
            Part::Window(window) => self
                .matching(window)
                .map(|n| self.index.chunks[n].bytes.clone())
                .collect(),
            Part::Blob { by_row, .. }
                if self.skip_blobs || (*by_row && self.decoder.is_filtered()) =>
            {
                Vec::new()
            }
            Part::Blob { bytes, .. } => vec![bytes.clone()],
            Part::FrameEnd => Vec::new(),
        }
    }

    fn fetch(&mut self) -> Result<()> {
        let (mut ranges, mut counts, mut total) = (Vec::new(), Vec::new(), 0);
        for part in &self.index.parts[self.next_part..] {
            let needs = self.needs(part);
            total += needs
                .iter()
                .map(|range| range.end - range.start)
                .sum::<u64>();
            if total > FETCH_BYTES && !counts.is_empty() {
                break;
            }
            counts.push(needs.len());
            ranges.extend(needs);
        }
        let mut pieces = self.source.read_ranges(&ranges)?.into_iter();
        self.fetched = counts
            .into_iter()
            .map(|count| pieces.by_ref().take(count).collect())
            .collect();
        Ok(())
    }

    fn read_part(
        &mut self,
        mut pieces: Vec<Vec<u8>>,
        target: &mut dyn Target,
    ) -> Result<Option<Event>> {
        match &self.index.parts[self.next_part] {
            Part::FrameEnd => Ok(Some(Event::FrameEnd)),
            _ if pieces.is_empty() => Ok(None),
            Part::Window(window) => {
                let chunks = self
                    .matching(window)
                    .zip(pieces)
                    .map(|(number, bytes)| self.point_chunk(number, bytes));
                let chunks = chunks.collect::<Result<Vec<_>>>()?;
                let total: usize = self.index.chunks[window.clone()]
                    .iter()
                    .map(|chunk| chunk.points as usize)
                    .sum();
                if total != chunks[0].place.window_len {
                    return Err(chunks[0].chunk.blame(Error::corrupt(
                        "the chunk's window is not the one in the index",
                    )));
                }
                Ok(Some(Event::Points(self.decoder.decode(&chunks, target)?)))
            }
            Part::Blob {
                bytes, checksum, ..
            } => {
                let blob =
                    Chunk::parse(bytes.start, pieces.remove(0)).and_then(|chunk| {
                        match chunk.header.kind {
                            Kind::Blob if chunk.header.payload_checksum == *checksum => {
                                Blob::parse(&chunk)
                            }
                            _ => Err(Error::corrupt(
                                "the chunk is not the blob that the index describes",
                            )),
                        }
                    });
                Ok(Some(Event::Blob(
                    blob.map_err(|error| error.at(bytes.start))?.1,
                )))
            }
        }
    }
}

impl<S: RangeSource> Decode for IndexedReader<S> {
    fn profile(&self) -> &Profile {
        self.decoder.profile()
    }

    fn schema(&self) -> &Schema {
        self.decoder.schema()
    }

    fn read(&mut self, target: &mut dyn Target) -> Result<Option<Event>> {
        while self.next_part < self.index.parts.len() {
            if self.fetched.is_empty() {
                self.fetch()?;
            }
            let pieces = self.fetched.pop_front().unwrap_or_default();
            // After an error the same part comes next, so that no later call skips points.
            let event = self
                .read_part(pieces, target)
                .inspect_err(|_| self.fetched.clear())?;
            self.next_part += 1;
            if event.is_some() {
                return Ok(event);
            }
        }
        Ok(None)
    }
}

/// Reads the end chunk and the table of contents from the end of the file, in one read or two.
fn read_index(
    source: &mut impl RangeSource,
    size: u64,
    header: &Header,
) -> Result<(Profile, Summary, Index)> {
    // The usual size of the end chunk: a schema with its CRS, and a length and times per chunk.
    let guess = 2048 + 24 * u64::from(header.chunks());
    let toc_start = header.find_toc(size)?;
    let toc_len = size - toc_start;
    let mut tail = source.read_range(toc_start.saturating_sub(guess)..size)?;
    let toc = tail.split_off(tail.len().saturating_sub(toc_len as usize));
    let end_len = tail.last_chunk().map_or(0, |len| u32::from_le_bytes(*len));
    let Some(end_start) = toc_start.checked_sub(end_len.into()) else {
        return Err(
            Error::corrupt(format!("the end chunk claims {end_len} bytes")).at(toc_start - 4),
        );
    };
    let bytes = match tail.len().checked_sub(end_len as usize) {
        Some(extra) => tail.split_off(extra),
        None => [
            source.read_range(end_start..toc_start - tail.len() as u64)?,
            tail,
        ]
        .concat(),
    };
    let parse = || {
        let chunk = Chunk::parse(end_start, bytes)?;
        let end = End::parse(&chunk)?;
        let (summary, index) = end.index(&toc)?;
        header.confirm(&end.profile, &summary, toc_start)?;
        Ok((end.profile, summary, index))
    };
    parse().map_err(|error: Error| error.at(end_start))
}
