use tercet_cloud::ErrorKind;
use tercet_cloud_io::Job;

use crate::las_file::*;
use crate::support::*;

fn tile(easting: f64) -> LasFile {
    LasFile {
        offset: [easting, 2000.0, 0.0],
        evlrs: vec![("vendor", 1, vec![5; 20])],
        ..LasFile::new(4, 6, 0, 500)
    }
}

#[test]
fn tiles_with_their_own_offsets_merge_and_answer_one_query() {
    let folder = Folder::new();
    let tiles = [
        ("far", LasFile::new(2, 0, 0, 9)),
        ("west", tile(5000.0)),
        ("east", tile(5050.0)),
    ];
    for (name, tile) in &tiles {
        folder.write(name, tile.bytes());
        folder.chain(&[name, &format!("{name}.sec")]);
    }
    let corners = [5040.0, 2000.0, 5060.0, 2001.0];
    let mut expected = Vec::new();
    for (file, record) in tiles
        .iter()
        .flat_map(|(_, tile)| tile.records.iter().map(|record| (tile.bytes(), record)))
    {
        let [x, y, z] = position(&file, record);
        expected.extend(
            ((5040.0..=5060.0).contains(&x) && y <= 2001.0)
                .then(|| ([x, y, z], record[12..].to_vec())),
        );
    }
    assert_eq!(expected.len(), 41 * 3);

    folder
        .run(Job::default(), &["west", "east"], "both.sec")
        .unwrap();
    for inputs in [&["both.sec"][..], &["far.sec", "west.sec", "east.sec"]] {
        folder.run(query(&corners), inputs, "q.las").unwrap();
        let file = folder.read("q.las");
        assert!(
            records(&file)
                .iter()
                .map(|record| (position(&file, record), record[12..].to_vec()))
                .eq(expected.clone())
        );
        assert_eq!(
            get::<u64>(&file, 235),
            file.len() as u64 - 80,
            "the first tile's EVLR"
        );
        assert_true_header(&file);
    }
}

#[test]
fn tiles_that_are_not_one_cloud_are_refused_with_the_reason() {
    let folder = Folder::new();
    let with_crs = |wkt: &[u8]| LasFile {
        vlrs: vec![("LASF_Projection", 2112, wkt.to_vec())],
        ..tile(0.0)
    };
    folder.write("first", with_crs(b"one").bytes());
    for (other, reason, is_a_loss) in [
        (LasFile::new(2, 0, 0, 9), "columns", false),
        (with_crs(b"another"), "CRS", true),
        (tile(0.005), "grid", true),
        (tile(3e7), "32-bit", false),
    ] {
        folder.write("second", other.bytes());
        let error = folder
            .run(Job::default(), &["first", "second"], "both.sec")
            .unwrap_err();
        assert!(
            error.to_string().contains("second") && error.message().contains(reason),
            "{error}"
        );
        assert_eq!(error.kind() == ErrorKind::Lossy, is_a_loss);
        let accepted = folder.run(
            Job {
                accept_loss: true,
                ..Job::default()
            },
            &["first", "second"],
            "both.sec",
        );
        assert_eq!(
            accepted.is_ok_and(|report| report.notes.iter().any(|note| note.contains(reason))),
            is_a_loss
        );
    }
}

#[test]
fn text_tiles_merge_in_the_types_of_the_first() {
    let folder = Folder::new();
    folder.write("dim.xyz", "1 2 3 7\n");
    folder.write("bright.xyz", "4 5 6 300\n");
    let merge = |inputs: &[&str]| folder.run(Job::default(), inputs, "both.xyz");
    let error = merge(&["dim.xyz", "bright.xyz"]).unwrap_err();
    assert!(error.message().contains("intensity has 300"), "{error}");
    merge(&["bright.xyz", "dim.xyz"]).unwrap();
    assert_eq!(folder.read("both.xyz"), b"4 5 6 300\n1 2 3 7\n");
}
