use std::io::Cursor;

use tercet_cloud::*;

use crate::support::*;

#[test]
fn every_layout_comes_back_in_order() {
    for coordinates in [UTM, Coordinates::F32, Coordinates::F64] {
        let (schema, points) = scan(4000, coordinates);
        for points in [shuffled(&schema, &points), points] {
            for (curve, dimension) in [
                (Curve::Hilbert, 3),
                (Curve::Morton, 3),
                (Curve::Hilbert, 4),
                (Curve::Morton, 4),
            ] {
                let file = encode(
                    &schema,
                    &points,
                    WriteOptions {
                        curve,
                        dimension,
                        ..small()
                    },
                )
                .unwrap();
                assert_eq!(
                    decode(&file, &ReadOptions::default()).unwrap(),
                    (schema.clone(), points.clone())
                );
                assert_eq!(verify(&file).unwrap().bounds, points.bounds(&coordinates));
            }
        }
    }
}

#[test]
fn counts_around_a_chunk_and_a_window_give_their_last_point_by_random_access() {
    for count in [0, 1, 199, 200, 201, 1499, 1500, 1501] {
        let (schema, points) = scan(count, UTM);
        let file = encode(&schema, &points, small()).unwrap();
        assert_eq!(read(&file).unwrap(), points);
        let mut reader = open(&file, Query::default()).unwrap();
        let mut seen: Vec<u32> = (0..reader.chunks().len())
            .flat_map(|n| rows(&reader.read_chunk(n).unwrap()))
            .collect();
        seen.sort();
        assert_eq!(seen, rows(&points));
        if let Some(last) = count.checked_sub(1) {
            let corner = points.position(&schema, last);
            let found = drain(&mut open(&file, within([corner, corner].as_flattened())).unwrap())
                .unwrap()
                .0;
            assert_eq!(rows(&found), [last as u32]);
        }
    }
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_batches_nor_layout() {
    let (schema, points) = scan(5000, UTM);
    let expected = encode(&schema, &points, small()).unwrap();
    let records = Batch::from(&points).to_records(&mut Vec::new()).to_vec();
    for (threads, batch) in [(2, 1), (3, 777), (8, 1500), (1, 4000)] {
        let options = WriteOptions { threads, ..small() };
        let mut writer = Writer::indexed(Cursor::new(Vec::new()), schema.clone(), options).unwrap();
        for (number, bytes) in records.chunks(batch * schema.point_size()).enumerate() {
            let mut scratch = Points::new(&schema);
            let records = Batch::Records(bytes);
            writer
                .write(if number % 2 == 0 {
                    records
                } else {
                    records.to_columns(&mut scratch).into()
                })
                .unwrap();
        }
        assert!(writer.finish().unwrap().0.into_inner() == expected);
        let mut decoded = Records::new(&schema);
        Reader::new(
            &expected[..],
            &ReadOptions {
                threads,
                ..Default::default()
            },
        )
        .unwrap()
        .read_all(&mut decoded)
        .unwrap();
        assert!(decoded.as_bytes() == records);
    }
}

#[test]
fn any_order_keeps_each_point_whole() {
    let (schema, points) = scan(4000, UTM);
    let file = encode(
        &schema,
        &shuffled(&schema, &points),
        WriteOptions {
            any_order: true,
            ..small()
        },
    )
    .unwrap();
    let decoded = read(&file).unwrap();
    assert_eq!(decoded, pick(&schema, &points, &rows(&decoded)));
    let mut seen = rows(&decoded);
    seen.sort();
    assert_eq!(seen, rows(&points));
}

#[test]
fn noise_over_many_chunks_grows_by_less_than_a_hundredth() {
    let grid = Coordinates::Grid {
        scale: [1.0; 3],
        offset: [0.0; 3],
    };
    for coordinates in [grid, Coordinates::F32, Coordinates::F64] {
        let schema = Schema::new(coordinates, Vec::new());
        let (mut points, mut random) = (Points::new(&schema), fastrand::Rng::with_seed(3));
        points.resize(100_000);
        points
            .iter_mut()
            .for_each(|values| random.fill(values.as_bytes_mut()));
        let file = encode(&schema, &points, WriteOptions::default()).unwrap();
        let raw = points.len() * schema.point_size();
        assert!(file.len() <= raw + raw / 100, "{} from {raw}", file.len());
        assert!(decode(&file, &ReadOptions::default()).unwrap().1 == points);
    }
}

#[test]
fn noise_of_every_type_and_the_whole_schema_survive() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut schema = Schema::new(
        Coordinates::F64,
        Type::ALL.map(|kind| Column::new(kind.name(), kind)).into(),
    );
    schema.columns[0].fields = vec![BitField {
        name: "low".into(),
        shift: 0,
        bits: 3,
    }];
    let scaling = Some(Scaling {
        scale: 1e-6,
        offset: 0.0,
    });
    let component = |n| Column {
        scaling,
        ..Column::new(format!("q{n}"), Type::I32).with_role(Role::Curvature)
    };
    schema.columns.extend((0..6).map(component));
    schema.width = Some(30);
    schema.crs = Some("EPSG:32610".into());
    schema.origin = Some(Origin {
        format: "las".into(),
        header: vec![7; 5000],
        intact: true,
    });
    let mut points = Points::new(&schema);
    points.resize(3000);
    points
        .iter_mut()
        .for_each(|values| random.fill(values.as_bytes_mut()));
    let file = encode(&schema, &points, small()).unwrap();
    assert_eq!(file[8] & 2, 2, "HasTensors");
    assert_eq!(
        decode(&file, &ReadOptions::default()).unwrap(),
        (schema, points)
    );
    verify(&file).unwrap();
}

#[test]
fn the_corners_of_the_i32_range_keep_their_scales() {
    let grid = Coordinates::Grid {
        scale: [1.1e-8, 1.2e-8, 0.9e-8],
        offset: [1.0, 2.0, 3.0],
    };
    let axis = |bit: usize| {
        Values::from(
            (0..8)
                .map(|n| [i32::MIN, i32::MAX][n >> bit & 1])
                .collect::<Vec<_>>(),
        )
    };
    let (schema, points) = geometry(grid, [0, 1, 2].map(axis));
    let file = encode(&schema, &points, WriteOptions::default()).unwrap();
    assert_eq!(
        decode(&file, &ReadOptions::default()).unwrap(),
        (schema, points)
    );
    assert_eq!(
        drain(&mut open(&file, within(&[1.0, 2.0, 99.0, 99.0])).unwrap())
            .unwrap()
            .0
            .len(),
        2
    );
}

#[test]
fn flat_single_and_repeated_points_are_all_kept() {
    let constant = |count| Values::from(vec![2.5f32; count]);
    let ramp = || Values::from((0..100).map(|n| n as f32).collect::<Vec<_>>());
    for xyz in [
        [ramp(), ramp(), constant(100)],
        [1; 3].map(constant),
        [100; 3].map(constant),
    ] {
        let (schema, points) = geometry(Coordinates::F32, xyz);
        for precision in [None, Some(0.5)] {
            assert_eq!(
                read(
                    &encode(
                        &schema,
                        &points,
                        WriteOptions {
                            precision,
                            ..small()
                        }
                    )
                    .unwrap()
                )
                .unwrap(),
                points
            );
        }
    }
}

#[test]
fn bare_geometry_has_no_schema_block_and_the_least_depth() {
    for (extent, depth) in [
        (1023, 10),
        (1024, 16),
        (65_535, 16),
        (65_536, 21),
        (1 << 21, 32),
    ] {
        let grid = Coordinates::Grid {
            scale: [0.25; 3],
            offset: [0.0; 3],
        };
        let (schema, points) = geometry(
            grid,
            [
                vec![-5, extent - 5].into(),
                vec![0, 0].into(),
                vec![1, 2].into(),
            ],
        );
        let file = encode(&schema, &points, WriteOptions::default()).unwrap();
        assert_eq!(
            (&file[..4], file[8] & 32, file[11]),
            (&b"SEC1"[..], 0, depth)
        );
        assert_eq!(
            file[88..92],
            2u32.to_le_bytes(),
            "the first chunk follows the header"
        );
        assert_eq!(
            decode(&file, &ReadOptions::default()).unwrap(),
            (schema, points)
        );
    }
}

#[test]
fn bit_fields_and_scalings_unpack() {
    let field = |name: &str, shift, bits| BitField {
        name: name.into(),
        shift,
        bits,
    };
    let packed = Column {
        fields: vec![field("low", 0, 3), field("high", 3, 5)],
        ..Column::new("both", Type::U8)
    };
    let scaled = Column {
        scaling: Some(Scaling {
            scale: 0.5,
            offset: 10.0,
        }),
        ..Column::new("range", Type::I16)
    };
    let schema = Schema::new(UTM, vec![packed, scaled]);
    let points = Points {
        xyz: [0; 3].map(|n| vec![n].into()),
        columns: vec![vec![0b1010_1011u8].into(), vec![-3i16].into()],
    };
    let points = points.unpacked(&schema);
    points.validate(&schema.unpacked()).unwrap();
    assert_eq!(
        points.columns,
        [vec![3u8].into(), vec![21u8].into(), vec![8.5f64].into()]
    );
}

#[test]
fn misuse_is_refused_by_name() {
    let (schema, mut points) = scan(10, UTM);
    let refusal =
        |points: &Points, options| encode(&schema, points, options).unwrap_err().to_string();
    assert!(
        refusal(
            &points,
            WriteOptions {
                chunk_points: 0,
                ..small()
            }
        )
        .contains("chunk")
    );
    assert!(
        refusal(
            &points,
            WriteOptions {
                dimension: 5,
                ..small()
            }
        )
        .contains("3 or 4")
    );
    assert!(
        refusal(
            &points,
            WriteOptions {
                precision: Some(f64::NAN),
                ..small()
            }
        )
        .contains("precision")
    );
    points.columns[2].resize(9);
    assert!(refusal(&points, small()).contains("\"intensity\" has 9 values"));
}
