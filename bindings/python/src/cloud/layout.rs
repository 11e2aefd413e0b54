//! Schemas, blobs and points as Python values. The dicts are those of `tercet.cloud._cloud`.

use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tercet_cloud::{
    BitField, Blob, Column, Coordinates, Origin, Points, Role, Scaling, Schema, Type, with_values,
};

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

/// The axes and then the columns, as arrays that take over their memory.
pub fn into_arrays(py: Python<'_>, points: Points) -> Vec<Bound<'_, PyAny>> {
    let values = points.xyz.into_iter().chain(points.columns);
    values
        .map(|values| with_values!(values, numbers => PyArray1::from_vec(py, numbers).into_any()))
        .collect()
}

/// Replaces `points` with the axes and columns in `arrays`, which have their types and any stride.
pub fn copy_arrays(arrays: &[Bound<'_, PyAny>], points: &mut Points) -> PyResult<()> {
    fn copy<T: Element + Copy>(array: &Bound<'_, PyAny>, into: &mut Vec<T>) -> PyResult<()> {
        let array = array.cast::<PyArray1<T>>()?.try_readonly()?;
        into.clear();
        match array.as_slice() {
            Ok(numbers) => into.extend_from_slice(numbers),
            Err(_) => array.as_array().for_each(|&number| into.push(number)),
        }
        Ok(())
    }
    let mut pairs = points.iter_mut().zip(arrays);
    pairs.try_for_each(|(values, array)| with_values!(values, numbers => copy(array, numbers)))
}
