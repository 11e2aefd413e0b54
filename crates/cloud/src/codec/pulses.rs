//! The traces of the returns and the clock, which tell the other columns how the scanner moved.

use fearless_simd::{Level, dispatch, i32x16, prelude::*, u32x16};

use super::{
    bits::{BitReader, BitWriter, bit_length},
    lanes::{Row, Shape},
    simd::{map, to_float, vectorised},
    traces::{Source, Traces},
};
use crate::Role;

/// The clock's steps are cut to this many bits.
const CLOCK_BITS: u32 = 20;
/// Stands for a step that is a jump.
const JUMP: u32 = 1 << 31;

/// The width of the return number, and of the count above it.
pub(super) fn return_bits(role: Role) -> u32 {
    if role == Role::Returns3 { 3 } else { 4 }
}

/// Traces the returns: 1 where a pulse begins, and the classes only, first, last and between.
pub(super) fn trace_returns(
    level: Level,
    role: Role,
    bytes: &[u64],
    scratch: &mut Vec<u32>,
    traces: &mut Traces,
) {
    scratch.resize(bytes.len(), 0);
    map(level, bytes, scratch, |_, byte| byte as u32);
    let (shape, width) = (Shape::of(bytes.len()), return_bits(role));
    let trace = traces.get_mut(Source::Returns);
    shape.split(level, scratch, 0..shape.rows, &mut trace.values);
    trace.classes.resize(shape.rows, Row::default());
    trace.len = shape.len;
    dispatch!(level, simd => {
        let [zero, one] = [0, 1].map(|number| u32x16::splat(simd, number));
        for (value, class) in trace.values.iter_mut().zip(&mut trace.classes) {
            let number = value.load(simd) & ((1 << width) - 1);
            let count = (value.load(simd) >> width) & ((1 << width) - 1);
            let later = number.simd_gt(1).select(one, zero);
            value.store(later ^ 1);
            class.store((later << 1) | number.simd_lt(count).select(one, zero));
        }
    });
}

/// How the steps of a clock are measured.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    /// A step of more bits than this, below 64, is a jump.
    jump_bits: u32,
    /// The unit of the steps, in sixteenths of what is left of them after the cut.
    unit: u32,
}

impl Pace {
    /// Counts whole pulses where the steps cluster at multiples of a period, since what is left
    /// over is the clock's rounding and says nothing about the beam.
    pub(super) fn of(times: &[u64]) -> Self {
        let pairs = times.windows(2).step_by((times.len() / 192) | 1);
        let mut steps: Vec<_> = pairs
            .map(|pair| pair[0].abs_diff(pair[1]))
            .filter(|&step| step > 0)
            .collect();
        steps.sort_unstable();
        let jump_bits = steps
            .get(steps.len() / 2)
            .map_or(0, |&usual| bit_length(usual) + 3)
            .min(63);
        steps.retain(|step| step >> jump_bits == 0);
        steps
            .iter_mut()
            .for_each(|step| *step = *step >> jump_bits.saturating_sub(CLOCK_BITS) << 4);

        let short = steps.get(steps.len() / 8).map_or(0, |&step| step).max(16);
        let singles = steps
            .iter()
            .filter(|&&step| step.abs_diff(short) <= short / 3);
        let period = (singles.clone().sum::<u64>() / singles.count().max(1) as u64).max(16);
        let on_beat = steps
            .iter()
            .filter(|&&step| (step + period / 6) % period <= period / 3)
            .count();
        let unit = if on_beat * 8 >= steps.len() * 7 {
            period
        } else {
            period / 64
        };
        Self {
            jump_bits,
            unit: unit.max(16) as u32,
        }
    }

    pub(super) fn write(self, out: &mut BitWriter) {
        out.bits(self.jump_bits.into(), 6);
        out.bits(self.unit.into(), CLOCK_BITS + 4);
    }

    pub(super) fn read(input: &mut BitReader) -> Self {
        Self {
            jump_bits: input.bits(6),
            unit: input.bits(CLOCK_BITS + 4).max(1),
        }
    }
}

/// Traces the clock: the step from the point before, and the return's class plus 4 at a jump.
pub(super) fn trace_clock(
    level: Level,
    pace: Pace,
    times: &[u64],
    scratch: &mut Vec<u32>,
    traces: &mut Traces,
) {
    let Pace { jump_bits, unit } = pace;
    let (shift, per_unit) = (jump_bits.saturating_sub(CLOCK_BITS), 16.0 / unit as f32);
    scratch.resize(times.len(), 0);
    scratch[0] = JUMP;
    let shorts = &mut scratch[1..];
    vectorised!(level, {
        let (jump_bits, shift) = (jump_bits, shift);
        for (short, (next, time)) in shorts.iter_mut().zip(times[1..].iter().zip(times)) {
            let step = next.wrapping_sub(*time) as i64;
            *short = if step.unsigned_abs() >> jump_bits == 0 {
                (step >> shift) as u32
            } else {
                JUMP
            };
        }
    });
    let shape = Shape::of(times.len());
    let mut trace = std::mem::take(traces.get_mut(Source::Clock));
    shape.split(level, scratch, 0..shape.rows, &mut trace.values);
    trace.classes.resize(shape.rows, Row::default());
    trace.len = shape.len;
    let returns = traces.get(Source::Returns);
    let kinds = if returns.len == shape.len {
        &returns.classes[..]
    } else {
        &[]
    };
    dispatch!(level, simd => {
        for (index, (value, class)) in trace.values.iter_mut().zip(&mut trace.classes).enumerate() {
            let kind = kinds.get(index).unwrap_or(&Row([0; _])).load(simd);
            let jump = value.load(simd).simd_eq(JUMP);
            class.store(jump.select(kind + 4, kind));
            let step = to_float(jump.select(u32x16::splat(simd, 0), value.load(simd)));
            value.store((step * per_unit).round_ties_even().to_int::<i32x16<_>>().cast_unsigned());
        }
    });
    *traces.get_mut(Source::Clock) = trace;
}
