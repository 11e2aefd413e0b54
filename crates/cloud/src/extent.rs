//! Where in space and time a set of points lies.

use std::ops::Sub;

use crate::{Coordinates, Points, Role, Scalar, Schema, Values, with_values};

/// A closed range of numbers. It is empty when `min` is above `max`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The least number in the range.
    pub min: f64,
    /// The greatest number in the range.
    pub max: f64,
}

impl Interval {
    /// The range that holds no number.
    pub const EMPTY: Self = Self {
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
    };
    /// The range that holds every number.
    pub const ALL: Self = Self {
        min: f64::NEG_INFINITY,
        max: f64::INFINITY,
    };

    /// The numbers from `min` to `max`, both included.
    pub const fn new(min: f64, max: f64) -> Self {
        Self { min, max }
    }

    /// Whether the range holds no number.
    pub fn is_empty(self) -> bool {
        !self.contains(self.min)
    }

    /// Whether `number` is in the range.
    #[inline]
    pub fn contains(self, number: f64) -> bool {
        (self.min <= number) & (number <= self.max)
    }

    /// Whether the two ranges share a number.
    pub(crate) fn meets(self, other: Self) -> bool {
        !self.is_empty() && !other.is_empty() && self.min <= other.max && other.min <= self.max
    }

    /// The least range that holds both. A bound that is NaN in `other` is ignored.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        // `f64::min` may return either zero, and these numbers are written to files.
        Self {
            min: if other.min < self.min {
                other.min
            } else {
                self.min
            },
            max: if other.max > self.max {
                other.max
            } else {
                self.max
            },
        }
    }

    /// The image under a function that never changes direction.
    pub(crate) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        if self.is_empty() {
            return Self::EMPTY;
        }
        let ends = [self.min, self.max].map(function);
        Self::of(ends.into_iter())
    }

    fn of(numbers: impl Iterator<Item = f64>) -> Self {
        let range = numbers.fold(Self::EMPTY, |range, n| range.union(Self::new(n, n)));
        // Adding zero turns -0 into 0, so the order of the numbers does not show.
        Self::new(range.min + 0.0, range.max + 0.0)
    }
}

/// An axis-aligned box: the ranges of x, y and z.
pub type Bounds = [Interval; 3];

impl Points {
    /// The least box, in real coordinates, around the points whose coordinates are all finite.
    pub fn bounds(&self, coordinates: &Coordinates) -> Bounds {
        real_bounds(stored_bounds(self), coordinates)
    }
}

/// The box of some points in their stored numbers, and the range of their real times.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Extent {
    pub stored: Bounds,
    pub time: Interval,
}

impl Extent {
    pub const EMPTY: Self = Self {
        stored: [Interval::EMPTY; 3],
        time: Interval::EMPTY,
    };

    pub fn of(points: &Points, schema: &Schema) -> Self {
        let time = schema
            .find_role(Role::Time)
            .map_or(Interval::EMPTY, |index| {
                let range = with_values!(&points.columns[index], numbers => range_of(numbers));
                range.map(|time| schema.columns[index].real(time))
            });
        Self {
            stored: stored_bounds(points),
            time,
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            stored: std::array::from_fn(|axis| self.stored[axis].union(other.stored[axis])),
            time: self.time.union(other.time),
        }
    }

    pub fn bounds(&self, coordinates: &Coordinates) -> Bounds {
        real_bounds(self.stored, coordinates)
    }
}

fn real_bounds(stored: Bounds, coordinates: &Coordinates) -> Bounds {
    std::array::from_fn(|axis| stored[axis].map(|number| coordinates.real(axis, number)))
}

/// The range of the numbers that are not NaN.
fn range_of<T: Scalar>(numbers: &[T]) -> Interval {
    const LANES: usize = 16;
    let Some(&first) = numbers.iter().find(|n| !n.to_f64().is_nan()) else {
        return Interval::EMPTY;
    };
    // Independent lanes let the compiler vectorise comparisons that it may not reorder.
    let (mut least, mut greatest) = ([first; LANES], [first; LANES]);
    let (groups, rest) = numbers.as_chunks::<LANES>();
    for group in groups {
        for lane in 0..LANES {
            least[lane] = if group[lane] < least[lane] {
                group[lane]
            } else {
                least[lane]
            };
            greatest[lane] = if group[lane] > greatest[lane] {
                group[lane]
            } else {
                greatest[lane]
            };
        }
    }
    Interval::of(
        least
            .iter()
            .chain(&greatest)
            .chain(rest)
            .map(|n| n.to_f64()),
    )
}

fn stored_bounds(points: &Points) -> Bounds {
    fn all_finite<T: Scalar>(numbers: &[T]) -> bool {
        !T::TYPE.is_float()
            || numbers
                .iter()
                .fold(true, |all, n| all & n.to_f64().is_finite())
    }
    if points
        .xyz
        .iter()
        .all(|axis| with_values!(axis, numbers => all_finite(numbers)))
    {
        return points
            .xyz
            .each_ref()
            .map(|axis| with_values!(axis, numbers => range_of(numbers)));
    }
    match &points.xyz {
        [Values::F32(x), Values::F32(y), Values::F32(z)] => finite_bounds([x, y, z]),
        _ => finite_bounds(
            points
                .xyz
                .each_ref()
                .map(Values::to_f64)
                .each_ref()
                .map(Vec::as_slice),
        ),
    }
}

#[expect(
    clippy::eq_op,
    reason = "a number less itself is 0 if it is finite, and otherwise NaN"
)]
fn finite_bounds<T: Scalar + Sub<Output = T>>(axes @ [xs, ys, zs]: [&[T]; 3]) -> Bounds {
    let points = xs.iter().zip(ys).zip(zs);
    let spoilers = Vec::from_iter(points.map(|((&x, &y), &z)| (x - x) - (y - y) - (z - z)));
    axes.map(|axis| {
        range_of(&Vec::from_iter(
            axis.iter()
                .zip(&spoilers)
                .map(|(&number, &spoiler)| number - spoiler),
        ))
    })
}
