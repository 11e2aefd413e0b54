//! Chooses the order in which a chunk's points are coded.
//!
//! A scan is best left as it came. Points in no useful order are sorted along the curve or by
//! time, and those of several interleaved beams are combed into one strand for each.

use super::{
    Settings,
    bits::{bit_length, zigzag},
    cells::{Cube, curve_keys},
    geometry::{entropy_of_length, rank_axes, sample_rows},
    numbers::{Field, bounds},
    pulses::return_bits,
    sequence::SequenceWriter,
    sort::Sorter,
    strands::{Strands, comb},
    tracks::{Track, Tracks},
};
use crate::{Points, Type, positions::Positions};

/// Fewer points than this stay as they are.
const FEWEST: usize = 16;
/// A clock that runs backwards on more than this share of its steps is worth sorting by.
const DISORDERLY: f32 = 0.1;
/// Putting every column back in order takes time, so the source order may be this much larger.
const WORTH_UNDOING: f32 = 1.01;
/// About what it takes to say which strand a point is in.
const STRAND_BITS: f32 = 0.5;

/// How the points were ordered.
#[derive(Clone, Copy, Debug)]
pub(super) enum Order {
    Source,
    /// With the cube of the keys, if they stand for the coordinates.
    Curve(Option<Cube>),
    Time,
    Strands,
}

#[derive(Default)]
pub(super) struct Orderer {
    /// The rows in coding order, unless that is the source's.
    pub(super) rows: Vec<u32>,
    /// Each row's key on the curve, in curve order.
    pub(super) curve_keys: Vec<u64>,
    pub(super) strands: Strands,
    trial: Vec<u32>,
    keys: Vec<u64>,
    cells: [Vec<u32>; 3],
    sorter: Sorter,
    sample_rows: Vec<u32>,
    samples: [Vec<u64>; 3],
}

impl Orderer {
    pub(super) fn choose(
        &mut self,
        writer: &mut SequenceWriter,
        tracks: &Tracks,
        chunk: &Points,
        positions: Option<&Positions>,
        settings: Settings,
    ) -> Order {
        let (len, kept) = (chunk.len(), positions.is_some());
        if len < FEWEST || (settings.fast && kept) {
            return Order::Source;
        }
        self.sample(len, false);
        let shuffle = if kept { shuffle_bits(len) } else { 0.0 };
        let disorder = self.clock_disorder(writer, tracks, chunk);
        let try_time = disorder.is_some_and(|share| share > DISORDERLY);
        // Along the curve a running clock is scattered, which costs more than the geometry gains.
        let may_curve = try_time || disorder.is_none();
        let try_strands = self.strands.find(writer.level, tracks, chunk, positions);
        if !(may_curve || try_strands) {
            return Order::Source;
        }
        let geometry = self.geometry_bits(writer, chunk);
        let try_curve =
            may_curve && (!kept || geometry > self.surface_bits(writer, len) + shuffle / 2.0);
        if !(try_curve || try_time || try_strands) {
            return Order::Source;
        }

        let mut best = (
            geometry.min(3.0 * noise_bits(chunk.xyz[0].kind()))
                + self.attribute_bits(writer, tracks, chunk),
            Order::Source,
        );
        let mut consider = |this: &mut Self, writer: &mut SequenceWriter, order: Order| {
            let bits = this.trial_bits(writer, tracks, chunk, order, kept);
            if bits < best.0 {
                best = (bits, order);
                std::mem::swap(&mut this.rows, &mut this.trial);
            }
        };
        if try_curve {
            let cube = curve_keys(
                writer.level,
                settings.curve,
                &chunk.xyz,
                &mut self.cells,
                &mut self.curve_keys,
            );
            self.sorter.sort(&self.curve_keys, &mut self.trial);
            consider(self, writer, Order::Curve(cube));
        }
        if let Some(clock) = tracks.clock.filter(|_| try_time) {
            self.sort_by_time(writer, tracks, clock, chunk);
            consider(self, writer, Order::Time);
        }
        if try_strands {
            comb(&self.strands.labels, &mut self.trial);
            consider(self, writer, Order::Strands);
        }
        best.1
    }

    /// About the bits a point in the `order` on trial, with its undoing if the source's is `kept`.
    fn trial_bits(
        &mut self,
        writer: &mut SequenceWriter,
        tracks: &Tracks,
        chunk: &Points,
        order: Order,
        kept: bool,
    ) -> f32 {
        self.sample(chunk.len(), true);
        let geometry = match order {
            Order::Curve(Some(_)) => {
                let key = |&row: &u32| self.curve_keys[row as usize];
                // The steps of sorted keys need no sign.
                step_bits(&Vec::from_iter(self.sample_rows.iter().map(key))) - 1.0
            }
            _ => self.geometry_bits(writer, chunk),
        };
        let bits = geometry + self.attribute_bits(writer, tracks, chunk);
        if !kept {
            return bits;
        }
        let undoing = match order {
            Order::Strands => STRAND_BITS,
            _ => {
                let rows = Vec::from_iter(self.sample_rows.iter().map(|&row| u64::from(row)));
                step_bits(&rows).min(shuffle_bits(chunk.len()))
            }
        };
        (bits + undoing) * WORTH_UNDOING
    }

    /// Picks the rows to judge by, in source order or in the order on trial.
    fn sample(&mut self, len: usize, on_trial: bool) {
        self.sample_rows.clear();
        let source_row = |row: usize| {
            if on_trial {
                self.trial[row]
            } else {
                row as u32
            }
        };
        sample_rows(len).for_each(|row| self.sample_rows.push(source_row(row)));
    }

    fn geometry_bits(&mut self, writer: &mut SequenceWriter, chunk: &Points) -> f32 {
        for (sample, axis) in self.samples.iter_mut().zip(&chunk.xyz) {
            Field::whole(axis).load(writer.level, Some(&self.sample_rows), sample);
        }
        rank_axes(writer, chunk.len(), &self.samples).1
    }

    /// About what a point would cost in curve order, if the sampled ones lie on a surface.
    fn surface_bits(&self, writer: &SequenceWriter, len: usize) -> f32 {
        let axis_bits = |sample: &Vec<u64>| {
            let (least, greatest) = bounds(writer.level, sample);
            bit_length((greatest - least) / len.isqrt() as u64)
        };
        self.samples.iter().map(axis_bits).sum::<u32>() as f32 + 3.0
    }

    fn attribute_bits(&mut self, writer: &SequenceWriter, tracks: &Tracks, chunk: &Points) -> f32 {
        let track_bits = |track: &Track| {
            let field = track.field(chunk);
            if field.values.is_constant() {
                return 0.0;
            }
            field.load(writer.level, Some(&self.sample_rows), &mut self.keys);
            step_bits(&self.keys).min(noise_bits(field.kind()))
        };
        tracks.all.iter().map(track_bits).sum()
    }

    /// The share of sampled steps on which the clock runs against its usual direction, if it runs.
    fn clock_disorder(
        &mut self,
        writer: &SequenceWriter,
        tracks: &Tracks,
        chunk: &Points,
    ) -> Option<f32> {
        let times = &chunk.columns[tracks.all[tracks.clock?].column];
        Field::whole(times).load(writer.level, Some(&self.sample_rows), &mut self.keys);
        let count = |sign| {
            self.keys
                .windows(2)
                .filter(|pair| pair[0].cmp(&pair[1]) == sign)
                .count()
        };
        let (forward, back) = (
            count(std::cmp::Ordering::Less),
            count(std::cmp::Ordering::Greater),
        );
        (forward + back > self.keys.len() / 8)
            .then(|| forward.min(back) as f32 / (forward + back) as f32)
    }

    /// Puts the order by time, and then by return number, on trial.
    fn sort_by_time(
        &mut self,
        writer: &SequenceWriter,
        tracks: &Tracks,
        clock: usize,
        chunk: &Points,
    ) {
        Field::whole(&chunk.columns[tracks.all[clock].column]).load(
            writer.level,
            None,
            &mut self.keys,
        );
        let (least, _) = bounds(writer.level, &self.keys);
        self.keys.iter_mut().for_each(|key| *key -= least);
        if let Some(returns) = tracks.returns.map(|index| tracks.all[index]) {
            let width = return_bits(returns.role);
            for (key, &byte) in self
                .keys
                .iter_mut()
                .zip(chunk.columns[returns.column].as_bytes())
            {
                *key = key.saturating_mul(1 << width) | (u64::from(byte) % (1 << width));
            }
        }
        self.sorter.sort(&self.keys, &mut self.trial);
    }
}

/// About the most that a value takes. A float's exponent seldom holds more than three bits.
fn noise_bits(kind: Type) -> f32 {
    match kind {
        Type::F32 => f32::MANTISSA_DIGITS as f32 + 2.5,
        Type::F64 => f64::MANTISSA_DIGITS as f32 + 2.5,
        _ => f32::MAX,
    }
}

/// About the bits a point that a random permutation takes.
fn shuffle_bits(len: usize) -> f32 {
    bit_length(len as u64 - 1) as f32 - 1.3
}

/// About the bits that each step between `numbers` takes.
fn step_bits(numbers: &[u64]) -> f32 {
    let steps = numbers
        .windows(2)
        .map(|pair| pair[1].wrapping_sub(pair[0]) as i64);
    let twos = steps
        .clone()
        .fold(0, |all, step| all | step)
        .trailing_zeros()
        % 64;
    let bits: u32 = steps.map(|step| bit_length(zigzag(step >> twos))).sum();
    entropy_of_length(bits as f32 / numbers.len() as f32)
}
