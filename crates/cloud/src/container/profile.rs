//! The schema block: what the points consist of and how they were stored.

use super::bytes::{Fields, Put};
use crate::precision::{MAX_ORIGIN, Snapping};
use crate::{
    BitField, Column, Coordinates, Curve, Error, ErrorKind, MAX_COLUMNS, Origin, Result, Role,
    Scaling, Schema, Type,
};

/// The most bytes that a schema may take before it is deflated.
pub(crate) const MAX_SCHEMA_BYTES: usize = 64 << 20;

/// A file's schema, and the choices that were made when it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    /// What the points consist of.
    pub schema: Schema,
    /// The curve that grouped the points into chunks.
    pub curve: Curve,
    /// 3, or 4 if time is part of the curve.
    pub dimension: u8,
    /// Whether the order of the points was given up.
    pub any_order: bool,
    /// The step that coordinates were rounded to, if they were.
    pub precision: Option<f64>,
    pub(crate) grid_origin: [i64; 3],
}

impl Profile {
    pub(crate) fn snapping(&self) -> Option<Snapping> {
        let step = self
            .precision
            .filter(|_| self.schema.coordinates.kind().is_float())?;
        Some(Snapping {
            step,
            origin: self.grid_origin,
        })
    }

    pub(crate) fn stored_coordinates(&self) -> Coordinates {
        self.snapping()
            .map_or(self.schema.coordinates, |snapping| snapping.coordinates())
    }

    /// The schema that the chunk codec works with.
    pub(crate) fn stored_schema(&self) -> Schema {
        let corrections = self.snapping().map(|_| Column::new("", Type::U8));
        let columns = self
            .schema
            .columns
            .iter()
            .cloned()
            .chain(corrections)
            .collect();
        Schema {
            width: self.schema.width,
            ..Schema::new(self.stored_coordinates(), columns)
        }
    }

    pub(crate) fn has_time(&self) -> bool {
        self.schema.find_role(Role::Time).is_some()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.schema.validate()?;
        let fault = match (self.dimension, self.precision) {
            (4, _) if !self.has_time() => "a cloud of 4 dimensions needs a time column".into(),
            (3 | 4, Some(step)) if !(step.is_normal() && step > 0.0) => {
                format!("the precision must be a positive number, not {step}")
            }
            (3 | 4, _) => return Ok(()),
            (other, _) => format!("a cloud has 3 or 4 dimensions, not {other}"),
        };
        Err(Error::invalid(fault))
    }

    /// The packed body of the schema block, which the end chunk repeats.
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let Schema {
            coordinates,
            columns,
            width,
            crs,
            origin,
        } = &self.schema;
        let mut body = vec![self.curve as u8, self.dimension, self.any_order.into()];
        match *coordinates {
            Coordinates::Grid { scale, offset } => {
                body.push(0);
                body.put([scale, offset]);
            }
            Coordinates::F32 => body.push(1),
            Coordinates::F64 => body.push(2),
        }
        put_optional(&mut body, self.precision, |body, step| {
            body.put(step);
            body.put(self.grid_origin);
        });
        body.put_varint(columns.len() as u64);
        columns
            .iter()
            .for_each(|column| put_column(&mut body, column));
        put_optional(&mut body, *width, Vec::put);
        put_optional(&mut body, crs.as_ref(), |body, crs| {
            body.put_bytes(crs.as_bytes())
        });
        put_optional(&mut body, origin.as_ref(), |body, origin| {
            body.put_bytes(origin.format.as_bytes());
            body.put_bytes(&origin.header);
            body.push(origin.intact.into());
        });
        if body.len() > MAX_SCHEMA_BYTES {
            let message = format!(
                "the schema and source header take {} bytes; the limit is 64 MiB",
                body.len()
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let mut packed = Vec::new();
        packed.put_packed(&body);
        Ok(packed)
    }

    /// Takes what [`to_bytes`](Self::to_bytes) wrote off the front of `outer`.
    pub(crate) fn parse(outer: &mut Fields) -> Result<Self> {
        let body = outer.packed(MAX_SCHEMA_BYTES)?;
        let mut fields = Fields::new(&body, "schema");
        let curve = fields.choice(&[Curve::Hilbert, Curve::Morton], "curve")?;
        let (dimension, any_order) = (fields.get()?, fields.flag()?);
        let coordinates = match fields.choice(
            &[None, Some(Coordinates::F32), Some(Coordinates::F64)],
            "coordinate type",
        )? {
            None => Coordinates::Grid {
                scale: fields.get()?,
                offset: fields.get()?,
            },
            Some(floats) => floats,
        };
        let rounding: Option<(f64, [i64; 3])> =
            optional(&mut fields, |f| Ok((f.get()?, f.get()?)))?;
        let grid_origin = rounding.map_or([0; 3], |(_, origin)| origin);
        if !grid_origin
            .iter()
            .all(|origin| (-MAX_ORIGIN..=MAX_ORIGIN).contains(origin))
        {
            return Err(fields.fault("has a grid origin beyond 2^52"));
        }
        let count = fields.count(MAX_COLUMNS, "columns")?;
        let schema = Schema {
            coordinates,
            columns: (0..count)
                .map(|_| column(&mut fields))
                .collect::<Result<_>>()?,
            width: optional(&mut fields, Fields::get)?,
            crs: optional(&mut fields, Fields::text)?,
            origin: optional(&mut fields, |f| {
                Ok(Origin {
                    format: f.text()?,
                    header: f.bytes()?.into(),
                    intact: f.flag()?,
                })
            })?,
        };
        fields.finish()?;
        let precision = rounding.map(|(step, _)| step);
        let profile = Self {
            schema,
            curve,
            dimension,
            any_order,
            precision,
            grid_origin,
        };
        profile
            .validate()
            .map_err(|error| Error::corrupt(error.message()))?;
        Ok(profile)
    }
}

fn put_optional<T>(body: &mut Vec<u8>, value: Option<T>, put: impl FnOnce(&mut Vec<u8>, T)) {
    body.push(value.is_some().into());
    if let Some(value) = value {
        put(body, value);
    }
}

fn optional<'a, T>(
    fields: &mut Fields<'a>,
    get: impl FnOnce(&mut Fields<'a>) -> Result<T>,
) -> Result<Option<T>> {
    fields.flag()?.then(|| get(fields)).transpose()
}

fn put_column(body: &mut Vec<u8>, column: &Column) {
    body.put_bytes(column.name.as_bytes());
    body.put([column.kind as u8, column.role as u8]);
    body.put_varint(column.fields.len() as u64);
    for field in &column.fields {
        body.put_bytes(field.name.as_bytes());
        body.put([field.shift, field.bits]);
    }
    put_optional(body, column.scaling, |body, scaling| {
        body.put([scaling.scale, scaling.offset])
    });
}

fn column(fields: &mut Fields) -> Result<Column> {
    let bit_field = |f: &mut Fields| {
        Ok(BitField {
            name: f.text()?,
            shift: f.get()?,
            bits: f.get()?,
        })
    };
    Ok(Column {
        name: fields.text()?,
        kind: fields.choice(&Type::ALL, "column type")?,
        role: fields.choice(&Role::ALL, "column role")?,
        fields: (0..fields.count(8, "bit fields")?)
            .map(|_| bit_field(fields))
            .collect::<Result<_>>()?,
        scaling: optional(fields, |f| {
            Ok(Scaling {
                scale: f.get()?,
                offset: f.get()?,
            })
        })?,
    })
}
