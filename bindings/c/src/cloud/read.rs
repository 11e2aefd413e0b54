use std::io::Cursor;
use std::sync::{Mutex, MutexGuard};

use tercet_cloud::{Bounds, Decode, IndexedReader, Interval, Points, ReadOptions, Reader, Records};

use super::points::tercet_cloud_points_t;
use super::query::tercet_cloud_query_t;
use crate::call::{free_handle, guard, into_handle, produce, required};
use crate::error::{Failure, Result, tercet_error_t, tercet_status_t};
use crate::memory::{slice, start, tercet_buffer_t, tercet_text_t};

/// An open .sec file. Reads of one reader take turns.
pub struct tercet_cloud_reader_t {
    state: Mutex<State>,
    info: tercet_cloud_info_t,
    _lent: (
        Vec<tercet_cloud_chunk_t>,
        Vec<tercet_text_t>,
        tercet_cloud::Schema,
    ),
}

pub struct State {
    pub reader: IndexedReader<Cursor<&'static [u8]>>,
    options: ReadOptions,
}

impl tercet_cloud_reader_t {
    fn lock(&self) -> Result<MutexGuard<'_, State>> {
        self.state
            .lock()
            .map_err(|_| Failure::internal("an earlier call broke this reader"))
    }

    /// The reader, at the first point that `query` matches.
    pub unsafe fn start(&self, query: &tercet_cloud_query_t) -> Result<MutexGuard<'_, State>> {
        let mut state = self.lock()?;
        state.restart(query.options()?)?;
        Ok(state)
    }
}

impl State {
    fn restart(&mut self, options: ReadOptions) -> Result<()> {
        self.reader.restart(&options)?;
        self.options = options;
        Ok(())
    }

    fn read_all(&mut self) -> Result<Points> {
        let mut points = Points::new(self.reader.schema());
        while self.reader.read(&mut points)?.is_some() {}
        Ok(points)
    }
}

/// Where and when points lie. Each `min` is above its `max` if there are none.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tercet_cloud_extent_t {
    pub min: [f64; 3],
    pub max: [f64; 3],
    pub min_time: f64,
    pub max_time: f64,
}

fn extent(bounds: Bounds, time: Interval) -> tercet_cloud_extent_t {
    tercet_cloud_extent_t {
        min: bounds.map(|axis| axis.min),
        max: bounds.map(|axis| axis.max),
        min_time: time.min,
        max_time: time.max,
    }
}

/// A chunk: a compact group of points that can be read alone.
#[repr(C)]
pub struct tercet_cloud_chunk_t {
    pub points: usize,
    pub extent: tercet_cloud_extent_t,
}

/// What a file's index says.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tercet_cloud_info_t {
    pub points: u64,
    pub extent: tercet_cloud_extent_t,
    pub chunks: *const tercet_cloud_chunk_t,
    pub chunk_count: usize,
    /// The names of the columns and bit fields besides x, y and z.
    pub columns: *const tercet_text_t,
    pub column_count: usize,
    /// `data` is NULL for none.
    pub crs: tercet_text_t,
}

/// Reads the index of a .sec file. The bytes are not copied, and must stay as they are until the
/// reader is freed. Map a large file, and a query touches only the chunks that it needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_cloud_open(
    bytes: *const u8,
    len: usize,
    out: *mut *mut tercet_cloud_reader_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let options = ReadOptions::default();
        let reader = IndexedReader::open(Cursor::new(slice(bytes, len, "bytes")?), &options)?;
        let (summary, schema) = (reader.summary(), reader.schema().unpacked().into_owned());
        let chunks = reader.chunks().iter().map(|chunk| tercet_cloud_chunk_t {
            points: chunk.points as usize,
            extent: extent(chunk.bounds, chunk.time),
        });
        let chunks: Vec<_> = chunks.collect();
        let columns: Vec<_> = schema
            .columns
            .iter()
            .map(|column| column.name.as_str().into())
            .collect();
        let info = tercet_cloud_info_t {
            points: summary.points,
            extent: extent(summary.bounds, summary.time),
            chunks: start(&chunks),
            chunk_count: chunks.len(),
            columns: start(&columns),
            column_count: columns.len(),
            crs: schema.crs.as_deref().map(Into::into).unwrap_or_default(),
        };
        Ok(into_handle(tercet_cloud_reader_t {
            state: Mutex::new(State { reader, options }),
            info,
            _lent: (chunks, columns, schema),
        }))
    })
}

/// Frees a reader. Points read from it stay valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_cloud_reader_free(reader: *mut tercet_cloud_reader_t) {
    free_handle(reader);
}

/// Lends the totals, the chunks' extents and the columns' names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_cloud_info(
    reader: *const tercet_cloud_reader_t,
) -> tercet_cloud_info_t {
    reader
        .as_ref()
        .map(|reader| reader.info)
        .unwrap_or_default()
}

/// Decodes the points that `query` matches, in their original order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_cloud_read(
    reader: *const tercet_cloud_reader_t,
    query: *const tercet_cloud_query_t,
    out: *mut *mut tercet_cloud_points_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let query = tercet_cloud_query_t::or_everything(query);
        let mut state = required(reader, "reader")?.start(&query)?;
        let points = state.read_all()?;
        Ok(tercet_cloud_points_t::handle(
            state.reader.schema(),
            points,
            query.stored,
        ))
    })
}

/// Decodes the points of one chunk that `query` matches, so that a cloud of any size can be read
/// in little memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_cloud_read_chunk(
    reader: *const tercet_cloud_reader_t,
    chunk: usize,
    query: *const tercet_cloud_query_t,
    out: *mut *mut tercet_cloud_points_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let query = tercet_cloud_query_t::or_everything(query);
        let (options, mut state) = (query.options()?, required(reader, "reader")?.lock()?);
        // A restart drops the decoder's buffers, which the next chunk can reuse.
        if state.options != options {
            state.restart(options)?;
        }
        let reader = &mut state.reader;
        let points = match reader.chunks().get(chunk) {
            Some(info) if !reader.may_match(info) => Points::new(reader.schema()),
            _ => reader.read_chunk(chunk)?,
        };
        Ok(tercet_cloud_points_t::handle(
            reader.schema(),
            points,
            query.stored,
        ))
    })
}

/// Decodes the points that `query` matches as packed little-endian records: x, y, z and then each
/// column, as stored. For a cloud that came from LAS, these are its point records.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_cloud_read_records(
    reader: *const tercet_cloud_reader_t,
    query: *const tercet_cloud_query_t,
    out: *mut tercet_buffer_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let query = tercet_cloud_query_t::or_everything(query);
        let reader = &mut required(reader, "reader")?.start(&query)?.reader;
        let mut records = Records::new(reader.schema());
        while reader.read(&mut records)?.is_some() {}
        Ok(records.into_bytes().into())
    })
}

/// Decodes a whole .sec file, keeps nothing, and checks every byte of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_cloud_verify(
    bytes: *const u8,
    len: usize,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    guard(error, || {
        Reader::verify(
            slice(bytes, len, "bytes")?,
            crate::threads::count().get(),
            |_| Ok(()),
        )?;
        Ok(())
    })
}
