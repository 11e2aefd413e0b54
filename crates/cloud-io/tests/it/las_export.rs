//! LAS from clouds that did not come from it.

use tercet_cloud::*;
use tercet_cloud_io::{Job, Memory, Output, Report};

use crate::las_file::*;
use crate::support::*;

fn export(folder: &Folder, schema: &Schema, points: &Points, accept_loss: bool) -> Result<Report> {
    let job = Job {
        accept_loss,
        ..Job::default()
    };
    job.write(
        &mut Memory::new(schema.clone(), points, Vec::new())?,
        Output::path(folder.path("a.las")),
    )
}

fn column(cloud: &(Schema, Points), name: &str) -> Vec<f64> {
    cloud.1.clone().unpacked(&cloud.0).columns[cloud.0.unpacked().find(name).unwrap()].to_f64()
}

#[test]
fn columns_find_their_fields_or_become_extra_bytes() {
    let columns = [
        ("Intensity", Type::F32),
        ("rgb", Type::U32),
        ("ReturnNumber", Type::I64),
        ("classification", Type::I32),
        ("ring", Type::U64),
    ];
    let mut schema = Schema::new(
        Coordinates::F64,
        columns.map(|(name, kind)| Column::named(name, kind)).into(),
    );
    schema.crs = Some("EPSG:32633".into());
    let points = Points {
        xyz: [
            vec![386_341.853, 386_341.854].into(),
            vec![5_819_822.652, 5_819_822.653].into(),
            vec![0.00025, -7.0].into(),
        ],
        columns: vec![
            vec![7f32, 65535.0].into(),
            vec![0x0001_0203u32, 0xff04_0506].into(),
            vec![1i64, 15].into(),
            vec![2i32, -1].into(),
            vec![u64::MAX, 0].into(),
        ],
    };
    let folder = Folder::new();
    assert!(
        export(&folder, &schema, &points, false).unwrap().notes[0].contains("classification_2")
    );
    let cloud = folder.load("a.las");
    for row in 0..2 {
        assert!((0..3).all(|axis| {
            (cloud.1.position(&cloud.0, row)[axis] - points.position(&schema, row)[axis]).abs()
                < 1e-9
        }));
    }
    for (name, expected) in [
        ("intensity", [7.0, 65535.0]),
        ("red", [1.0, 4.0]),
        ("blue", [3.0, 6.0]),
        ("alpha", [0.0, 255.0]),
        ("return_number", [1.0, 15.0]),
        ("classification_2", [2.0, -1.0]),
    ] {
        assert_eq!(column(&cloud, name), expected, "{name}");
    }
    assert_eq!(
        (cloud.1.columns.last(), &cloud.0.crs),
        (points.columns.last(), &schema.crs)
    );
    assert_true_header(&folder.read("a.las"));
}

#[test]
fn coordinates_off_every_grid_are_refused_unless_the_loss_is_accepted() {
    let (folder, schema) = (Folder::new(), Schema::new(Coordinates::F64, Vec::new()));
    let points = Points {
        xyz: [0; 3].map(|_| vec![100.0 / 3.0, f64::NAN, 1.0].into()),
        columns: Vec::new(),
    };
    let error = export(&folder, &schema, &points, false).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Lossy
            && error.message().contains("x = 33.33")
            && !folder.path("a.las").exists()
    );
    let report = export(&folder, &schema, &points, true).unwrap();
    assert!(
        report.notes[0].contains("rounded to 0.000001") && report.notes[1].contains("left out"),
        "{report:?}"
    );
    assert_eq!(records(&folder.read("a.las")).len(), 2);
}

#[test]
fn rounded_floats_keep_their_grid_and_their_bound() {
    let (folder, schema) = (Folder::new(), Schema::new(Coordinates::F32, Vec::new()));
    let points = Points {
        xyz: [0; 3].map(|_| (0..999).map(|n| n as f32 / 7.0).collect::<Vec<_>>().into()),
        columns: Vec::new(),
    };
    folder.write(
        "a.sec",
        encode(
            &schema,
            &points,
            WriteOptions {
                precision: Some(0.002),
                ..WriteOptions::default()
            },
        )
        .unwrap(),
    );
    let file = folder.chain(&["a.sec", "a.las"]);
    assert_eq!(get::<f64>(&file, 131), 0.002);
    assert!(
        records(&file)
            .into_iter()
            .zip(points.xyz[0].to_f64())
            .all(|(record, x)| (position(&file, record)[0] - x).abs() <= 0.001)
    );
}

#[test]
fn a_choice_of_columns_keeps_the_source_format_and_its_evlrs() {
    let (folder, mut job) = (Folder::new(), Job::default());
    folder.write(
        "a.las",
        LasFile {
            evlrs: vec![("LASF_Projection", 2112, b"WKT".to_vec())],
            ..LasFile::new(4, 1, 2, 50)
        }
        .bytes(),
    );
    folder.chain(&["a.las", "a.sec"]);
    job.read.columns = Some(vec!["classification".into(), "extra_bytes_1".into()]);
    folder.run(job, &["a.sec"], "b.las").unwrap();
    let [whole, part] = ["a.las", "b.las"].map(|name| folder.load(name));
    assert_eq!(
        (
            &part.1.xyz,
            part.0.crs.as_deref(),
            folder.read("b.las")[104]
        ),
        (&whole.1.xyz, Some("WKT"), 1)
    );
    for name in ["classification", "withheld", "extra_bytes_1"] {
        assert_eq!(column(&part, name), column(&whole, name));
    }
    assert_eq!(column(&part, "intensity"), [0.0; 50]);
}
