//! Reduces a column's numbers to sequences, and rebuilds them.

use fearless_simd::Level;

use super::{
    bins::{BinsWriter, read_bins},
    bits::{BitReader, bit_length, ensure, unzigzag, zigzag},
    census::Census,
    decimal::Decimal,
    hints::Hints,
    lanes::{LANES, Shape},
    lists::list_bits,
    magnitudes::Magnitudes,
    numbers::{bounds, take_out_step},
    search::{Candidates, Choice},
    sequence::{SequenceReader, SequenceWriter},
    simd::{map, update, vectorised},
    steps::{StepsReader, StepsWriter, has_few_steps},
    tokens::ALPHABET,
};
use crate::{Error, Result, Type};

const FORM_BITS: u32 = 3;
const CONSTANT: u32 = 0;
/// The numbers as they are, in the width of their type.
const RAW: u32 = 1;
/// A grid index and a correction, each in one of the other forms.
const DECIMAL: u32 = 2;
// The next three and the last code multiples of a common step above the least number.
const DIRECT: u32 = 3;
const PALETTE: u32 = 4;
const STEPS: u32 = 5;
/// Signs and magnitudes, in one of the other forms.
const MAGNITUDES: u32 = 6;
const BINS: u32 = 7;

/// The most distinct values that are tried as labels.
const MAX_LABELS: usize = ALPHABET / 2;

/// Nothing else comes near steps that take fewer bits than this.
const STEADY_CLOCK_BITS: f32 = 4.0;
/// Above this many bits a value, a table of steps may do better than a model.
const LARGE_STEP_BITS: f32 = 10.0;
/// Such steps leave later columns nothing to predict from, so they may take only this share.
const CLEAR_WIN: f32 = 0.8;
/// Below this many bits a value, bins waste too large a share of them.
const NOISY_BITS: f32 = 16.0;
/// The bits a value that a model must save over bins for its time, with every lane in use.
const BINS_ADVANTAGE: f32 = 0.25;
/// A few bins are tried first, and more may save this many bits a value over them.
const ROUGH_BINS: (u32, f32) = (2, 2.25);

pub(super) struct ColumnWriter {
    pub(super) sequences: SequenceWriter,
    steps: StepsWriter,
    bins: BinsWriter,
    census: Census,
    /// The numbers being reduced, and the corrections of a decimal grid.
    multiples: Vec<u64>,
    corrections: Vec<u64>,
    /// The best sequence so far, and the one on trial.
    best: Vec<u32>,
    trial: Vec<u32>,
}

/// A way to code multiples of a step.
enum Form {
    Direct { low_bits: u32, choice: Choice },
    Palette { entries: Vec<u64>, choice: Choice },
    Steps,
    Bins,
}

impl ColumnWriter {
    pub(super) fn new(level: Level) -> Self {
        Self {
            sequences: SequenceWriter::new(level),
            steps: StepsWriter::default(),
            bins: BinsWriter::default(),
            census: Census::default(),
            multiples: Vec::new(),
            corrections: Vec::new(),
            best: Vec::new(),
            trial: Vec::new(),
        }
    }

    pub(super) fn write_constant(&mut self, number: u64) {
        self.sequences.traces.latest.len = 0;
        self.sequences.out.bits(CONSTANT.into(), FORM_BITS);
        self.sequences.out.number(number);
    }

    /// Writes the numbers of a column of `kind`, and leaves the latest trace if it has one.
    pub(super) fn write(&mut self, kind: Type, numbers: &[u64], hints: &Hints) {
        let start = self.sequences.out.mark();
        let first_states = self.sequences.first_states;
        let mut multiples = std::mem::take(&mut self.multiples);
        match kind
            .is_float()
            .then(|| Decimal::detect(kind, numbers))
            .flatten()
        {
            Some(decimal) => {
                let mut corrections = std::mem::take(&mut self.corrections);
                decimal.split(
                    self.sequences.level,
                    numbers,
                    &mut multiples,
                    &mut corrections,
                );
                self.sequences.out.bits(DECIMAL.into(), FORM_BITS);
                decimal.write(&mut self.sequences.out);
                self.write_integers(&mut corrections, &Hints::CORRECTIONS);
                self.corrections = corrections;
            }
            None => {
                numbers.clone_into(&mut multiples);
                let level = self.sequences.level;
                if kind.is_float()
                    && let Some(magnitudes) = Magnitudes::detect(level, kind, numbers)
                {
                    magnitudes.split(level, &mut multiples);
                    self.sequences.out.bits(MAGNITUDES.into(), FORM_BITS);
                    magnitudes.write(&mut self.sequences.out);
                }
            }
        }
        self.write_integers(&mut multiples, hints);
        self.multiples = multiples;

        let (writer, width) = (&mut self.sequences, 8 * kind.size());
        if writer.out.bits_since(&start) > FORM_BITS as usize + numbers.len() * width {
            writer.out.rewind(start);
            (writer.first_states, writer.traces.latest.len) = (first_states, 0);
            writer.out.bits(RAW.into(), FORM_BITS);
            writer.out.low_bits(numbers, width as u32);
        }
    }

    fn write_integers(&mut self, numbers: &mut [u64], hints: &Hints) {
        let (least, greatest) = bounds(self.sequences.level, numbers);
        if least == greatest {
            return self.write_constant(least);
        }
        let step = take_out_step(self.sequences.level, numbers, least);
        let (base, greatest) = (least / step, (greatest - least) / step);
        let (bits, mut form) = self.choose_form(numbers, greatest, hints);
        if self.bins_beat(bits, numbers, base, greatest) {
            form = Form::Bins;
        }
        let writer = &mut self.sequences;
        let (code, least) = match form {
            Form::Direct { .. } => (DIRECT, least),
            Form::Palette { .. } => (PALETTE, least),
            Form::Steps => (STEPS, least),
            // Bins lie on the digits of the numbers themselves, so they count from near 0.
            Form::Bins => (BINS, least % step),
        };
        writer.out.bits(code.into(), FORM_BITS);
        writer.out.number(least);
        writer.out.number(step);
        match form {
            Form::Direct { low_bits, choice } => {
                writer.out.bits(low_bits.into(), 6);
                writer.write(&self.best, choice.method);
                writer.out.low_bits(numbers, low_bits);
            }
            Form::Palette { entries, choice } => {
                writer.out.number(entries.len() as u64);
                writer.out.list(entries.into_iter());
                writer.write(&self.best, choice.method);
            }
            Form::Steps => self.steps.write(writer),
            Form::Bins => {
                writer.traces.latest.len = 0;
                self.bins
                    .write(writer.level, numbers, base, &mut writer.out);
            }
        }
    }

    /// Whether bins are better for `multiples` than a form that takes `bits`. If so, they are planned.
    fn bins_beat(&mut self, bits: f32, multiples: &[u64], base: u64, greatest: u64) -> bool {
        let (len, (rough_bits, slack)) = (multiples.len() as f32, ROUGH_BINS);
        let index_bits = BinsWriter::index_bits_for(multiples.len());
        let advantage = BINS_ADVANTAGE * (LANES / Shape::of(multiples.len()).lanes) as f32;
        let mut plan = |index_bits| self.bins.plan(multiples, base, greatest, index_bits);
        bits > NOISY_BITS * len
            && index_bits > rough_bits
            && plan(rough_bits) < bits + (advantage + slack) * len
            && plan(index_bits) < bits + advantage * len
    }

    /// Picks the smallest form for `multiples`, from 0 to `greatest`, and leaves its sequence as the best.
    fn choose_form(&mut self, multiples: &[u64], greatest: u64, hints: &Hints) -> (f32, Form) {
        let (writer, len) = (&mut self.sequences, multiples.len());
        let low_bits = bit_length(greatest).saturating_sub(32);
        self.best.resize(len, 0);
        map(
            writer.level,
            multiples,
            &mut self.best,
            move |_, multiple| (multiple >> low_bits) as u32,
        );
        let settled = low_bits == 0 && writer.has_long_runs(&self.best);

        let mut best = (f32::MAX, Form::Steps);
        if hints.steps && !settled {
            best.0 = self
                .steps
                .plan(writer, multiples, hints.palette.then_some(&mut self.census));
            if best.0 < STEADY_CLOCK_BITS * len as f32 || !hints.palette {
                return best;
            }
        }
        let choice = writer.choose(&self.best, hints.candidates);
        let bits = choice.bits + (len as u32 * low_bits) as f32;
        if bits < best.0 {
            best = (bits, Form::Direct { low_bits, choice });
        }
        // A grid that was rescaled moves in large steps of a few sizes.
        if !hints.steps
            && bits > LARGE_STEP_BITS * len as f32
            && has_few_steps(multiples, &mut self.census)
        {
            let bits = self.steps.plan(writer, multiples, Some(&mut self.census));
            if bits < best.0 * CLEAR_WIN {
                best = (bits, Form::Steps);
            }
        }

        if hints.palette && !settled {
            self.try_palettes(multiples, greatest, hints, &mut best);
        }
        best
    }

    /// Replaces `best` if a palette is smaller, in order of value or as labels.
    fn try_palettes(
        &mut self,
        multiples: &[u64],
        greatest: u64,
        hints: &Hints,
        best: &mut (f32, Form),
    ) {
        let Self {
            sequences: writer,
            census,
            ..
        } = self;
        // A palette in order of value helps only where most values in the range are unused.
        let most_sparse = (multiples.len() as u64 / 4).min(greatest / 3) as usize;
        let most_labels = if hints.labels { MAX_LABELS } else { 0 };
        if !census.take_up_to(
            writer.level,
            multiples,
            greatest,
            most_sparse.max(most_labels),
        ) {
            return;
        }
        for (most, labels) in [(most_sparse, false), (most_labels, true)] {
            if census.entries.len() > most {
                continue;
            }
            let candidates = if labels {
                census.sort_by_count();
                Candidates::labels(hints.candidates.sides)
            } else {
                census.sort_by_value();
                hints.candidates
            };
            census.rank(most, &mut self.trial);
            let differences = census.entries.iter().scan(0, |previous, entry| {
                let previous = std::mem::replace(previous, entry.value);
                Some(zigzag(entry.value.wrapping_sub(previous) as i64))
            });
            let choice = writer.choose(&self.trial, candidates);
            let bits = choice.bits + list_bits(differences.clone());
            if bits < best.0 {
                let entries = differences.collect();
                *best = (bits, Form::Palette { entries, choice });
                std::mem::swap(&mut self.best, &mut self.trial);
            }
        }
    }
}

pub(super) struct ColumnReader {
    pub(super) sequences: SequenceReader,
    steps: StepsReader,
    sequence: Vec<u32>,
    palette: Vec<u64>,
    corrections: Vec<u64>,
}

impl ColumnReader {
    pub(super) fn new(level: Level) -> Self {
        Self {
            sequences: SequenceReader::new(level),
            steps: StepsReader::default(),
            sequence: Vec::new(),
            palette: Vec::new(),
            corrections: Vec::new(),
        }
    }

    /// If a constant column comes next, reads it and returns its number.
    pub(super) fn read_constant(&mut self, input: &mut BitReader) -> Option<u64> {
        self.sequences.traces.latest.len = 0;
        (input.clone().bits(FORM_BITS) == CONSTANT).then(|| {
            input.bits(FORM_BITS);
            input.number()
        })
    }

    /// Fills `numbers` from a column of `kind`.
    pub(super) fn read(
        &mut self,
        input: &mut BitReader,
        kind: Type,
        numbers: &mut [u64],
    ) -> Result<()> {
        self.sequences.traces.latest.len = 0;
        match input.bits(FORM_BITS) {
            RAW => {
                numbers.fill(0);
                input.add_low_bits(numbers, 8 * kind.size() as u32);
            }
            DECIMAL if kind.is_float() => {
                let decimal = Decimal::read(kind, input);
                let mut corrections = std::mem::take(&mut self.corrections);
                corrections.resize(numbers.len(), 0);
                for part in [&mut corrections[..], numbers] {
                    let form = input.bits(FORM_BITS);
                    self.read_integers(input, form, part)?;
                }
                decimal.join(self.sequences.level, numbers, &corrections);
                self.corrections = corrections;
            }
            MAGNITUDES if kind.is_float() => {
                let (magnitudes, form) = (Magnitudes::read(kind, input), input.bits(FORM_BITS));
                self.read_integers(input, form, numbers)?;
                magnitudes.join(self.sequences.level, numbers);
            }
            form => self.read_integers(input, form, numbers)?,
        }
        Ok(())
    }

    fn read_integers(
        &mut self,
        input: &mut BitReader,
        form: u32,
        numbers: &mut [u64],
    ) -> Result<()> {
        let (level, least) = (self.sequences.level, input.number());
        if form == CONSTANT {
            self.sequences.traces.latest.len = 0;
            numbers.fill(least);
            return Ok(());
        }
        let step = input.number();
        let scale = move |multiple: u64| multiple.wrapping_mul(step).wrapping_add(least);
        match form {
            DIRECT => {
                let low_bits = input.bits(6);
                self.sequences
                    .read(input, numbers.len(), &mut self.sequence)?;
                if low_bits == 0 {
                    map(level, &self.sequence, numbers, move |_, multiple| {
                        scale(multiple.into())
                    });
                    return Ok(());
                }
                map(level, &self.sequence, numbers, move |_, high| {
                    u64::from(high) << low_bits
                });
                input.add_low_bits(numbers, low_bits);
            }
            PALETTE => return self.read_palette(input, scale, numbers),
            STEPS => self.steps.read(&mut self.sequences, input, numbers)?,
            BINS => {
                self.sequences.traces.latest.len = 0;
                read_bins(level, input, numbers)?;
            }
            _ => {
                return Err(Error::unsupported(format!(
                    "column form {form} is unknown here"
                )));
            }
        }
        if (least, step) != (0, 1) {
            update(level, numbers, scale);
        }
        Ok(())
    }

    fn read_palette(
        &mut self,
        input: &mut BitReader,
        scale: impl Fn(u64) -> u64,
        numbers: &mut [u64],
    ) -> Result<()> {
        let count = input.count(numbers.len(), "palette entries")?;
        input.list(count, &mut self.palette);
        let mut multiple = 0u64;
        for entry in &mut self.palette {
            multiple = multiple.wrapping_add_signed(unzigzag(*entry));
            *entry = scale(multiple);
        }
        self.sequences
            .read(input, numbers.len(), &mut self.sequence)?;
        let highest = vectorised!(
            self.sequences.level,
            self.sequence.iter().fold(0, |a, &b| b.max(a))
        );
        ensure((highest as usize) < count, "a value is not in its palette")?;
        let palette = &self.palette[..];
        for (number, &index) in numbers.iter_mut().zip(&self.sequence) {
            *number = palette[index as usize];
        }
        Ok(())
    }
}
