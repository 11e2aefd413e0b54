//! Curve keys within one chunk. In curve order, a grid's keys stand for its coordinates.

use fearless_simd::Level;

use super::{
    bits::{BitReader, BitWriter, bit_length},
    simd::{map, vectorised},
};
use crate::{Curve, Scalar, Values, curve::Keys, with_values};

/// The most bits an axis that a 64-bit key holds.
const MAX_DEPTH: u32 = 21;
const STEP: u32 = Keys::<3>::STEP;

/// A cube of grid cells with a curve through it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cube {
    curve: Curve,
    depth: u32,
    corner: [i32; 3],
}

/// Sets `keys` to the points' places along `curve`. Returns their cube if the keys are exact.
pub(super) fn curve_keys(
    level: Level,
    curve: Curve,
    xyz: &[Values; 3],
    cells: &mut [Vec<u32>; 3],
    keys: &mut Vec<u64>,
) -> Option<Cube> {
    let ranges = xyz
        .each_ref()
        .map(|axis| with_values!(axis, numbers => finite_range(numbers)));
    let side = ranges
        .iter()
        .fold(0.0, |side, (low, high)| (high - low).max(side));
    let exact = matches!(xyz[0], Values::I32(_)) && side < f64::from(1 << MAX_DEPTH);
    // An inexact key only has to tell neighbours apart.
    let depth = if exact {
        bit_length(side as u64).next_multiple_of(STEP)
    } else {
        4 * STEP
    };
    let last = f64::from((1u32 << depth) - 1);
    let cells_per_unit = if exact { 1.0 } else { last / side };
    for ((axis, cells), (low, _)) in xyz.iter().zip(&mut *cells).zip(ranges) {
        cells.clear();
        match axis {
            Values::I32(numbers) if exact => {
                cells.extend(numbers.iter().map(|&n| (n - low as i32) as u32))
            }
            _ => {
                let cell = |number: f64| ((number - low) * cells_per_unit).clamp(0.0, last) as u32;
                with_values!(axis, numbers => cells.extend(numbers.iter().map(|n| cell(n.to_f64()))));
            }
        }
    }
    let [xs, ys, zs] = cells;
    keys.resize(xs.len(), 0);
    vectorised!(level, {
        for (key, (&x, (&y, &z))) in keys.iter_mut().zip(xs.iter().zip(ys.iter().zip(&*zs))) {
            *key = Keys::interleave([x, y, z]);
        }
    });
    Keys::<3>::from_morton(curve, keys, depth);
    exact.then(|| Cube {
        curve,
        depth,
        corner: ranges.map(|(low, _)| low as i32),
    })
}

fn finite_range<T: Scalar>(numbers: &[T]) -> (f64, f64) {
    let finite = |number: &&T| number.to_f64().is_finite();
    let Some(&first) = numbers.iter().find(finite) else {
        return (0.0, 0.0);
    };
    let (low, high) = numbers
        .iter()
        .filter(finite)
        .fold((first, first), |(low, high), &number| {
            (
                if number < low { number } else { low },
                if number > high { number } else { high },
            )
        });
    (low.to_f64(), high.to_f64())
}

impl Cube {
    pub(super) fn write(self, out: &mut BitWriter) {
        out.flag(self.curve == Curve::Morton);
        out.bits((self.depth / STEP).into(), 3);
        self.corner
            .iter()
            .for_each(|&corner| out.bits(corner as u64, 32));
    }

    pub(super) fn read(input: &mut BitReader) -> Self {
        Self {
            curve: if input.flag() {
                Curve::Morton
            } else {
                Curve::Hilbert
            },
            depth: input.bits(3) * STEP,
            corner: [(); 3].map(|()| input.bits(32) as i32),
        }
    }

    /// Turns keys on the cube's curve into Morton keys.
    pub(super) fn to_morton(self, keys: &mut [u64]) {
        Keys::<3>::to_morton(self.curve, keys, self.depth);
    }

    /// Sets `numbers` to the grid indices on `axis` of Morton keys, in the order-preserving form.
    pub(super) fn axis(self, level: Level, axis: usize, keys: &[u64], numbers: &mut [u64]) {
        let corner = self.corner[axis] as u32 ^ 1 << 31;
        map(level, keys, numbers, move |_, key| {
            corner.wrapping_add(Keys::<3>::coordinate(key, axis)).into()
        });
    }
}
