//! A column of integers, text or UUIDs.

use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::column::page::PageReader;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::{NAME, damaged};
use crate::Result;
use crate::ids::IdColumn;
use crate::source::{Pending, pending};

fn is_unsigned(column: &ColumnDescriptor) -> bool {
    use ConvertedType::*;
    matches!(
        column.converted_type(),
        UINT_8 | UINT_16 | UINT_32 | UINT_64
    )
}

pub(super) fn holds_ids(column: &ColumnDescriptor) -> bool {
    use ConvertedType::*;
    match (
        column.physical_type(),
        column.converted_type(),
        column.logical_type_ref(),
    ) {
        (Physical::INT32 | Physical::INT64, NONE, logical) => logical.is_none(),
        (_, INT_8 | INT_16 | INT_32 | INT_64 | UTF8 | ENUM, _) => true,
        // Old writers leave text unmarked.
        (Physical::BYTE_ARRAY, NONE, None) | (_, _, Some(LogicalType::Uuid)) => true,
        _ => is_unsigned(column),
    }
}

pub(super) struct IdReader {
    reader: ColumnReader,
    column: ColumnDescPtr,
}

impl IdReader {
    pub fn new(column: ColumnDescPtr, pages: Box<dyn PageReader>) -> Self {
        let reader = get_column_reader(column.clone(), pages);
        Self { reader, column }
    }

    /// Reads `count` ids, to be added to a batch later.
    pub fn read(&mut self, count: usize) -> Result<Pending> {
        let (is_unsigned, defined) = (is_unsigned(&self.column), self.column.max_def_level());
        match &mut self.reader {
            ColumnReader::Int32ColumnReader(reader) => {
                read(reader, count, defined, move |ids, &id| {
                    ids.push_integer(if is_unsigned {
                        i64::from(id as u32)
                    } else {
                        id.into()
                    })
                })
            }
            ColumnReader::Int64ColumnReader(reader) => {
                read(reader, count, defined, move |ids, &id| {
                    ids.push_integer(if is_unsigned {
                        i128::from(id as u64)
                    } else {
                        id.into()
                    })
                })
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                read(reader, count, defined, |ids, id| ids.push_bytes(id.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                read(reader, count, defined, |ids, id| ids.push_uuid(id.data()))
            }
            _ => Err(damaged(NAME, "the ids are not of the type they declare")),
        }
    }
}

fn read<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    count: usize,
    defined: i16,
    push: impl Fn(&mut IdColumn, &T::T) -> Result<()> + Send + 'static,
) -> Result<Pending> {
    let (mut levels, mut values) = (Vec::new(), Vec::with_capacity(count));
    if reader
        .read_records(count, Some(&mut levels), None, &mut values)?
        .0
        != count
    {
        return Err(damaged(NAME, "there are fewer ids than vectors"));
    }
    values.truncate(
        levels
            .iter()
            .position(|&level| level != defined)
            .unwrap_or(count),
    );
    Ok(pending(move |batch| {
        values.iter().try_for_each(|id| push(&mut batch.ids, id))?;
        if values.len() < count {
            Err(batch.ids.null())
        } else {
            Ok(())
        }
    }))
}
