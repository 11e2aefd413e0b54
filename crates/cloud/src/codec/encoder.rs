//! Encodes a chunk: orders its points, then writes each stream.

use std::ops::Range;

use fearless_simd::Level;

use super::{
    Coding, HAS_ORDER, HAS_POSITIONS, MODEL_ID, Settings,
    column::ColumnWriter,
    geometry::GeometryWriter,
    hints::Hints,
    order::{Order, Orderer},
    placement::Placement,
    pulses,
    tracks::{FIRST_TRACK, GEOMETRY, POSITIONS, Stream, Track, Tracks, write_streams},
};
use crate::{Points, Schema, positions::Positions};

/// Encodes chunks. Keep one for each thread, so that its buffers are reused.
pub(crate) struct ChunkEncoder {
    streams: Streams,
    orderer: Orderer,
    placement: Placement,
    geometry: GeometryWriter,
    scratch: Vec<u32>,
}

/// The streams written so far, back to back.
struct Streams {
    writer: ColumnWriter,
    /// Where each lies, and the sources that it uses.
    written: Vec<(Range<usize>, u8)>,
    end: usize,
    /// The numbers of the latest track that was not constant.
    numbers: Vec<u64>,
}

impl Default for ChunkEncoder {
    fn default() -> Self {
        Self::new(crate::level::current())
    }
}

impl ChunkEncoder {
    pub(super) fn new(level: Level) -> Self {
        Self {
            streams: Streams {
                writer: ColumnWriter::new(level),
                written: Vec::new(),
                end: 0,
                numbers: Vec::new(),
            },
            orderer: Orderer::default(),
            placement: Placement::default(),
            geometry: GeometryWriter::default(),
            scratch: Vec::new(),
        }
    }

    /// Appends the payload of `chunk`, which is not empty, to `out`.
    ///
    /// Without `positions`, the points may be reordered.
    pub(crate) fn encode(
        &mut self,
        schema: &Schema,
        chunk: &Points,
        positions: Option<&Positions>,
        settings: Settings,
        out: &mut Vec<u8>,
    ) -> Coding {
        let Self {
            streams,
            orderer,
            placement,
            geometry,
            scratch,
        } = self;
        let tracks = Tracks::of(schema);
        streams.begin(FIRST_TRACK + tracks.all.len(), settings.fast);
        let order = orderer.choose(
            &mut streams.writer.sequences,
            &tracks,
            chunk,
            positions,
            settings,
        );
        let rows = (!matches!(order, Order::Source)).then_some(&orderer.rows[..]);
        let mut coding = Coding {
            model_id: MODEL_ID,
            ..Coding::default()
        };

        if let Some(positions) = positions {
            let writer = &mut streams.writer.sequences;
            coding.flags = if rows.is_some() {
                HAS_POSITIONS | HAS_ORDER
            } else {
                HAS_POSITIONS
            };
            placement.write_positions(writer, positions);
            match order {
                Order::Source => {}
                Order::Strands => placement.write_strands(writer, &orderer.strands.labels),
                Order::Curve(_) | Order::Time => placement.write_order(writer, &orderer.rows),
            }
        }
        streams.close(POSITIONS);

        let level = streams.writer.sequences.level;
        if let Some(index) = tracks.returns {
            if streams.write_track(tracks.all[index], chunk, rows) {
                let traces = &mut streams.writer.sequences.traces;
                pulses::trace_returns(
                    level,
                    tracks.all[index].role,
                    &streams.numbers,
                    scratch,
                    traces,
                );
            }
            streams.close(FIRST_TRACK + index);
        }
        if let Some(index) = tracks.clock {
            if streams.write_track(tracks.all[index], chunk, rows) {
                let (writer, pace) = (
                    &mut streams.writer.sequences,
                    pulses::Pace::of(&streams.numbers),
                );
                pace.write(&mut writer.out);
                pulses::trace_clock(level, pace, &streams.numbers, scratch, &mut writer.traces);
            }
            streams.close(FIRST_TRACK + index);
        }

        streams.writer.sequences.first_states = None;
        coding.flags |= match order {
            Order::Curve(Some(cube)) => geometry.write_keys(
                &mut streams.writer,
                cube,
                &orderer.curve_keys,
                &orderer.rows,
            ),
            _ => geometry.write_axes(&mut streams.writer, &chunk.xyz, rows),
        };
        coding.states = streams.take_first_states();
        streams.close(GEOMETRY);

        for (index, &track) in tracks.all[..tracks.attributes].iter().enumerate() {
            streams.write_track(track, chunk, rows);
            streams.writer.sequences.traces.shift();
            streams.close(FIRST_TRACK + index);
        }
        streams.finish(out);
        coding
    }
}

impl Streams {
    fn begin(&mut self, count: usize, fast: bool) {
        let writer = &mut self.writer.sequences;
        writer.out.aligned().clear();
        writer.traces.clear();
        (writer.traces.allowed, writer.fast) = (u8::MAX, fast);
        self.written.resize(count, (0..0, 0));
        self.end = 0;
    }

    /// Writes a track, and says whether it varies.
    fn write_track(&mut self, track: Track, chunk: &Points, rows: Option<&[u32]>) -> bool {
        let level = self.writer.sequences.level;
        let field = track.field(chunk);
        if field.values.is_constant() {
            self.writer.write_constant(field.first(level));
            return false;
        }
        field.load(level, rows, &mut self.numbers);
        self.writer.write(
            field.kind(),
            &self.numbers,
            &Hints::of(track.role, field.kind()),
        );
        true
    }

    /// Moves the current stream's first four rANS states, if it has any, to the chunk's header.
    fn take_first_states(&mut self) -> [u32; 4] {
        let writer = &mut self.writer.sequences;
        let Some(start) = writer.first_states else {
            return [0; 4];
        };
        let bytes: Vec<u8> = writer.out.aligned().drain(start..start + 16).collect();
        bytemuck::pod_read_unaligned(&bytes)
    }

    /// Ends the current stream as number `index`.
    fn close(&mut self, index: usize) {
        let writer = &mut self.writer.sequences;
        let start = std::mem::replace(&mut self.end, writer.out.aligned().len());
        self.written[index] = (start..self.end, std::mem::take(&mut writer.traces.used));
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        let bytes = &*self.writer.sequences.out.aligned();
        let stream = |(range, sources): &(Range<usize>, u8)| Stream {
            bytes: &bytes[range.clone()],
            sources: *sources,
        };
        write_streams(&self.written.iter().map(stream).collect::<Vec<_>>(), out);
    }
}
