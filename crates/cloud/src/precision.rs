//! The bounded profile: coordinates kept within half a step.

use crate::{Bounds, Coordinates, Error, ErrorKind, Points, Result, Scalar, Type, Values};

/// Replaces an integer grid by one whose step is a whole multiple of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Coarsening {
    factors: [i64; 3],
    pub coordinates: Coordinates,
}

impl Coarsening {
    pub fn new(scale: [f64; 3], offset: [f64; 3], step: f64) -> Self {
        // 0.03 / 0.01 is just under 3 in binary, and the user means 3.
        const SLACK: f64 = 1e-12;
        let factors =
            scale.map(|scale| ((step / scale.abs() * (1.0 + SLACK)) as i64).clamp(1, 1 << 32));
        let scale = std::array::from_fn(|axis| match scale[axis] * factors[axis] as f64 {
            coarse if factors[axis] > 1 && (coarse - step).abs() <= 2.0 * f64::EPSILON * step => {
                step
            }
            coarse => coarse,
        });
        Self {
            factors,
            coordinates: Coordinates::Grid { scale, offset },
        }
    }

    pub fn apply(&self, chunk: &mut Points) {
        for (axis, factor) in chunk.xyz.iter_mut().zip(self.factors) {
            for index in i32::vec_mut(axis).expect("a grid has i32 indices") {
                *index = (i64::from(*index) + factor / 2).div_euclid(factor) as i32;
            }
        }
    }
}

/// Holds float coordinates as indices on a grid, plus one byte a point of corrections.
///
/// Rounding a grid line to the float's own type can move it just past half a step from the
/// original, and the grid has no place for NaN or infinity. The byte has one base-6 digit per
/// axis for these cases, and is nearly always zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Snapping {
    pub step: f64,
    /// The grid line that index 0 stands for.
    pub origin: [i64; 3],
}

const EXACT: u8 = 0;
const NEXT_UP: u8 = 1;
const NEXT_DOWN: u8 = 2;
const NAN: u8 = 3;
const INFINITY: u8 = 4;
const NEG_INFINITY: u8 = 5;
const DIGITS: [u8; 3] = [1, 6, 36];

/// Past 2^52 a float cannot count grid lines.
pub(crate) const MAX_ORIGIN: i64 = 1 << 52;

trait Float: Scalar {
    fn nearest(number: f64) -> Self;
    fn corrected(self, digit: u8) -> Self;
}

macro_rules! float {
    ($($float:ident),*) => {$(
        impl Float for $float {
            #[inline]
            fn nearest(number: f64) -> Self {
                number as $float
            }

            #[inline]
            fn corrected(self, digit: u8) -> Self {
                match digit {
                    EXACT => self,
                    NEXT_UP => self.next_up(),
                    NEXT_DOWN => self.next_down(),
                    NAN => Self::NAN,
                    INFINITY => Self::INFINITY,
                    _ => Self::NEG_INFINITY,
                }
            }
        }
    )*};
}

float!(f32, f64);

/// The lines of one axis.
#[derive(Clone, Copy)]
struct Lines {
    origin: f64,
    step: f64,
    /// Lines per unit, if whole: 3 / 10 is the float written 0.3, and 3 * 0.1 is not.
    per_unit: Option<f64>,
}

impl Lines {
    #[inline]
    fn at<T: Float>(self, index: i32) -> T {
        let line = f64::from(index) + self.origin;
        T::nearest(
            self.per_unit
                .map_or(line * self.step, |per_unit| line / per_unit),
        )
    }

    /// The index and correction that come back within half a step of the finite `number`.
    #[inline]
    fn locate<T: Float>(self, number: f64) -> Option<(i32, u8)> {
        let steps = number / self.step - self.origin;
        let nearest = i32::try_from((steps + 0.5_f64.copysign(steps)) as i64).ok()?;
        let is_close = |&(index, digit): &(i32, u8)| {
            (self.at::<T>(index).corrected(digit).to_f64() - number).abs() <= self.step / 2.0
        };
        if is_close(&(nearest, EXACT)) {
            return Some((nearest, EXACT));
        }
        let indices = [
            nearest,
            nearest.saturating_sub(1),
            nearest.saturating_add(1),
        ];
        let with = |digit| indices.map(|index| (index, digit));
        [EXACT, NEXT_UP, NEXT_DOWN]
            .into_iter()
            .flat_map(with)
            .find(is_close)
    }
}

impl Snapping {
    /// A grid that suits a cloud whose first points lie in `bounds`.
    pub fn new(step: f64, bounds: Bounds) -> Self {
        let origin = bounds.map(|range| {
            let (low, high) = (range.min / step, range.max / step);
            if range.is_empty() || (low > -1e6 && high < 1e6) {
                return 0;
            }
            ((low / 2.0 + high / 2.0).ceil() as i64).clamp(-MAX_ORIGIN, MAX_ORIGIN)
        });
        Self { step, origin }
    }

    /// The grid as the chunk codec sees it.
    pub fn coordinates(&self) -> Coordinates {
        let offset = self.origin.map(|origin| origin as f64 * self.step);
        Coordinates::Grid {
            scale: [self.step; 3],
            offset,
        }
    }

    fn lines(&self, axis: usize) -> Lines {
        let per_unit = (1.0 / self.step).round();
        Lines {
            origin: self.origin[axis] as f64,
            step: self.step,
            per_unit: (1.0 / per_unit == self.step).then_some(per_unit),
        }
    }

    /// Writes the indices of `floats` to the axes of `stored` and the corrections to its last
    /// column, and moves `floats` to where a reader will find them.
    pub fn snap(&self, floats: &mut [Values; 3], stored: &mut Points) -> Result<()> {
        let corrections = stored
            .columns
            .last_mut()
            .expect("the corrections are stored");
        corrections.resize(0);
        corrections.resize(floats[0].len());
        for (axis, (floats, indices)) in floats.iter_mut().zip(&mut stored.xyz).enumerate() {
            let indices = i32::vec_mut(indices).expect("a grid has i32 indices");
            let corrections = corrections.as_bytes_mut();
            match floats.kind() {
                Type::F32 => self.snap_axis::<f32>(axis, floats, indices, corrections)?,
                _ => self.snap_axis::<f64>(axis, floats, indices, corrections)?,
            }
        }
        self.restore(stored, floats)
    }

    fn snap_axis<T: Float>(
        &self,
        axis: usize,
        floats: &Values,
        indices: &mut Vec<i32>,
        corrections: &mut [u8],
    ) -> Result<()> {
        let (lines, floats) = (
            self.lines(axis),
            T::slice(floats).expect("the type was matched"),
        );
        indices.resize(floats.len(), 0);
        // A hole repeats the index before it, which costs the least.
        let first = floats
            .iter()
            .find_map(|n| Some(n.to_f64()).filter(|n| n.is_finite()));
        let mut index = first
            .and_then(|n| lines.locate::<T>(n))
            .map_or(0, |found| found.0);
        for ((number, slot), correction) in floats.iter().zip(indices).zip(corrections) {
            let digit;
            (index, digit) = match number.to_f64() {
                n if n.is_finite() => lines.locate::<T>(n).ok_or_else(|| self.too_fine(axis, n))?,
                f64::INFINITY => (index, INFINITY),
                f64::NEG_INFINITY => (index, NEG_INFINITY),
                _ => (index, NAN),
            };
            *slot = index;
            *correction += digit * DIGITS[axis];
        }
        Ok(())
    }

    fn too_fine(&self, axis: usize, number: f64) -> Error {
        let (name, step) = (["x", "y", "z"][axis], self.step);
        let message = format!(
            "{name} = {number:?} is out of reach at precision {step:?}: a cloud can span at most \
             2^32 steps, centred on its first points; choose a larger step"
        );
        Error::new(ErrorKind::Limit, message)
    }

    /// The inverse of [`snap`](Self::snap).
    pub fn restore(&self, stored: &Points, floats: &mut [Values; 3]) -> Result<()> {
        fn restore_axis<T: Float>(
            lines: Lines,
            indices: &[i32],
            digits: impl Iterator<Item = u8>,
            floats: &mut Vec<T>,
        ) {
            floats.clear();
            floats.extend(indices.iter().map(|&index| lines.at::<T>(index)));
            for (number, digit) in floats.iter_mut().zip(digits) {
                *number = number.corrected(digit);
            }
        }
        let corrections = stored
            .columns
            .last()
            .expect("the corrections are stored")
            .as_bytes();
        let corrections = match corrections.iter().fold(0, |most, &byte| most.max(byte)) {
            0 => &[],
            1..216 => corrections,
            byte => {
                return Err(Error::corrupt(format!(
                    "{byte} is not a coordinate correction"
                )));
            }
        };
        for (axis, (floats, indices)) in floats.iter_mut().zip(&stored.xyz).enumerate() {
            let indices = i32::slice(indices).expect("a grid has i32 indices");
            let digit = |&byte: &u8| {
                if byte == 0 {
                    EXACT
                } else {
                    byte / DIGITS[axis] % 6
                }
            };
            let digits = corrections.iter().map(digit);
            match floats {
                Values::F32(floats) => restore_axis(self.lines(axis), indices, digits, floats),
                Values::F64(floats) => restore_axis(self.lines(axis), indices, digits, floats),
                _ => unreachable!("only float coordinates are snapped"),
            }
        }
        Ok(())
    }
}
