//! Which points a reader is asked for.

use crate::{Bounds, Coordinates, Error, Interval, Points, Region, Result, Role, Schema};

/// Conditions that a point must meet. Without any, every point is read; with any, a point whose
/// coordinates are not all finite is not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Query {
    /// Where the point lies.
    pub region: Option<Region>,
    /// When it was measured, by the first column of [`Role::Time`].
    pub time: Option<Interval>,
}

impl Query {
    /// Whether there is no condition.
    pub fn is_everything(&self) -> bool {
        self.region.is_none() && self.time.is_none()
    }
}

/// A query checked against a schema.
#[derive(Clone, Debug)]
pub(crate) struct Filter {
    region: Region,
    time: Option<(usize, Interval)>,
}

impl Filter {
    /// The filter for `query`, or none if every point passes.
    pub fn new(query: &Query, schema: &Schema) -> Result<Option<Self>> {
        let region = match query
            .region
            .map_or(Ok(Region::Box([Interval::ALL; 3])), Region::validated)?
        {
            Region::Box(bounds) => Region::Box(std::array::from_fn(|axis| {
                let Interval { min, max } = bounds[axis];
                let [low, high] =
                    [min, max].map(|bound| meant_by(bound, &schema.coordinates, axis));
                Interval::new(low.min, high.max)
            })),
            region => region,
        };
        let time = match (query.time, schema.find_role(Role::Time)) {
            (None, _) => None,
            (Some(range), _) if range.is_empty() => {
                let Interval { min, max } = range;
                return Err(Error::invalid(format!(
                    "the time runs from {min} to {max}; give the earlier first"
                )));
            }
            (Some(range), Some(column)) => Some((column, range)),
            (Some(_), None) => return Err(Error::invalid("the cloud has no time column to query")),
        };
        Ok((!query.is_everything()).then_some(Self { region, time }))
    }

    /// The column that [`select`](Self::select) needs besides the coordinates.
    pub fn column(&self) -> Option<usize> {
        self.time.map(|(column, _)| column)
    }

    pub fn may_match(&self, bounds: &Bounds, time: Interval) -> bool {
        !bounds.iter().any(|range| range.is_empty())
            && self.region.may_meet(bounds)
            && self.time.is_none_or(|(_, range)| range.meets(time))
    }

    /// The rows of `points` that pass.
    pub fn select(&self, points: &Points, schema: &Schema) -> Vec<u32> {
        let [x, y, z] = std::array::from_fn(|axis| {
            let mut numbers = points.xyz[axis].to_f64();
            numbers
                .iter_mut()
                .for_each(|n| *n = schema.coordinates.real(axis, *n));
            numbers
        });
        let inside = |&row: &u32| {
            let point = [x[row as usize], y[row as usize], z[row as usize]];
            self.region.contains(point) && point.iter().all(|n| n.is_finite())
        };
        let mut rows: Vec<u32> = (0..points.len() as u32).filter(inside).collect();
        if let Some((index, range)) = self.time {
            let (column, times) = (&schema.columns[index], &points.columns[index]);
            rows.retain(|&row| range.contains(column.real(times.get_f64(row as usize))));
        }
        rows
    }
}

/// The computed coordinates that someone who writes `bound` means by it.
///
/// Index 391665132 at scale 0.01 is 3916651.32 to its owner, though the product in binary is a
/// hair above. Likewise the `f32` that prints as 0.1 is a hair above 0.1.
fn meant_by(bound: f64, coordinates: &Coordinates, axis: usize) -> Interval {
    let exact = Interval::new(bound, bound);
    match coordinates {
        Coordinates::Grid { scale, offset } if bound.is_finite() => {
            let noise = 2.0 * f64::EPSILON * (bound.abs() + offset[axis].abs());
            let noise = noise.min(scale[axis].abs() / 4.0);
            Interval::new(bound - noise, bound + noise)
        }
        Coordinates::F32 if (bound as f32).to_string().parse() == Ok(bound) => {
            let single = f64::from(bound as f32);
            exact.union(Interval::new(single, single))
        }
        _ => exact,
    }
}
