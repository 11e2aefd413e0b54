//! From a file's fields to a schema and its points.

use tercet_cloud::{Batch, Column, Coordinates, Error, Origin, Points, Result, Schema, Type};

use super::{AXES, Field, Names, cast, no_rows, nth_mut};

/// What the axes are called, in lower case and without punctuation; the first names win.
const AXIS_NAMES: [&[&str]; 3] = [
    &[
        "x",
        "easting",
        "east",
        "longitude",
        "lon",
        "long",
        "lng",
        "e",
    ],
    &["y", "northing", "north", "latitude", "lat", "n"],
    &[
        "z",
        "elevation",
        "elev",
        "height",
        "altitude",
        "alt",
        "depth",
        "level",
        "h",
    ],
];
/// Words that stand beside an axis's letter or number, as in `position_x` or `Points:0`.
const AXIS_WORDS: [&str; 9] = [
    "xyz",
    "position",
    "pos",
    "points",
    "point",
    "coordinate",
    "coord",
    "cartesian",
    "field",
];

/// How well `name` suits `axis`: the lower the better.
fn rank(name: &str, axis: usize) -> Option<usize> {
    if name == AXES[axis] {
        return Some(0);
    }
    let without_unit = name.split(['(', '[']).next().unwrap_or(name);
    let mut key = without_unit.to_ascii_lowercase();
    key.retain(|c| c.is_ascii_alphanumeric());
    let beside_word = AXIS_WORDS.iter().any(|word| {
        let after = key.strip_prefix(word);
        after.or(key.strip_suffix(word)) == Some(AXES[axis]) || after == Some(["0", "1", "2"][axis])
    });
    let with_unit = key
        .strip_prefix(AXES[axis])
        .is_some_and(|unit| ["m", "mm", "ft"].contains(&unit));
    match AXIS_NAMES[axis].iter().position(|known| *known == key) {
        Some(0) => Some(1),
        _ if beside_word || with_unit => Some(2),
        place => place.map(|place| place + 2),
    }
}

/// Turns rows of a file's fields into points.
pub(crate) struct Import {
    pub schema: Schema,
    pub fields: Vec<Field>,
    /// Where each field goes among the axes and then the columns; padding goes nowhere.
    pub slots: Vec<Option<usize>>,
    /// The rows that [`arrange`](Self::arrange) takes, field by field.
    pub rows: Points,
    points: Points,
}

impl Import {
    /// Which of `names` are x, y and z.
    pub fn find_axes<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Result<[usize; 3]> {
        let find = |axis| {
            let ranked = names
                .clone()
                .enumerate()
                .filter_map(|(index, name)| Some((rank(name, axis)?, index)));
            ranked.min().map(|(_, index)| index).ok_or_else(|| {
                let shown: Vec<_> = names.clone().take(12).collect();
                Error::unsupported(format!(
                    "a cloud needs x, y and z, and no {} is among {shown:?}",
                    AXES[axis]
                ))
            })
        };
        Ok([find(0)?, find(1)?, find(2)?])
    }

    pub fn new(fields: Vec<Field>) -> Result<Self> {
        let axes = Self::find_axes(fields.iter().map(|field| field.name.as_str()))?;
        let kinds = axes.map(|index| fields[index].kind);
        let coordinates = if kinds == [Type::F32; 3] {
            Coordinates::F32
        } else if kinds
            .iter()
            .all(|&kind| kind.size() < 4 || kind == Type::I32)
        {
            Coordinates::Grid {
                scale: [1.0; 3],
                offset: [0.0; 3],
            }
        } else {
            Coordinates::F64
        };
        let (mut columns, mut names) = (Vec::new(), Names::taken(AXES));
        let place = |(index, field): (usize, &Field)| {
            let axis = axes.iter().position(|&axis| axis == index);
            if axis.is_some() || field.name.is_empty() {
                return axis;
            }
            columns.push(Column::named(names.claim(&field.name), field.kind));
            Some(columns.len() + 2)
        };
        let slots = fields.iter().enumerate().map(place).collect();
        let schema = Schema::new(coordinates, columns);
        schema.validate()?;
        Ok(Self {
            rows: no_rows(&fields),
            points: Points::new(&schema),
            schema,
            fields,
            slots,
        })
    }

    /// Records the file's header, so that the cloud can be written back as it was.
    #[must_use]
    pub fn with_origin(mut self, format: &str, header: Vec<u8>) -> Self {
        self.schema.origin = Some(Origin {
            format: format.into(),
            header,
            intact: true,
        });
        self
    }

    /// Whether little-endian rows are already the schema's records.
    pub fn is_identity(&self) -> bool {
        let axis = self.schema.coordinates.kind();
        (self.slots.iter().copied()).eq((0..self.slots.len()).map(Some))
            && self.fields[..3].iter().all(|field| field.kind == axis)
    }

    /// Exchanges each field of the rows with its place in `points`, which must have its type.
    pub fn swap(&mut self, points: &mut Points) {
        for (values, slot) in self.rows.iter_mut().zip(&self.slots) {
            if let Some(slot) = *slot {
                std::mem::swap(values, nth_mut(points, slot));
            }
        }
    }

    /// The points of little-endian rows.
    pub fn convert<'a>(&'a mut self, rows: &'a [u8]) -> Result<Batch<'a>> {
        if self.is_identity() {
            return Ok(Batch::Records(rows));
        }
        Batch::Records(rows).to_columns(&mut self.rows);
        self.arrange()
    }

    /// The points of `self.rows`, which are left with any values.
    pub fn arrange(&mut self) -> Result<Batch<'_>> {
        for ((from, slot), field) in self.rows.iter_mut().zip(&self.slots).zip(&self.fields) {
            let Some(into) = slot.map(|slot| nth_mut(&mut self.points, slot)) else {
                continue;
            };
            if from.kind() == into.kind() {
                std::mem::swap(from, into);
            } else if cast(from, into).is_some() {
                let name = &field.name;
                return Err(Error::unsupported(format!(
                    "the coordinate {name:?} has integers beyond 2^53"
                )));
            }
        }
        Ok(Batch::Columns(&self.points))
    }
}
