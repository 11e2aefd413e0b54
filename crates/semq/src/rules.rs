//! The rules for single values, in plain code. The kernels call these where speed does not matter.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::hint::black_box;

use crate::{Config, Error, ErrorKind, Operator, Result};

/// How far a row's squared norm may be from 1.
pub(crate) const NORM_WINDOW: f64 = 1.0 / 1024.0;

/// The coefficients of t, t³ and t⁵ in the polynomial that stands for atan on `[0, 1]`.
pub(crate) const ATAN: [f64; 3] = [
    0.9947660466480732,
    -0.28543420102605926,
    0.07606631777543432,
];

/// Only round-to-nearest sends three quarters of a step up and one quarter down.
pub(crate) fn check_rounding_mode() -> Result<()> {
    let above_one = |steps: f32| black_box(black_box(1.0f32) + black_box(steps * f32::EPSILON));
    if above_one(0.75) > 1.0 && above_one(0.25) == 1.0 {
        return Ok(());
    }
    let message = "the floating-point rounding mode must be round-to-nearest";
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// Checks that a vector is finite and that its squared norm, summed in index order, is near 1.
pub(crate) fn admit(vector: &[f32]) -> Result<()> {
    if let Some(column) = vector.iter().position(|x| !x.is_finite()) {
        let message = format!("coordinate {column} is {}", vector[column]);
        return Err(Error::invalid(message).at_field(column as u64));
    }
    let normal = vector.iter().filter(|x| x.is_normal());
    let squared = normal.fold(0.0, |sum, &x| sum + f64::from(x) * f64::from(x));
    if (squared - 1.0).abs() <= NORM_WINDOW {
        return Ok(());
    }
    let norm = squared.sqrt() as f32;
    Err(Error::invalid(format!(
        "the norm is {norm}, but vectors must have unit length (0.99952 to 1.00048)"
    )))
}

/// The symbol of `unit` in a packed row.
#[inline]
pub(crate) fn symbol_at(row: &[u8], bits: usize, unit: usize) -> u8 {
    let (byte, shift) = (unit * bits / 8, unit * bits % 8);
    let pair = u16::from_le_bytes([row[byte], row.get(byte + 1).copied().unwrap_or(0)]);
    (pair >> shift & ((1 << bits) - 1)) as u8
}

/// Checks that a packed row holds only symbols of the alphabet, and zeros after them.
pub(crate) fn check_row(config: Config, row: &[u8]) -> Result<()> {
    let (bits, units) = (config.bits_per_unit(), config.units_per_row());
    for unit in 0..units {
        let symbol = symbol_at(row, bits, unit);
        if u32::from(symbol) >= config.alphabet() {
            let message = format!("unit {unit} holds {symbol}, which is not a symbol of {config}");
            return Err(Error::invalid(message).at_field(unit as u64));
        }
    }
    if row[row.len() - 1] & padding_mask(config) != 0 {
        return Err(Error::invalid("the bits after the last unit are not zero"));
    }
    Ok(())
}

/// The bits of a row's last byte that belong to no unit.
pub(crate) fn padding_mask(config: Config) -> u8 {
    match config.units_per_row() * config.bits_per_unit() % 8 {
        0 => 0,
        used => u8::MAX << used,
    }
}

/// The coordinates that `symbol` decodes to. Only phase uses the second.
pub(crate) fn representative(config: Config, symbol: u32) -> [f32; 2] {
    let parameter = f64::from(config.parameter());
    match config.operator() {
        Operator::Orbit if symbol <= 9 => [(f64::from(symbol) / parameter) as f32, 0.0],
        Operator::Orbit => [(-f64::from(symbol - 9) / parameter) as f32, 0.0],
        Operator::Quant => {
            let bin = f64::from(symbol % config.parameter());
            let centre = ((bin + 0.5) * f64::from(config.quant_range()) / parameter) as f32;
            let positive = symbol >= config.parameter();
            [if positive { centre } else { -centre }, 0.0]
        }
        Operator::Phase => direction(-PI + (f64::from(symbol) + 0.5) * TAU / parameter),
    }
}

/// The unit vector to which the encoder gives `angle`.
pub(crate) fn direction(angle: f64) -> [f32; 2] {
    let in_quadrant = angle.abs().min(PI - angle.abs());
    let (x, y) = if in_quadrant <= FRAC_PI_2 / 2.0 {
        (1.0, inverse_atan(in_quadrant))
    } else {
        (inverse_atan(FRAC_PI_2 - in_quadrant), 1.0)
    };
    let length = f64::sqrt(x * x + y * y);
    let x = if angle.abs() > FRAC_PI_2 { -x } else { x };
    let y = if angle < 0.0 { -y } else { y };
    [(x / length) as f32, (y / length) as f32]
}

fn inverse_atan(angle: f64) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..60 {
        let t: f64 = (low + high) / 2.0;
        if ((ATAN[2] * t * t + ATAN[1]) * t * t + ATAN[0]) * t <= angle {
            low = t;
        } else {
            high = t;
        }
    }
    low
}
