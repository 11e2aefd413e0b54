//! Generated clouds, each made to need some of the models. They are the same on every platform.

use fastrand::Rng;

use crate::{Column, Coordinates, Points, Role, Scalar, Scaling, Schema, Values};

pub(super) struct Cloud {
    pub(super) schema: Schema,
    pub(super) points: Points,
}

const GRID: Coordinates = Coordinates::Grid {
    scale: [0.01; 3],
    offset: [500_000.0, 4_100_000.0, 0.0],
};

impl Cloud {
    fn new<T: Scalar>(coordinates: Coordinates, xyz: &[[T; 3]]) -> Self
    where
        Values: From<Vec<T>>,
    {
        let xyz = [0, 1, 2].map(|axis| Values::from(xyz.iter().map(|point| point[axis]).collect()));
        Self {
            schema: Schema::new(coordinates, Vec::new()),
            points: Points {
                xyz,
                columns: Vec::new(),
            },
        }
    }

    fn with<T: Scalar>(mut self, name: &str, role: Role, value: impl FnMut(usize) -> T) -> Self
    where
        Values: From<Vec<T>>,
    {
        self.schema
            .columns
            .push(Column::new(name, T::TYPE).with_role(role));
        self.points
            .columns
            .push(Values::from((0..self.points.len()).map(value).collect()));
        self
    }

    fn reordered(self, rows: &[u32]) -> Self {
        let mut points = Points::new(&self.schema);
        points.extend_rows(&self.points, rows);
        Self { points, ..self }
    }

    pub(super) fn shuffled(self) -> Self {
        let mut rng = Rng::with_seed(5);
        let mut rows = Vec::from_iter(0..self.points.len() as u32);
        rows.sort_by_cached_key(|_| rng.u32(..));
        self.reordered(&rows)
    }

    pub(super) fn with_curvature(mut self) -> Self {
        for (index, name) in ["xx", "xy", "xz", "yy", "yz", "zz"].into_iter().enumerate() {
            self = self.with(name, Role::Curvature, |i| {
                triangle((i * (index + 1)) as i32, 90) - 20
            });
            self.schema.columns.last_mut().unwrap().scaling = Some(Scaling {
                scale: 1e-4,
                offset: 0.0,
            });
        }
        self
    }

    /// The two halves merged unevenly, as two decks of cards are.
    pub(super) fn riffled(self) -> Self {
        let (mut rng, half) = (Rng::with_seed(5), self.points.len().div_ceil(2) as u32);
        let (mut rows, mut place) = (Vec::from_iter(0..self.points.len() as u32), 0);
        let next = |&row: &u32| {
            place = if row == half {
                0
            } else {
                place + rng.u32(1..40)
            };
            place
        };
        let places = Vec::from_iter(rows.iter().map(next));
        rows.sort_by_key(|&row| places[row as usize]);
        self.reordered(&rows)
    }
}

/// Goes from 0 to `period / 2` and back.
fn triangle(at: i32, period: i32) -> i32 {
    (at.rem_euclid(period) - period / 2).abs()
}

/// A forest from the air: a zigzag of slanted pulses with up to three returns, and colour.
pub(super) fn airborne(count: usize) -> Cloud {
    let mut rng = Rng::with_seed(6);
    let (mut xyz, mut echoes) = (Vec::new(), Vec::new());
    for pulse in (0..).take_while(|&pulse| pulse < count as i32) {
        let (angle, returns) = (
            triangle(pulse, 300) - 75,
            [1, 1, 1, 2, 3][rng.u8(..5) as usize],
        );
        for number in 1..=returns {
            let height =
                (returns - number) * 700 + rng.i32(0..if number < returns { 600 } else { 6 });
            let z = triangle(pulse, 300) * 2 + height;
            xyz.push([
                angle * 60 - angle * z / 200,
                pulse / 3 + z / 9 + rng.i32(0..2),
                z,
            ]);
            echoes.push((pulse, (number | returns << 4) as u8, height, angle));
        }
    }
    xyz.truncate(count);
    let red: Vec<u16> = (0..count)
        .map(|i| 90 + triangle(i as i32, 90) as u16 + rng.u16(..24))
        .collect();
    let blue: Vec<u16> = red.iter().map(|red| red / 2 + rng.u16(..2)).collect();
    Cloud::new(GRID, &xyz)
        .with("intensity", Role::Intensity, |i| {
            u16::from(echoes[i].1) * 40 + rng.u16(..200)
        })
        .with("returns", Role::Returns4, |i| echoes[i].1)
        .with("class", Role::Class, |i| {
            [2u8, 5, 17][(echoes[i].2 / 700) as usize]
        })
        .with("height", Role::Other, |i| (echoes[i].2 / 10) as u8)
        .with("scan_angle", Role::ScanAngle, |i| (echoes[i].3 / 8) as i16)
        .with("source", Role::Other, |_| 41u16)
        .with("gps_time", Role::Time, |i| {
            263_000.0 + f64::from(echoes[i].0) / 200_000.0
        })
        .with("red", Role::Red, |i| red[i] * 257)
        .with("green", Role::Green, |i| (red[i] + rng.u16(..3)) * 257)
        .with("blue", Role::Blue, |i| blue[i] * 257)
}

/// A dome of distinct grid cells in no order, with a brightness that follows from the colour.
pub(super) fn object(count: usize) -> Cloud {
    let side = count.isqrt() as i32 + 1;
    let cell = |i: usize| (i as i32 % side - side / 2, i as i32 / side - side / 2);
    let xyz: Vec<_> = (0..count)
        .map(cell)
        .map(|(x, y)| [x, y, -(x * x + y * y) / side])
        .collect();
    let mut rng = Rng::with_seed(7);
    let colour = |point: &[i32; 3]| point.map(|at| (triangle(at * 3, 400) + rng.i32(0..12)) as u8);
    let colours: Vec<_> = xyz.iter().map(colour).collect();
    let [red, green, blue] =
        [0, 1, 2].map(|channel| move |colour: [u8; 3]| u16::from(colour[channel]));
    Cloud::new(GRID, &xyz)
        .with("red", Role::Red, |i| colours[i][0])
        .with("green", Role::Green, |i| colours[i][1])
        .with("blue", Role::Blue, |i| colours[i][2])
        .with("intensity", Role::Intensity, |i| {
            (3 * red(colours[i]) + 6 * green(colours[i]) + blue(colours[i])) / 10
        })
        .shuffled()
}

/// Sixteen beams that fire in turn, in millimetres stored as floats, with a clock that jitters.
pub(super) fn spinning(count: usize, with_ring: bool) -> Cloud {
    let mut rng = Rng::with_seed(8);
    let point = |i: i32| {
        let (ring, turn) = (i % 16, i / 16);
        let range = 4000 + ring * 1900 + triangle(turn, 70) * 9 + rng.i32(0..30);
        [range, range * (turn - 60) / 300, range * (ring - 8) / 40].map(|mm| mm as f32 * 0.001)
    };
    let xyz: Vec<_> = (0..count as i32).map(point).collect();
    let mut clock = 1_700_000_000_000_000_000u64;
    let cloud = Cloud::new(Coordinates::F32, &xyz)
        .with("intensity", Role::Intensity, |_| {
            f32::from(rng.u8(..40)) / 255.0
        })
        .with("t", Role::Time, |_| {
            clock += 3_000_000 * rng.u64(1..6) + rng.u64(..2000);
            clock
        });
    if with_ring {
        cloud.with("ring", Role::Other, |i| (i % 16) as u16)
    } else {
        cloud
    }
}

/// A depth camera's frame, 64 pixels wide, with holes and packed colour.
pub(super) fn depth_frame(count: usize) -> Cloud {
    let mut rng = Rng::with_seed(9);
    let pixel = |i: i32| {
        let (u, v) = (i % 64, i / 64);
        let z = 348.0 / (200 - u / 5 - v / 3 % 100 + rng.i32(0..9) / 8) as f32;
        let hole = (u / 6 + v / 4) % 5 == 0;
        if hole {
            [f32::from_bits(0x7FC0_0000); 3]
        } else {
            [
                (u as f32 - 31.5) * z / 525.0,
                (v as f32 - 23.5) * z / 525.0,
                z,
            ]
        }
    };
    let xyz: Vec<_> = (0..count as i32).map(pixel).collect();
    let mut cloud = Cloud::new(Coordinates::F32, &xyz).with("rgba", Role::PackedColor, |i| {
        let grey = 60 + triangle(i as i32, 64) as u32 * 4 + rng.u32(..16);
        0xFF00_0000 | (grey * 0x01_0101 + rng.u32(..3))
    });
    cloud.schema.width = Some(64);
    cloud
}

/// Doubles on a millimetre grid far from the origin, and columns on other grids and on none.
pub(super) fn survey(count: usize) -> Cloud {
    let mut rng = Rng::with_seed(10);
    let point = |i: i32| {
        let grid = [i % 50 * 200, i / 50 * 200, triangle(i, 50) * 7].map(|mm| mm + rng.i32(0..9));
        [0, 1, 2].map(|axis| f64::from(grid[axis]) * 0.001 + [386_341.0, 5_819_822.0, 0.0][axis])
    };
    let xyz: Vec<_> = (0..count as i32).map(point).collect();
    let mut offset = 1u64 << 40;
    Cloud::new(Coordinates::F64, &xyz)
        .with("distance", Role::Other, |i| {
            (1000.0 + i as f64 + rng.f64()).sqrt()
        })
        .with("error", Role::Other, |_| 1000.0 + rng.f64())
        .with("harmonic", Role::Other, |_| {
            (rng.f32() - rng.f32()) * rng.f32()
        })
        .with("narrow", Role::Other, |i| {
            f64::from((triangle(i as i32, 200) as f32 - 50.0 + rng.f32()) / 7.0)
        })
        .with("parsed", Role::Other, |_| f64::from(rng.u16(..)) / 100.0)
        .with("scaled", Role::Other, |_| f64::from(rng.u16(..)) * 0.01)
        .with("widened", Role::Other, |_| {
            f64::from(f32::from(rng.u16(..)) / 100.0)
        })
        .with("offset", Role::Other, |_| {
            offset += rng.u64(..1 << 45) >> rng.u32(..8);
            offset
        })
}

/// Gaussian splats in no order: floats that nothing predicts, some of them exactly 0.
pub(super) fn splats(count: usize) -> Cloud {
    let mut rng = Rng::with_seed(16);
    let mut bell = || (0..4).map(|_| (rng.f64() - 0.5) / 0.3).sum::<f64>() as f32;
    let xyz: Vec<_> = (0..count).map(|_| [bell(), bell(), bell()]).collect();
    Cloud::new(Coordinates::F32, &xyz)
        .with("harmonic", Role::Other, |i| {
            if i % 19 == 4 { 0.0 } else { bell() / 70.0 }
        })
        .with("scale", Role::Other, |i| {
            if i == 1 { 3.0 } else { bell() - 9.0 }
        })
        .with("double", Role::Other, |_| f64::from(bell()) / 7.0)
}

/// Random bits in every type.
pub(super) fn noise(count: usize) -> Cloud {
    let mut rng = Rng::with_seed(11);
    let xyz: Vec<_> = (0..count)
        .map(|_| [(); 3].map(|()| f32::from_bits(rng.u32(..))))
        .collect();
    Cloud::new(Coordinates::F32, &xyz)
        .with("u8", Role::Returns3, |_| rng.u8(..))
        .with("i8", Role::Other, |_| rng.i8(..))
        .with("u16", Role::Red, |_| rng.u16(..))
        .with("i16", Role::Green, |_| rng.i16(..))
        .with("u32", Role::PackedColor, |_| rng.u32(..))
        .with("i32", Role::Other, |_| rng.i32(..))
        .with("u64", Role::Other, |_| rng.u64(..))
        .with("i64", Role::Time, |_| rng.i64(..))
        .with("f64", Role::Other, |_| f64::from_bits(rng.u64(..)))
}

/// Columns of any type and role that walk, repeat, jump and touch the ends of their range.
pub(super) fn erratic(rng: &mut Rng, count: usize) -> Cloud {
    let column = |rng: &mut Rng, kind: crate::Type| {
        let mut values = Values::new(kind);
        values.resize(count);
        let (stride, noise) = (rng.u64(..) >> rng.u32(..64), u64::MAX >> rng.u32(..64));
        let (stay, jump, walks) = (rng.u8(..), rng.u8(..) >> rng.u32(..8), rng.bool());
        let (mut base, mut number) = (rng.u64(..) >> rng.u32(..64), 0u64);
        let step = [1, 1, 3, 256, 1 << 29][rng.u8(..5) as usize];
        for bytes in values.as_bytes_mut().chunks_mut(kind.size()) {
            if rng.u8(..) >= stay {
                base = base.wrapping_add(if walks { stride } else { 0 });
                number = base.wrapping_add(rng.u64(..) & noise).wrapping_mul(step);
            }
            let ends = [0, u64::MAX, 1 << (8 * kind.size() - 1), rng.u64(..)];
            let number = if rng.u8(..) < jump / 4 {
                ends[rng.u8(..4) as usize]
            } else {
                number
            };
            bytes.copy_from_slice(&number.to_le_bytes()[..bytes.len()]);
        }
        values
    };
    let coordinates = [GRID, Coordinates::F32, Coordinates::F64][rng.u8(..3) as usize];
    let xyz = [(); 3].map(|()| column(rng, coordinates.kind()));
    let mut cloud = Cloud {
        schema: Schema::new(coordinates, Vec::new()),
        points: Points {
            xyz,
            columns: Vec::new(),
        },
    };
    for index in 0..rng.u8(..7) {
        let (kind, role) = (
            crate::Type::ALL[rng.u8(..10) as usize],
            Role::ALL[rng.u8(..12) as usize],
        );
        cloud
            .schema
            .columns
            .push(Column::new(index.to_string(), kind).with_role(role));
        cloud.points.columns.push(column(rng, kind));
    }
    cloud
}
