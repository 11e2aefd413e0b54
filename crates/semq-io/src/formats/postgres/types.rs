//! The binary forms of the types that ids and vectors have.

use postgres::types::{FromSql, Kind, Type};

use crate::batch::{Batch, Gap, swap_bytes};
use crate::columns::Role;
use crate::ids::IdColumn;
use crate::{Error, Float, Result};

#[derive(Clone, Copy)]
enum Form {
    Integer,
    Text,
    Uuid,
    /// pgvector's: a count and a spare word of 16 bits each, then the values.
    Vector(Float),
    Array(Float),
    Other,
}

impl Form {
    /// An extension's types have no fixed number, so all go by name.
    fn of(sql_type: &Type) -> Self {
        match (sql_type.kind(), sql_type.name()) {
            (Kind::Domain(base), _) => Self::of(base),
            (_, "int2" | "int4" | "int8") => Self::Integer,
            (_, "text" | "varchar" | "bpchar" | "name" | "citext") => Self::Text,
            (_, "uuid") => Self::Uuid,
            (_, "vector") => Self::Vector(Float::F32),
            (_, "halfvec") => Self::Vector(Float::F16),
            (_, "_float4") => Self::Array(Float::F32),
            (_, "_float8") => Self::Array(Float::F64),
            _ => Self::Other,
        }
    }
}

pub(super) fn role(sql_type: &Type) -> Role {
    match Form::of(sql_type) {
        Form::Integer | Form::Text | Form::Uuid => Role::Id,
        Form::Vector(_) | Form::Array(_) => Role::Vector,
        Form::Other => Role::Other,
    }
}

/// A value of any type, as the server sent it.
pub(super) struct Cell<'a>(Form, Option<&'a [u8]>);

type Converted<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

impl<'a> FromSql<'a> for Cell<'a> {
    fn from_sql(sql_type: &Type, bytes: &'a [u8]) -> Converted<Self> {
        Ok(Self(Form::of(sql_type), Some(bytes)))
    }

    fn from_sql_null(_: &Type) -> Converted<Self> {
        Ok(Self(Form::Other, None))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl Cell<'_> {
    pub fn push_id(self, ids: &mut IdColumn) -> Result<()> {
        match self {
            Self(_, None) => Err(ids.null()),
            Self(Form::Integer, Some(bytes)) => ids.push_integer(integer(bytes)),
            Self(Form::Uuid, Some(bytes)) => ids.push_uuid(bytes),
            Self(_, Some(bytes)) => ids.push_bytes(bytes),
        }
    }

    pub fn push_vector(self, batch: &mut Batch) -> Result<()> {
        let mut add = |float: Float, values: &[u8], gap| {
            let count = values.len() / float.bytes();
            batch.read_values(float, count, |out| {
                out.copy_from_slice(&values[..out.len()]);
                swap_bytes(float, out);
            });
            batch.end_row(count, gap);
        };
        match self {
            Self(Form::Vector(float), Some([_, _, _, _, values @ ..])) => add(float, values, None),
            Self(Form::Array(float), Some(bytes)) => {
                let (values, gap) = array(bytes)
                    .ok_or_else(|| Error::invalid("a vector is an array of several dimensions"))?;
                add(float, &values, gap);
            }
            _ => batch.end_row(0, Some(Gap::Null)),
        }
        Ok(())
    }
}

fn integer(big_endian: &[u8]) -> i64 {
    let sign = big_endian
        .first()
        .map_or(0, |&byte| i64::from(byte as i8) >> 8);
    (big_endian.iter()).fold(sign, |number, &byte| number << 8 | i64::from(byte))
}

/// The values of an array of at most one dimension, up to the first null. Each follows its length.
fn array(bytes: &[u8]) -> Option<(Vec<u8>, Option<Gap>)> {
    let mut items = match integer(bytes.get(..4)?) {
        0 => &[],
        1 => bytes.get(20..)?,
        _ => return None,
    };
    let (mut values, mut count) = (Vec::with_capacity(items.len()), 0);
    while let Some(length) = items.split_off(..4) {
        let Ok(length) = usize::try_from(integer(length)) else {
            return Some((values, Some(Gap::At(count))));
        };
        values.extend_from_slice(items.split_off(..length)?);
        count += 1;
    }
    Some((values, None))
}
