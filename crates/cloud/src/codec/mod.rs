//! Turns one chunk's columns into payload bytes and back.

use crate::{Curve, Error, MAX_WINDOW_POINTS, Points, Result, Schema, positions::Positions};

/// The chunk flag that says the payload holds source positions.
const HAS_POSITIONS: u16 = 1;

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

fn streams<'a>(schema: &Schema, mut payload: &'a [u8]) -> Result<Vec<&'a [u8]>> {
    let next = |_| {
        let (len, rest) = payload.split_first_chunk()?;
        let (stream, rest) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
        payload = rest;
        Some(stream)
    };
    let streams: Option<_> = (0..4 + schema.columns.len()).map(next).collect();
    streams.ok_or_else(|| Error::corrupt("a stream runs past the end of the payload"))
}

/// Reads the sizes from a payload's directory.
pub(crate) fn stream_sizes(schema: &Schema, payload: &[u8]) -> Result<StreamSizes> {
    let sizes: Vec<_> = streams(schema, payload)?.iter().map(|s| s.len()).collect();
    Ok(StreamSizes {
        positions: sizes[0],
        geometry: sizes[1..4].iter().sum(),
        columns: sizes[4..].to_vec(),
    })
}

/// Encodes chunks. Keep one for each thread, so that its buffers are reused.
#[derive(Default)]
pub(crate) struct ChunkEncoder {
    runs: Vec<u32>,
}

impl ChunkEncoder {
    /// Appends the payload of `chunk` to `out`. Without `positions`, the points may be reordered.
    pub(crate) fn encode(
        &mut self,
        _schema: &Schema,
        chunk: &Points,
        positions: Option<&Positions>,
        _settings: Settings,
        out: &mut Vec<u8>,
    ) -> Coding {
        self.runs.clear();
        let runs = positions.map_or(&[][..], Positions::runs);
        self.runs
            .extend(runs.iter().flat_map(|run| [run.start, run.len]));
        for stream in [bytemuck::cast_slice(&self.runs)]
            .into_iter()
            .chain(chunk.iter().map(|v| v.as_bytes()))
        {
            out.extend((stream.len() as u32).to_le_bytes());
            out.extend(stream);
        }
        Coding {
            flags: if positions.is_some() {
                HAS_POSITIONS
            } else {
                0
            },
            ..Coding::default()
        }
    }
}

/// Decodes chunks. Keep one for each thread, so that its buffers are reused.
#[derive(Default)]
pub(crate) struct ChunkDecoder {
    positions: Positions,
}

impl ChunkDecoder {
    /// Decodes the coordinates and the `wanted` columns into `out`, leaving the others empty.
    ///
    /// Returns the points' source positions if the chunk has them.
    pub(crate) fn decode(
        &mut self,
        schema: &Schema,
        coding: &Coding,
        count: usize,
        payload: &[u8],
        wanted: &[bool],
        out: &mut Points,
    ) -> Result<Option<&Positions>> {
        if coding.model_id != 0 || coding.flags & 0xFF & !HAS_POSITIONS != 0 {
            return Err(Error::unsupported(
                "the chunk uses an unknown model or flag",
            ));
        }
        let streams = streams(schema, payload)?;
        for ((values, stream), &wanted) in out
            .iter_mut()
            .zip(&streams[1..])
            .zip([true; 3].iter().chain(wanted))
        {
            if count.checked_mul(values.kind().size()) != Some(stream.len()) {
                return Err(Error::corrupt("a stream does not match the point count"));
            }
            values.resize(if wanted { count } else { 0 });
            if wanted {
                values.as_bytes_mut().copy_from_slice(stream);
            }
        }
        if coding.flags & HAS_POSITIONS == 0 {
            return Ok(None);
        }
        self.positions.clear();
        for run in streams[0].chunks_exact(8) {
            let [start, len]: [u32; 2] = bytemuck::pod_read_unaligned(run);
            if len == 0
                || (start as usize) < self.positions.end()
                || start.saturating_add(len) as usize > MAX_WINDOW_POINTS
            {
                return Err(Error::corrupt("the source positions are out of order"));
            }
            self.positions.push(start, len);
        }
        if self.positions.len() != count {
            return Err(Error::corrupt(
                "the source positions do not match the point count",
            ));
        }
        Ok(Some(&self.positions))
    }
}
