//! E57, read through the `e57` crate. Its scans become one cloud, each moved by its pose.

mod scan;

use std::io::BufReader;
use std::sync::mpsc::{Receiver, sync_channel};

use e57::{E57Reader, PointCloud, RecordDataType, RecordName};
use tercet_cloud::{Batch, Column, Coordinates, Error, Origin, Points, Result, Schema, Type};

use self::scan::{CARTESIAN, Decoder, SPHERICAL, is_spherical, pose};
use crate::fields::Names;
use crate::input::InputFile;
use crate::stream::{Item, Source};

pub(crate) const SIGNATURE: &[u8] = b"ASTM-E57";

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

/// The schema that holds all `scans`, and the record behind each of its columns.
fn schema_of(scans: &[PointCloud]) -> Result<(Schema, Vec<RecordName>)> {
    let type_of = |names: &[RecordName]| {
        let records = scans.iter().flat_map(|scan| &scan.prototype);
        let named = records.filter(|record| names.contains(&record.name));
        common_type(named.map(|record| &record.data_type))
    };
    let stays = |scan: &PointCloud| pose(scan).is_none() && !is_spherical(scan);
    let coordinates = match type_of(&CARTESIAN) {
        Type::F32 if scans.iter().all(stays) => Coordinates::F32,
        _ => Coordinates::F64,
    };
    let mut schema = Schema::new(coordinates, Vec::new());
    let (mut attributes, mut names) = (Vec::new(), Names::default());
    for scan in scans {
        for name in scan.prototype.iter().map(|record| &record.name) {
            let is_axis =
                CARTESIAN.contains(name) || is_spherical(scan) && SPHERICAL.contains(name);
            if !is_axis && !attributes.contains(name) {
                let kind = type_of(std::slice::from_ref(name));
                (schema.columns).push(Column::named(names.claim(&column_name(name)), kind));
                attributes.push(name.clone());
                schema.validate()?;
            }
        }
    }
    if scans.len() > 1 {
        let kind = u16::try_from(scans.len() - 1).map_or(Type::U32, |_| Type::U16);
        schema.columns.push(Column::new(names.claim("scan"), kind));
    }
    Ok((schema, attributes))
}

pub(crate) fn open(file: InputFile) -> Result<Box<dyn Source>> {
    let reader =
        E57Reader::new(BufReader::with_capacity(1 << 18, file.into_file(&[])?)).map_err(fault)?;
    let scans = reader.pointclouds();
    let (mut schema, attributes) = schema_of(&scans)?;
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
