//! Decodes a chunk: the streams asked for, and those that they are predicted from.

use fearless_simd::Level;

use super::{
    Coding, HAS_ORDER, HAS_POSITIONS, KNOWN_FLAGS, MODEL_ID,
    bits::{BitReader, ensure},
    column::ColumnReader,
    geometry::GeometryReader,
    numbers,
    placement::Placement,
    pulses,
    traces::Source,
    tracks::{FIRST_TRACK, GEOMETRY, POSITIONS, Stream, Track, Tracks, read_streams},
};
use crate::{Error, MAX_CHUNK_POINTS, Points, Result, Schema, positions::Positions};

/// Decodes chunks. Keep one for each thread, so that its buffers are reused.
pub(crate) struct ChunkDecoder {
    reader: ColumnReader,
    placement: Placement,
    geometry: GeometryReader,
    positions: Positions,
    order: Vec<u32>,
    numbers: Vec<u64>,
    scratch: Vec<u32>,
}

impl Default for ChunkDecoder {
    fn default() -> Self {
        Self::new(crate::level::current())
    }
}

/// What is wanted of one track.
#[derive(Clone, Copy)]
struct Need {
    values: bool,
    trace: bool,
}

/// What the wanted columns need of each track, through what the streams are predicted from.
fn needs(tracks: &Tracks, streams: &[Stream], wanted: &[bool]) -> Vec<Need> {
    let need = |track: &Track| Need {
        values: wanted[track.column],
        trace: false,
    };
    let mut needs: Vec<_> = tracks.all.iter().map(need).collect();
    let mut sources = streams[GEOMETRY].sources;
    for index in (0..tracks.attributes).rev() {
        if needs[index].values || needs[index].trace {
            let used = streams[FIRST_TRACK + index].sources;
            sources |= used;
            for (earlier, source) in needs[..index].iter_mut().rev().zip(Source::TRACKS) {
                earlier.trace |= used & source.bit() != 0;
            }
        }
    }
    if let Some(index) = tracks.clock {
        needs[index].trace = sources & Source::Clock.bit() != 0;
        if needs[index].trace {
            sources |= Source::Returns.bit();
        } else if needs[index].values {
            sources |= streams[FIRST_TRACK + index].sources;
        }
    }
    if let Some(index) = tracks.returns {
        needs[index].trace = sources & Source::Returns.bit() != 0;
    }
    needs
}

impl ChunkDecoder {
    pub(super) fn new(level: Level) -> Self {
        Self {
            reader: ColumnReader::new(level),
            placement: Placement::default(),
            geometry: GeometryReader::default(),
            positions: Positions::default(),
            order: Vec::new(),
            numbers: Vec::new(),
            scratch: Vec::new(),
        }
    }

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
        check(coding, count)?;
        let tracks = Tracks::of(schema);
        let streams = read_streams(&tracks, payload)?;
        let needs = needs(&tracks, &streams, wanted);
        for (values, &wanted) in out.iter_mut().zip([true; 3].iter().chain(wanted)) {
            values.resize(if wanted { count } else { 0 });
        }
        self.numbers.resize(count, 0);
        self.reader.sequences.traces.clear();
        self.reader.sequences.rans.header_states = None;

        self.read_placement(streams[POSITIONS], coding.flags)?;
        let read_track = |this: &mut Self, index: usize, out: &mut Points| {
            let read = this.read_track(
                schema,
                &tracks,
                index,
                streams[FIRST_TRACK + index],
                needs[index],
                out,
            );
            read.map_err(|error| {
                within(
                    &format!("column {:?}", schema.columns[tracks.all[index].column].name),
                    &error,
                )
            })
        };
        for index in tracks.attributes..tracks.all.len() {
            read_track(self, index, out)?;
        }
        self.read_geometry(streams[GEOMETRY], coding, out)
            .map_err(|error| within("the coordinates", &error))?;
        for index in 0..tracks.attributes {
            read_track(self, index, out)?;
            self.reader.sequences.traces.shift();
        }
        Ok((coding.flags & HAS_POSITIONS != 0).then_some(&self.positions))
    }

    fn open<'a>(&mut self, stream: Stream<'a>, leaves_trace: bool) -> BitReader<'a> {
        self.reader.sequences.traces.allowed = stream.sources;
        self.reader.sequences.leaves_trace = leaves_trace;
        BitReader::new(stream.bytes)
    }

    fn read_placement(&mut self, stream: Stream, flags: u16) -> Result<()> {
        let (mut input, count) = (self.open(stream, false), self.numbers.len());
        let reader = &mut self.reader.sequences;
        if flags & HAS_POSITIONS != 0 {
            self.placement
                .read_positions(reader, &mut input, count, &mut self.positions)?;
        }
        self.order.clear();
        if flags & HAS_ORDER != 0 {
            self.placement
                .read_order(reader, &mut input, count, &mut self.order)?;
        }
        input.finish()
    }

    fn read_geometry(&mut self, stream: Stream, coding: &Coding, out: &mut Points) -> Result<()> {
        let mut input = self.open(stream, true);
        let order = (!self.order.is_empty()).then_some(&self.order[..]);
        self.reader.sequences.rans.header_states = Some(coding.states);
        self.geometry.read(
            &mut self.reader,
            &mut input,
            coding.flags,
            order,
            &mut self.numbers,
            &mut out.xyz,
        )?;
        let unused = self.reader.sequences.rans.header_states.take();
        ensure(
            unused.is_none_or(|states| states == [0; 4]),
            "the header's rANS states belong to no stream",
        )?;
        input.finish()
    }

    fn read_track(
        &mut self,
        schema: &Schema,
        tracks: &Tracks,
        index: usize,
        stream: Stream,
        need: Need,
        out: &mut Points,
    ) -> Result<()> {
        self.reader.sequences.traces.latest.len = 0;
        if !need.values && !need.trace {
            return Ok(());
        }
        let (track, level) = (tracks.all[index], self.reader.sequences.level);
        let mut input = self.open(stream, need.trace && index < tracks.attributes);
        let values = &mut out.columns[track.column];
        if let Some(number) = self.reader.read_constant(&mut input) {
            numbers::fill(level, number, values, track.byte);
            return input.finish();
        }
        let kind = numbers::field_kind(schema.columns[track.column].kind, track.byte);
        self.reader.read(&mut input, kind, &mut self.numbers)?;
        if need.values {
            let order = (!self.order.is_empty()).then_some(&self.order[..]);
            numbers::store(level, &self.numbers, order, values, track.byte);
        }
        let traces = &mut self.reader.sequences.traces;
        if tracks.clock == Some(index) {
            let pace = pulses::Pace::read(&mut input);
            if need.trace {
                pulses::trace_clock(level, pace, &self.numbers, &mut self.scratch, traces);
            }
        } else if tracks.returns == Some(index) && need.trace {
            pulses::trace_returns(level, track.role, &self.numbers, &mut self.scratch, traces);
        }
        input.finish()
    }
}

fn check(coding: &Coding, count: usize) -> Result<()> {
    if coding.model_id != MODEL_ID {
        return Err(Error::unsupported(format!(
            "context model {} is unknown",
            coding.model_id
        )));
    }
    let unknown = coding.flags & 0xFF & !KNOWN_FLAGS;
    if unknown != 0 {
        return Err(Error::unsupported(format!(
            "chunk flags {unknown:#06x} are unknown"
        )));
    }
    ensure(
        (1..=MAX_CHUNK_POINTS).contains(&count),
        "a chunk's point count is out of range",
    )
}

fn within(place: &str, error: &Error) -> Error {
    Error::new(error.kind(), format!("in {place}, {}", error.message()))
}
