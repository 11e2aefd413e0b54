//! One column's pages through all the row groups, decompressed on several threads.

use std::io::BufReader;
use std::iter;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::NAME;
use crate::Result;
use crate::formats::ahead::{Piece, ReadAhead};
use crate::window::Window;

/// A thread takes whole pages of about this size together. It is the usual size of one.
const PIECE_BYTES: u64 = 1 << 20;

pub(super) struct Pages {
    pub pieces: ReadAhead<Run>,
    current: Run,
}

/// Consecutive pages of a row group.
#[derive(Default)]
pub(super) struct Run {
    pages: std::vec::IntoIter<Page>,
    ends_group: bool,
}

impl Pages {
    /// `chunks` has the column's part of each row group.
    pub fn new(file: &Window, chunks: Vec<ColumnChunkMetaData>, threads: usize) -> Self {
        let file = Arc::new(file.clone());
        let pieces = chunks.into_iter().map(Arc::new).flat_map(move |chunk| {
            let file = Arc::clone(&file);
            cut(Window::clone(&file), &chunk).map(move |(size, bytes)| {
                let (file, chunk) = (Arc::clone(&file), Arc::clone(&chunk));
                Piece::new(size, move || read(&file, &chunk, bytes))
            })
        });
        Self {
            pieces: ReadAhead::new(NAME, threads, pieces),
            current: Run::default(),
        }
    }

    /// The next page, or `None` once at the end of each row group.
    pub fn next(&mut self) -> Result<Option<Page>> {
        while self.current.pages.as_slice().is_empty()
            && !std::mem::take(&mut self.current.ends_group)
            && let Some(run) = self.pieces.next()?
        {
            self.current = run;
        }
        Ok(self.current.pages.next())
    }
}

/// The library's reader of a chunk's pages. Its count of rows only matters with a page index.
pub(super) fn reader<R: ChunkReader>(
    file: &Arc<R>,
    chunk: &ColumnChunkMetaData,
) -> Result<SerializedPageReader<R>> {
    Ok(SerializedPageReader::new(Arc::clone(file), chunk, 0, None)?)
}

/// The pages in some `bytes` of a chunk.
fn read(file: &Arc<Window>, chunk: &ColumnChunkMetaData, bytes: Range<u64>) -> Result<Run> {
    let piece = (chunk.clone().into_builder())
        .set_dictionary_page_offset(None)
        .set_data_page_offset(bytes.start as i64)
        .set_total_compressed_size((bytes.end - bytes.start) as i64)
        .build()?;
    let pages: Vec<_> = reader(file, &piece)?.collect::<Result<_, _>>()?;
    let (start, length) = chunk.byte_range();
    Ok(Run {
        pages: pages.into_iter(),
        ends_group: bytes.end == start + length,
    })
}

/// Cuts a chunk between pages, and guesses each piece's size in memory. From a header that cannot
/// be read, the rest is one piece, so the fault is reported when the rows get there.
fn cut(
    file: Window,
    chunk: &ColumnChunkMetaData,
) -> impl Iterator<Item = (u64, Range<u64>)> + use<> {
    let scout = Arc::new(Scout {
        file,
        header_start: AtomicU64::new(0),
    });
    let mut headers = reader(&scout, chunk).ok();
    let (start, length) = chunk.byte_range();
    let mut rest = Some(start..start + length);
    iter::from_fn(move || {
        let (mut piece, mut size) = (rest.take()?, 0);
        while let Some(headers) = &mut headers
            && let Ok(Some(page)) = headers.peek_next_page()
        {
            if size >= PIECE_BYTES {
                let next = scout.header_start.load(Ordering::Relaxed);
                rest = Some(next..std::mem::replace(&mut piece.end, next));
                break;
            }
            size += (page.num_levels).map_or(PIECE_BYTES, |values| 4 * u64::from(values as u32));
            if headers.skip_next_page().is_err() {
                break;
            }
        }
        Some((size, piece))
    })
}

/// The library does not tell where a page starts, so this notes where it last read a header.
struct Scout {
    file: Window,
    header_start: AtomicU64,
}

impl Length for Scout {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for Scout {
    type T = BufReader<Window>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        self.header_start.store(start, Ordering::Relaxed);
        self.file.get_read(start)
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        self.file.get_bytes(start, length)
    }
}
