//! Points as named arrays, in both directions.

use std::ffi::c_void;

use tercet_cloud::{Column, Coordinates, Points, Schema, Type, Values};

use crate::call::{free_handle, into_handle};
use crate::error::{Failure, Result};
use crate::memory::{slice, start, tercet_text_t};

/// The type of an array's numbers: one of TERCET_U8 to TERCET_F64.
pub type tercet_type_t = u32;
pub const TERCET_U8: tercet_type_t = 0;
pub const TERCET_I8: tercet_type_t = 1;
pub const TERCET_U16: tercet_type_t = 2;
pub const TERCET_I16: tercet_type_t = 3;
pub const TERCET_U32: tercet_type_t = 4;
pub const TERCET_I32: tercet_type_t = 5;
pub const TERCET_U64: tercet_type_t = 6;
pub const TERCET_I64: tercet_type_t = 7;
pub const TERCET_F32: tercet_type_t = 8;
pub const TERCET_F64: tercet_type_t = 9;

fn type_number(kind: Type) -> tercet_type_t {
    match kind {
        Type::U8 => TERCET_U8,
        Type::I8 => TERCET_I8,
        Type::U16 => TERCET_U16,
        Type::I16 => TERCET_I16,
        Type::U32 => TERCET_U32,
        Type::I32 => TERCET_I32,
        Type::U64 => TERCET_U64,
        Type::I64 => TERCET_I64,
        Type::F32 => TERCET_F32,
        Type::F64 => TERCET_F64,
    }
}

/// One number for each point.
#[repr(C)]
pub struct tercet_cloud_array_t {
    pub name: tercet_text_t,
    pub r#type: tercet_type_t,
    pub data: *const c_void,
}

/// Points, array by array.
#[repr(C)]
#[derive(Default)]
pub struct tercet_cloud_t {
    pub count: usize,
    /// x, y and z, which are all TERCET_I32, TERCET_F32 or TERCET_F64; then any other columns.
    pub arrays: *const tercet_cloud_array_t,
    pub array_count: usize,
    /// A TERCET_I32 coordinate `n` stands for `n * scale + offset`. Others do not use these.
    pub scale: [f64; 3],
    pub offset: [f64; 3],
    /// The coordinate reference system, as WKT or an "EPSG:" code; `data` is NULL for none.
    pub crs: tercet_text_t,
}

impl tercet_cloud_t {
    pub unsafe fn get(&self) -> Result<(Schema, Points)> {
        let copy = |array: &tercet_cloud_array_t| -> Result<Values> {
            let kind = Type::ALL
                .into_iter()
                .find(|&kind| type_number(kind) == array.r#type);
            let kind = kind.ok_or_else(|| Failure::unknown("type", array.r#type))?;
            let bytes = slice(
                array.data.cast(),
                self.count.saturating_mul(kind.size()),
                "an array's data",
            )?;
            let mut values = Values::new(kind);
            values.resize(self.count);
            values.as_bytes_mut().copy_from_slice(bytes);
            Ok(values)
        };
        let [x, y, z, others @ ..] = slice(self.arrays, self.array_count, "arrays")? else {
            return Err(Failure::invalid(
                "a cloud's first three arrays are x, y and z",
            ));
        };
        let points = Points {
            xyz: [copy(x)?, copy(y)?, copy(z)?],
            columns: others.iter().map(copy).collect::<Result<_>>()?,
        };
        let coordinates = match points.xyz[0].kind() {
            Type::I32 => Coordinates::Grid {
                scale: self.scale,
                offset: self.offset,
            },
            Type::F32 => Coordinates::F32,
            Type::F64 => Coordinates::F64,
            other => {
                return Err(Failure::invalid(format!(
                    "x is {other}, not i32, f32 or f64"
                )));
            }
        };
        let columns = others.iter().zip(&points.columns).map(|(array, values)| {
            Ok(Column::named(
                array.name.get("a column's name")?,
                values.kind(),
            ))
        });
        let mut schema = Schema::new(coordinates, columns.collect::<Result<_>>()?);
        schema.crs = self.crs.optional("crs")?.map(String::from);
        Ok((schema, points))
    }
}

/// Points that were read.
pub struct tercet_cloud_points_t {
    schema: Schema,
    points: Points,
    arrays: Vec<tercet_cloud_array_t>,
}

impl tercet_cloud_points_t {
    /// Unless `stored`, coordinates become real `f64`s, and bit fields and scaled columns plain.
    pub fn handle(schema: &Schema, mut points: Points, stored: bool) -> *mut Self {
        let mut shown = schema.clone();
        if !stored {
            points = points.unpacked(schema);
            shown = schema.unpacked().into_owned();
            shown.coordinates = Coordinates::F64;
            for (axis, values) in points.xyz.iter_mut().enumerate() {
                let mut numbers = values.to_f64();
                numbers
                    .iter_mut()
                    .for_each(|n| *n = schema.coordinates.real(axis, *n));
                *values = numbers.into();
            }
        }
        let names = ["x", "y", "z"]
            .into_iter()
            .chain(shown.columns.iter().map(|column| &*column.name));
        let arrays = names
            .zip(points.iter())
            .map(|(name, values)| tercet_cloud_array_t {
                name: name.into(),
                r#type: type_number(values.kind()),
                data: start(values.as_bytes()).cast(),
            });
        into_handle(Self {
            arrays: arrays.collect(),
            schema: shown,
            points,
        })
    }
}

/// Lends the arrays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_cloud_points_view(
    points: *const tercet_cloud_points_t,
) -> tercet_cloud_t {
    let Some(tercet_cloud_points_t {
        schema,
        points,
        arrays,
    }) = points.as_ref()
    else {
        return Default::default();
    };
    let (scale, offset) = match schema.coordinates {
        Coordinates::Grid { scale, offset } => (scale, offset),
        Coordinates::F32 | Coordinates::F64 => ([1.0; 3], [0.0; 3]),
    };
    tercet_cloud_t {
        count: points.len(),
        arrays: start(arrays),
        array_count: arrays.len(),
        scale,
        offset,
        crs: schema.crs.as_deref().map(Into::into).unwrap_or_default(),
    }
}

/// Frees points.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_cloud_points_free(points: *mut tercet_cloud_points_t) {
    free_handle(points);
}
