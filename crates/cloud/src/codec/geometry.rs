//! The geometry stream: three axes that predict one another, keys along a curve, or a camera's pixels.

use super::{
    HAS_KEYS, HAS_PIXELS, HAS_REPEATS,
    bits::{BitReader, bit_length, ensure},
    cells::Cube,
    column::{ColumnReader, ColumnWriter},
    hints::{Hints, linear, mean_by_return},
    lanes::{Row, Shape},
    numbers::{self, Field, bounds, float_of},
    pixels::Pixels,
    predict::Predictor,
    repeats::{self, Repeats},
    search::{Candidates, SAMPLE_ROWS},
    sequence::SequenceWriter,
    traces::Source,
};
use crate::{Result, Type, Values};

/// How long the axes' fits remember: the beam turns quickly.
const MEMORY: u32 = 3;

/// The rows on which the axes of `len` points are ranked, lane by lane.
pub(super) fn sample_rows(len: usize) -> impl Iterator<Item = usize> {
    let shape = Shape::of(len);
    let lane = move |lane: usize| {
        shape
            .sample(SAMPLE_ROWS / 2)
            .map(move |row| (lane * shape.rows + row).min(len - 1))
    };
    (0..shape.lanes).flat_map(lane)
}

/// What best says how far the beam has swept between two points.
fn sweep(writer: &SequenceWriter, len: usize) -> Option<Source> {
    [Source::Clock, Source::Returns]
        .into_iter()
        .find(|&source| writer.traces.has(source, len))
}

/// Orders the axes of `len` points, given their numbers at [`sample_rows`], and estimates their bits a point.
///
/// The least predictable axis goes first: it lies nearest the beam, and so tells most about the others.
pub(super) fn rank_axes(
    writer: &mut SequenceWriter,
    len: usize,
    samples: &[Vec<u64>; 3],
) -> ([usize; 3], f32) {
    let shape = Shape::of(len);
    let range = shape.sample(SAMPLE_ROWS / 2);
    let mut bits = 0.0;
    for (source, sample) in Source::AXES.into_iter().zip(samples) {
        let (least, greatest) = bounds(writer.level, sample);
        let low_bits = bit_length(greatest - least).saturating_sub(32);
        let rows = &mut writer.traces.get_mut(source).values;
        rows.resize(shape.rows, Row::default());
        for (lane, numbers) in sample.chunks(range.len()).enumerate() {
            for (row, number) in rows[range.clone()].iter_mut().zip(numbers) {
                row.0[lane] = ((number - least) >> low_bits) as u32;
            }
        }
        bits += low_bits as f32;
    }

    let sweep = sweep(writer, len);
    let mut cost = |axis: usize, fit: Predictor| {
        writer.sample.clear();
        writer
            .sample
            .extend(&writer.traces.get(Source::AXES[axis]).values[range.clone()]);
        let predictor = if writer.fast {
            Predictor::Previous
        } else {
            fit
        };
        entropy_of_length(writer.predicted_bits(predictor, shape, &range, false))
    };
    let alone = [0, 1, 2].map(|axis| cost(axis, linear(MEMORY, [sweep])));
    let wildest = (1..3).fold(0, |most, axis| {
        if alone[axis] > alone[most] {
            axis
        } else {
            most
        }
    });
    let mut best = ([0, 1, 2], f32::MAX);
    // From the air the beam points down, even where the ground is smoother than the sweep.
    for first in (0..3).filter(|&axis| axis == wildest || (axis == 2 && sweep.is_some())) {
        let a = Some(Source::AXES[first]);
        let [one, other] = [1, 2]
            .map(|turn| (first + turn) % 3)
            .map(|axis| (axis, cost(axis, linear(MEMORY, [a, sweep]))));
        let ((second, second_bits), (third, _)) = if one.1 >= other.1 {
            (one, other)
        } else {
            (other, one)
        };
        let third_bits = cost(
            third,
            linear(MEMORY, [a, Some(Source::AXES[second]), sweep]),
        );
        let total = bits + alone[first] + second_bits + third_bits;
        if total < best.1 {
            best = ([first, second, third], total);
        }
    }
    best
}

/// The entropy that residuals of this mean length tend to have.
pub(super) fn entropy_of_length(bits: f32) -> f32 {
    bits + bits.min(1.5)
}

#[derive(Default)]
pub(super) struct GeometryWriter {
    axes: [Vec<u64>; 3],
    samples: [Vec<u64>; 3],
    repeats: Repeats,
}

impl GeometryWriter {
    /// Writes sorted `keys`, and returns the chunk flags that say so.
    pub(super) fn write_keys(
        &mut self,
        writer: &mut ColumnWriter,
        cube: Cube,
        keys: &[u64],
        order: &[u32],
    ) -> u16 {
        self.axes[0].clear();
        self.axes[0].extend(order.iter().map(|&row| keys[row as usize]));
        cube.write(&mut writer.sequences.out);
        writer.write(Type::U64, &self.axes[0], &Hints::KEYS);
        writer.sequences.traces.keep_as(Source::Z);
        HAS_KEYS
    }

    /// Writes the points in `order`, and returns the chunk flags that say how.
    pub(super) fn write_axes(
        &mut self,
        writer: &mut ColumnWriter,
        xyz: &[Values; 3],
        order: Option<&[u32]>,
    ) -> u16 {
        let (level, kind) = (writer.sequences.level, xyz[0].kind());
        for (numbers, axis) in self.axes.iter_mut().zip(xyz) {
            Field::whole(axis).load(level, order, numbers);
        }
        let has_repeats = kind.is_float() && {
            let (least, greatest) = bounds(level, &self.axes[2]);
            self.repeats.find(
                &self.axes,
                !(float_of(kind, least) - float_of(kind, greatest)).is_finite(),
            )
        };
        if has_repeats {
            writer
                .sequences
                .choose_and_write(&self.repeats.distances, Candidates::COUNTS);
            for numbers in &mut self.axes {
                for (to, &from) in self.repeats.fresh.iter().enumerate() {
                    numbers[to] = numbers[from as usize];
                }
                numbers.truncate(self.repeats.fresh.len());
            }
        }

        let flags = if has_repeats { HAS_REPEATS } else { 0 };
        let [xs, ys, depths] = &self.axes;
        if kind.is_float()
            && let Some(columns) = Pixels::detect(kind, xs, depths)
            && let Some(rows) = Pixels::detect(kind, ys, depths)
        {
            self.write_pixels(writer, kind, [columns, rows]);
            return flags | HAS_PIXELS;
        }
        self.write_ranked(writer, kind);
        flags
    }

    fn write_pixels(&mut self, writer: &mut ColumnWriter, kind: Type, grids: [Pixels; 2]) {
        let ([xs, ys, depths], indices) = (&mut self.axes, &mut self.samples[0]);
        writer.write(kind, depths, &Hints::DEPTH);
        writer.sequences.traces.keep_as(Source::Z);
        for (grid, numbers) in grids.into_iter().zip([xs, ys]) {
            grid.split(writer.sequences.level, depths, numbers, indices);
            grid.write(&mut writer.sequences.out);
            writer.write(Type::U64, numbers, &Hints::CORRECTIONS);
            writer.write(Type::U64, indices, &Hints::PIXELS);
        }
    }

    fn write_ranked(&mut self, writer: &mut ColumnWriter, kind: Type) {
        let len = self.axes[0].len();
        for (sample, numbers) in self.samples.iter_mut().zip(&self.axes) {
            sample.clear();
            sample_rows(len).for_each(|row| sample.push(numbers[row]));
        }
        let (ranked, _) = rank_axes(&mut writer.sequences, len, &self.samples);
        let sweep = sweep(&writer.sequences, len);
        let [first, second, _] = ranked.map(|axis| Source::AXES[axis]);
        let (a, b, pulse) = (Some(first), Some(second), sweep.unwrap_or(Source::Returns));
        let previous = Predictor::Previous;
        let candidates: [(&[Predictor], &[Source]); 3] = [
            (
                &[previous, mean_by_return(0), linear(MEMORY + 1, [sweep])],
                &[pulse],
            ),
            (
                &[previous, linear(MEMORY, [a]), linear(MEMORY, [a, sweep])],
                &[pulse, first],
            ),
            (
                &[
                    previous,
                    linear(MEMORY, [a, b]),
                    linear(MEMORY, [a, b, sweep]),
                ],
                &[first, second],
            ),
        ];
        for (axis, (predictors, sides)) in ranked.into_iter().zip(candidates) {
            writer.sequences.out.bits(axis as u64, 2);
            let hints = Hints {
                palette: kind.is_float(),
                ..Hints::quantity(predictors, sides)
            };
            writer.write(kind, &self.axes[axis], &hints);
            writer.sequences.traces.keep_as(Source::AXES[axis]);
        }
    }
}

#[derive(Default)]
pub(super) struct GeometryReader {
    /// Keys, or depths.
    guide: Vec<u64>,
    corrections: Vec<u64>,
    /// With repeats, the index of each point's coordinates.
    indices: Vec<u32>,
    repeated: Vec<u64>,
}

impl GeometryReader {
    /// Reads the stream into the rows `order` of `xyz`, using `numbers`, which has their length.
    pub(super) fn read(
        &mut self,
        reader: &mut ColumnReader,
        input: &mut BitReader,
        flags: u16,
        order: Option<&[u32]>,
        mut numbers: &mut [u64],
        xyz: &mut [Values; 3],
    ) -> Result<()> {
        let Self {
            guide,
            corrections,
            indices,
            repeated,
        } = self;
        let (level, kind) = (reader.sequences.level, xyz[0].kind());
        let unfit = if kind.is_float() {
            HAS_KEYS
        } else {
            HAS_PIXELS
        };
        ensure(flags & unfit == 0, "the model does not suit their type")?;
        if flags & HAS_REPEATS != 0 {
            reader.sequences.read(input, numbers.len(), indices)?;
            numbers = &mut numbers[..repeats::resolve(indices)?];
        }
        let mut store = |axis: usize, numbers: &[u64]| {
            let numbers = if flags & HAS_REPEATS != 0 {
                repeated.clear();
                repeated.extend(indices.iter().map(|&index| numbers[index as usize]));
                &repeated[..]
            } else {
                numbers
            };
            numbers::store(level, numbers, order, &mut xyz[axis], None);
        };

        if flags & HAS_KEYS != 0 {
            let cube = Cube::read(input);
            guide.resize(numbers.len(), 0);
            reader.read(input, Type::U64, guide)?;
            reader.sequences.traces.keep_as(Source::Z);
            cube.to_morton(guide);
            for axis in 0..3 {
                cube.axis(level, axis, guide, numbers);
                store(axis, numbers);
            }
        } else if flags & HAS_PIXELS != 0 {
            guide.resize(numbers.len(), 0);
            corrections.resize(numbers.len(), 0);
            reader.read(input, kind, guide)?;
            reader.sequences.traces.keep_as(Source::Z);
            store(2, guide);
            for axis in 0..2 {
                let grid = Pixels::read(kind, input);
                reader.read(input, Type::U64, corrections)?;
                reader.read(input, Type::U64, numbers)?;
                grid.join(level, guide, corrections, numbers);
                store(axis, numbers);
            }
        } else {
            let mut missing = 0b111;
            while missing != 0 {
                let axis = input.bits(2) as usize;
                ensure(
                    missing & 1 << axis != 0,
                    "an axis is not there exactly once",
                )?;
                missing ^= 1 << axis;
                reader.read(input, kind, numbers)?;
                reader.sequences.traces.keep_as(Source::AXES[axis]);
                store(axis, numbers);
            }
        }
        Ok(())
    }
}
