use tercet_cloud::Role;
use tercet_cloud_io::Job;

use crate::las_file::*;
use crate::support::*;

#[test]
fn the_tensor_ignores_borders_and_decodes_to_the_source_or_to_normals() {
    let (folder, mut file) = (Folder::new(), LasFile::new(4, 6, 0, 3000));
    file.evlrs = vec![("vendor", 1, vec![5; 20])];
    // A slope of 3 in 4 along x.
    file.records.iter_mut().for_each(|record| {
        let x: i32 = get(record, 0);
        set(record, 0, x * 4 / 5);
        set(record, 8, x * 3 / 5);
    });
    folder.write("a.las", file.bytes());
    for (name, window_points) in [("a.sec", 1 << 20), ("b.sec", 250)] {
        let mut job = Job {
            curvature: Some(9),
            ..Job::with_threads(2)
        };
        (job.write.window_points, job.write.chunk_points) = (window_points, 100);
        folder.run(job, &["a.las"], name).unwrap();
    }
    let (schema, points) = folder.load("a.sec");
    assert_eq!(schema.find_role(Role::Curvature), schema.find("tensor_xx"));
    assert!(folder.load("b.sec") == (schema, points));
    assert!(folder.chain(&["b.sec", "c.sec", "b.las"]) == file.bytes());

    folder
        .run(
            Job {
                normals: true,
                tensor: true,
                ..Job::default()
            },
            &["b.sec"],
            "n.las",
        )
        .unwrap();
    let (schema, points) = folder.load("n.las");
    for (name, expected) in [("nx", -0.6), ("ny", 0.0), ("nz", 0.8), ("curvature", 0.0)] {
        assert!(
            points.columns[schema.find(name).unwrap()]
                .to_f64()
                .iter()
                .all(|found| (found - expected).abs() < 1e-3),
            "{name}"
        );
    }
    assert!(
        schema.columns[schema.find("tensor_zz").unwrap()]
            .scaling
            .is_some()
    );
    let error = folder
        .run(
            Job {
                normals: true,
                ..Job::default()
            },
            &["a.las"],
            "n.las",
        )
        .unwrap_err();
    assert!(error.message().contains("no curvature tensor"));
}
