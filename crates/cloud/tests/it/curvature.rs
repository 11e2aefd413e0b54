use tercet_cloud::curvature::{Neighbours, normals};
use tercet_cloud::*;

use crate::support::*;

fn with_tensor(
    coordinates: Coordinates,
    xyz: &[Values; 3],
    count: usize,
    threads: usize,
) -> (Schema, Points) {
    let (_, mut points) = geometry(coordinates, xyz.clone());
    let mut cloud = Neighbours::new(coordinates, count).unwrap();
    cloud.add(&points).unwrap();
    let mut estimator = cloud.into_estimator(threads);
    points.columns = estimator.estimate(&points).unwrap();
    (Schema::new(coordinates, estimator.columns()), points)
}

/// Checks the normals of a surface given as a point and its normal for each `(u, v)` in the unit
/// square, and returns the median curvature.
fn surface(shape: impl Fn(f64, f64) -> [[f64; 3]; 2]) -> f64 {
    let golden = (5f64.sqrt() - 1.0) / 2.0;
    let samples: Vec<_> = (0..6000)
        .map(|n| {
            shape(
                (f64::from(n) + 0.5) / 6000.0,
                (f64::from(n) * golden).fract(),
            )
        })
        .collect();
    let xyz = [0, 1, 2].map(|axis| {
        samples
            .iter()
            .map(|[point, _]| point[axis] + 4e6)
            .collect::<Vec<_>>()
            .into()
    });
    let (schema, points) = with_tensor(Coordinates::F64, &xyz, 32, 2);
    let [x, y, z, mut curvature] = normals(
        &schema,
        &read(&encode(&schema, &points, small()).unwrap()).unwrap(),
        2,
    )
    .unwrap();
    for (row, [_, normal]) in samples.iter().enumerate() {
        let cosine: f64 = [x[row], y[row], z[row]]
            .iter()
            .zip(normal)
            .map(|(&a, b)| f64::from(a) * b)
            .sum();
        assert!(
            cosine.abs() > 0.999 && z[row] >= 0.0,
            "point {row}: {cosine}"
        );
    }
    curvature.sort_by(f32::total_cmp);
    curvature[3000].into()
}

#[test]
fn planes_spheres_and_cylinders_have_their_normals_and_curvature() {
    use std::f64::consts::TAU;
    assert!(surface(|u, v| [[u, 0.8 * v, 0.6 * v], [0.0, -0.6, 0.8]]) < 5e-5);
    // On a disc of radius r, the variation is r²/24 on a unit sphere and r²/32 on a unit cylinder.
    let squared_radius = |area: f64| 32.0 / 6000.0 * area / (TAU / 2.0);
    let sphere = surface(|u, v| {
        let (z, (sine, cosine)) = (2.0 * u - 1.0, (TAU * v).sin_cos());
        [[
            cosine * (1.0 - z * z).sqrt(),
            sine * (1.0 - z * z).sqrt(),
            z,
        ]; 2]
    });
    assert!(
        (sphere / (squared_radius(2.0 * TAU) / 24.0) - 1.0).abs() < 0.15,
        "{sphere}"
    );
    let cylinder = surface(|u, v| {
        [
            [(TAU * v).cos(), 3.0 * u, (TAU * v).sin()],
            [(TAU * v).cos(), 0.0, (TAU * v).sin()],
        ]
    });
    assert!(
        (cylinder / (squared_radius(3.0 * TAU) / 32.0) - 1.0).abs() < 0.15,
        "{cylinder}"
    );
}

#[test]
fn the_tensor_is_the_covariance_of_a_brute_force_search() {
    let mut random = fastrand::Rng::with_seed(8);
    let grid = Coordinates::Grid {
        scale: [1e-5, -3e-5, 1e-6],
        offset: [7.0; 3],
    };
    let xyz = [0; 3].map(|_| {
        (0..700)
            .map(|_| random.i32(..) >> 8)
            .collect::<Vec<_>>()
            .into()
    });
    let (schema, points) = with_tensor(grid, &xyz, 9, 1);
    let all: Vec<_> = (0..700).map(|row| points.position(&schema, row)).collect();
    for (row, point) in all.iter().enumerate() {
        let mut near = all.clone();
        near.sort_by_key(|other| {
            (0..3)
                .map(|i| (other[i] - point[i]).powi(2))
                .sum::<f64>()
                .to_bits()
        });
        let mean = |term: &dyn Fn(&[f64; 3]) -> f64| near[..9].iter().map(term).sum::<f64>() / 9.0;
        for (term, (a, b)) in [(0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2)]
            .into_iter()
            .enumerate()
        {
            let expected = mean(&|p| p[a] * p[b]) - mean(&|p| p[a]) * mean(&|p| p[b]);
            let column = &schema.columns[term];
            assert!(
                (column.real(points.columns[term].get_f64(row)) - expected).abs()
                    <= column.real(0.501)
            );
        }
    }
}

#[test]
fn ties_depend_on_neither_order_nor_threads() {
    let lattice = [1, 19, 361].map(|stride| {
        (0..6500)
            .map(|n| n / stride % 19)
            .collect::<Vec<i32>>()
            .into()
    });
    let (schema, points) = with_tensor(UTM, &lattice, 10, 1);
    let points = shuffled(&schema, &points);
    assert_eq!(
        with_tensor(UTM, &points.xyz, 10, usize::MAX),
        (schema, points)
    );
}

#[test]
fn holes_piles_and_outliers_do_not_disturb_the_rest() {
    let mut x: Vec<f32> = (0..400).map(|n| (n % 20) as f32).collect();
    let mut y: Vec<f32> = (0..400).map(|n| (n / 20) as f32).collect();
    x.extend([f32::NAN, 1e6].into_iter().chain([-500.0; 30]));
    y.resize(x.len(), 0.0);
    let xyz = [x.clone().into(), y.into(), vec![0f32; x.len()].into()];
    let (schema, points) = with_tensor(Coordinates::F32, &xyz, 16, 1);
    let [_, _, z, _] = normals(&schema, &points, 1).unwrap();
    assert!(z[..400] == [1.0; 400] && z[400].is_nan() && z[402].is_nan());
    let trace = points.columns[0].get_f64(401) + points.columns[3].get_f64(401);
    assert!(
        (trace - f64::from(i32::MAX)).abs() <= 1.0,
        "the outlier's tensor is scaled to fit"
    );
    assert!(
        with_tensor(
            Coordinates::F32,
            &[0; 3].map(|_| Values::new(Type::F32)),
            16,
            4
        )
        .1
        .is_empty()
    );
}
