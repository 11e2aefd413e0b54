//! The streaming writer.

mod window;

use std::io::{self, Seek, SeekFrom, Write};

use self::window::{Scratch, Window, WindowEncoder};
use crate::container::blob::{MAX_BLOB_NAME, MAX_BLOB_PIECE};
use crate::container::bytes::Put;
use crate::container::chunk::{ChunkHeader, HEAD_BYTES, Kind};
use crate::container::end::End;
use crate::container::header::Header;
use crate::container::index::Tally;
use crate::precision::{Coarsening, Snapping};
use crate::{
    Batch, Blob, Coordinates, Curve, Error, MAX_CHUNK_POINTS, MAX_WINDOW_BYTES, MAX_WINDOW_POINTS,
    Profile, Result, Schema, Summary, records,
};

/// How a cloud is stored. The default loses nothing, and no choice of `threads` changes a byte.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WriteOptions {
    /// Give up the order of the points for a smaller file.
    pub any_order: bool,
    /// Keep each coordinate only to within half of this step.
    pub precision: Option<f64>,
    /// The curve that groups points into chunks.
    pub curve: Curve,
    /// 3, or 4 to make time part of the curve.
    pub dimension: u8,
    /// Use simpler models: a larger file that is quicker to write and read.
    pub fast: bool,
    /// The most points in a chunk, which is the unit that a query reads.
    pub chunk_points: usize,
    /// The most points in a window, which is what writer and reader hold in memory. A window
    /// also ends at 256 MiB of uncompressed points.
    pub window_points: usize,
    /// The most threads to use, the caller's included.
    pub threads: usize,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            any_order: false,
            precision: None,
            curve: Curve::Hilbert,
            dimension: 3,
            fast: false,
            chunk_points: 1 << 14,
            window_points: 1 << 22,
            threads: 1,
        }
    }
}

/// Rewrites the header, given the file's length.
type Rewind<W> = fn(&mut W, u64, &[u8]) -> io::Result<()>;

/// Writes a cloud of any size, holding one window of it at a time.
///
/// Nothing is complete until [`finish`](Self::finish). After an error, every later call fails.
pub struct Writer<W> {
    output: W,
    rewind: Option<Rewind<W>>,
    written: u64,
    /// The schema block's body, once the header is out.
    packed_profile: Option<Vec<u8>>,
    encoder: WindowEncoder,
    scratch: Vec<Scratch>,
    /// The records of the unfinished window.
    pending: Vec<u8>,
    tally: Tally,
    failed: bool,
}

impl<W: Write + Seek> Writer<W> {
    /// Starts a file with a table of contents, for random access.
    pub fn indexed(output: W, schema: Schema, options: WriteOptions) -> Result<Self> {
        let rewind: Rewind<W> = |output, len, header| {
            let end = output.stream_position()?;
            output.seek(SeekFrom::Start(end.saturating_sub(len)))?;
            output.write_all(header)?;
            output.seek(SeekFrom::Start(end)).map(drop)
        };
        Self::start(output, Some(rewind), schema, options)
    }
}

impl<W: Write> Writer<W> {
    /// Starts the streaming form, for a pipe or a socket: it has no table of contents.
    pub fn stream(output: W, schema: Schema, options: WriteOptions) -> Result<Self> {
        Self::start(output, None, schema, options)
    }

    fn start(
        output: W,
        rewind: Option<Rewind<W>>,
        schema: Schema,
        mut options: WriteOptions,
    ) -> Result<Self> {
        let WriteOptions {
            any_order,
            precision,
            curve,
            dimension,
            ..
        } = options;
        let mut profile = Profile {
            schema,
            curve,
            dimension,
            any_order,
            precision,
            grid_origin: [0; 3],
        };
        profile.validate()?;
        for (name, size, most) in [
            ("chunk", options.chunk_points, MAX_CHUNK_POINTS),
            ("window", options.window_points, MAX_WINDOW_POINTS),
        ] {
            if !(1..=most).contains(&size) {
                return Err(Error::invalid(format!(
                    "a {name} holds 1 to {most} points, not {size}"
                )));
            }
        }
        let schema = &mut profile.schema;
        options.window_points = options
            .window_points
            .min(MAX_WINDOW_BYTES / schema.point_size());
        let coarsening = match (schema.coordinates, precision) {
            (Coordinates::Grid { scale, offset }, Some(step)) => {
                Some(Coarsening::new(scale, offset, step))
            }
            _ => None,
        };
        schema.coordinates = coarsening.map_or(schema.coordinates, |coarse| coarse.coordinates);
        if any_order {
            schema.mark_rearranged();
        } else if precision.is_some() {
            schema.mark_changed();
        }
        Ok(Self {
            output,
            tally: Tally::new(schema, rewind.is_some()),
            rewind,
            written: 0,
            packed_profile: None,
            encoder: WindowEncoder {
                stored: profile.stored_schema(),
                profile,
                options,
                coarsening,
            },
            scratch: Vec::new(),
            pending: Vec::new(),
            failed: false,
        })
    }

    /// Adds points. How they are divided among calls does not change the file.
    pub fn write<'a>(&mut self, points: impl Into<Batch<'a>>) -> Result<()> {
        self.add(points.into(), false)
    }

    /// Adds points and ends the window after them. That spares copying them, so it is the
    /// quickest way to write a whole cloud or a frame.
    pub fn write_now<'a>(&mut self, points: impl Into<Batch<'a>>) -> Result<()> {
        self.add(points.into(), true)
    }

    /// Adds bytes that are not points, after the points so far.
    pub fn write_blob(&mut self, blob: &Blob) -> Result<()> {
        if blob.name.len() > MAX_BLOB_NAME {
            return Err(Error::invalid("a blob's name is at most 255 bytes"));
        }
        if blob.by_row && self.encoder.profile.any_order {
            let message = format!(
                "{} refers to points by row, so their order must be kept",
                blob.name
            );
            return Err(Error::invalid(message));
        }
        self.guarded(|writer| {
            writer.end_window()?;
            let empty = blob.bytes.is_empty().then_some(&[][..]);
            for piece in blob.bytes.chunks(MAX_BLOB_PIECE).chain(empty) {
                let start = writer.written;
                let checksum =
                    writer.put_chunk(Kind::Blob, blob.chunk(writer.tally.blob_pieces, piece))?;
                writer.tally.add_blob(start..writer.written, checksum, blob);
            }
            Ok(())
        })
    }

    /// Ends a frame and flushes the output, so that a reader gets every point so far at once.
    pub fn end_frame(&mut self) -> Result<()> {
        self.guarded(|writer| {
            writer.end_window()?;
            writer.put_chunk(Kind::FrameEnd, vec![0; HEAD_BYTES])?;
            writer.tally.add_frame_end();
            Ok(writer.output.flush()?)
        })
    }

    /// Completes the file, and returns the output and the totals.
    pub fn finish(mut self) -> Result<(W, Summary)> {
        self.guarded(Self::end_window)?;
        let fields = self.tally.end_fields(&self.encoder.profile, true);
        let packed_profile = self.packed_profile.take().unwrap_or_default();
        self.put_chunk(Kind::End, End::chunk(&packed_profile, &fields))?;
        if let Some(rewind) = self.rewind {
            let header = Header::complete(&self.encoder.profile, &self.tally.summary, self.written);
            self.put(&self.tally.toc())?;
            rewind(&mut self.output, self.written, &header.to_bytes())?;
        }
        self.output.flush()?;
        Ok((self.output, self.tally.summary))
    }

    /// Runs a step that, if it fails, leaves points unwritten.
    fn guarded(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.failed {
            return Err(Error::invalid(
                "the writer failed earlier, so its file is incomplete",
            ));
        }
        step(self).inspect_err(|_| self.failed = true)
    }

    fn add(&mut self, batch: Batch, ends_window: bool) -> Result<()> {
        let schema = &self.encoder.profile.schema;
        batch.validate(schema)?;
        let (count, size) = (batch.count(schema), schema.point_size());
        let window_points = self.encoder.options.window_points;
        self.guarded(|writer| {
            let mut first = 0;
            while first < count {
                let room = window_points - writer.pending.len() / size;
                let rows = first..count.min(first + room);
                let is_last = rows.len() == room || ends_window;
                first = rows.end;
                if is_last && writer.pending.is_empty() {
                    writer.put_window(&Window { batch, rows })?;
                    continue;
                }
                writer.hold(&Window { batch, rows });
                if is_last {
                    writer.end_window()?;
                }
            }
            if ends_window && !writer.pending.is_empty() {
                writer.end_window()
            } else {
                Ok(())
            }
        })
    }

    fn hold(&mut self, Window { batch, rows }: &Window) {
        let (size, held) = (self.encoder.profile.schema.point_size(), self.pending.len());
        let needed = held + rows.len() * size;
        if needed > self.pending.capacity() {
            let capacity = (4 * needed).min(self.encoder.options.window_points * size);
            self.pending.reserve_exact(capacity - held);
        }
        match batch {
            Batch::Records(bytes) => self
                .pending
                .extend_from_slice(&bytes[rows.start * size..rows.end * size]),
            Batch::Columns(points) => {
                self.pending.resize(needed, 0);
                records::assemble_all(points, rows.start, &mut self.pending[held..]);
            }
        }
    }

    /// Writes the pending points, and the header if it is not out yet.
    fn end_window(&mut self) -> Result<()> {
        let mut pending = std::mem::take(&mut self.pending);
        let batch = Batch::Records(&pending);
        let rows = 0..batch.count(&self.encoder.profile.schema);
        self.put_window(&Window { batch, rows })?;
        pending.clear();
        self.pending = pending;
        Ok(())
    }

    fn put_window(&mut self, window: &Window) -> Result<()> {
        if self.packed_profile.is_none() {
            self.put_preamble(window)?;
        }
        if window.rows.is_empty() {
            return Ok(());
        }
        for mut chunk in self
            .encoder
            .encode(window, &self.tally.summary, &mut self.scratch)?
        {
            chunk.chunk.offset = self.written;
            self.tally.admit(&chunk.chunk.header)?;
            self.tally
                .add_points(&chunk, &self.encoder.profile, &self.encoder.stored)?;
            self.put(chunk.chunk.bytes())?;
        }
        Ok(())
    }

    /// The header waits for the first window, which settles the grid that floats are rounded to.
    fn put_preamble(&mut self, first: &Window) -> Result<()> {
        let profile = &mut self.encoder.profile;
        if let Some(Snapping { step, .. }) = profile.snapping() {
            profile.grid_origin = Snapping::new(step, first.bounds(&profile.schema)).origin;
            self.encoder.stored = profile.stored_schema();
        }
        let (header, packed) = (Header::stream(profile), profile.to_bytes()?);
        let mut bytes = header.to_bytes();
        if header.has_schema() {
            let start = bytes.len();
            bytes.put(packed.len() as u32);
            bytes.extend_from_slice(&packed);
            bytes.put_checksum(start);
        }
        self.packed_profile = Some(packed);
        self.put(&bytes)
    }

    /// Writes a chunk that holds no points, and returns its payload's checksum.
    fn put_chunk(&mut self, kind: Kind, bytes: Vec<u8>) -> Result<u32> {
        let chunk = ChunkHeader::new(kind, self.tally.summary.chunks).seal(bytes);
        self.tally.admit(&chunk.header)?;
        self.put(chunk.bytes())?;
        Ok(chunk.header.payload_checksum)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.written += bytes.len() as u64;
        Ok(self.output.write_all(bytes)?)
    }
}

/// Encodes a whole cloud in memory, with a table of contents.
pub fn encode<'a>(
    schema: &Schema,
    points: impl Into<Batch<'a>>,
    options: WriteOptions,
) -> Result<Vec<u8>> {
    let mut writer = Writer::indexed(io::Cursor::new(Vec::new()), schema.clone(), options)?;
    writer.write_now(points)?;
    Ok(writer.finish()?.0.into_inner())
}
