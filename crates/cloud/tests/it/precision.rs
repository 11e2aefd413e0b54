use tercet_cloud::*;

use crate::support::*;

fn rounded(schema: &Schema, points: &Points, step: f64) -> Result<(Schema, Points)> {
    let file = encode(
        schema,
        points,
        WriteOptions {
            precision: Some(step),
            ..small()
        },
    )?;
    verify(&file)?;
    decode(&file, &ReadOptions::default())
}

#[test]
fn a_grid_takes_the_largest_multiple_of_its_scale() {
    let (schema, points) = scan(2000, UTM);
    for (step, scale, factor) in [
        (0.001, 0.01, 1),
        (0.03, 0.03, 3),
        (0.047, 0.04, 4),
        (0.07, 0.07, 7),
    ] {
        let (coarse, decoded) = rounded(&schema, &points, step).unwrap();
        assert!(
            matches!(coarse.coordinates, Coordinates::Grid { scale: found, .. } if found == [scale; 3])
        );
        assert_eq!(decoded.columns, points.columns);
        for (before, after) in points.xyz.iter().zip(&decoded.xyz) {
            let mut pairs = before
                .as_slice::<i32>()
                .unwrap()
                .iter()
                .zip(after.as_slice::<i32>().unwrap());
            assert!(pairs.all(|(before, after)| 2 * (before - after * factor).abs() <= factor));
        }
    }
}

#[test]
fn floats_stay_within_half_a_step_in_their_own_type() {
    let mut random = fastrand::Rng::with_seed(4);
    // At 3,000 an f32 steps by a quarter of a millimetre; decimals land exactly between lines.
    for (centre, step) in [
        (0.0, 0.001),
        (3000.0, 0.001),
        (5e6, 0.001),
        (-77.0, 0.003),
        (0.0, 2.5),
    ] {
        let mut number = |n: usize| {
            centre
                + if n.is_multiple_of(2) {
                    random.f64() * 50.0
                } else {
                    f64::from(random.i32(0..99_999)) / 1e4
                }
        };
        let axes = [0; 3].map(|_| (0..3000).map(&mut number).collect::<Vec<f64>>());
        let singles = axes
            .each_ref()
            .map(|axis| axis.iter().map(|&n| n as f32).collect::<Vec<_>>().into());
        for (schema, points) in [
            geometry(Coordinates::F32, singles),
            geometry(Coordinates::F64, axes.map(Values::from)),
        ] {
            let (same, decoded) = rounded(&schema, &points, step).unwrap();
            assert_eq!(same, schema);
            for (before, after) in points.xyz.iter().zip(&decoded.xyz) {
                assert!(
                    before
                        .to_f64()
                        .iter()
                        .zip(after.to_f64())
                        .all(|(a, b)| (a - b).abs() <= step / 2.0)
                );
            }
        }
    }
}

#[test]
fn holes_survive_and_decimal_steps_give_decimals() {
    let axis = |middle: f64| Values::from(vec![f64::NAN, middle, f64::INFINITY, f64::NEG_INFINITY]);
    let (schema, points) = geometry(Coordinates::F64, [0.31; 3].map(axis));
    assert_eq!(
        rounded(&schema, &points, 0.1).unwrap().1.xyz,
        [0.3; 3].map(axis)
    );
}

#[test]
fn an_extent_beyond_two_to_the_32_steps_is_refused() {
    let line = |end: f64| {
        geometry(
            Coordinates::F64,
            [
                vec![0.0, end].into(),
                vec![0f64; 2].into(),
                vec![0f64; 2].into(),
            ],
        )
    };
    let (schema, points) = line(4_294_967_295.0);
    assert_eq!(rounded(&schema, &points, 1.0).unwrap().1, points);
    let (schema, points) = line(4_294_967_297.0);
    assert_eq!(
        rounded(&schema, &points, 1.0).unwrap_err().kind(),
        ErrorKind::Limit
    );
}
