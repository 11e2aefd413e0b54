//! LAS and LAZ.
//!
//! A LAS point record is x, y, z and its fields with no padding, which is what
//! [`Batch::Records`](tercet_cloud::Batch) is, so records pass through untouched. Everything
//! before them is the schema's origin, and everything after them is the blob [`TAIL`]. A LAZ file
//! is read as the LAS file that it stands for.

mod adapt;
mod columns;
mod compress;
mod crs;
mod decompress;
mod grid;
mod header;
mod sink;
mod source;
mod totals;

pub(crate) use columns::WAVEFORM_OFFSET;
pub(crate) use grid::nearest_index;
pub(crate) use header::SIGNATURE;
pub(crate) use source::open;
use tercet_cloud::Result;

use self::header::Header;
use crate::fields;
use crate::output::Destination;
use crate::stream::{Setup, Sink};

/// The [`Origin::format`](tercet_cloud::Origin) of a cloud from LAS or LAZ.
const ORIGIN: &str = "las";
/// The name of the blob that holds what follows the points: EVLRs, waveforms and stray bytes.
const TAIL: &str = "las.tail";

pub(crate) fn create<'a>(
    output: &'a mut Destination,
    setup: Setup,
    compressed: bool,
) -> Result<Box<dyn Sink + 'a>> {
    let schema = setup.schema;
    let origin = fields::origin(schema, ORIGIN);
    let header = origin
        .map(|origin| Header::parse(origin.header.clone()))
        .transpose()?;
    if let (Some(points), false) = (setup.expected, compressed) {
        let start = header.as_ref().map_or(0, |header| header.bytes().len());
        output.reserve(
            (points as usize)
                .saturating_mul(schema.point_size())
                .saturating_add(start),
        );
    }
    let options = sink::Options {
        compressed,
        threads: setup.write.threads,
        intact: false,
    };
    match header {
        Some(mut header)
            if !schema.coordinates.kind().is_float()
                && header.schema()?.columns == schema.columns =>
        {
            let intact = origin.is_some_and(|origin| origin.intact)
                && header.coordinates() == schema.coordinates;
            if !intact {
                header.set_coordinates(&schema.coordinates);
            }
            Ok(Box::new(sink::LasSink::start(
                output,
                header,
                sink::Options { intact, ..options },
            )?))
        }
        header => Ok(Box::new(adapt::Adapter::new(
            output, setup, header, options,
        ))),
    }
}
