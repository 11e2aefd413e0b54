//! The records of a scan as points in the file's frame.

use std::io::{Read, Seek};
use std::sync::mpsc::SyncSender;

use e57::{E57Reader, PointCloud, RecordDataType, RecordName, RecordValue, Transform};
use tercet_cloud::{Error, Points, Result, Schema, Values};

use super::fault;
use crate::fields::cast;
use crate::stream::batch_len;

pub(super) const CARTESIAN: [RecordName; 3] = [
    RecordName::CartesianX,
    RecordName::CartesianY,
    RecordName::CartesianZ,
];
pub(super) const SPHERICAL: [RecordName; 3] = [
    RecordName::SphericalRange,
    RecordName::SphericalAzimuth,
    RecordName::SphericalElevation,
];

fn place(scan: &PointCloud, name: &RecordName) -> Option<usize> {
    scan.prototype
        .iter()
        .position(|record| record.name == *name)
}

pub(super) fn is_spherical(scan: &PointCloud) -> bool {
    place(scan, &CARTESIAN[0]).is_none()
}

/// The scan's pose, unless it moves nothing.
pub(super) fn pose(scan: &PointCloud) -> Option<&Transform> {
    scan.transform.as_ref().filter(|pose| {
        let (turn, shift) = (&pose.rotation, &pose.translation);
        [turn.x, turn.y, turn.z, shift.x, shift.y, shift.z] != [0.0; 6]
    })
}

/// Turns `v` by the quaternion of `pose`, which need not be of unit length, and shifts it.
fn apply(pose: &Transform, v: [f64; 3]) -> [f64; 3] {
    let (q, t) = (&pose.rotation, &pose.translation);
    let cross = |[x, y, z]: [f64; 3]| [q.y * z - q.z * y, q.z * x - q.x * z, q.x * y - q.y * x];
    let twice = 2.0 / (q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z).max(f64::MIN_POSITIVE);
    let (once, shift) = (cross(v), [t.x, t.y, t.z]);
    let again = cross(once);
    std::array::from_fn(|axis| v[axis] + twice * (q.w * once[axis] + again[axis]) + shift[axis])
}

pub(super) struct Decoder<R: Read + Seek> {
    pub reader: E57Reader<R>,
    pub schema: Schema,
    /// The record behind each column, but for the last if that numbers the scans.
    pub attributes: Vec<RecordName>,
    pub sender: SyncSender<Result<Option<Points>>>,
}

fn is_constant(declared: &RecordDataType) -> bool {
    use RecordDataType::{Integer, ScaledInteger};
    matches!(declared, Integer { min, max } | ScaledInteger { min, max, .. } if min >= max)
}

fn integer(value: &RecordValue) -> Option<i64> {
    match *value {
        RecordValue::Integer(integer) => Some(integer),
        _ => None,
    }
}

fn real(value: &RecordValue, declared: &RecordDataType) -> f64 {
    match (value, declared) {
        (
            &RecordValue::ScaledInteger(index),
            RecordDataType::ScaledInteger { scale, offset, .. },
        ) => index as f64 * scale + offset,
        (&(RecordValue::Integer(integer) | RecordValue::ScaledInteger(integer)), _) => {
            integer as f64
        }
        (&RecordValue::Single(single), _) => single.into(),
        (&RecordValue::Double(double), _) => double,
    }
}

impl<R: Read + Seek> Decoder<R> {
    pub fn send_scan(&mut self, number: usize, scan: &PointCloud) -> Result<()> {
        if scan.records == 0 {
            return Ok(());
        }
        let (names, state) = match is_spherical(scan) {
            true => (SPHERICAL, RecordName::SphericalInvalidState),
            false => (CARTESIAN, RecordName::CartesianInvalidState),
        };
        let [Some(x), Some(y), Some(z)] = names.map(|name| place(scan, &name)) else {
            return Err(Error::unsupported(format!(
                "scan {number} has no coordinates"
            )));
        };
        // The crate would fill memory with such a scan, since no packet bounds its length.
        if (scan.prototype.iter()).all(|record| is_constant(&record.data_type)) {
            return Err(Error::unsupported(format!(
                "every field of scan {number} is constant"
            )));
        }
        let (state, pose, spherical) = (place(scan, &state), pose(scan), is_spherical(scan));
        let value = |row: &[RecordValue], at: usize| real(&row[at], &scan.prototype[at].data_type);
        let position = |row: &Vec<RecordValue>| {
            let [a, b, c] = [x, y, z].map(|at| value(row, at));
            let local = if spherical {
                [a * c.cos() * b.cos(), a * c.cos() * b.sin(), a * c.sin()]
            } else {
                [a, b, c]
            };
            match state.is_some_and(|at| value(row, at) != 0.0) {
                true => [f64::NAN; 3],
                false => pose.map_or(local, |pose| apply(pose, local)),
            }
        };
        let mut rows = self.reader.pointcloud_raw(scan).map_err(fault)?;
        loop {
            let batch = rows
                .by_ref()
                .take(batch_len(&self.schema, 4096))
                .collect::<Result<Vec<_>, _>>()
                .map_err(fault)?;
            if batch.is_empty() {
                return Ok(());
            }
            let positions: Vec<_> = batch.iter().map(position).collect();
            let axes = (0..3)
                .map(|axis| Values::F64(positions.iter().map(|position| position[axis]).collect()));
            let columns = self.attributes.iter().map(|name| match place(scan, name) {
                Some(at) if integer(&batch[0][at]).is_some() => Values::I64(
                    batch
                        .iter()
                        .map(|row| integer(&row[at]).unwrap_or(0))
                        .collect(),
                ),
                Some(at) => Values::F64(batch.iter().map(|row| value(row, at)).collect()),
                None => Values::U8(vec![0; batch.len()]),
            });
            let mut points = Points::new(&self.schema);
            let all = axes
                .chain(columns)
                .chain([Values::U32(vec![number as u32; batch.len()])]);
            if all
                .zip(points.iter_mut())
                .any(|(from, into)| cast(&from, into).is_some())
            {
                return Err(Error::corrupt(format!(
                    "scan {number} has a value outside its declared range"
                )));
            }
            self.sender
                .send(Ok(Some(points)))
                .map_err(|_| Error::invalid("the reader was closed"))?;
        }
    }
}
