use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2};
use std::io::Cursor;

use e57::{E57Writer, Quaternion, Record, RecordValue, Transform, Translation};
use tercet_cloud::Values;

use crate::formats::*;

/// A turned and moved Cartesian scan with a point that is not valid, then a spherical scan.
fn two_scans() -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut writer = E57Writer::new(&mut file, "file").unwrap();
    let records = vec![
        Record::CARTESIAN_X_F32,
        Record::CARTESIAN_Y_F32,
        Record::CARTESIAN_Z_F32,
        Record::CARTESIAN_INVALID_STATE,
    ];
    let mut scan = writer.add_pointcloud("first", records).unwrap();
    scan.set_transform(Some(Transform {
        rotation: Quaternion {
            w: FRAC_1_SQRT_2,
            x: 0.0,
            y: 0.0,
            z: FRAC_1_SQRT_2,
        },
        translation: Translation {
            x: 100.0,
            y: 0.0,
            z: 10.0,
        },
    }));
    for state in [0, 2] {
        scan.add_point(
            [1.0, 2.0, 3.0]
                .map(RecordValue::Single)
                .into_iter()
                .chain([RecordValue::Integer(state)])
                .collect(),
        )
        .unwrap();
    }
    scan.finalize().unwrap();
    let records = vec![
        Record::SPHERICAL_RANGE_F64,
        Record::SPHERICAL_AZIMUTH_F64,
        Record::SPHERICAL_ELEVATION_F64,
    ];
    let mut scan = writer.add_pointcloud("second", records).unwrap();
    scan.add_point([2.0, FRAC_PI_2, 0.0].map(RecordValue::Double).into())
        .unwrap();
    scan.finalize().unwrap();
    writer.finalize().unwrap();
    drop(writer);
    file.into_inner()
}

#[test]
fn scans_are_placed_by_their_poses() {
    let (schema, points) = read(chain(two_scans(), &["e57", "sec", "ply"]), "ply");
    assert_eq!(names(&schema), ["cartesian_invalid_state", "scan"]);
    assert_eq!(points.columns[1], Values::from(vec![0u16, 0, 1]));
    assert!(points.position(&schema, 1)[0].is_nan());
    for (row, expected) in [(0, [98.0, 1.0, 13.0]), (2, [0.0, 2.0, 0.0])] {
        let found = points.position(&schema, row);
        assert!(
            found
                .iter()
                .zip(expected)
                .all(|(a, b)| (a - b).abs() < 1e-12),
            "{found:?}"
        );
    }
}

#[test]
fn damage_is_an_error() {
    let file = two_scans();
    for at in (0..file.len()).step_by(97) {
        let mut damaged = file.clone();
        damaged[at] ^= 0x40;
        read_error(damaged, "e57");
        read_error(&file[..at], "e57");
    }
}
