//! Schemas and blobs as Python values. The dicts are those of `tercet.cloud._cloud`.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tercet_cloud::{BitField, Blob, Column, Coordinates, Origin, Role, Scaling, Schema, Type};

/// A schema and the blobs that go with it.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Layout {
    axis_type: String,
    grid: Option<([f64; 3], [f64; 3])>,
    columns: Vec<ColumnLayout>,
    width: Option<u32>,
    crs: Option<String>,
    origin: Option<(String, Vec<u8>)>,
    blobs: Vec<(String, bool, Vec<u8>)>,
}

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct ColumnLayout {
    name: String,
    kind: String,
    /// Without one, the name decides.
    role: Option<usize>,
    fields: Vec<(String, u8, u8)>,
    scaling: Option<(f64, f64)>,
}

/// NumPy's short name, such as `u2`.
fn dtype(kind: Type) -> String {
    format!("{}{}", &kind.name()[..1], kind.size())
}

fn parse_dtype(name: &str, column: &str) -> PyResult<Type> {
    let found = Type::ALL.into_iter().find(|&kind| dtype(kind) == name);
    found.ok_or_else(|| {
        PyValueError::new_err(format!(
            "{column:?} has dtype {name}; a column holds integers, float32 or float64"
        ))
    })
}

impl Layout {
    pub fn new(schema: &Schema, blobs: Vec<Blob>) -> Self {
        let column = |column: &Column| ColumnLayout {
            name: column.name.clone(),
            kind: dtype(column.kind),
            role: Some(column.role as usize),
            fields: column
                .fields
                .iter()
                .map(|field| (field.name.clone(), field.shift, field.bits))
                .collect(),
            scaling: column
                .scaling
                .map(|scaling| (scaling.scale, scaling.offset)),
        };
        Self {
            axis_type: dtype(schema.coordinates.kind()),
            grid: match schema.coordinates {
                Coordinates::Grid { scale, offset } => Some((scale, offset)),
                _ => None,
            },
            columns: schema.columns.iter().map(column).collect(),
            width: schema.width,
            crs: schema.crs.clone(),
            origin: schema
                .origin
                .clone()
                .map(|origin| (origin.format, origin.header)),
            blobs: blobs
                .into_iter()
                .map(|blob| (blob.name, blob.by_row, blob.bytes))
                .collect(),
        }
    }

    pub fn into_parts(self) -> PyResult<(Schema, Vec<Blob>)> {
        let coordinates = match (self.grid, parse_dtype(&self.axis_type, "xyz")?) {
            (Some((scale, offset)), _) => Coordinates::Grid { scale, offset },
            (None, Type::F32) => Coordinates::F32,
            (None, _) => Coordinates::F64,
        };
        let schema = Schema {
            coordinates,
            columns: self
                .columns
                .into_iter()
                .map(ColumnLayout::into_column)
                .collect::<PyResult<_>>()?,
            width: self.width,
            crs: self.crs,
            // Arrays can be changed in place unseen, so a header's counts and bounds are never trusted.
            origin: self.origin.map(|(format, header)| Origin {
                format,
                header,
                intact: false,
            }),
        };
        let blobs = self.blobs.into_iter().map(|(name, by_row, bytes)| Blob {
            name,
            by_row,
            bytes,
        });
        Ok((schema, blobs.collect()))
    }
}

impl ColumnLayout {
    fn into_column(self) -> PyResult<Column> {
        let named = Column::named(&self.name, parse_dtype(&self.kind, &self.name)?);
        Ok(Column {
            role: self
                .role
                .and_then(|code| Role::ALL.get(code).copied())
                .unwrap_or(named.role),
            fields: self
                .fields
                .into_iter()
                .map(|(name, shift, bits)| BitField { name, shift, bits })
                .collect(),
            scaling: self
                .scaling
                .map(|(scale, offset)| Scaling { scale, offset }),
            ..named
        })
    }
}
