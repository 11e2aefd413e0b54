//! npy, KITTI and nuScenes.

use std::path::Path;

use tercet_cloud::{Column, Coordinates, ErrorKind, Points, Schema, Type};
use tercet_cloud_io::Format;

use crate::formats::*;

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let dict = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [
        b"\x93NUMPY\x01\0",
        &(dict.len() as u16).to_le_bytes()[..],
        dict.as_bytes(),
        data,
    ]
    .concat()
}

fn floats(count: u8) -> Vec<u8> {
    (0..count)
        .flat_map(|n| (f32::from(n) / 10.0).to_le_bytes())
        .collect()
}

fn records() -> Vec<u8> {
    npy(
        "[('ring', '|u1'), ('', '|V3'), ('xyz', '<f4', (3,))]",
        "False",
        "(1,)",
        &[&[7, 0, 0, 0], &floats(3)[..]].concat(),
    )
}

#[test]
fn every_layout_of_npy_is_read_and_comes_back() {
    let big_endian: Vec<u8> = (1..=6i16).flat_map(i16::to_be_bytes).collect();
    for (file, lines) in [
        (
            npy("'<f4'", "False", "(2, 4)", &floats(8)),
            "0 0.1 0.2 0.3\n0.4 0.5 0.6 0.7\n",
        ),
        (
            npy("'>i2'", "False", "(2, 1, 3)", &big_endian),
            "1 2 3\n4 5 6\n",
        ),
        (records(), "0 0.1 0.2 7\n"),
    ] {
        assert!(text(&chain(&file, &["npy", "xyz"])).ends_with(lines));
        assert_eq!(chain(&file, &["npy", "sec", "npy"]), file);
    }
    let by_column = npy("'>i2'", "True", "(2, 3)", &big_endian);
    assert_eq!(
        text(&chain(by_column, &["npy", "npy", "xyz"])),
        "1 3 5\n2 4 6\n"
    );
}

#[test]
fn records_keep_every_type_name_and_the_width() {
    let (mut schema, points) = noise(30_000, &Type::ALL);
    schema.width = Some(100);
    let (found, again) = read(write(&schema, &points, "npy").unwrap(), "npy");
    assert!(found.columns == schema.columns && found.width == Some(100) && again == points);
}

#[test]
fn an_npy_header_that_lies_is_named() {
    for (descr, fortran, shape, message) in [
        (
            "'<f4'",
            "False",
            "(3, 3)",
            "declares 3 points, and the file ends after 2",
        ),
        ("'<f4'", "False", "(1, 3)", "more data"),
        (
            "'<f4'",
            "True",
            "(18446744073709551615, 3)",
            "do not take the 24 bytes",
        ),
        ("'<f4'", "False", "(3, 5000)", "transposing"),
        ("'|O'", "False", "(2, 3)", "not an integer"),
        (
            "[('x', '<f4', (99999999999,))]",
            "False",
            "(2,)",
            "more than 1024",
        ),
    ] {
        let error = read_error(npy(descr, fortran, shape, &floats(6)), "npy");
        assert!(error.message().contains(message), "{error}");
    }
    mutate(&records(), "npy");
    mutate(&npy("'<f4'", "True", "(2, 3)", &floats(6)), "npy");
}

#[test]
fn a_sweep_comes_back_through_other_formats() {
    let sweep = floats(20);
    for format in ["kitti", "nuscenes"] {
        assert_eq!(
            chain(&sweep, &[format, "sec", "csv", "npy", "ply", "pcd", format]),
            sweep
        );
    }
    assert!(
        read_error(&sweep[..79], "kitti")
            .message()
            .contains("inside point 4")
    );
    assert_eq!(
        Format::from_extension(Path::new("LIDAR_TOP.pcd.bin")),
        Some(Format::Nuscenes)
    );
    assert_eq!(
        Format::from_extension(Path::new("000001.BIN")),
        Some(Format::Kitti)
    );
}

#[test]
fn kitti_refuses_what_it_cannot_hold() {
    for (file, message) in [
        ("386341.853 2 3\n", "changes the 386341.853 of point 0"),
        ("x y z ring\n1 2 3 4\n", "no place for ring"),
    ] {
        let error = convert_with(Default::default(), file, "xyz", "kitti").unwrap_err();
        assert!(
            error.kind() == ErrorKind::Lossy && error.message().contains(message),
            "{error}"
        );
        assert_eq!(
            convert_with(accepting_loss(), file, "xyz", "kitti")
                .unwrap()
                .len(),
            16
        );
    }
}

#[test]
fn no_name_of_a_column_makes_an_unreadable_file() {
    let odd = [
        "it's \"x\"",
        "nul\0\n",
        "back\\",
        "_",
        "[1",
        "2]",
        "# höhe",
        "X",
    ];
    for given in [&odd[..], &["450", "500", "550", "600"]] {
        let columns = given.iter().map(|&name| Column::new(name, Type::U8));
        let schema = Schema::new(Coordinates::F64, columns.collect());
        let mut points = Points::new(&schema);
        points.resize(3);
        (points.columns.iter_mut().zip(1..)).for_each(|(values, n)| values.as_bytes_mut().fill(n));
        for format in ["npy", "ply", "pcd", "pcd-ascii", "csv", "xyz", "las"] {
            let (_, again) = read(write(&schema, &points, format).unwrap(), format);
            assert!(again.columns.ends_with(&points.columns), "{format}");
        }
        let (found, _) = read(write(&schema, &points, "csv").unwrap(), "csv");
        assert_eq!(names(&found)[0], given[0]);
    }
}
