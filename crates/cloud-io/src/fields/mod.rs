//! What PLY, PCD, npy, KITTI and text have in common: a point is a row of named, typed fields.
//!
//! [`Import`] finds a schema in a file's fields, and [`Export`] finds fields for a schema. A format
//! adds only its header.

mod cast;
mod convert;
mod digits;
mod export;
mod feed;
mod import;
mod print;
mod rows;
mod scan;
mod spool;

use std::collections::HashMap;

pub(crate) use cast::{append, cast};
pub(crate) use convert::Piece;
pub(crate) use export::{Colors, Export, Rules};
pub(crate) use import::Import;
pub(crate) use print::{Printer, Style, print_bytes};
pub(crate) use rows::{ByField, Counted, PADDING, RowReader, RowWriter};
pub(crate) use scan::Scanner;
pub(crate) use spool::Spool;
use tercet_cloud::{Error, ErrorKind, MAX_COLUMNS, Origin, Points, Result, Schema, Type, Values};

pub(crate) const AXES: [&str; 3] = ["x", "y", "z"];

/// One number of a row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    /// Empty for padding, which is skipped when read and zero when written.
    pub name: String,
    pub kind: Type,
}

impl Field {
    pub fn new(name: impl Into<String>, kind: Type) -> Self {
        Self {
            name: name.into(),
            kind,
        }
    }

    /// The fields of an array called `name`, or of padding.
    pub fn array(name: &str, kind: Type, count: usize) -> impl Iterator<Item = Self> {
        (0..count).map(move |index| match (name, count) {
            ("", _) | (_, 1) => Self::new(name, kind),
            _ => Self::new(format!("{name}_{index}"), kind),
        })
    }
}

/// The name of field `index` of `count`, in a file that names none.
pub(crate) fn unnamed(index: usize, count: usize) -> String {
    match (index, count) {
        (..3, _) => AXES[index].into(),
        (3, 4) => "intensity".into(),
        _ => format!("column_{}", index + 1),
    }
}

/// Refuses a header's claim before the fields are made. Padding counts, so there is room to spare.
pub(crate) fn check_field_count(count: u64) -> Result<()> {
    if count > 2 * MAX_COLUMNS as u64 {
        let message = format!("a point has more than {MAX_COLUMNS} values");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}

pub(crate) fn row_size(fields: &[Field]) -> usize {
    fields.iter().map(|field| field.kind.size()).sum()
}

/// How the numbers of a row are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

/// Reverses the bytes of each number of the `rows` of `fields`.
fn swap_rows(rows: &mut [u8], fields: &[Field]) {
    fn swap_field<const N: usize>(rows: &mut [u8], size: usize, offset: usize) {
        for row in rows.chunks_exact_mut(size) {
            swap_numbers(&mut row[offset..][..N], N);
        }
    }
    let (size, mut offset) = (row_size(fields), 0);
    for field in fields {
        match field.kind.size() {
            1 => {}
            2 => swap_field::<2>(rows, size, offset),
            4 => swap_field::<4>(rows, size, offset),
            _ => swap_field::<8>(rows, size, offset),
        }
        offset += field.kind.size();
    }
}

/// Reverses the bytes of each number of `size` bytes.
#[inline]
pub(crate) fn swap_numbers(numbers: &mut [u8], size: usize) {
    numbers.chunks_exact_mut(size).for_each(<[u8]>::reverse);
}

/// No rows yet of three or more fields. They are held as [`Points`] for its transpositions,
/// though the first three need not be the axes.
fn no_rows(fields: &[Field]) -> Points {
    let values = |field: &Field| Values::new(field.kind);
    Points {
        xyz: std::array::from_fn(|index| values(&fields[index])),
        columns: fields[3..].iter().map(values).collect(),
    }
}

/// Number `index` of the axes and then the columns.
fn nth(points: &Points, index: usize) -> &Values {
    points
        .xyz
        .get(index)
        .unwrap_or_else(|| &points.columns[index - 3])
}

fn nth_mut(points: &mut Points, index: usize) -> &mut Values {
    match index.checked_sub(3) {
        Some(column) => &mut points.columns[column],
        None => &mut points.xyz[index],
    }
}

/// The origin of `schema`, if it is a file in `format`.
pub(crate) fn origin<'a>(schema: &'a Schema, format: &str) -> Option<&'a Origin> {
    schema
        .origin
        .as_ref()
        .filter(|origin| origin.format == format)
}

/// Names in use, each with the last number that was added to it.
#[derive(Default)]
pub(crate) struct Names(HashMap<String, usize>);

impl Names {
    pub fn taken<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self(names.into_iter().map(|name| (name.into(), 1)).collect())
    }

    /// `name`, or if that is taken, `name` with a number.
    pub fn claim(&mut self, name: &str) -> String {
        let mut claimed = name.to_owned();
        while self.0.contains_key(&claimed) {
            let number = self.0.entry(name.to_owned()).or_insert(1);
            *number += 1;
            claimed = format!("{name}_{number}");
        }
        self.0.insert(claimed.clone(), 1);
        claimed
    }
}
