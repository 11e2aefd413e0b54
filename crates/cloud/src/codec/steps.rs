//! Numbers as the steps between them: times, offsets and keys along a curve.
//!
//! A step is an entry of a table plus a remainder, or an escape. A scanner's clock ticks in a few
//! distinct steps, which the table holds exactly; with jitter it holds multiples of the period; and
//! for irregular steps it is a lone zero.

use super::{
    bits::{BitReader, bit_length, ensure, unzigzag, zigzag},
    census::Census,
    lists::list_bits,
    predict::Predictor,
    search::{Candidates, Nature},
    sequence::{Method, SequenceReader, SequenceWriter},
    simd::{map, vectorised},
    tokens::ALPHABET,
    traces::Source,
};
use crate::Result;

/// The code after the table's last entry is the escape.
const MAX_TABLE: usize = ALPHABET - 1;
const SAMPLES: usize = 256;
const SIDES: &[Source] = &[Source::Returns];
const REMAINDER_PREDICTORS: &[Predictor] = &[
    Predictor::Nothing,
    Predictor::Previous,
    Predictor::Mean {
        memory: 2,
        by_return: true,
    },
];

/// One way to split the steps.
#[derive(Default)]
struct Split {
    table: Vec<u64>,
    /// How many of a remainder's bits are stored raw, so that the others fit 32.
    low_bits: u32,
    codes: Vec<u32>,
    remainders: Vec<u32>,
    escapes: Vec<u64>,
    methods: Option<[Method; 2]>,
    bits: f32,
}

impl Split {
    fn price(&mut self, writer: &mut SequenceWriter, steps: &[u64], nature: Nature) {
        let escape = self.table.len() as u32;
        self.escapes.clear();
        vectorised!(writer.level, {
            for (codes, steps) in self.codes.chunks(32).zip(steps.chunks(32)) {
                if codes
                    .iter()
                    .fold(false, |any, &code| any | (code == escape))
                {
                    let escaped = codes.iter().zip(steps).filter(|&(&code, _)| code == escape);
                    self.escapes
                        .extend(escaped.map(|(_, &step)| zigzag(step as i64)));
                }
            }
        });
        let codes = writer.choose(&self.codes, Candidates::labels(SIDES));
        let candidates = Candidates {
            nature,
            predictors: REMAINDER_PREDICTORS,
            sides: SIDES,
        };
        let remainders = writer.choose(&self.remainders, candidates);
        self.methods = Some([codes.method, remainders.method]);
        self.bits = codes.bits
            + remainders.bits
            + list_bits(self.escapes.iter().copied())
            + list_bits(self.table.iter().map(|&step| zigzag(step as i64)))
            + (steps.len() as u32 * self.low_bits) as f32;
    }

    /// The commonest steps exactly.
    fn exact(&mut self, census: &mut Census, len: usize) {
        census.sort_by_count();
        let common = census
            .entries
            .iter()
            .take(MAX_TABLE)
            .take_while(|entry| entry.count > 1);
        self.table = common.map(|entry| entry.value).collect();
        self.low_bits = 0;
        census.rank(self.table.len(), &mut self.codes);
        self.remainders.clear();
        self.remainders.resize(len, 0);
    }

    /// Multiples of `period`, below 2^31, up to `most`.
    fn periodic(&mut self, steps: &[u64], period: u64, most: u64) {
        self.table = (0..=most).map(|count| count * period).collect();
        self.fill(steps, 0, |step| {
            let count = ((step as i64) as f64 / period as f64 + 0.5) as u64;
            let remainder =
                i32::try_from(step.wrapping_sub(count.min(most) * period) as i64).ok()?;
            (count <= most).then_some((count as u32, remainder as u32))
        });
    }

    /// No table to speak of. With `forward`, a step backwards is an escape.
    fn irregular(&mut self, steps: &[u64], low_bits: u32, forward: bool) {
        self.table = vec![0];
        self.fill(steps, low_bits, |step| {
            let remainder = i32::try_from(step as i64 >> low_bits).ok()?;
            (remainder >= 0 || !forward).then_some((0, remainder as u32))
        });
    }

    fn fill(&mut self, steps: &[u64], low_bits: u32, split: impl Fn(u64) -> Option<(u32, u32)>) {
        self.low_bits = low_bits;
        self.codes.resize(steps.len(), 0);
        self.remainders.resize(steps.len(), 0);
        let escape = (self.table.len() as u32, 0);
        for ((code, remainder), &step) in self.codes.iter_mut().zip(&mut self.remainders).zip(steps)
        {
            (*code, *remainder) = split(step).unwrap_or(escape);
        }
    }
}

/// Whether the first steps between `numbers` mostly repeat one another.
pub(super) fn has_few_steps(numbers: &[u64], census: &mut Census) -> bool {
    let pairs = numbers.windows(2).take(SAMPLES);
    let steps = Vec::from_iter(pairs.map(|pair| pair[1].wrapping_sub(pair[0])));
    census.take(&steps, steps.len() / 2)
}

#[derive(Default)]
pub(super) struct StepsWriter {
    steps: Vec<u64>,
    best: Split,
    trial: Split,
}

impl StepsWriter {
    /// Finds the best split of the steps between `numbers`, and returns its size in bits.
    ///
    /// Without a `census`, the steps are taken to be irregular.
    pub(super) fn plan(
        &mut self,
        writer: &mut SequenceWriter,
        numbers: &[u64],
        census: Option<&mut Census>,
    ) -> f32 {
        let len = numbers.len();
        self.steps.resize(len, 0);
        self.steps[0] = numbers[0];
        self.steps[1..].copy_from_slice(&numbers[1..]);
        map(
            writer.level,
            numbers,
            &mut self.steps[1..],
            u64::wrapping_sub,
        );
        self.best.bits = f32::MAX;
        let regular = census.is_some();
        if let Some(census) = census
            && census.take(&self.steps, len / 4 + 2)
        {
            self.trial.exact(census, len);
            self.consider(writer, Nature::Unsigned);
            if self.best.escapes.len() <= len / 24 {
                return self.best.bits;
            }
        }

        let mut sample: Vec<_> = self
            .steps
            .iter()
            .step_by((len / SAMPLES) | 1)
            .map(|&s| s as i64)
            .collect();
        sample.sort_unstable();
        let tail = sample.len() / 48;
        let (low, high) = (sample[tail], sample[sample.len() - 1 - tail]);
        let low_bits = bit_length(zigzag(low).max(zigzag(high))).saturating_sub(31);
        self.trial.irregular(&self.steps, low_bits, low >= 0);
        self.consider(
            writer,
            if low >= 0 {
                Nature::Unsigned
            } else {
                Nature::Signed
            },
        );

        let forward = &sample[sample.partition_point(|&step| step <= 0)..];
        if let Some(&period) = forward.get(forward.len() / 3)
            && regular
            && (16..1 << 31).contains(&period)
        {
            let most = (high / period)
                .saturating_mul(2)
                .clamp(2, MAX_TABLE as i64 - 1);
            self.trial.periodic(&self.steps, period as u64, most as u64);
            self.consider(writer, Nature::Signed);
        }
        self.best.bits
    }

    fn consider(&mut self, writer: &mut SequenceWriter, nature: Nature) {
        self.trial.price(writer, &self.steps, nature);
        if self.trial.bits < self.best.bits {
            std::mem::swap(&mut self.best, &mut self.trial);
        }
    }

    /// Writes what [`Self::plan`] found.
    pub(super) fn write(&self, writer: &mut SequenceWriter) {
        let split = &self.best;
        let [codes, remainders] = split.methods.expect("a split was priced");
        let out = &mut writer.out;
        out.bits(split.table.len() as u64, 8);
        out.list(split.table.iter().map(|&step| zigzag(step as i64)));
        out.number(split.escapes.len() as u64);
        out.list(split.escapes.iter().copied());
        out.bits(split.low_bits.into(), 6);
        writer.write(&split.codes, codes);
        writer.write(&split.remainders, remainders);
        // Only a lone zero in the table goes with low bits, so they are the step's own.
        writer.out.low_bits(&self.steps, split.low_bits);
    }
}

#[derive(Default)]
pub(super) struct StepsReader {
    table: Vec<u64>,
    escapes: Vec<u64>,
    codes: Vec<u32>,
    remainders: Vec<u32>,
}

impl StepsReader {
    pub(super) fn read(
        &mut self,
        reader: &mut SequenceReader,
        input: &mut BitReader,
        numbers: &mut [u64],
    ) -> Result<()> {
        let escape = input.bits(8);
        input.list(escape as usize, &mut self.table);
        let mut table = [0; ALPHABET];
        table
            .iter_mut()
            .zip(&self.table)
            .for_each(|(step, &code)| *step = unzigzag(code) as u64);
        let escapes = input.count(numbers.len(), "escaped steps")?;
        input.list(escapes, &mut self.escapes);
        let low_bits = input.bits(6);
        reader.read(input, numbers.len(), &mut self.codes)?;
        reader.read(input, numbers.len(), &mut self.remainders)?;
        map(
            reader.level,
            &self.remainders,
            numbers,
            move |_, remainder| (i64::from(remainder as i32) << low_bits) as u64,
        );
        input.add_low_bits(numbers, low_bits);

        let (mut sum, mut taken) = (0u64, 0);
        for (number, &code) in numbers.iter_mut().zip(&self.codes) {
            let mut step = table[code as usize % ALPHABET].wrapping_add(*number);
            if code >= escape {
                step = self
                    .escapes
                    .get(taken)
                    .map_or(0, |&code| unzigzag(code) as u64);
                taken += 1;
            }
            sum = sum.wrapping_add(step);
            *number = sum;
        }
        ensure(
            taken == escapes,
            "the escaped steps do not match their count",
        )
    }
}
