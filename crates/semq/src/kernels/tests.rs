//! The specification's rules, word for word, judging every kernel at every level.

use std::f64::consts::PI;

use super::*;
use crate::rules::{self, ATAN};
use crate::{Config, Operator, SimdLevel};

fn quant(config: Config, x: f32) -> u32 {
    let (bins, range) = (config.parameter(), config.quant_range());
    let bin = if x.abs() >= range {
        bins - 1
    } else {
        ((x.abs() * bins as f32 / range).floor() as u32).min(bins - 1)
    };
    u32::from(x >= 0.0) * bins + bin
}

fn orbit(config: Config, x: f32) -> u32 {
    let m = (f64::from(x) * f64::from(config.parameter())).round_ties_even() as i64;
    let root = (1 + (m.abs() - 1) % 9) as u32;
    match m.signum() {
        0 => 0,
        1 => root,
        _ => 9 + root,
    }
}

fn phase(config: Config, x: f32, y: f32) -> u32 {
    let p = |t: f64| ATAN[2].mul_add(t * t, ATAN[1]).mul_add(t * t, ATAN[0]) * t;
    let (ax, ay) = (f64::from(x.abs()), f64::from(y.abs()));
    let mut angle = if ax == 0.0 && ay == 0.0 {
        0.0
    } else if ax >= ay {
        p(ay / ax)
    } else {
        PI / 2.0 - p(ax / ay)
    };
    if x < 0.0 {
        angle = PI - angle;
    }
    if y < 0.0 {
        angle = -angle;
    }
    let raw = (angle + PI) * (f64::from(config.parameter()) / (2.0 * PI));
    (raw.max(0.0) as u32).min(config.parameter() - 1)
}

fn symbols(config: Config, vector: &[f32]) -> Vec<u8> {
    let x = |index: usize| Some(vector[index]).filter(|x| x.is_normal()).unwrap_or(0.0);
    let symbol = |unit| match config.operator() {
        Operator::Quant => quant(config, x(unit)),
        Operator::Orbit => orbit(config, x(unit)),
        Operator::Phase => phase(config, x(2 * unit), x(2 * unit + 1)),
    };
    (0..config.units_per_row())
        .map(|unit| symbol(unit) as u8)
        .collect()
}

fn pack(config: Config, symbols: &[u8]) -> Vec<u8> {
    let bits = config.bits_per_unit();
    let mut row = vec![0; config.bytes_per_vector()];
    for bit in 0..symbols.len() * bits {
        row[bit / 8] |= (symbols[bit / bits] >> (bit % bits) & 1) << (bit % 8);
    }
    row
}

/// Every symbol width, and dims on both sides of one and two blocks.
fn configs() -> impl Iterator<Item = Config> {
    let parameters = [
        (Operator::Quant, &[2, 3, 4, 8, 11, 32, 33, 64][..]),
        (Operator::Phase, &[2, 7, 16, 17, 255, 256]),
        (Operator::Orbit, &[1, 50, 300_007, (1 << 30) - 1, 1 << 30]),
    ];
    let dims = [
        1, 2, 4, 21, 63, 64, 65, 100, 126, 128, 130, 132, 171, 768, 3076,
    ];
    parameters.into_iter().flat_map(move |(operator, values)| {
        let with = move |&value| dims.map(|dim| Config::new(operator, dim, value));
        values.iter().flat_map(with).flatten()
    })
}

fn vectors(random: &mut fastrand::Rng, dim: usize, rows: usize) -> Vec<f32> {
    let special = [
        0.0,
        -0.0,
        1e-40,
        -1e-40,
        f32::MIN_POSITIVE,
        -f32::MIN_POSITIVE,
    ];
    let mut all = Vec::new();
    for _ in 0..rows {
        let raw: Vec<f64> = (0..dim)
            .map(|index| f64::from(index == 0 || random.u8(..8) > 0) * (random.f64() - 0.5))
            .collect();
        let norm = raw.iter().map(|x| x * x).sum::<f64>().sqrt();
        all.extend(raw.iter().map(|&x| match x {
            0.0 => special[random.usize(..special.len())],
            _ => (x / norm) as f32,
        }));
    }
    all
}

#[test]
fn every_level_follows_the_specification() {
    let mut random = fastrand::Rng::with_seed(1);
    for config in configs() {
        let (dim, width, units) = (
            config.dim(),
            config.bytes_per_vector(),
            config.units_per_row(),
        );
        let vectors = vectors(&mut random, dim, 7);
        let by_row: Vec<_> = vectors
            .chunks(dim)
            .map(|row| symbols(config, row))
            .collect();
        let packed: Vec<_> = by_row.iter().flat_map(|row| pack(config, row)).collect();
        let differing = |a: &[u8], b: &[u8]| a.iter().zip(b).filter(|(a, b)| a != b).count() as u32;
        let distances: Vec<_> = by_row
            .iter()
            .map(|row| differing(&by_row[1], row))
            .collect();
        let table = Representatives::new(config);
        let representatives: Vec<_> = (by_row.iter().flatten())
            .map(|&symbol| rules::representative(config, symbol.into()))
            .flat_map(|floats| floats.into_iter().take(dim / units))
            .collect();

        for simd in SimdLevel::available() {
            let case = format!("{config} at {}", simd.name());
            let mut rows = vec![0xaa; packed.len()];
            encode(simd, config, &vectors, None, &mut rows).unwrap();
            assert_eq!(rows, packed, "{case}");
            encode(
                simd,
                config,
                &vectors,
                Some(&[6, 5, 4, 3, 2, 1, 0]),
                &mut rows,
            )
            .unwrap();
            assert!(rows.rchunks(width).eq(packed.chunks(width)), "{case}");

            let mut unpacked = vec![0xaa; 7 * units];
            unpack(simd, config, &packed, &mut unpacked);
            assert_eq!(unpacked, by_row.concat(), "{case}");

            let found = Hamming::new(simd, config).distances_to(&packed[width..], &packed);
            assert_eq!(found, distances, "{case}");

            let mut decoded = vec![f32::NAN; vectors.len()];
            decode(simd, config, &table, &packed, &mut decoded);
            assert_eq!(decoded, representatives, "{case}");
            let again = decoded.chunks(dim).map(|row| symbols(config, row));
            assert!(again.eq(by_row.iter().cloned()), "{case}");
        }
    }
}

#[test]
fn every_level_finds_the_first_row_that_the_plain_check_refuses() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut refused = 0;
    for config in configs() {
        let width = config.bytes_per_vector();
        let vectors = vectors(&mut random, config.dim(), 3);
        let mut rows = vec![0; 3 * width];
        encode(SimdLevel::best(), config, &vectors, None, &mut rows).unwrap();
        for byte in [
            0,
            width - 1,
            width,
            3 * width - 1,
            random.usize(..3 * width),
        ] {
            let mut damaged = rows.clone();
            damaged[byte] |= random.u8(..);
            let expected = damaged
                .chunks(width)
                .position(|row| rules::check_row(config, row).is_err());
            refused += usize::from(expected.is_some());
            for simd in SimdLevel::available() {
                assert_eq!(first_bad_row(simd, config, &damaged), expected, "{config}");
            }
        }
    }
    assert!(refused > 100);
}

#[test]
fn phase_follows_the_specification_on_both_sides_of_every_edge() {
    let mut random = fastrand::Rng::with_seed(4);
    for sectors in [2, 5, 16, 100, 256] {
        let config = Config::phase(32, sectors).unwrap();
        let mut row = vec![0; config.bytes_per_vector()];
        for edge in (0..=sectors).cycle().take(4000) {
            let angle =
                -PI + f64::from(edge) * 2.0 * PI / f64::from(sectors) + (random.f64() - 0.5) * 2e-5;
            // The other pairs sit in the middle of a sector, so that this one alone raises a doubt.
            let mut vector = rules::representative(config, 0).map(|x| x / 4.0).repeat(16);
            vector[..2].copy_from_slice(&rules::direction(angle.clamp(-PI, PI)).map(|x| x / 4.0));
            for simd in SimdLevel::available() {
                encode(simd, config, &vector, None, &mut row).unwrap();
                assert_eq!(row, pack(config, &symbols(config, &vector)), "{angle}");
            }
        }
    }
}

#[test]
fn the_fast_norm_agrees_with_the_ordered_sum_at_the_window_edges() {
    let mut random = fastrand::Rng::with_seed(3);
    for dim in [3, 100, 768, 65_536] {
        let config = Config::quant(dim, 4).unwrap();
        let mut row = vec![0; config.bytes_per_vector()];
        // Equal terms round the same way each time, which is the worst case for the float32 sum.
        let flat = vec![(dim as f32).sqrt().recip(); dim as usize];
        for unit in [vectors(&mut random, dim as usize, 1), flat] {
            for (edge, step) in [-1.0, 1.0]
                .into_iter()
                .flat_map(|edge| (-12..12).map(move |step| (edge, step)))
            {
                let scale =
                    (1.0 + edge * rules::NORM_WINDOW + f64::from(step).powi(3) * 2e-8).sqrt();
                let vector: Vec<_> = unit
                    .iter()
                    .map(|&x| (f64::from(x) * scale) as f32)
                    .collect();
                for simd in SimdLevel::available() {
                    let fast = encode(simd, config, &vector, None, &mut row);
                    assert_eq!(fast.is_ok(), rules::admit(&vector).is_ok());
                }
            }
        }
    }
}
