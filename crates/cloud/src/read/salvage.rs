//! The reader for damaged files.

use std::ops::Range;

use super::range::Blocks;
use super::scan::{SCHEMA_FRAME_BYTES, read_chunk, read_header, read_schema};
use super::window::WindowDecoder;
use super::{Decode, Event, RangeSource, ReadOptions, Target};
use crate::container::bytes::checked;
use crate::container::chunk::{Chunk, ChunkHeader, HEAD_BYTES, Kind, PointChunk};
use crate::container::end::End;
use crate::container::header::{HEADER_BYTES, Header};
use crate::container::index::TOC_ENTRY_BYTES;
use crate::{Blob, Error, ErrorKind, Profile, Result, Schema};

/// A stretch of a file that could not be used.
#[derive(Debug)]
pub struct Damage {
    /// The bytes that were passed over.
    pub bytes: Range<u64>,
    /// What was wrong at their start.
    pub error: Error,
}

/// What a salvage could not recover.
#[derive(Debug, Default)]
pub struct Losses {
    /// Each damaged stretch.
    pub damage: Vec<Damage>,
    /// The numbers of the chunks of points that are known to be lost.
    pub chunks: Vec<Range<u32>>,
    /// The number of points that were recovered.
    pub recovered_points: u64,
    /// The number of points that the file had, unless it is a stream that lost its end.
    pub total_points: Option<u64>,
    /// Whether a blob is lost or cut short, or may be because the end chunk is lost.
    pub blobs: bool,
}

impl Losses {
    /// Whether every point and blob was recovered, even if the file is damaged elsewhere.
    pub fn is_complete(&self) -> bool {
        self.total_points == Some(self.recovered_points) && !self.blobs
    }

    fn lose_chunks(&mut self, numbers: Range<u32>) {
        if !numbers.is_empty() {
            let place = self
                .chunks
                .partition_point(|earlier| earlier.start < numbers.start);
            self.chunks.insert(place, numbers);
        }
    }
}

/// Recovers every intact chunk of a damaged or truncated file, using neither its table of
/// contents nor, where the end chunk survives, its header.
///
/// Points come in their original order, with the lost ones left out. Blobs stop at their first
/// lost piece, and one that refers to rows is dropped once a point is lost.
pub struct Salvage<S> {
    input: Blocks<S>,
    header: Option<Header>,
    decoder: WindowDecoder,
    losses: Losses,
    offset: u64,
    next_id: u32,
    blob_pieces: u64,
    blob_bytes: u64,
    /// A chunk that was read to find that the window before it had ended.
    held: Option<Chunk>,
    ended: bool,
}

impl<S: RangeSource> Salvage<S> {
    /// Finds the schema: after the header, or failing that in the end chunk.
    pub fn open(source: S, threads: usize) -> Result<Self> {
        let (mut input, mut losses) = (Blocks::new(source)?, Losses::default());
        let start = HEADER_BYTES as u64;
        let header = survive(read_header(&mut input), 0..start, &mut losses)?;
        let front = match header {
            Some(header) if !header.has_schema() => {
                header.bare_profile().map(|profile| (profile, 0))
            }
            _ => read_schema(&mut input)
                .map(|(profile, packed)| (profile, packed.len() as u64 + SCHEMA_FRAME_BYTES)),
        };
        let (profile, offset) = match front {
            Ok((profile, len)) => (profile, start + len),
            Err(error) if error.kind() == ErrorKind::Io => return Err(error),
            Err(error) => {
                let first = search(&mut input, 0)?;
                let Some(profile) = find_schema_copy(&mut input, first)? else {
                    return Err(losses.damage.pop().map_or(error, |damage| damage.error));
                };
                if first > start {
                    losses.damage.push(Damage {
                        bytes: start..first,
                        error,
                    });
                }
                (profile, first)
            }
        };
        losses.total_points = header.and_then(|header| header.points());
        let mut decoder = WindowDecoder::new(
            profile,
            &ReadOptions {
                threads,
                ..ReadOptions::default()
            },
        )?;
        decoder.mark_rearranged();
        Ok(Self {
            input,
            header,
            decoder,
            losses,
            offset,
            next_id: 0,
            blob_pieces: 0,
            blob_bytes: 0,
            held: None,
            ended: false,
        })
    }

    /// What has been lost so far; all of it, once [`read`](Decode::read) has returned `None`.
    pub fn losses(&self) -> &Losses {
        &self.losses
    }

    /// The same as [`losses`](Self::losses), by value.
    pub fn into_losses(self) -> Losses {
        self.losses
    }

    /// The next intact chunk.
    fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        while self.held.is_none() && !self.ended {
            let start = self.offset;
            self.input.move_to(start);
            let error = match read_chunk(&mut self.input, start, |_| Ok(())) {
                Ok(chunk) if chunk.header.id >= self.next_id => {
                    self.offset = chunk.span().end;
                    self.losses.lose_chunks(self.next_id..chunk.header.id);
                    self.next_id = chunk
                        .header
                        .id
                        .saturating_add((chunk.header.kind == Kind::Points).into());
                    return Ok(Some(chunk));
                }
                Ok(chunk) => Error::corrupt(format!("chunk {} comes again", chunk.header.id)),
                Err(error) => error,
            };
            self.offset = search(&mut self.input, start + 1)?;
            survive::<()>(
                Err(error.in_chunk(self.next_id).at(start)),
                start..self.offset,
                &mut self.losses,
            )?;
            if self.offset >= self.input.size {
                let total = self
                    .header
                    .filter(Header::has_toc)
                    .map_or(0, |header| header.chunks());
                self.losses.lose_chunks(self.next_id..total);
                self.losses.blobs = true;
                self.ended = true;
            }
        }
        Ok(self.held.take())
    }

    fn read_window(&mut self, first: Chunk, target: &mut dyn Target) -> Result<usize> {
        let (mut chunks, mut next) = (Vec::<PointChunk>::new(), Some(first));
        while let Some(chunk) = next.take_if(|chunk| chunk.header.kind == Kind::Points) {
            let (id, bytes) = (chunk.header.id, chunk.span());
            match survive(
                PointChunk::new(chunk, self.profile()),
                bytes,
                &mut self.losses,
            )? {
                None => self.losses.lose_chunks(id..id.saturating_add(1)),
                Some(chunk) if chunks.last().is_none_or(|last| chunk.follows(last)) => {
                    chunks.push(chunk)
                }
                Some(chunk) => {
                    next = Some(chunk.chunk);
                    break;
                }
            }
            next = self.next_chunk()?;
        }
        self.held = next;
        let count = self.decoder.decode_some(&chunks, target, |chunk, error| {
            let id = chunk.chunk.header.id;
            self.losses.lose_chunks(id..id.saturating_add(1));
            self.losses.damage.push(Damage {
                bytes: chunk.chunk.span(),
                error,
            });
            Ok(())
        })?;
        self.losses.recovered_points += count as u64;
        Ok(count)
    }

    fn read_blob(&mut self, chunk: &Chunk) -> Result<Option<Blob>> {
        let parsed = Blob::parse(chunk).map_err(|error| chunk.blame(error));
        let blob = survive(parsed, chunk.span(), &mut self.losses)?
            .filter(|(number, _)| *number == self.blob_pieces);
        if blob.is_some() {
            self.blob_pieces += 1;
            self.blob_bytes += chunk.header.len;
        }
        let blob = blob
            .map(|(_, blob)| blob)
            .filter(|blob| !blob.by_row || self.losses.chunks.is_empty());
        self.losses.blobs |= blob.is_none();
        Ok(blob)
    }

    fn read_end(&mut self, chunk: &Chunk) -> Result<()> {
        self.ended = true;
        let summary = End::parse(chunk)
            .and_then(|end| Ok(end.summary()?.0))
            .map_err(|error| chunk.blame(error));
        if let Some(summary) = survive(summary, chunk.span(), &mut self.losses)? {
            self.losses.total_points = Some(summary.points);
            self.losses.blobs |= summary.blob_bytes != self.blob_bytes;
        }
        let rest = self.offset..self.input.size;
        if self.header.is_some_and(|header| header.has_toc()) {
            let toc = rest.start
                ..rest
                    .end
                    .min(rest.start + u64::from(chunk.header.id) * TOC_ENTRY_BYTES + 4);
            let intact =
                checked(&self.input.source.read_range(toc)?, "table of contents").map(drop);
            survive(
                intact.map_err(|error| error.at(rest.start)),
                rest,
                &mut self.losses,
            )?;
        }
        Ok(())
    }
}

impl<S: RangeSource> Decode for Salvage<S> {
    fn profile(&self) -> &Profile {
        self.decoder.profile()
    }

    fn schema(&self) -> &Schema {
        self.decoder.schema()
    }

    fn read(&mut self, target: &mut dyn Target) -> Result<Option<Event>> {
        while let Some(chunk) = self.next_chunk()? {
            match chunk.header.kind {
                Kind::Points => return Ok(Some(Event::Points(self.read_window(chunk, target)?))),
                Kind::FrameEnd => return Ok(Some(Event::FrameEnd)),
                Kind::End => self.read_end(&chunk)?,
                Kind::Blob => {
                    if let Some(blob) = self.read_blob(&chunk)? {
                        return Ok(Some(Event::Blob(blob)));
                    }
                }
            }
        }
        Ok(None)
    }
}

/// Records a fault of the file as damage to `bytes`. A failing disk, or a file of a later
/// version, is no damage and still stops the salvage.
fn survive<T>(outcome: Result<T>, bytes: Range<u64>, losses: &mut Losses) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Unsupported) => Err(error),
        Err(error) => {
            losses.damage.push(Damage { bytes, error });
            Ok(None)
        }
    }
}

/// The first offset from `start` on that has an intact chunk header, or the file's length.
fn search(input: &mut Blocks<impl RangeSource>, mut start: u64) -> Result<u64> {
    // Headers that each claim the rest of the file would otherwise take quadratic time.
    if input.delivered / 16 > input.size {
        return Err(Error::corrupt("too many chunks overlap for this to be damage").at(start));
    }

    loop {
        input.move_to(start);
        let ahead = input.ahead(HEAD_BYTES)?;
        let is_header =
            |head: &[u8]| ChunkHeader::is_plausible(head) && ChunkHeader::parse(head).is_ok();
        match ahead.windows(HEAD_BYTES).position(is_header) {
            Some(found) => return Ok(start + found as u64),
            None if ahead.len() < HEAD_BYTES => return Ok(input.size),
            None => start += (ahead.len() - HEAD_BYTES + 1) as u64,
        }
    }
}

fn find_schema_copy(
    input: &mut Blocks<impl RangeSource>,
    mut offset: u64,
) -> Result<Option<Profile>> {
    while offset < input.size {
        input.move_to(offset);
        let next = match read_chunk(input, offset, |_| Ok(())) {
            Ok(chunk) if chunk.header.kind == Kind::End => {
                return Ok(End::parse(&chunk).ok().map(|end| end.profile));
            }
            Ok(chunk) => chunk.span().end,
            Err(error) if error.kind() == ErrorKind::Io => return Err(error),
            Err(_) => offset + 1,
        };
        offset = search(input, next)?;
    }
    Ok(None)
}
