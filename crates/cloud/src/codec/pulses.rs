//! The traces of the returns and the clock, which tell the other columns how the scanner moved.

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use super::{
    bits::bit_length,
    lanes::{Row, Shape},
    simd::vectorised,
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
    vectorised!(
        level,
        scratch
            .iter_mut()
            .zip(bytes)
            .for_each(|(to, &from)| *to = from as u32)
    );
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

/// How many bits a step of the clock may have before it counts as a jump, below 64.
pub(super) fn jump_bits(times: &[u64]) -> u32 {
    let pairs = times.windows(2).step_by((times.len() / 128) | 1);
    let mut steps: Vec<_> = pairs
        .map(|pair| pair[0].abs_diff(pair[1]))
        .filter(|&step| step > 0)
        .collect();
    steps.sort_unstable();
    steps
        .get(steps.len() / 2)
        .map_or(0, |&usual| bit_length(usual) + 3)
        .min(63)
}

/// Traces the clock: the step from the point before, and the return's class plus 4 at a jump.
pub(super) fn trace_clock(
    level: Level,
    jump_bits: u32,
    times: &[u64],
    scratch: &mut Vec<u32>,
    traces: &mut Traces,
) {
    let shift = jump_bits.saturating_sub(CLOCK_BITS);
    scratch.resize(times.len(), 0);
    scratch[0] = JUMP;
    vectorised!(level, {
        for (short, (next, time)) in scratch[1..].iter_mut().zip(times[1..].iter().zip(times)) {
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
            value.store(jump.select(u32x16::splat(simd, 0), value.load(simd)));
        }
    });
    *traces.get_mut(Source::Clock) = trace;
}
