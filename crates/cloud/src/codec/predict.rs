//! Predictors, which turn a lane's values into residuals and back. All arithmetic wraps.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*, u32x16};

use super::{
    bits::{BitReader, BitWriter, ensure},
    lanes::Row,
    simd::to_float,
    traces::{Source, Traces},
};
use crate::{Error, Result};

/// The most inputs of a [`Predictor::Linear`].
pub(super) const MAX_INPUTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Predictor {
    /// Values are their own residuals.
    Nothing,
    /// The previous value.
    Previous,
    /// The previous value, moved as another sequence moved: green follows red.
    Follow(Source),
    /// A running mean that forgets 2^-`memory` a step, kept apart for each kind of return or not.
    Mean { memory: u32, by_return: bool },
    /// The previous value plus a weighted sum of other sequences' moves, fitted as the lane goes.
    ///
    /// Returns lie along the laser's beam, which sweeps at a steady pace, so the move on one axis
    /// follows from the move on another and the time gone by. An input of `None` is the constant 1.
    Linear {
        memory: u32,
        count: usize,
        inputs: [Option<Source>; MAX_INPUTS],
    },
}

/// Which way a predictor runs.
pub(super) const TO_RESIDUALS: bool = false;
pub(super) const TO_VALUES: bool = true;

impl Predictor {
    /// The set of sources that the predictor reads.
    pub(super) fn sources(self) -> u8 {
        match self {
            Self::Follow(source) => source.bit(),
            Self::Mean {
                by_return: true, ..
            } => Source::Returns.bit(),
            Self::Linear { inputs, .. } => inputs.iter().flatten().fold(0, |set, s| set | s.bit()),
            _ => 0,
        }
    }

    /// Transforms `rows`, which are the rows in `range` of a sequence whose lanes begin at `start`.
    pub(super) fn run<const DECODE: bool>(
        self,
        level: Level,
        start: Row,
        traces: &Traces,
        range: Range<usize>,
        rows: &mut [Row],
    ) {
        let input = |source: Option<Source>| match source {
            Some(source) => Input {
                rows: &traces.get(source).values[range.clone()],
                running: source.is_running(),
            },
            None => Input {
                rows: &[],
                running: false,
            },
        };
        match self {
            Self::Nothing => {}
            Self::Previous => {
                dispatch!(level, simd => follow::<_, DECODE>(start.load(simd), None, rows))
            }
            Self::Follow(source) => {
                let leader = Some(input(Some(source)));
                dispatch!(level, simd => follow::<_, DECODE>(start.load(simd), leader, rows));
            }
            Self::Mean { memory, by_return } => {
                let kinds = if by_return {
                    &traces.get(Source::Returns).classes[range]
                } else {
                    &[]
                };
                dispatch!(level, simd => mean::<_, DECODE>(start.load(simd), memory, kinds, rows));
            }
            Self::Linear {
                memory,
                count,
                inputs,
            } => {
                let [a, b, c] = inputs.map(input);
                match count {
                    1 => {
                        dispatch!(level, simd => linear::<_, 1, DECODE>(start.load(simd), memory, [a], rows))
                    }
                    2 => {
                        dispatch!(level, simd => linear::<_, 2, DECODE>(start.load(simd), memory, [a, b], rows))
                    }
                    _ => {
                        dispatch!(level, simd => linear::<_, 3, DECODE>(start.load(simd), memory, [a, b, c], rows))
                    }
                }
            }
        }
    }

    pub(super) fn write(self, out: &mut BitWriter) {
        match self {
            Self::Nothing => out.bits(0, 3),
            Self::Previous => out.bits(1, 3),
            Self::Follow(source) => {
                out.bits(2, 3);
                out.bits(source as u64, 3);
            }
            Self::Mean { memory, by_return } => {
                out.bits(3, 3);
                out.bits(memory.into(), 3);
                out.flag(by_return);
            }
            Self::Linear {
                memory,
                count,
                inputs,
            } => {
                out.bits(4, 3);
                out.bits(memory.into(), 3);
                out.bits(count as u64, 2);
                inputs[..count]
                    .iter()
                    .for_each(|&input| write_source(input, out));
            }
        }
    }

    pub(super) fn read(input: &mut BitReader) -> Result<Self> {
        Ok(match input.bits(3) {
            0 => Self::Nothing,
            1 => Self::Previous,
            2 => Self::Follow(Source::ALL[input.bits(3) as usize]),
            3 => Self::Mean {
                memory: input.bits(3),
                by_return: input.flag(),
            },
            4 => {
                let (memory, count) = (input.bits(3), input.bits(2) as usize);
                ensure(count > 0, "a linear predictor has no inputs")?;
                let inputs =
                    std::array::from_fn(|i| if i < count { read_source(input) } else { None });
                Self::Linear {
                    memory,
                    count,
                    inputs,
                }
            }
            code => return Err(Error::unsupported(format!("predictor {code} is unknown"))),
        })
    }
}

pub(super) fn write_source(source: Option<Source>, out: &mut BitWriter) {
    out.flag(source.is_some());
    if let Some(source) = source {
        out.bits(source as u64, 3);
    }
}

pub(super) fn read_source(input: &mut BitReader) -> Option<Source> {
    input.flag().then(|| Source::ALL[input.bits(3) as usize])
}

/// Another sequence's moves. Without rows, every move is 1.
#[derive(Clone, Copy)]
struct Input<'a> {
    rows: &'a [Row],
    running: bool,
}

impl Input<'_> {
    #[inline(always)]
    fn at<S: Simd>(self, simd: S, index: usize) -> u32x16<S> {
        match self.rows.get(index) {
            Some(row) if self.running => {
                row.load(simd) - self.rows[index.saturating_sub(1)].load(simd)
            }
            Some(row) => row.load(simd),
            None => u32x16::splat(simd, 1),
        }
    }
}

/// Swaps a value for its residual or the reverse, and returns the value and the residual.
#[inline(always)]
fn exchange<S: Simd, const DECODE: bool>(
    row: &mut Row,
    prediction: u32x16<S>,
) -> (u32x16<S>, u32x16<S>) {
    let held = row.load(prediction.simd);
    let (value, residual) = if DECODE {
        (held + prediction, held)
    } else {
        (held, held - prediction)
    };
    row.store(if DECODE { value } else { residual });
    (value, residual)
}

#[inline(always)]
fn follow<S: Simd, const DECODE: bool>(
    mut previous: u32x16<S>,
    leader: Option<Input>,
    rows: &mut [Row],
) {
    for (index, row) in rows.iter_mut().enumerate() {
        if let Some(leader) = leader {
            previous += leader.at(previous.simd, index);
        }
        (previous, _) = exchange::<S, DECODE>(row, previous);
    }
}

#[inline(always)]
fn mean<S: Simd, const DECODE: bool>(
    start: u32x16<S>,
    memory: u32,
    kinds: &[Row],
    rows: &mut [Row],
) {
    let simd = start.simd;
    let half = (1 << memory) >> 1;
    let mut means = [start; 4];
    for (index, row) in rows.iter_mut().enumerate() {
        let kind = kinds.get(index).unwrap_or(&Row([0; _])).load(simd);
        let mut mean = means[0];
        for other in 1..4 {
            mean = kind.simd_eq(other).select(means[other as usize], mean);
        }
        let (_, residual) = exchange::<S, DECODE>(row, mean);
        mean += ((residual + half).cast_signed() >> memory).cast_unsigned();
        for other in 0..4 {
            means[other as usize] = kind.simd_eq(other).select(mean, means[other as usize]);
        }
    }
}

/// Added to each sum, so that a silent input does not decay into slow subnormal numbers.
const TRICKLE: f32 = 1.0 / (1u64 << 40) as f32;
/// Hold a weight in place while its input says little. A slope is near 1; a pace may be anything.
const SLOPE_DAMPING: f32 = 1.0;
const PACE_DAMPING: f32 = 1.0 / 8192.0;

/// Exponentially weighted least squares, solved by one Gauss-Seidel sweep a step.
///
/// A step counts inversely to its squared residual, so that a jump to another scan line does not
/// spoil the fit. Only correctly rounded operations are used, and none is fused.
#[inline(always)]
fn linear<S: Simd, const N: usize, const DECODE: bool>(
    mut previous: u32x16<S>,
    memory: u32,
    inputs: [Input; N],
    rows: &mut [Row],
) {
    let simd = previous.simd;
    let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
    let damping = inputs.map(|input| {
        if input.running {
            SLOPE_DAMPING
        } else {
            PACE_DAMPING
        }
    });
    let decay = 1.0 - 1.0 / (1 << memory) as f32;
    let (mut weights, mut targets, mut products) = ([zero; N], [zero; N], [[zero; N]; N]);
    let mut spread = f32x16::splat(simd, 4.0);
    for (index, row) in rows.iter_mut().enumerate() {
        let mut moves = [zero; N];
        for i in 0..N {
            moves[i] = to_float(inputs[i].at(simd, index));
        }
        let mut sum = weights[0] * moves[0];
        for i in 1..N {
            sum += weights[i] * moves[i];
        }
        // False for a NaN too, whose conversion would differ between CPUs.
        let sane = sum.abs().simd_lt((1 << 30) as f32);
        let step = sum.round_ties_even().to_int::<i32x16<S>>().cast_unsigned();
        let (value, residual) = exchange::<S, DECODE>(row, sane.select(previous + step, previous));
        let moved = to_float(value - previous);
        previous = value;

        let error = to_float(residual).abs();
        let trust = one / (error * error + spread * spread + moved * moved / 128.0);
        spread = spread * 0.75 + (error.min(spread * 1.5) * 0.25 + 0.1875);
        for i in 0..N {
            let weighted = trust * moves[i];
            targets[i] = (targets[i] * decay + TRICKLE) + weighted * moved;
            for j in i..N {
                products[i][j] = (products[i][j] * decay + TRICKLE) + weighted * moves[j];
            }
        }
        for i in 0..N {
            let mut rest = weights[i] * damping[i] + targets[i];
            for j in (i + 1..N).chain(0..i) {
                rest -= products[i.min(j)][i.max(j)] * weights[j];
            }
            weights[i] = rest * (one / (products[i][i] + damping[i]));
        }
    }
}
