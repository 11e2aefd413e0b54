//! A batch of points, held column by column.

use std::ops::Range;

use crate::values::same_type;
use crate::{Error, Result, Run, Schema, Values, with_values};

/// A batch of points, held column by column in the order and types of a [`Schema`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Points {
    /// The three axes, as the schema's [`Coordinates`](crate::Coordinates) hold them.
    pub xyz: [Values; 3],
    /// One entry for each of the schema's columns.
    pub columns: Vec<Values>,
}

impl Points {
    /// No points yet, in the types of `schema`.
    pub fn new(schema: &Schema) -> Self {
        Self {
            xyz: std::array::from_fn(|_| Values::new(schema.coordinates.kind())),
            columns: schema.columns.iter().map(|c| Values::new(c.kind)).collect(),
        }
    }

    /// How many points there are.
    pub fn len(&self) -> usize {
        self.xyz[0].len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The three axes, then the columns.
    pub fn iter(&self) -> impl Iterator<Item = &Values> {
        self.xyz.iter().chain(&self.columns)
    }

    /// The three axes, then the columns, mutably.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Values> {
        self.xyz.iter_mut().chain(&mut self.columns)
    }

    /// Cuts to `len` points or pads with zeros, keeping the allocations.
    pub fn resize(&mut self, len: usize) {
        self.iter_mut().for_each(|values| values.resize(len));
    }

    /// Removes every point, keeping the allocations.
    pub fn clear(&mut self) {
        self.resize(0);
    }

    /// Appends a range of `other`.
    ///
    /// # Panics
    /// If the types differ or the range is out of bounds.
    pub fn extend_from(&mut self, other: &Self, rows: Range<usize>) {
        for (into, from) in self.iter_mut().zip(other.iter()) {
            into.extend_from(from, rows.clone());
        }
    }

    /// Appends the points of `other` at `rows`.
    ///
    /// # Panics
    /// If the types differ or a row is out of bounds.
    pub fn extend_rows(&mut self, other: &Self, rows: &[u32]) {
        for (into, from) in self.iter_mut().zip(other.iter()) {
            into.extend_rows(from, rows);
        }
    }

    /// Replaces these points with those of `other` at `runs`, counted from row `first`.
    pub(crate) fn gather(&mut self, other: &Self, first: usize, runs: &[Run]) {
        fn gather<T: Copy>(from: &[T], runs: &[Run], into: &mut Vec<T>) {
            into.clear();
            for run in runs {
                match &from[run.rows()] {
                    [number] => into.push(*number),
                    numbers => into.extend_from_slice(numbers),
                }
            }
        }
        for (into, from) in self.iter_mut().zip(other.iter()) {
            with_values!(into, numbers => gather(&same_type(from)[first..], runs, numbers));
        }
    }

    /// The real coordinates of point `row`.
    #[inline]
    pub fn position(&self, schema: &Schema, row: usize) -> [f64; 3] {
        std::array::from_fn(|axis| schema.coordinates.real(axis, self.xyz[axis].get_f64(row)))
    }

    /// Checks that every axis and column has the type that `schema` gives it, and one length.
    pub fn validate(&self, schema: &Schema) -> Result<()> {
        let (found, expected) = (self.columns.len(), schema.columns.len());
        if found != expected {
            let message = format!("the points have {found} columns, the schema {expected}");
            return Err(Error::invalid(message));
        }
        let axes = ["x", "y", "z"].map(|name| (name, schema.coordinates.kind()));
        let columns = schema.columns.iter().map(|c| (c.name.as_str(), c.kind));
        for (values, (name, kind)) in self.iter().zip(axes.into_iter().chain(columns)) {
            if values.kind() != kind {
                let message = format!("{name:?} holds {}, the schema says {kind}", values.kind());
                return Err(Error::invalid(message));
            }
            if values.len() != self.len() {
                let message = format!("{name:?} has {} values, x has {}", values.len(), self.len());
                return Err(Error::invalid(message));
            }
        }
        Ok(())
    }
}
