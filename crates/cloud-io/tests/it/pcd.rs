use tercet_cloud::{Coordinates, ErrorKind, Points, Schema, Type, Values};

use crate::formats::*;

const ENCODINGS: [&str; 3] = ["pcd-ascii", "pcd-binary", "pcd-compressed"];

const FRAME: &str = "# .PCD v0.7 - Point Cloud Data file format
VERSION 0.7
FIELDS intensity x y z rgba moment
SIZE 4 4 4 4 4 2
TYPE F F F F U I
COUNT 1 1 1 1 1 2
WIDTH 2
HEIGHT 2
VIEWPOINT 1 2 3 1 0 0 0
POINTS 4
DATA ascii
0.5 1 2 3 4294901760 1 -1
12 nan nan nan 0 2 -2
13 4 5 6.25 16909060 3 -3
14 7 8 9 255 4 -4
";

#[test]
fn an_organised_frame_comes_back_through_sec_and_every_encoding() {
    let (schema, points) = read(FRAME, "pcd");
    assert_eq!(
        (schema.width, names(&schema)),
        (Some(2), vec!["intensity", "rgba", "moment_0", "moment_1"])
    );
    assert_eq!(
        points.columns[0],
        Values::from(vec![0.5f32, 12.0, 13.0, 14.0])
    );
    assert_eq!(text(&chain(FRAME, &["pcd", "sec", "pcd"])), FRAME);
    let again = text(&chain(
        FRAME,
        &[
            "pcd",
            "pcd-compressed",
            "sec",
            "pcd",
            "pcd-binary",
            "pcd-ascii",
        ],
    ));
    assert_eq!(
        again.split_once('\n').unwrap().1,
        FRAME.split_once('\n').unwrap().1
    );
}

#[test]
fn intensity_is_never_dropped() {
    let (schema, points) = read(chain(FRAME, &["pcd", "sec"]), "sec");
    let intensity = &points.columns[schema.find("intensity").unwrap()];
    assert_eq!(*intensity, Values::from(vec![0.5f32, 12.0, 13.0, 14.0]));
}

#[test]
fn a_depth_frame_of_noise_and_holes_does_not_grow() {
    let (mut schema, mut points) = noise(640 * 480, &[]);
    schema.width = Some(640);
    for axis in &mut points.xyz {
        let Values::F32(numbers) = axis else {
            unreachable!()
        };
        numbers
            .iter_mut()
            .step_by(97)
            .for_each(|number| *number = f32::NAN);
    }
    let pcd = write(&schema, &points, "pcd-binary").unwrap();
    let sec = chain(&pcd, &["pcd", "sec"]);
    assert!(
        sec.len() <= pcd.len() + pcd.len() / 100,
        "{} from {}",
        sec.len(),
        pcd.len()
    );
    assert!(chain(sec, &["sec", "pcd"]) == pcd);
}

#[test]
fn every_type_keeps_every_bit_across_batches() {
    for count in [0, 1, 50_000] {
        let (schema, points) = noise(count, &Type::ALL);
        for encoding in ENCODINGS {
            let (found, again) = read(write(&schema, &points, encoding).unwrap(), "pcd");
            assert_eq!(found.columns, schema.columns);
            assert!(again == points, "{encoding}");
        }
    }
}

#[test]
fn compressed_data_larger_than_the_memory_limit_comes_back() {
    let schema = Schema::new(Coordinates::F64, Vec::new());
    let axis = |period: u32| {
        Values::from(
            (0..3_000_000)
                .map(|row| f64::from(row / 64 % period))
                .collect::<Vec<_>>(),
        )
    };
    let points = Points {
        xyz: [7, 1000, 50_000].map(axis),
        columns: Vec::new(),
    };
    assert!(read(write(&schema, &points, "pcd-compressed").unwrap(), "pcd").1 == points);
}

#[test]
fn padding_is_no_column_and_keeps_its_place() {
    let header = "FIELDS x y z _ ring _\nSIZE 4 4 4 1 1 1\nTYPE F F F U U U\nCOUNT 1 1 1 4 1 3\nWIDTH 1\nDATA binary\n";
    let row = [
        1f32.to_le_bytes(),
        2f32.to_le_bytes(),
        3f32.to_le_bytes(),
        [0; 4],
        [9, 0, 0, 0],
    ];
    let file = [header.as_bytes(), row.as_flattened(), &[0; 100]].concat();
    assert_eq!(names(&read(&file, "pcd").0), ["ring"]);
    assert_eq!(chain(&file, &["pcd", "sec", "pcd"]), file);
    assert!(text(&chain(&file, &["pcd", "pcd-ascii"])).ends_with("ascii\n1 2 3 9\n"));
}

#[test]
fn millimetres_survive_at_utm_coordinates() {
    let schema = Schema::new(Coordinates::F64, Vec::new());
    let axis = |start: f64| {
        Values::from(
            (0..10)
                .map(|n| start + 0.001 * f64::from(n))
                .collect::<Vec<_>>(),
        )
    };
    let points = Points {
        xyz: [386_341.853, 5_819_822.652, 40.0].map(axis),
        columns: Vec::new(),
    };
    for format in ENCODINGS.into_iter().chain(["ply", "ply-ascii"]) {
        assert_eq!(
            read(write(&schema, &points, format).unwrap(), format).1,
            points,
            "{format}"
        );
    }
}

#[test]
fn packed_colour_becomes_channels_and_back() {
    let ply = chain(FRAME, &["pcd", "ply-ascii"]);
    assert!(text(&ply).contains("\n4 5 6.25 13 2 3 4 1 3 -3\n"));
    let (schema, points) = read(chain(&ply, &["ply", "pcd"]), "pcd");
    assert_eq!(
        points.columns[schema.find("rgba").unwrap()],
        read(FRAME, "pcd").1.columns[1]
    );

    let without_alpha = chain(text(&ply).replace("alpha", "other"), &["ply", "pcd"]);
    assert_eq!(read(&without_alpha, "pcd").0.columns[0].kind, Type::F32);
    assert!(text(&chain(without_alpha, &["pcd", "pcd-ascii"])).contains("\n1 2 3 16711680 "));
    let error = convert_with(
        Default::default(),
        FRAME.replace("rgba", "rgb"),
        "pcd",
        "ply",
    )
    .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Lossy);
}

#[test]
fn a_header_that_lies_is_named() {
    for (old, new, message) in [
        ("POINTS 4", "POINTS 5", "WIDTH 2 times HEIGHT 2"),
        ("SIZE 4 4", "SIZE 4", "SIZE should have 6"),
        ("SIZE 4 4", "SIZE 3 4", "unknown TYPE F of SIZE 3"),
        ("1 1 2\n", "1 1 4000000000\n", "more than 1024 values"),
        (
            "14 7 8 9 255 4 -4\n",
            "",
            "declares 4 points, and the file ends after 3",
        ),
        ("4 -4\n", "4 -4\n1\n", "line 16 follows all"),
    ] {
        let error = read_error(FRAME.replace(old, new), "pcd");
        assert!(error.message().contains(message), "{error}");
    }
    for encoding in ["pcd-binary", "pcd-compressed"] {
        let file = chain(FRAME, &["pcd", encoding]);
        (0..file.len()).for_each(|len| drop(read_error(&file[..len], "pcd")));
    }
    let huge =
        b"FIELDS x y z\nPOINTS 300000000\nDATA binary_compressed\n\x02\0\0\0\0\xa4\x93\xd6\0\0";
    assert!(
        read_error(huge, "pcd")
            .message()
            .contains("does not expand to the 3600000000 bytes")
    );
}

#[test]
fn damage_never_panics() {
    for encoding in ENCODINGS {
        mutate(&chain(FRAME, &["pcd", encoding]), "pcd");
    }
}

#[test]
fn no_byte_depends_on_the_threads() {
    let (schema, mut points) = noise(100_000, &[Type::U8]);
    points.xyz[0] = (0..100_000)
        .map(|row| (row % 700) as f32)
        .collect::<Vec<_>>()
        .into();
    let file = write(&schema, &points, "pcd").unwrap();
    for format in ["pcd-compressed", "pcd-ascii"] {
        let [one, three] = [1, 3].map(|threads| {
            convert_with(
                tercet_cloud_io::Job::with_threads(threads),
                &file,
                "pcd",
                format,
            )
            .unwrap()
        });
        assert!(one == three, "{format}");
    }
}
