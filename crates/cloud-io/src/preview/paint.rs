//! The colours of points.

use tercet_cloud::{Error, Points, Result, Role, Schema};

use super::sample::Dot;
use super::{Color, spread};

const HEIGHTS: [u32; 6] = [0x3b5fc0, 0x2fa3c9, 0x4fc48a, 0xc5dd54, 0xf7b549, 0xee6a4a];
const INTENSITIES: [u32; 2] = [0x3c3f48, 0xffffff];
/// The ASPRS classes from 0: ground is brown, plants green, buildings red and water blue.
const CLASSES: [u32; 19] = [
    0xa8adb5, 0xb9bec6, 0xc9a26b, 0xb5dd7c, 0x74c45c, 0x3f9e50, 0xe0654f, 0xe055d0, 0xf0d060,
    0x4d94e8, 0x9c7ad1, 0x7d8590, 0xe8e0a0, 0xf2c230, 0xf7e04a, 0xe88a2e, 0xd0a0e0, 0x5fd0cc,
    0xff70a8,
];
/// The constant spherical harmonic, which scales the colour of a Gaussian splat.
const HARMONIC: f32 = 0.282_094_8;

/// The columns that give the colour.
pub(super) enum Paint {
    Channels([usize; 3]),
    Packed(usize),
    Splat([usize; 3]),
    Height,
    Intensity(usize),
    /// With the bits of the number that are the class.
    Class(usize, u64),
}

fn channels(rgb: u32) -> [f32; 3] {
    [16, 8, 0].map(|shift| f32::from((rgb >> shift) as u8) / 255.0)
}

impl Paint {
    pub fn new(schema: &Schema, color: Option<Color>) -> Result<Self> {
        let all = |[a, b, c]: [Option<usize>; 3]| Some([a?, b?, c?]);
        let packed = schema
            .find_role(Role::PackedColor)
            .filter(|&index| schema.columns[index].kind.size() == 4);
        let rgb = all([Role::Red, Role::Green, Role::Blue].map(|role| schema.find_role(role)))
            .map(Self::Channels)
            .or(packed.map(Self::Packed))
            .or(all(["f_dc_0", "f_dc_1", "f_dc_2"].map(|name| schema.find(name))).map(Self::Splat));
        let class = |index: usize| {
            let field = schema.columns[index].fields.first();
            Self::Class(index, field.map_or(u64::MAX, |field| (1 << field.bits) - 1))
        };
        let (paint, name) = match color {
            None => return Ok(rgb.unwrap_or(Self::Height)),
            Some(Color::Height) => return Ok(Self::Height),
            Some(Color::Rgb) => (rgb, "red, green and blue"),
            Some(Color::Intensity) => (
                schema.find_role(Role::Intensity).map(Self::Intensity),
                "intensity",
            ),
            Some(Color::Class) => (schema.find_role(Role::Class).map(class), "classification"),
        };
        paint.ok_or_else(|| Error::invalid(format!("the cloud has no {name} to colour it by")))
    }

    /// The shade of point `row`, before [`finish`](Self::finish).
    pub fn read(&self, points: &Points, row: usize) -> [f32; 3] {
        let number = |column: usize| points.columns[column].get_f64(row) as f32;
        match *self {
            Self::Channels(columns) => columns.map(number),
            Self::Packed(column) => {
                [2, 1, 0].map(|byte| points.columns[column].as_bytes()[4 * row + byte].into())
            }
            Self::Splat(columns) => {
                columns.map(|column| (0.5 + HARMONIC * number(column)).clamp(0.0, 1.0))
            }
            Self::Height => [0.0; 3],
            Self::Intensity(column) => [number(column); 3],
            Self::Class(column, mask) => {
                channels(CLASSES[(number(column) as u64 & mask) as usize % CLASSES.len()])
            }
        }
    }

    /// Turns shades into colours from 0 to 1. With `may_fall_back`, one plain colour gives way.
    pub fn finish(&self, dots: &mut [Dot], may_fall_back: bool) {
        match self {
            Self::Class(..) => {}
            Self::Height => ramp(dots, &HEIGHTS, |dot| dot.place[2]),
            Self::Intensity(_) => ramp(dots, &INTENSITIES, |dot| dot.shade[0]),
            _ if may_fall_back && dots.iter().all(|dot| dot.shade == dots[0].shade) => {
                Self::Height.finish(dots, false)
            }
            _ => {
                // Files disagree on what full brightness is, so the brightest points say.
                let (_, full) = spread(
                    dots.iter()
                        .map(|dot| dot.shade.into_iter().fold(0.0, f32::max)),
                    0.005,
                );
                let gain = 1.0 / full.max(1e-6);
                dots.iter_mut()
                    .for_each(|dot| dot.shade = dot.shade.map(|level| (level * gain).min(1.0)));
            }
        }
    }
}

fn ramp(dots: &mut [Dot], stops: &[u32], value: fn(&Dot) -> f32) {
    let (low, high) = spread(dots.iter().map(value), 0.01);
    for dot in dots {
        let share = if high > low {
            ((value(dot) - low) / (high - low)).clamp(0.0, 1.0)
        } else {
            0.5
        };
        let along = share * (stops.len() - 1) as f32;
        let index = (along as usize).min(stops.len() - 2);
        let (from, to) = (channels(stops[index]), channels(stops[index + 1]));
        dot.shade = std::array::from_fn(|channel| {
            from[channel] + (to[channel] - from[channel]) * (along - index as f32)
        });
    }
}
