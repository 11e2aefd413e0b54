use std::io::Cursor;

use tercet_cloud::{Batch, Curve, Decode, Event, Records, WriteOptions, Writer};

use super::points::tercet_cloud_t;
use super::query::tercet_cloud_query_t;
use super::read::tercet_cloud_reader_t;
use crate::call::{produce, required};
use crate::error::{tercet_error_t, tercet_status_t};
use crate::memory::tercet_buffer_t;

/// How a cloud is stored. All zeros, like NULL options, is the default, which loses nothing.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tercet_cloud_options_t {
    /// Uses simpler models: a larger file that is quicker to write and read.
    pub fast: bool,
    /// Gives up the order of the points for a smaller file.
    pub any_order: bool,
    /// Groups points into chunks along a Morton curve, not a Hilbert curve.
    pub morton: bool,
    /// Makes time the curve's fourth dimension.
    pub with_time: bool,
    /// Keeps each coordinate only to within half of this step.
    pub precision: f64,
    /// The most points in a chunk, which is the unit that a query reads.
    pub chunk_points: usize,
    /// The most points that writer and reader hold at a time.
    pub window_points: usize,
}

unsafe fn write_options(options: *const tercet_cloud_options_t) -> WriteOptions {
    let (given, usual) = (
        options.as_ref().copied().unwrap_or_default(),
        WriteOptions::default(),
    );
    let unless_zero = |given, usual| if given == 0 { usual } else { given };
    WriteOptions {
        fast: given.fast,
        any_order: given.any_order,
        curve: if given.morton {
            Curve::Morton
        } else {
            Curve::Hilbert
        },
        dimension: if given.with_time { 4 } else { 3 },
        precision: Some(given.precision).filter(|&step| step != 0.0),
        chunk_points: unless_zero(given.chunk_points, usual.chunk_points),
        window_points: unless_zero(given.window_points, usual.window_points),
        threads: crate::threads::count().get(),
    }
}

/// Encodes points as a .sec file. Customary names, such as "gps_time" or "red", pick the models.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_cloud_encode(
    cloud: *const tercet_cloud_t,
    options: *const tercet_cloud_options_t,
    out: *mut tercet_buffer_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let (schema, points) = required(cloud, "cloud")?.get()?;
        Ok(tercet_cloud::encode(&schema, &points, write_options(options))?.into())
    })
}

/// Encodes the points that `query` matches as a new .sec file, with the schema, frames and
/// attachments of the old one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_cloud_extract(
    reader: *const tercet_cloud_reader_t,
    query: *const tercet_cloud_query_t,
    options: *const tercet_cloud_options_t,
    out: *mut tercet_buffer_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let query = tercet_cloud_query_t::or_everything(query);
        let reader = &mut required(reader, "reader")?.start(&query)?.reader;
        let (schema, file) = (reader.schema().clone(), Cursor::new(Vec::new()));
        let mut records = Records::new(&schema);
        let mut writer = Writer::indexed(file, schema, write_options(options))?;
        while let Some(event) = reader.read(&mut records)? {
            match event {
                Event::Points(_) => writer.write(Batch::Records(records.as_bytes()))?,
                Event::Blob(blob) => writer.write_blob(&blob)?,
                Event::FrameEnd => writer.end_frame()?,
            }
            records.clear();
        }
        Ok(writer.finish()?.0.into_inner().into())
    })
}
