use std::io::Cursor;

use tercet_cloud::Type;
use tercet_cloud_io::{Format, Input, Job, Output};

use crate::las_file::*;
use crate::support::*;

fn furnished(minor: u8, format: u8, count: i32) -> LasFile {
    LasFile {
        vlrs: (0..9)
            .map(|n| ("vendor", n, vec![n as u8; 40 * usize::from(n)]))
            .collect(),
        padding: vec![0xdd, 0xcc],
        evlrs: vec![
            ("LASF_Projection", 2112, b"PROJCS[\"late\"]\0".to_vec()),
            ("vendor", 1, vec![5; 70_000]),
        ],
        ..LasFile::new(minor, format, 17, count)
    }
}

#[test]
fn every_version_and_format_comes_back_byte_for_byte() {
    let folder = Folder::new();
    for (minor, formats) in [
        (0, 0..2),
        (1, 0..2),
        (2, 0..4),
        (3, 0..6),
        (4, 0..11),
        (5, 6..11),
    ] {
        for format in formats {
            let file = furnished(minor, format, 300).bytes();
            folder.write("a.las", &file);
            assert!(
                folder.chain(&["a.las", "a.sec", "b.laz", "b.sec", "b.las"]) == file,
                "1.{minor} format {format}"
            );
            let trailing = [&file[..], b"stray"].concat();
            folder.write("a.las", &trailing);
            assert!(folder.chain(&["a.las", "a.sec", "b.las"]) == trailing);
        }
    }
}

#[test]
fn laz_of_no_chunk_one_and_just_over_one_comes_back() {
    let folder = Folder::new();
    for count in [0, 1, 50_000, 50_001] {
        let file = LasFile {
            evlrs: vec![("vendor", 1, vec![5; 9])],
            ..LasFile::new(4, 0, 0, count)
        }
        .bytes();
        folder.write("a.las", &file);
        assert!(
            folder.chain(&["a.las", "a.laz", "a.sec", "b.las"]) == file,
            "{count}"
        );
    }
}

#[test]
fn pipes_carry_las_laz_and_the_streaming_form() {
    let file = furnished(4, 7, 500).bytes();
    let pipe = |input: Vec<u8>, format: Option<Format>| {
        let mut output = Vec::new();
        let inputs = [Input::stream("pipe", Cursor::new(input))];
        Job::default()
            .convert(
                inputs,
                Output::stream("pipe", &mut output).with_format(format),
            )
            .unwrap();
        output
    };
    let stream = pipe(pipe(file.clone(), Some(Format::Laz)), Some(Format::Sec));
    assert_eq!(get::<u32>(&stream, 0x4c), 0);
    assert!(pipe(stream, None) == file);
}

#[test]
fn memory_holds_the_same_bytes_as_files() {
    let (folder, mut bytes) = (Folder::new(), furnished(4, 7, 500).bytes());
    folder.write("a.las", &bytes);
    for (from, to, format) in [
        ("a.las", "a.laz", Format::Laz),
        ("a.laz", "a.sec", Format::Sec),
    ] {
        let input = Input::memory("bytes", bytes.clone());
        Job::default()
            .convert(
                [input],
                Output::memory(&mut bytes).with_format(Some(format)),
            )
            .unwrap();
        assert!(bytes == folder.chain(&[from, to]));
    }
}

#[test]
fn a_query_gets_a_true_header_and_keeps_its_records() {
    let folder = Folder::new();
    for (minor, format) in [(2, 3), (4, 1), (5, 6)] {
        let source = furnished(minor, format, 3000);
        let file = source.bytes();
        folder.write("a.las", &file);
        folder.chain(&["a.las", "a.sec"]);
        for (corners, count) in [([1010.0, 2003.0, 1020.0, 2005.0], 21 * 5), ([0.0; 4], 0)] {
            // By way of .sec and LAZ, which must not bring the stale header back.
            assert_eq!(
                folder
                    .run(query(&corners), &["a.sec"], "q.sec")
                    .unwrap()
                    .points,
                count
            );
            let result = folder.chain(&["q.sec", "q.laz", "q.las"]);
            let inside = |[x, y, _]: [f64; 3]| {
                (corners[0]..=corners[2]).contains(&x) && (corners[1]..=corners[3]).contains(&y)
            };
            let mut expected = source.clone();
            expected
                .records
                .retain(|record| inside(position(&file, record)));
            let expected = expected.bytes();
            assert_true_header(&result);
            assert!(result[393..] == expected[393..] && result[..111] == expected[..111]);
            assert!(
                minor < 4 || result[235..255] == expected[235..255],
                "the EVLRs are found"
            );
        }
    }
}

#[test]
fn rounding_and_reordering_get_a_true_header() {
    let (folder, file) = (Folder::new(), furnished(2, 3, 3000).bytes());
    folder.write("a.las", &file);
    let mut rounding = Job::default();
    rounding.write.precision = Some(0.035);
    folder.run(rounding, &["a.las"], "a.sec").unwrap();
    let rounded = folder.chain(&["a.sec", "b.las"]);
    assert_true_header(&rounded);
    assert_eq!(get::<[f64; 3]>(&rounded, 131), [0.03; 3]);
    for (before, after) in records(&file).into_iter().zip(records(&rounded)) {
        assert!((0..3).all(|axis| {
            (position(&file, before)[axis] - position(&rounded, after)[axis]).abs() <= 0.0175
        }));
        assert_eq!(before[12..], after[12..]);
    }

    let mut reordering = Job::default();
    reordering.write.any_order = true;
    folder.run(reordering, &["a.las"], "a.sec").unwrap();
    let reordered = folder.chain(&["a.sec", "b.las"]);
    assert_true_header(&reordered);
    let [mut before, mut after] = [records(&file), records(&reordered)];
    before.sort();
    after.sort();
    assert!(before == after);
}

#[test]
fn extra_bytes_become_typed_columns_and_the_crs_is_found() {
    let mut file = furnished(4, 6, 10);
    let described = [
        descriptor("height", 4, Some(0.5)),
        descriptor("intensity", 10, None),
        descriptor("pair", 11, None),
        descriptor("too long", 10, None),
    ];
    file.vlrs.push(("LASF_Spec", 4, described.concat()));
    let folder = Folder::new();
    folder.write("a.las", file.bytes());
    let (schema, _) = folder.load("a.las");
    let extras: Vec<_> = schema.columns[8..13]
        .iter()
        .map(|column| (column.name.as_str(), column.kind))
        .collect();
    assert_eq!(
        extras,
        [
            ("height", Type::I16),
            ("intensity_2", Type::F64),
            ("pair_0", Type::U8),
            ("pair_1", Type::U8),
            ("extra_bytes_0", Type::U8)
        ]
    );
    assert_eq!(
        (schema.columns[8].real(3.0), schema.crs.as_deref()),
        (1.5, Some("PROJCS[\"late\"]"))
    );
}

#[test]
fn a_double_of_hundredths_costs_far_less_than_its_bytes() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let mut file = LasFile {
        vlrs: vec![("LASF_Spec", 4, descriptor("range", 10, None))],
        ..LasFile::new(4, 6, 8, 10_000)
    };
    file.records
        .iter_mut()
        .for_each(|record| set(record, 30, f64::from(random.i32(0..1024)) / 100.0));
    folder.write("a.las", file.bytes());
    assert!(folder.chain(&["a.las", "a.sec", "b.las"]) == file.bytes());
    let reader = Input::path(folder.path("a.sec"))
        .open_indexed(&Default::default())
        .unwrap();
    let bits = reader.summary().column_bytes[8] as f64 * 8.0 / 10_000.0;
    assert!(bits < 16.0, "{bits} bits for 10 of information");
}

#[test]
fn copc_records_are_not_copied_into_plain_laz() {
    let plain = furnished(4, 7, 100);
    let mut copc = plain.clone();
    // The writer drops the real name, so the VLR gets it once it is in the LAZ file.
    copc.vlrs.insert(0, ("cop?", 1, vec![1; 160]));
    copc.evlrs.insert(1, ("copc", 1000, vec![2; 32]));
    let folder = Folder::new();
    folder.write("a.las", copc.bytes());
    let mut laz = folder.chain(&["a.las", "a.laz"]);
    laz[375 + 5] = b'c';
    folder.write("a.laz", laz);
    assert!(folder.chain(&["a.laz", "a.sec", "b.laz", "b.las"]) == plain.bytes());
}

#[test]
fn public_las_and_laz_files_come_back_and_answer_queries() {
    let folder = Folder::new();
    let is_las = |path: &_| {
        matches!(
            Format::from_extension(path),
            Some(Format::Las | Format::Laz)
        )
    };
    let is_quick = |path: &std::path::Path| path.metadata().unwrap().len() < 1 << 20;
    for path in [public_files("small"), public_files("big")]
        .concat()
        .into_iter()
        .filter(|path| is_las(path) && is_quick(path))
    {
        let original = std::fs::read(&path).unwrap();
        folder.write("input", &original);
        let file = folder.chain(&["input", "a.sec", "a.las"]);
        assert!(file == original || original[104] >= 128, "{path:?}");
        assert!(
            records(&folder.chain(&["a.sec", "b.laz", "b.las"])) == records(&file),
            "{path:?}"
        );
        assert!(
            !folder
                .read("b.laz")
                .windows(6)
                .any(|bytes| bytes == b"\0copc\0")
        );

        let all = records(&file);
        let [a, b] = [3, 2].map(|part| {
            all.get(all.len() / part)
                .map_or([0.0; 3], |record| position(&file, record))
        });
        let corners = [
            a[0].min(b[0]),
            a[1].min(b[1]),
            a[0].max(b[0]),
            a[1].max(b[1]),
        ];
        let inside = |[x, y, _]: [f64; 3]| {
            (corners[0]..=corners[2]).contains(&x) && (corners[1]..=corners[3]).contains(&y)
        };
        folder.run(query(&corners), &["a.sec"], "q.las").unwrap();
        let result = folder.read("q.las");
        assert!(
            records(&result).into_iter().eq(all
                .into_iter()
                .filter(|record| inside(position(&file, record)))),
            "{path:?}"
        );
        assert_true_header(&result);
    }
}

#[test]
fn public_pointwise_and_version_5_laz_hold_the_points_of_their_las_twins() {
    let files = public_files("small");
    let points = |name: &str| {
        files
            .iter()
            .find(|path| path.ends_with(name))
            .map(|path| load(Input::path(path)).unwrap().1)
    };
    assert!(points("pdrf10-1.5.laz") == points("pdrf10-1.5.las"));
    assert!(points("simple-laszip-compressor-version-1.2r0.laz") == points("1.2-with-color.las"));
}
