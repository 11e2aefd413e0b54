//! Chooses how to code a sequence, by what each candidate costs on a sample of its rows.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, prelude::*};

use super::{
    histogram::BITS_PER_ENTRY,
    lanes::{LANES, Row, Shape},
    lists::estimate_list,
    predict::{Predictor, TO_RESIDUALS},
    runs::Runs,
    sequence::{Method, Model, SequenceWriter},
    simd::{log2, to_float, total_bits},
    tokens::{Contexts, Tokens},
    traces::Source,
};

/// How many rows are sampled.
pub(super) const SAMPLE_ROWS: usize = 96;
/// The share of them that a predictor gets to settle in, and is not judged on.
const WARM_UP: usize = 6;
/// With runs this long on average, nothing else is tried.
const LONG_RUN: usize = 128;
/// Fewer values than this never repay a table, and more than the other always do.
const SHORTEST_IN_LANES: usize = 64;
const LONGEST_PLAIN: usize = 1024;
/// How many values a plain coding is first judged on, and by how many bits it may lose on them.
const GLANCE: usize = 64;
const GLANCE_SLACK: f32 = 80.0;
/// The bits a value that lanes must save over runs, and a fit over a plainer predictor, for their time.
const WORTH_THE_TIME: f32 = 0.04;
/// By how many bits an entropy measured on few counts falls short, for each count that is not 0.
const SAMPLE_BIAS: f32 = 0.9;

/// What the values of a sequence are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Nature {
    /// Quantities with no sign.
    Unsigned,
    /// Quantities around 0.
    Signed,
    /// Labels below 256, numbered from the commonest.
    Labels,
}

/// The candidates for a sequence. Those that need a missing trace are skipped.
#[derive(Clone, Copy)]
pub(super) struct Candidates<'a> {
    pub(super) nature: Nature,
    pub(super) predictors: &'a [Predictor],
    pub(super) sides: &'a [Source],
}

impl<'a> Candidates<'a> {
    pub(super) const fn labels(sides: &'a [Source]) -> Self {
        Self {
            nature: Nature::Labels,
            predictors: &[Predictor::Nothing],
            sides,
        }
    }

    /// For lengths and distances.
    pub(super) const COUNTS: Self = Self {
        nature: Nature::Unsigned,
        predictors: &[Predictor::Nothing, Predictor::Previous],
        sides: &[],
    };
}

/// A coding and its estimated size.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub(super) method: Method,
    pub(super) bits: f32,
}

impl Choice {
    fn or_cheaper(self, method: Method, bits: f32) -> Self {
        if bits < self.bits {
            Self { method, bits }
        } else {
            self
        }
    }
}

impl SequenceWriter {
    pub(super) fn has_long_runs(&self, values: &[u32]) -> bool {
        Runs::count(self.level, values) <= 1 + values.len() / LONG_RUN
    }

    pub(super) fn choose(&mut self, values: &[u32], candidates: Candidates) -> Choice {
        let (len, runs) = (values.len(), Runs::count(self.level, values));
        let mut best = Choice {
            method: Method::Runs,
            bits: f32::MAX,
        };
        if len >= SHORTEST_IN_LANES && runs > 1 + len / LONG_RUN {
            let (model, bits) = self.choose_model(values, candidates);
            best = best.or_cheaper(Method::Lanes(model), bits + len as f32 * WORTH_THE_TIME);
        }
        // Pricing a plain coding takes as long as writing it, so a glance comes first.
        let glance = &values[len.saturating_sub(GLANCE) / 2..][..len.min(GLANCE)];
        let to_beat = best.bits * (glance.len() as f32 / len as f32) + GLANCE_SLACK;
        let is_short = len <= LONGEST_PLAIN;
        if runs <= len / 8 || (is_short && self.runs_bits(glance) < to_beat) {
            best = best.or_cheaper(Method::Runs, self.runs_bits(values));
        }
        let as_list = |values| estimate_list(self.level, values);
        if is_short && runs > 1 + len / LONG_RUN && as_list(glance) < to_beat {
            best = best.or_cheaper(Method::List, as_list(values));
        }
        best
    }

    fn runs_bits(&mut self, values: &[u32]) -> f32 {
        self.runs.find(self.level, values);
        self.runs.bits(self.level)
    }

    /// Writes `values` in the best coding.
    pub(super) fn choose_and_write(&mut self, values: &[u32], candidates: Candidates) {
        let choice = self.choose(values, candidates);
        self.write(values, choice.method);
    }

    fn choose_model(&mut self, values: &[u32], candidates: Candidates) -> (Model, f32) {
        let shape = Shape::of(values.len());
        // A short sequence has less to gain, and a row of it takes as long as a full one.
        let is_short = shape.lanes < LANES;
        let range = shape.sample(if self.fast || is_short {
            SAMPLE_ROWS / 2
        } else {
            SAMPLE_ROWS
        });
        shape.split(self.level, values, range.clone(), &mut self.sample);
        let predictor = self.choose_predictor(shape, &range, candidates);
        self.predict_sample(predictor, &range);
        let tokens = match (candidates.nature, predictor) {
            (Nature::Labels, _) => Tokens::SYMBOLS,
            (Nature::Unsigned, Predictor::Nothing) => Tokens::UNSIGNED,
            _ => Tokens::signed(shape.len),
        };
        let mut model = Model {
            predictor,
            tokens,
            contexts: Contexts::PREVIOUS,
            side: None,
        };
        if candidates.nature != Nature::Labels {
            model.contexts = Contexts::NONE;
            self.count_sample(&model, shape, &range);
            let (low, high) = self.histogram.bulk();
            model.contexts = Contexts::between(low, high);
        }

        let scale = shape.rows as f32 / range.len() as f32;
        let mut best = (model, f32::MAX);
        let sides = if is_short { &[] } else { candidates.sides };
        for side in [None].into_iter().chain(sides.iter().copied().map(Some)) {
            if side.is_some_and(|side| !self.traces.has(side, shape.len)) {
                continue;
            }
            model.side = side;
            let raw_bits = self.count_sample(&model, shape, &range);
            let per_entry = SAMPLE_BIAS * (1.0 - 1.0 / scale) + BITS_PER_ENTRY / 2.0 / scale;
            let bits = (self.histogram.bits(self.level, per_entry) + raw_bits as f32) * scale;
            if bits < best.1 {
                best = (model, bits);
            }
        }
        (
            best.0,
            best.1 + (32 * shape.lanes * shape.halves()) as f32 + 96.0,
        )
    }

    fn choose_predictor(
        &mut self,
        shape: Shape,
        range: &Range<usize>,
        candidates: Candidates,
    ) -> Predictor {
        if let [only] = candidates.predictors {
            return *only;
        }
        let mut best = (Predictor::Previous, f32::MAX);
        let mut consider = |writer: &mut Self, predictor: Predictor| {
            let fitted = matches!(predictor, Predictor::Linear { .. });
            if writer.traces.has_all(predictor.sources(), shape.len) && !(fitted && writer.fast) {
                let unsigned =
                    (candidates.nature, predictor) == (Nature::Unsigned, Predictor::Nothing);
                let bits = writer.predicted_bits(predictor, shape, range, unsigned)
                    + if fitted { WORTH_THE_TIME } else { 0.0 };
                if bits < best.1 {
                    best = (predictor, bits);
                }
            }
            best.0
        };
        let winner = candidates
            .predictors
            .iter()
            .map(|&p| consider(self, p))
            .last();
        if let Some(Predictor::Linear {
            memory,
            count,
            inputs,
        }) = winner
        {
            // A longer memory is only tried if a shorter one does not help.
            let with = |memory| Predictor::Linear {
                memory,
                count,
                inputs,
            };
            if consider(self, with(memory - 1)) != with(memory - 1) {
                consider(self, with(memory + 2));
            }
        }
        best.0
    }

    /// Sets the residuals to those of the sample, which holds the rows in `range`.
    fn predict_sample(&mut self, predictor: Predictor, range: &Range<usize>) {
        self.residuals.clone_from(&self.sample);
        predictor.run::<TO_RESIDUALS>(
            self.level,
            self.sample[0],
            &self.traces,
            range.clone(),
            &mut self.residuals,
        );
    }

    /// The mean length of the residuals in bits, which ranks predictors much as their entropy does.
    pub(super) fn predicted_bits(
        &mut self,
        predictor: Predictor,
        shape: Shape,
        range: &Range<usize>,
        unsigned: bool,
    ) -> f32 {
        self.predict_sample(predictor, range);
        let rows: &[Row] = &self.residuals[self.residuals.len() / WARM_UP..];
        let fold = if unsigned { 1.0 } else { 2.0 };
        let bits = dispatch!(self.level, simd => {
            let (used, mut bits) = (shape.used(simd), f32x16::splat(simd, 0.0));
            for row in rows {
                bits += log2(to_float(row.load(simd) & used).abs() * fold + 1.0);
            }
            total_bits(bits)
        });
        bits / (rows.len() * shape.lanes) as f32
    }

    /// Counts the sample's tokens, and returns its raw bits.
    fn count_sample(&mut self, model: &Model, shape: Shape, range: &Range<usize>) -> u32 {
        let mut coder = model.coder(shape, &self.traces);
        coder.side = coder.side.get(range.clone()).unwrap_or_default();
        let (alphabet, raw_bits) = coder.tokenise(self.level, &self.residuals, &mut self.codes);
        self.histogram.count(
            self.level,
            &self.codes,
            shape.lanes,
            coder.context_count(),
            alphabet,
        );
        raw_bits
    }
}
