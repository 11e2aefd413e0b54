//! Which models are worth trying for each kind of column. The decoder knows nothing of this.

use super::{
    predict::{
        MAX_INPUTS, Predictor,
        Predictor::{Follow, Nothing, Previous},
    },
    search::{Candidates, Nature},
    traces::{
        Source,
        Source::{Clock, Last, Returns, SecondLast, ThirdLast, X, Y, Z},
    },
};
use crate::{Role, Type};

#[derive(Clone, Copy)]
pub(super) struct Hints<'a> {
    pub(super) candidates: Candidates<'a>,
    /// Whether to look for few distinct values, or few distinct steps.
    pub(super) palette: bool,
    /// Whether the values may be names and not quantities.
    pub(super) labels: bool,
    /// Whether the values may run on like a clock.
    pub(super) steps: bool,
}

/// A fit to the moves of `inputs`, where `None` is a steady drift.
pub(super) const fn linear<const N: usize>(memory: u32, inputs: [Option<Source>; N]) -> Predictor {
    let mut all = [None; MAX_INPUTS];
    all.split_at_mut(N).0.copy_from_slice(&inputs);
    Predictor::Linear {
        memory,
        count: N,
        inputs: all,
    }
}

const fn mean(memory: u32) -> Predictor {
    Predictor::Mean {
        memory,
        by_return: false,
    }
}

pub(super) const fn mean_by_return(memory: u32) -> Predictor {
    Predictor::Mean {
        memory,
        by_return: true,
    }
}

const FROM_LAST: Predictor = linear(5, [Some(Last)]);
const FROM_LAST_TWO: Predictor = linear(5, [Some(Last), Some(SecondLast)]);
const FROM_LAST_THREE: Predictor = linear(5, [Some(Last), Some(SecondLast), Some(ThirdLast)]);
const FROM_HEIGHT: Predictor = linear(4, [Some(Z)]);
const FROM_PLACE: Predictor = linear(4, [Some(X), Some(Y), Some(Z)]);
const FROM_SWEEP: Predictor = linear(4, [Some(Clock), Some(X), Some(Y)]);

impl<'a> Hints<'a> {
    pub(super) const fn quantity(predictors: &'a [Predictor], sides: &'a [Source]) -> Self {
        let candidates = Candidates {
            nature: Nature::Unsigned,
            predictors,
            sides,
        };
        Self {
            candidates,
            palette: true,
            labels: false,
            steps: false,
        }
    }

    const fn label(predictors: &'a [Predictor], sides: &'a [Source]) -> Self {
        Self {
            labels: true,
            ..Self::quantity(predictors, sides)
        }
    }

    pub(super) const CORRECTIONS: Self = Self::label(&[Previous, mean(4)], &[]);
    pub(super) const DEPTH: Self = Self::quantity(&[Previous, mean(1)], &[]);
    pub(super) const PIXELS: Self = Self {
        palette: false,
        ..Self::quantity(&[Previous], &[])
    };
    pub(super) const KEYS: Self = Self {
        palette: false,
        steps: true,
        ..Self::quantity(&[Previous], &[])
    };

    const RETURNS: Self = Self::label(&[Nothing], &[]);
    const TIME: Self = Self {
        steps: true,
        ..Self::quantity(&[Previous, linear(4, [None]), mean(3)], &[Returns])
    };
    const CLASS: Self = Self::label(&[Previous], &[Returns, Z]);
    const ANGLE: Self = Self::quantity(&[Previous, FROM_SWEEP, FROM_PLACE], &[Clock, Z]);
    const RED: Self = Self::quantity(&[Previous, mean(1), mean(3)], &[Returns, X, Z]);
    const COLOR: Self =
        Self::quantity(&[Previous, Follow(Last), FROM_LAST, FROM_LAST_TWO], &[Last]);
    const INTENSITY: Self = Self::quantity(
        &[
            Previous,
            mean(1),
            mean(3),
            mean_by_return(0),
            mean_by_return(1),
            mean_by_return(3),
            FROM_LAST_THREE,
        ],
        &[Returns, Z, Last],
    );
    const OTHER: Self = Self::label(
        &[
            Previous,
            mean(1),
            mean(4),
            mean_by_return(1),
            FROM_HEIGHT,
            FROM_PLACE,
            FROM_LAST,
            FROM_LAST_THREE,
        ],
        &[Returns, Z, Last],
    );

    pub(super) fn of(role: Role, kind: Type) -> Self {
        match role {
            Role::Returns3 | Role::Returns4 => Self::RETURNS,
            Role::Time => Self::TIME,
            Role::Class => Self::CLASS,
            Role::ScanAngle => Self::ANGLE,
            Role::Red => Self::RED,
            Role::Green | Role::Blue | Role::Infrared => Self::COLOR,
            Role::Intensity => Self::INTENSITY,
            _ => Self {
                steps: kind.size() == 8,
                ..Self::OTHER
            },
        }
    }
}
