//! Turns one chunk's columns into payload bytes and back; `docs/cloud/format-payload.md` is the format.
//!
//! From the top down: the [`encoder`] picks an [`order`] for the points and writes one stream for
//! their [`placement`], one for the [`geometry`] and one for each of the [`tracks`]. A [`column`]
//! is reduced to 32-bit [`sequence`]s. A sequence is cut into [`lanes`], where [`predict`] leaves
//! residuals, which become [`tokens`] and pass through [`rans`]. The encoder's [`search`] measures
//! the candidates that [`hints`] names; the [`decoder`] only follows what the payload says.

mod bins;
mod bits;
mod cells;
mod census;
mod column;
mod decimal;
mod decoder;
mod encoder;
mod geometry;
mod hints;
mod histogram;
mod lanes;
mod lists;
mod magnitudes;
mod numbers;
mod order;
mod pixels;
mod placement;
mod predict;
mod pulses;
mod rans;
mod repeats;
mod runs;
mod search;
mod sequence;
mod simd;
mod sort;
mod steps;
mod strands;
mod tables;
#[cfg(test)]
mod tests;
mod tokens;
mod traces;
mod tracks;

pub(crate) use decoder::ChunkDecoder;
pub(crate) use encoder::ChunkEncoder;
use tracks::{FIRST_TRACK, GEOMETRY, POSITIONS, Tracks, read_streams};

use crate::{Curve, Result, Schema};

/// The chunk header's `context_model_id` for the models of this module.
const MODEL_ID: u16 = 1;

/// The chunk flag that says the payload holds source positions.
const HAS_POSITIONS: u16 = 1;
/// The points are coded in another order than they are delivered in.
const HAS_ORDER: u16 = 2;
/// The geometry is keys along a curve.
const HAS_KEYS: u16 = 4;
/// The geometry leaves out points that repeat an earlier one.
const HAS_REPEATS: u16 = 8;
/// The geometry is depths and pixel indices.
const HAS_PIXELS: u16 = 16;
const KNOWN_FLAGS: u16 = HAS_PIXELS | HAS_POSITIONS | HAS_ORDER | HAS_KEYS | HAS_REPEATS;

/// The fields of a chunk's header that say how its payload is coded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Coding {
    /// Bits 0 to 7 of `chunk_flags`. The decoder ignores the others.
    pub(crate) flags: u16,
    pub(crate) model_id: u16,
    pub(crate) states: [u32; 4],
}

/// The writer's options that reach the models.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) curve: Curve,
    pub(crate) fast: bool,
}

/// The bytes that each part of a payload takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StreamSizes {
    pub(crate) positions: usize,
    pub(crate) geometry: usize,
    pub(crate) columns: Vec<usize>,
}

/// Reads the sizes from a payload's directory.
pub(crate) fn stream_sizes(schema: &Schema, payload: &[u8]) -> Result<StreamSizes> {
    let tracks = Tracks::of(schema);
    let streams = read_streams(&tracks, payload)?;
    let mut columns = vec![0; schema.columns.len()];
    for (track, stream) in tracks.all.iter().zip(&streams[FIRST_TRACK..]) {
        columns[track.column] += stream.bytes.len();
    }
    Ok(StreamSizes {
        positions: streams[POSITIONS].bytes.len(),
        geometry: streams[GEOMETRY].bytes.len(),
        columns,
    })
}
