//! One message for all the vectors that cannot be encoded.

use std::fmt::{self, Write};

use tercet_semq::{ErrorKind, Ids};

use crate::{Error, Float, Input};

const ROWS_SHOWN: usize = 5;

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Null,
    NullAt(usize),
    Length {
        length: usize,
        dim: usize,
    },
    NotFinite(usize, f64),
    /// The norm is zero, or out of binary64's range.
    NoDirection(f64),
    /// The type and the norm of a vector that normalising would mend.
    NotUnit(Float, f64),
}

impl Fault {
    pub fn not_finite<T: Copy + Into<f64>>(vector: &[T]) -> Option<Self> {
        let column = vector.iter().position(|&x| !x.into().is_finite())?;
        Some(Self::NotFinite(column, vector[column].into()))
    }

    pub fn at_row(self, row: u64) -> tercet_semq::Error {
        let error = tercet_semq::Error::new(ErrorKind::InvalidInput, self.to_string()).at_row(row);
        match self {
            Self::NullAt(column) | Self::NotFinite(column, _) => error.at_field(column as u64),
            _ => error,
        }
    }

    fn is_curable(self) -> bool {
        matches!(self, Self::NotUnit(..))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Null => write!(out, "the vector is null"),
            Self::NullAt(column) => write!(out, "coordinate {column} is null"),
            Self::Length { length: 0, .. } => write!(out, "the vector is empty"),
            Self::Length { length, dim } => {
                write!(out, "the vector has {length} values, not {dim}")
            }
            Self::NotFinite(column, value) => write!(out, "coordinate {column} is {value}"),
            Self::NoDirection(norm) => write!(
                out,
                "the norm is {:?}, which cannot be scaled to 1",
                norm as f32
            ),
            Self::NotUnit(Float::F32, norm) => write!(out, "the norm is {:?}", norm as f32),
            Self::NotUnit(float, norm) => write!(out, "it is {float}, with norm {:?}", norm as f32),
        }
    }
}

/// The faults of one batch: their numbers, and the first few of each class by row.
#[derive(Default)]
pub(crate) struct Faults {
    first: Vec<(usize, Fault)>,
    /// Of those that normalising would not mend, and of those that it would.
    counts: [u64; 2],
}

impl Faults {
    pub fn add(&mut self, row: usize, fault: Fault) {
        let count = &mut self.counts[usize::from(fault.is_curable())];
        *count += 1;
        if *count <= ROWS_SHOWN as u64 {
            self.first.push((row, fault));
        }
    }
}

/// The faults of a whole input.
#[derive(Default)]
pub(crate) struct Refusal {
    /// Kept by class, so that a null among a million unscaled rows is still shown.
    shown: [Vec<Error>; 2],
    counts: [u64; 2],
}

impl Refusal {
    pub fn is_empty(&self) -> bool {
        self.counts == [0, 0]
    }

    /// Adds the faults of a batch that starts at `first_row` of `part`.
    pub fn add(&mut self, faults: Faults, part: &Input, first_row: u64, ids: &Ids) {
        self.counts = [0, 1].map(|class| self.counts[class] + faults.counts[class]);
        for (row, fault) in faults.first {
            let shown = &mut self.shown[usize::from(fault.is_curable())];
            if shown.len() < ROWS_SHOWN {
                shown.push(Error {
                    input: Some(part.to_string()),
                    cause: fault.at_row(first_row + row as u64).with_id(ids.get(row)),
                });
            }
        }
    }

    /// The error, whose position is that of the first row shown. `advice` says how to normalise.
    pub fn into_result(self, total: u64, advice: &str) -> Result<(), Error> {
        let mut shown = self.shown.into_iter().flatten();
        let Some(first) = shown.next() else {
            return Ok(());
        };
        let mut message = first.cause.message().to_owned();
        for error in shown {
            let line: &dyn fmt::Display = match error.input == first.input {
                true => &error.cause,
                false => &error,
            };
            let _ = write!(message, "\n  {line}");
        }
        let [broken, curable] = self.counts;
        if broken > 0 {
            let _ = write!(
                message,
                "\n{broken} of {total} vectors cannot be encoded: embed them again, or leave them out"
            );
        }
        if curable > 0 {
            let _ = write!(
                message,
                "\n{curable} of {total} vectors are not float32 of unit length, and are never cast silently: {advice}"
            );
        }
        Err(Error {
            input: first.input,
            cause: first.cause.with_message(message),
        })
    }
}
