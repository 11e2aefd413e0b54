//! Puts float coordinates on the integer grid that LAS requires.

use tercet_cloud::{Coordinates, Points, Result, Type, Values};

use crate::notes::{Notes, lossy};

/// Millimetres at least, though the first points may need less, since later ones may not.
const DECIMALS_TO_TRY: [i32; 10] = [3, 4, 5, 6, 7, 8, 9, 2, 1, 0];

/// The index of the grid line nearest to `real`, if it has one.
pub(crate) fn nearest_index(real: f64, scale: f64, offset: f64) -> Option<i32> {
    let index = ((real - offset) / scale).round();
    (f64::from(i32::MIN)..=f64::from(i32::MAX))
        .contains(&index)
        .then_some(index as i32)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    scale: f64,
    offset: [f64; 3],
    /// Whether the floats were rounded to this very grid, so that its lines are their true values.
    is_native: bool,
}

impl Grid {
    /// The coarsest decimal grid that holds `first` exactly, or else a fine one with room to spare.
    pub fn choose(first: &Points, coordinates: &Coordinates, precision: Option<f64>) -> Self {
        let bounds = first.bounds(coordinates);
        let with_scale = |scale: f64| {
            let centre = |min: f64, max: f64| {
                ((min / 2.0 + max / 2.0) / (1e6 * scale)).round() * (1e6 * scale) + 0.0
            };
            let offset = bounds.map(|range| {
                if range.is_empty() {
                    0.0
                } else {
                    centre(range.min, range.max)
                }
            });
            Self {
                scale,
                offset,
                is_native: precision.is_some(),
            }
        };
        if let Some(step) = precision {
            return with_scale(step);
        }
        let decimal = |decimals: i32| with_scale(1.0 / 10f64.powi(decimals));
        let extent = bounds
            .iter()
            .map(|range| range.max - range.min)
            .fold(1.0, f64::max);
        let holds_first = |grid: &Self| {
            (0..3).all(|axis| {
                grid.indices(axis, &first.xyz[axis])
                    .all(|found| matches!(found, Some((_, true))))
            })
        };
        let roomy = (-9..=9)
            .rev()
            .find(|&decimals| extent * 10f64.powi(decimals) < if decimals > 3 { 1e8 } else { 2e9 });
        DECIMALS_TO_TRY
            .map(decimal)
            .into_iter()
            .find(holds_first)
            .unwrap_or(decimal(roomy.unwrap_or(0)))
    }

    pub fn coordinates(&self) -> Coordinates {
        Coordinates::Grid {
            scale: [self.scale; 3],
            offset: self.offset,
        }
    }

    /// Each number's index, if it has one, and whether that gives the number back.
    fn indices(&self, axis: usize, numbers: &Values) -> impl Iterator<Item = Option<(i32, bool)>> {
        let (
            Self {
                scale, is_native, ..
            },
            offset,
            is_single,
        ) = (*self, self.offset[axis], numbers.kind() == Type::F32);
        numbers.to_f64().into_iter().map(move |real| {
            let index = nearest_index(real, scale, offset)?;
            let line = f64::from(index) * scale + offset;
            let is_same = if is_single {
                line as f32 == real as f32
            } else {
                (line - real).abs() <= f64::EPSILON * (real.abs() + 2.0 * offset.abs())
            };
            Some((index, is_same || is_native))
        })
    }

    /// Replaces the floats of `points` by indices, and notes what that lost. `first_row` is the
    /// number of the first point, for messages.
    pub fn apply(&self, points: &mut Points, first_row: u64, notes: &mut Notes) -> Result<()> {
        let mut is_kept = vec![true; points.len()];
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let mut indices = Vec::with_capacity(points.len());
            let mut is_exact = true;
            for (row, found) in self.indices(axis, &points.xyz[axis]).enumerate() {
                if !matches!(found, Some((_, true))) && !notes.accept_loss {
                    let (real, row, scale) = (
                        points.xyz[axis].get_f64(row),
                        first_row + row as u64,
                        self.scale,
                    );
                    return Err(lossy(format!(
                        "LAS holds coordinates as 32-bit multiples of a step, here {scale}, and {name} = {real} of point {row} is not one"
                    )));
                }
                is_kept[row] &= found.is_some();
                is_exact &= found.is_none_or(|(_, is_same)| is_same);
                indices.push(found.map_or(0, |(index, _)| index));
            }
            points.xyz[axis] = indices.into();
            if !is_exact {
                notes.add(format!("coordinates were rounded to {}", self.scale));
            }
        }
        if is_kept.contains(&false) {
            notes.add(
                "points that are not finite or lie beyond the 32-bit grid were left out".into(),
            );
            let (rows, all): (Vec<u32>, _) = (
                (0..points.len() as u32)
                    .filter(|&row| is_kept[row as usize])
                    .collect(),
                points.clone(),
            );
            points.clear();
            points.extend_rows(&all, &rows);
        }
        Ok(())
    }
}
