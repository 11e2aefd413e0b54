use tercet_cloud::*;

use crate::support::*;

fn assert_matches(
    file: &[u8],
    schema: &Schema,
    points: &Points,
    query: Query,
    inside: impl Fn([f64; 3], f64) -> bool,
) -> usize {
    let passes = |&row: &u32| {
        inside(
            points.position(schema, row as usize),
            points.columns[1].get_f64(row as usize),
        )
    };
    let expected = pick(
        schema,
        points,
        &(0..points.len() as u32).filter(passes).collect::<Vec<_>>(),
    );
    let options = ReadOptions {
        query,
        threads: 2,
        ..ReadOptions::default()
    };
    assert_eq!(decode(file, &options).unwrap().1, expected);
    assert_eq!(
        drain(&mut Reader::new(file, &options).unwrap()).unwrap().0,
        expected
    );
    expected.len()
}

#[test]
fn every_kind_of_query_equals_a_brute_force_filter() {
    let mut random = fastrand::Rng::with_seed(3);
    for coordinates in [UTM, Coordinates::F32, Coordinates::F64] {
        let (schema, points) = scan(4000, coordinates);
        for (points, any_order) in [
            (shuffled(&schema, &points), false),
            (points.clone(), false),
            (points, true),
        ] {
            let file = encode(
                &schema,
                &points,
                WriteOptions {
                    any_order,
                    ..small()
                },
            )
            .unwrap();
            let points = read(&file).unwrap();
            for _ in 0..8 {
                let [a, b] = [0; 2].map(|_| points.position(&schema, random.usize(..4000)));
                let [low, high] =
                    [f64::min, f64::max].map(|pick| [0, 1, 2].map(|i| pick(a[i], b[i])));
                let between =
                    |p: [f64; 3], axes| (0..axes).all(|i: usize| low[i] <= p[i] && p[i] <= high[i]);
                let check = |query, inside: &dyn Fn([f64; 3], f64) -> bool| {
                    assert_matches(&file, &schema, &points, query, inside)
                };
                assert!(check(within([low, high].as_flattened()), &|p, _| between(p, 3)) > 0);
                let flat = within(&[low[0], low[1], high[0], high[1]]);
                assert!(check(flat, &|p, _| between(p, 2)) > 0);

                let time = Some(Interval::new(1e5 + 10.0, 1e5 + 30.0));
                let timely = |t| (1e5 + 10.0..=1e5 + 30.0).contains(&t);
                check(Query { time, ..flat }, &|p, t| between(p, 2) && timely(t));
                assert_eq!(check(Query { time, region: None }, &|_, t| timely(t)), 1281);

                let region = Region::sphere_from(&[a[0], a[1], a[2], 9.123]).ok();
                let squared = |p: [f64; 3]| (0..3).map(|i| (p[i] - a[i]).powi(2)).sum::<f64>();
                assert!(
                    check(Query { region, time: None }, &|p, _| squared(p)
                        <= 9.123 * 9.123)
                        > 0
                );

                // Looking straight down at a right angle, one sees as far sideways as down.
                let eye = [a[0] + 0.0003, a[1] + 0.0004, a[2] + 12.0];
                let region = Region::frustum_from(&[
                    eye[0], eye[1], eye[2], eye[0], eye[1], -99.0, 90.0, 2.0, 1.0, 12.1001,
                ])
                .ok();
                let seen = |p: [f64; 3], depth: f64| {
                    (p[0] - eye[0]).abs() <= 2.0 * depth
                        && (p[1] - eye[1]).abs() <= depth
                        && depth <= 12.1001
                };
                assert!(check(Query { region, time: None }, &|p, _| seen(p, eye[2] - p[2])) > 0);
            }
        }
    }
}

#[test]
fn a_matrix_selects_its_clip_volume() {
    let (schema, points) = scan(3000, Coordinates::F64);
    let file = encode(&schema, &points, small()).unwrap();
    let matrix = [
        [0.125, 0.0, 0.0, 0.0],
        [0.0, 0.25, 0.0, 1.0],
        [0.0, 0.0, 0.0625, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ];
    let query = Query {
        region: Region::frustum_from(matrix.as_flattened()).ok(),
        time: None,
    };
    assert!(
        assert_matches(&file, &schema, &points, query, |[x, y, _], _| x.abs()
            <= 8.0
            && (y + 4.0).abs() <= 4.0)
            > 0
    );
}

#[test]
fn a_bound_written_as_a_coordinate_includes_it() {
    // At this northing an f32 steps by 0.25, and many products are not the decimal's float.
    let grid = Coordinates::Grid {
        scale: [0.01; 3],
        offset: [0.0; 3],
    };
    let northings: Vec<i32> = (391_665_100..391_665_200).collect();
    let (schema, points) = geometry(
        grid,
        [
            vec![0; 100].into(),
            northings.clone().into(),
            vec![0; 100].into(),
        ],
    );
    let file = encode(
        &schema,
        &points,
        WriteOptions {
            chunk_points: 11,
            ..small()
        },
    )
    .unwrap();
    for northing in northings {
        let face: f64 = format!("{}.{:02}", northing / 100, northing % 100)
            .parse()
            .unwrap();
        let found = drain(&mut open(&file, within(&[0.0, face, 0.0, face])).unwrap())
            .unwrap()
            .0;
        assert_eq!(found.xyz[1], vec![northing].into());
    }
    let (schema, points) = geometry(Coordinates::F32, [0; 3].map(|_| vec![0.1f32, 0.7].into()));
    let file = encode(&schema, &points, small()).unwrap();
    for face in [0.1, 0.7] {
        assert_eq!(
            drain(&mut open(&file, within(&[face; 6])).unwrap())
                .unwrap()
                .0
                .len(),
            1
        );
    }
}

#[test]
fn points_that_are_not_finite_are_kept_but_never_match() {
    let z = vec![f32::NAN, 1.0, f32::INFINITY, -0.0, f32::NEG_INFINITY];
    let (schema, points) = geometry(
        Coordinates::F32,
        [
            vec![9f32, 1.0, 9.0, 2.0, 9.0].into(),
            vec![0f32; 5].into(),
            z.into(),
        ],
    );
    for chunk_points in [1, 5] {
        let file = encode(
            &schema,
            &points,
            WriteOptions {
                chunk_points,
                ..small()
            },
        )
        .unwrap();
        assert_eq!(read(&file).unwrap(), points);
        assert_eq!(verify(&file).unwrap().bounds[0], Interval::new(1.0, 2.0));
        let found = drain(&mut open(&file, within(&[-99.0, -99.0, 99.0, 99.0])).unwrap())
            .unwrap()
            .0;
        assert_eq!(found, pick(&schema, &points, &[1, 3]));
    }
}

#[test]
fn only_the_columns_asked_for_come_back() {
    let (schema, points) = scan(3000, UTM);
    let file = encode(&schema, &points, small()).unwrap();
    let query = Query {
        time: Some(Interval::new(1e5, 1e5 + 1.0)),
        region: None,
    };
    let ask = |names: &[&str]| {
        let columns = Some(names.iter().map(|name| name.to_string()).collect());
        decode(
            &file,
            &ReadOptions {
                query,
                columns,
                threads: 1,
            },
        )
    };
    let (chosen, found) = ask(&["intensity", "row"]).unwrap();
    let expected = pick(&schema, &points, &(0..=64).collect::<Vec<_>>());
    assert_eq!(chosen.columns, [2, 0].map(|n| schema.columns[n].clone()));
    assert_eq!(found.columns, [2, 0].map(|n| expected.columns[n].clone()));
    assert!(ask(&["colour"]).unwrap_err().message().contains("gps_time"));
}

#[test]
fn a_query_that_cannot_mean_anything_is_refused() {
    assert!(
        Region::box_from(&[5.0, 0.0, 1.0, 1.0])
            .unwrap_err()
            .message()
            .contains("minima first")
    );
    assert!(Region::box_from(&[0.0, 0.0, f64::NAN, 1.0]).is_err());
    assert!(
        Region::box_from(&[0.0; 5])
            .unwrap_err()
            .message()
            .contains("5 numbers")
    );
    assert!(Region::sphere_from(&[0.0, 0.0, 0.0, -1.0]).is_err());
    let (schema, points) = geometry(UTM, [0; 3].map(|n| vec![n].into()));
    let file = encode(&schema, &points, small()).unwrap();
    let query = Query {
        time: Some(Interval::ALL),
        region: None,
    };
    assert!(
        open(&file, query)
            .err()
            .unwrap()
            .message()
            .contains("no time column")
    );
}
