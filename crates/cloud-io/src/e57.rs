//! E57, read through the `e57` crate. Its scans become one cloud, each moved by its pose.

use std::io::{BufReader, Read, Seek};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use e57::{E57Reader, PointCloud, RecordDataType, RecordName, RecordValue, Transform};
use tercet_cloud::{
    Batch, Column, Coordinates, Error, Origin, Points, Result, Schema, Type, Values,
};

use crate::fields::{Names, cast};
use crate::input::InputFile;
use crate::stream::{Item, Source, batch_len};

pub(crate) const SIGNATURE: &[u8] = b"ASTM-E57";
const CARTESIAN: [RecordName; 3] = [
    RecordName::CartesianX,
    RecordName::CartesianY,
    RecordName::CartesianZ,
];
const SPHERICAL: [RecordName; 3] = [
    RecordName::SphericalRange,
    RecordName::SphericalAzimuth,
    RecordName::SphericalElevation,
];

fn fault(error: e57::Error) -> Error {
    let cause =
        std::error::Error::source(&error).map_or(String::new(), |cause| format!(": {cause}"));
    Error::corrupt(format!("{error}{cause}"))
}

fn column_name(name: &RecordName) -> String {
    match name {
        RecordName::ColorRed => "red".into(),
        RecordName::ColorGreen => "green".into(),
        RecordName::ColorBlue => "blue".into(),
        RecordName::Unknown { namespace, name } => format!("{namespace}_{name}"),
        standard => {
            let snake = |c: char| {
                c.is_uppercase()
                    .then_some('_')
                    .into_iter()
                    .chain([c.to_ascii_lowercase()])
            };
            format!("{standard:?}")
                .chars()
                .flat_map(snake)
                .skip(1)
                .collect()
        }
    }
}

/// The narrowest type that holds the values of all `types`.
fn common_type<'a>(types: impl Iterator<Item = &'a RecordDataType>) -> Type {
    let kinds = types.map(|declared| match *declared {
        RecordDataType::Integer {
            min: 0..,
            max: ..0x100,
        } => Type::U8,
        RecordDataType::Integer {
            min: 0..,
            max: ..0x1_0000,
        } => Type::U16,
        RecordDataType::Integer {
            min: -0x8000_0000..,
            max: ..0x8000_0000,
        } => Type::I32,
        RecordDataType::Integer { .. } => Type::I64,
        RecordDataType::Single { .. } => Type::F32,
        _ => Type::F64,
    });
    let widen = |one: Type, other: Type| match one.is_float() || other.is_float() {
        true if one != other => Type::F64,
        _ => std::cmp::max_by_key(one, other, |kind| kind.size()),
    };
    kinds.reduce(widen).unwrap_or(Type::F32)
}

fn place(scan: &PointCloud, name: &RecordName) -> Option<usize> {
    scan.prototype
        .iter()
        .position(|record| record.name == *name)
}

fn is_spherical(scan: &PointCloud) -> bool {
    place(scan, &CARTESIAN[0]).is_none()
}

/// The scan's pose, unless it moves nothing.
fn pose(scan: &PointCloud) -> Option<&Transform> {
    let moves = |Transform {
                     rotation: q,
                     translation: t,
                 }: &&Transform| [q.x, q.y, q.z, t.x, t.y, t.z] != [0.0; 6];
    scan.transform.as_ref().filter(moves)
}

fn apply(
    Transform {
        rotation: q,
        translation: t,
    }: &Transform,
    v: [f64; 3],
) -> [f64; 3] {
    let cross = |[x, y, z]: [f64; 3]| [q.y * z - q.z * y, q.z * x - q.x * z, q.x * y - q.y * x];
    let twice = 2.0 / (q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z).max(f64::MIN_POSITIVE);
    let (once, shift) = (cross(v), [t.x, t.y, t.z]);
    let again = cross(once);
    std::array::from_fn(|axis| v[axis] + twice * (q.w * once[axis] + again[axis]) + shift[axis])
}

pub(crate) fn open(file: InputFile) -> Result<Box<dyn Source>> {
    let reader =
        E57Reader::new(BufReader::with_capacity(1 << 18, file.into_file(&[])?)).map_err(fault)?;
    let scans = reader.pointclouds();
    let records = || scans.iter().flat_map(|scan| &scan.prototype);
    let is_axis = |name: &RecordName| CARTESIAN.contains(name);
    let is_single = common_type(
        records()
            .filter(|record| is_axis(&record.name))
            .map(|record| &record.data_type),
    ) == Type::F32;
    let stays = scans
        .iter()
        .all(|scan| pose(scan).is_none() && !is_spherical(scan));
    let mut schema = Schema::new(
        if is_single && stays {
            Coordinates::F32
        } else {
            Coordinates::F64
        },
        Vec::new(),
    );
    let (mut attributes, mut names) = (Vec::new(), Names::default());
    for scan in &scans {
        for name in scan.prototype.iter().map(|record| &record.name) {
            if !(is_axis(name)
                || attributes.contains(name)
                || is_spherical(scan) && SPHERICAL.contains(name))
            {
                let kind = common_type(
                    records()
                        .filter(|record| record.name == *name)
                        .map(|record| &record.data_type),
                );
                schema
                    .columns
                    .push(Column::named(names.claim(&column_name(name)), kind));
                attributes.push(name.clone());
                schema.validate()?;
            }
        }
    }
    if scans.len() > 1 {
        let kind = if scans.len() > 0x1_0000 {
            Type::U32
        } else {
            Type::U16
        };
        schema.columns.push(Column::new(names.claim("scan"), kind));
    }
    schema.crs = reader
        .coordinate_metadata()
        .filter(|crs| !crs.is_empty())
        .map(String::from);
    schema.origin = Some(Origin {
        format: "e57".into(),
        header: reader.xml().into(),
        intact: true,
    });
    let images = reader.images().len();
    let notes =
        Vec::from_iter((images > 0).then(|| format!("the file's {images} images are not kept")));
    let expected = scans
        .iter()
        .fold(0u64, |sum, scan| sum.saturating_add(scan.records));

    // The crate's iterator borrows its reader, so the two live on a thread's stack.
    let (sender, batches) = sync_channel(1);
    let mut decoder = Decoder {
        reader,
        schema: schema.clone(),
        attributes,
        sender,
    };
    std::thread::Builder::new().spawn(move || {
        let outcome = scans
            .iter()
            .enumerate()
            .try_for_each(|(number, scan)| decoder.send_scan(number, scan));
        _ = decoder.sender.send(outcome.map(|()| None));
    })?;
    Ok(Box::new(E57Source {
        points: Some(Points::new(&schema)),
        schema,
        batches,
        expected,
        notes,
    }))
}

struct Decoder<R: Read + Seek> {
    reader: E57Reader<R>,
    schema: Schema,
    /// The record behind each column, but for the last if that numbers the scans.
    attributes: Vec<RecordName>,
    sender: SyncSender<Result<Option<Points>>>,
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
    fn send_scan(&mut self, number: usize, scan: &PointCloud) -> Result<()> {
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
        let varies = |declared: &RecordDataType| !matches!(declared, RecordDataType::Integer { min, max } | RecordDataType::ScaledInteger { min, max, .. } if min >= max);
        if !scan
            .prototype
            .iter()
            .any(|record| varies(&record.data_type))
        {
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
                Some(at) if matches!(batch[0][at], RecordValue::Integer(_)) => Values::I64(
                    batch
                        .iter()
                        .map(|row| {
                            if let RecordValue::Integer(integer) = row[at] {
                                integer
                            } else {
                                0
                            }
                        })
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

struct E57Source {
    schema: Schema,
    batches: Receiver<Result<Option<Points>>>,
    /// The last batch, until the end.
    points: Option<Points>,
    expected: u64,
    notes: Vec<String>,
}

impl Source for E57Source {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn next(&mut self, _: usize) -> Result<Option<Item<'_>>> {
        if self.points.is_some() {
            self.points = self
                .batches
                .recv()
                .map_err(|_| Error::corrupt("the scans could not be decoded"))??;
        }
        Ok(self
            .points
            .as_ref()
            .map(|points| Item::Points(Batch::Columns(points))))
    }

    fn expected_points(&self) -> Option<u64> {
        Some(self.expected)
    }

    fn notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }
}
