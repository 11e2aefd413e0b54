//! A sequence of 32-bit values, to which every column is reduced, and its three codings.

use fearless_simd::{Level, Simd, dispatch};

use super::{
    bits::{BitReader, BitWriter, ensure},
    histogram::Histogram,
    lanes::{Row, Shape},
    predict::{Predictor, TO_RESIDUALS, TO_VALUES, read_source, write_source},
    rans::{Coder, RansDecoder, RansEncoder},
    runs::{Runs, read_runs},
    tables::Tables,
    tokens::{Contexts, Tokens},
    traces::{Source, Traces},
};
use crate::{Error, Result};

const METHOD_BITS: u32 = 2;
const RUNS: u32 = 0;
const LIST: u32 = 1;
const LANES: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// Runs of equal values.
    Runs,
    /// The values as a plain list, which suits a few.
    List,
    /// Predicted and entropy coded in lanes.
    Lanes(Model),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Model {
    pub(super) predictor: Predictor,
    pub(super) tokens: Tokens,
    pub(super) contexts: Contexts,
    /// The sequence whose classes refine the contexts.
    pub(super) side: Option<Source>,
}

impl Model {
    fn sources(&self) -> u8 {
        self.predictor.sources() | self.side.map_or(0, Source::bit)
    }

    pub(super) fn coder<'a>(&self, shape: Shape, traces: &'a Traces) -> Coder<'a> {
        let side = self.side.map_or(&[][..], |side| &traces.get(side).classes);
        Coder {
            shape,
            tokens: self.tokens,
            contexts: self.contexts,
            side,
        }
    }
}

/// Writes sequences, and holds what they share.
pub(super) struct SequenceWriter {
    pub(super) level: Level,
    /// Whether to skip the slower models.
    pub(super) fast: bool,
    pub(super) out: BitWriter,
    pub(super) traces: Traces,
    /// Where in `out` the first rANS states lie, since this was last cleared.
    pub(super) first_states: Option<usize>,
    pub(super) runs: Runs,
    pub(super) histogram: Histogram,
    pub(super) sample: Vec<Row>,
    pub(super) residuals: Vec<Row>,
    pub(super) codes: Vec<Row>,
    tables: Tables,
    rans: RansEncoder,
}

impl SequenceWriter {
    pub(super) fn new(level: Level) -> Self {
        Self {
            level,
            fast: false,
            out: BitWriter::default(),
            traces: Traces::default(),
            first_states: None,
            runs: Runs::default(),
            histogram: Histogram::default(),
            sample: Vec::new(),
            residuals: Vec::new(),
            codes: Vec::new(),
            tables: Tables::default(),
            rans: RansEncoder::default(),
        }
    }

    /// Writes `values`, of which there is at least one. In lanes, they leave the latest trace.
    pub(super) fn write(&mut self, values: &[u32], method: Method) {
        self.traces.latest.len = 0;
        match method {
            Method::Runs => {
                self.runs.find(self.level, values);
                self.out.bits(RUNS.into(), METHOD_BITS);
                self.runs.write(&mut self.out);
            }
            Method::List => {
                self.out.bits(LIST.into(), METHOD_BITS);
                self.out.list(values.iter().map(|&value| value.into()));
            }
            Method::Lanes(model) => {
                self.out.bits(LANES.into(), METHOD_BITS);
                self.write_lanes(values, model);
            }
        }
    }

    fn write_lanes(&mut self, values: &[u32], model: Model) {
        let Self {
            level,
            out,
            traces,
            residuals,
            codes,
            tables,
            rans,
            ..
        } = self;
        let (level, shape) = (*level, Shape::of(values.len()));
        let start = if model.predictor == Predictor::Nothing {
            0
        } else {
            values[values.len() / 2]
        };
        shape.split(level, values, 0..shape.rows, &mut traces.latest.values);
        residuals.clone_from(&traces.latest.values);
        model.predictor.run::<TO_RESIDUALS>(
            level,
            Row([start; _]),
            traces,
            0..shape.rows,
            residuals,
        );

        let coder = model.coder(shape, traces);
        let (alphabet, _) = coder.tokenise(level, residuals, codes);
        self.histogram
            .count(level, codes, shape.lanes, coder.context_count(), alphabet);
        self.histogram.merge_into(level, tables);

        model.predictor.write(out);
        model.tokens.write(out);
        model.contexts.write(out);
        write_source(model.side, out);
        out.number(start.into());
        tables.write(model.tokens, coder.context_count(), out);
        let states = rans.write(level, coder, tables, (residuals, codes), out);
        self.first_states.get_or_insert(states);

        dispatch!(level, simd => classify(simd, model.contexts, codes));
        std::mem::swap(&mut traces.latest.classes, codes);
        traces.latest.len = shape.len;
        traces.used |= model.sources();
    }
}

/// Replaces each code with the class of its token.
#[inline(always)]
fn classify<S: Simd>(simd: S, contexts: Contexts, codes: &mut [Row]) {
    for code in codes {
        code.store(contexts.class(code.load(simd) & 0xFF));
    }
}

/// Reads sequences, and holds what they share.
pub(super) struct SequenceReader {
    pub(super) level: Level,
    pub(super) traces: Traces,
    /// Whether a later sequence may use this one's trace.
    pub(super) leaves_trace: bool,
    pub(super) rans: RansDecoder,
    tables: Tables,
    lists: [Vec<u64>; 2],
}

impl SequenceReader {
    pub(super) fn new(level: Level) -> Self {
        Self {
            level,
            traces: Traces::default(),
            leaves_trace: false,
            rans: RansDecoder::default(),
            tables: Tables::default(),
            lists: Default::default(),
        }
    }

    /// Replaces the contents of `values` with a sequence of `len`, at least one.
    pub(super) fn read(
        &mut self,
        input: &mut BitReader,
        len: usize,
        values: &mut Vec<u32>,
    ) -> Result<()> {
        self.traces.latest.len = 0;
        match input.bits(METHOD_BITS) {
            RUNS => read_runs(self.level, input, len, &mut self.lists, values),
            LIST => {
                input.list(len, &mut self.lists[0]);
                values.clear();
                values.extend(self.lists[0].iter().map(|&value| value as u32));
                Ok(())
            }
            LANES => self.read_lanes(input, Shape::of(len), values),
            code => Err(Error::unsupported(format!(
                "sequence coding {code} is unknown"
            ))),
        }
    }

    fn read_lanes(
        &mut self,
        input: &mut BitReader,
        shape: Shape,
        values: &mut Vec<u32>,
    ) -> Result<()> {
        let model = Model {
            predictor: Predictor::read(input)?,
            tokens: Tokens::read(input)?,
            contexts: Contexts::read(input),
            side: read_source(input),
        };
        let start = input.number() as u32;
        ensure(
            self.traces.has_all(model.sources(), shape.len),
            "a model refers to a column that it cannot use",
        )?;

        let mut trace = std::mem::take(&mut self.traces.latest);
        let coder = model.coder(shape, &self.traces);
        self.tables
            .read(model.tokens, coder.context_count(), input)?;

        trace.values.resize(shape.rows, Row::default());
        trace.classes.resize(shape.rows, Row::default());
        let classes = if self.leaves_trace {
            &mut trace.classes[..]
        } else {
            &mut []
        };
        self.rans.read(
            self.level,
            coder,
            &self.tables,
            input,
            (&mut trace.values, classes),
        )?;
        let (start, rows) = (Row([start; _]), 0..shape.rows);
        model
            .predictor
            .run::<TO_VALUES>(self.level, start, &self.traces, rows, &mut trace.values);
        shape.join(self.level, &trace.values, values);
        trace.len = if self.leaves_trace { shape.len } else { 0 };
        self.traces.latest = trace;
        Ok(())
    }
}
