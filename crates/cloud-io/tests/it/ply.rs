use tercet_cloud::{Coordinates, ErrorKind, Type, Values};
use tercet_cloud_io::Job;

use crate::formats::*;
use crate::support::query;

const ENCODINGS: [&str; 3] = ["ply-ascii", "ply-binary", "ply-big-endian"];

const MESH: &str = "ply
format ascii 1.0
comment Written by Tercet
comment TextureFile wall.png
element vertex 4
property uchar red
property float x
property float y
property float z
element face 2
property list uchar int vertex_indices
property float quality
end_header
255 0 0 0.1
7 1 0 -inf
8 1 1 nan
9 0 1 1e-7
3 0 1 2 0.5
4 0 1 2 3 -2
";

/// Faces before the vertices, which have lists as in a dense reconstruction.
const TANGLED: &str = "ply
format ascii 1.0
comment Written by Tercet
element face 1
property list uchar short vertex_indices
element vertex 3
property double x
property list uchar uint view_indices
property float y
property int z
element camera 1
property float focal
end_header
3 2 1 0
0.1 2 5 6 0.25 -3
0.2 0 0.5 4
0.3 1 70000 0.75 5
35.5
";

fn without_padding(bytes: &[u8]) -> String {
    text(bytes)
        .lines()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}

#[test]
fn a_mesh_comes_back_through_sec_and_every_encoding() {
    for file in [MESH, TANGLED] {
        assert_eq!(text(&chain(file, &["ply", "sec", "ply"])), file);
        let again = chain(
            file,
            &[
                "ply",
                "ply-big-endian",
                "sec",
                "ply",
                "ply-binary",
                "ply-ascii",
            ],
        );
        assert_eq!(without_padding(&again), file);
    }
}

#[test]
fn big_endian_bytes_follow_the_format() {
    let file = chain(MESH, &["ply", "ply-big-endian"]);
    let body = &file[text(&file).find("end_header\n").unwrap() + 11..];
    assert_eq!(body[13..18], [7, 0x3f, 0x80, 0, 0]);
    assert_eq!(
        body[52..69],
        [3, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0x3f, 0, 0, 0]
    );
}

#[test]
fn every_type_keeps_every_bit_across_batches() {
    let (schema, points) = noise(
        70_000,
        &[
            Type::U8,
            Type::I8,
            Type::U16,
            Type::I16,
            Type::U32,
            Type::I32,
            Type::F64,
        ],
    );
    for encoding in ENCODINGS {
        let (found, again) = read(write(&schema, &points, encoding).unwrap(), "ply");
        assert_eq!(found.columns, schema.columns);
        assert!(again == points, "{encoding}");
    }
}

#[test]
fn mixed_axes_become_doubles() {
    let (schema, points) = read(TANGLED, "ply");
    assert_eq!(schema.coordinates, Coordinates::F64);
    assert_eq!(points.position(&schema, 0), [0.1, 0.25, -3.0]);
}

#[test]
fn faces_are_not_dropped_in_silence() {
    let error = convert_with(Job::default(), MESH, "ply", "pcd").unwrap_err();
    assert!(
        error.kind() == ErrorKind::Lossy && error.message().contains("faces"),
        "{error}"
    );
    assert_eq!(
        read(
            convert_with(accepting_loss(), MESH, "ply", "pcd").unwrap(),
            "pcd"
        )
        .1
        .len(),
        4
    );
}

#[test]
fn a_query_gives_points_without_faces() {
    for (file, count) in [(MESH, 2), (TANGLED, 1)] {
        let part = convert_with(
            query(&[-1.0, -1.0, 0.15, 2.0]),
            chain(file, &["ply", "sec"]),
            "sec",
            "ply",
        )
        .unwrap();
        assert!(!text(&part).contains("list"));
        assert_eq!(read(part, "ply").1.len(), count);
    }
}

#[test]
fn integers_beyond_a_double_are_a_loss() {
    let (schema, mut points) = noise(2, &[Type::U64]);
    points.columns[0] = vec![1u64 << 60, 5].into();
    assert_eq!(
        read(write(&schema, &points, "ply").unwrap(), "ply")
            .1
            .columns[0],
        Values::from(vec![2f64.powi(60), 5.0])
    );
    points.columns[0] = vec![5, u64::MAX].into();
    let error = write(&schema, &points, "ply").unwrap_err();
    assert!(
        error.message().contains("18446744073709551615 of point 1"),
        "{error}"
    );
}

#[test]
fn a_single_is_rounded_once() {
    // The nearest double is exactly halfway between 1 and the next single.
    let file = MESH.replace("0.1", "1.00000005960464477539062501");
    assert_eq!(
        read(file, "ply").1.xyz[2].get_f64(0),
        f64::from(1f32.next_up())
    );
}

#[test]
fn text_is_read_as_editors_save_it() {
    let saved = format!(
        "\u{feff}{}\r\n",
        MESH.replace('\n', " \r\n").replace("7 1", "\r\n 7.0\t1")
    );
    assert_eq!(read(saved, "ply").1, read(MESH, "ply").1);
}

#[test]
fn a_header_that_lies_is_named() {
    for (old, new, message) in [
        ("vertex 4", "vertex 3", "line 17 holds \"1e-7\""),
        ("face 2", "face 1", "line 19 follows all"),
        (
            "face 2",
            "face 18446744073709551615",
            "ends before the last of",
        ),
        ("property uchar red\n", "", "line 13 has more values"),
        (
            "uchar red",
            "char red",
            "line 14 holds \"255\", which is not a number of type i8",
        ),
        ("float z", "half z", "line 9, \"property half z\""),
        ("float z", "float w", "no z is among"),
    ] {
        let error = read_error(MESH.replace(old, new), "ply");
        assert!(error.message().contains(message), "{error}");
    }
    let binary = chain(MESH, &["ply", "ply-binary"]);
    for len in 0..binary.len() {
        read_error(&binary[..len], "ply");
    }
    assert!(
        read_error([&binary[..], b"\0\x01"].concat(), "ply")
            .message()
            .contains("more data")
    );
}

#[test]
fn damage_never_panics() {
    for (file, encoding) in [MESH, TANGLED]
        .into_iter()
        .flat_map(|file| ENCODINGS.map(|encoding| (file, encoding)))
    {
        mutate(&chain(file, &["ply", encoding]), "ply");
    }
}
