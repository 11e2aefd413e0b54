//! Arrow IPC, as a file or a stream, one record batch in memory at a time.

use std::io::BufReader;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float16Type, Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader, downcast_integer_array};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, FieldRef, Fields};

use super::damaged;
use super::guard::guarded;
use crate::batch::{BATCH_BYTES, Batch, Gap};
use crate::columns::{Choice, Column, Role};
use crate::ids::IdColumn;
use crate::input::Bytes;
use crate::source::{Source, pending};
use crate::{Error, Float, Result};

const NAME: &str = "Arrow";

impl From<ArrowError> for Error {
    fn from(cause: ArrowError) -> Self {
        damaged(NAME, cause)
    }
}

pub(super) fn open(bytes: Bytes, choice: &Choice) -> Result<Source> {
    let mut reader = guarded(NAME, || -> Result<Box<dyn RecordBatchReader + Send>> {
        Ok(match bytes.head.starts_with(b"ARROW1") {
            true => Box::new(FileReader::try_new(bytes.reader.into_window()?, None)?),
            false => Box::new(StreamReader::try_new(BufReader::new(bytes.reader), None)?),
        })
    })?;
    let (id, vector) = choice.pick(&columns(reader.schema().fields()))?;
    let dim = match reader.schema().field(vector).data_type() {
        DataType::FixedSizeList(_, dim) => usize::try_from(*dim).ok(),
        _ => None,
    };
    let (mut current, mut next_row) = (RecordBatch::new_empty(reader.schema()), 0);
    let source = Source::new(id.is_some(), move || {
        while next_row == current.num_rows() {
            match guarded(NAME, || Ok(reader.next().transpose()?))? {
                Some(batch) => (current, next_row) = (batch, 0),
                None => return Ok(None),
            }
        }
        let vectors = ArrayRef::clone(current.column(vector));
        let ids = id.map(|id| ArrayRef::clone(current.column(id)));
        let values_per_row = (items(&vectors).len() / vectors.len()).max(8);
        let step = (BATCH_BYTES / 4 / values_per_row).max(1);
        let rows = next_row..current.num_rows().min(next_row + step);
        next_row = rows.end;
        Ok(Some(pending(move |batch| {
            if let Some(ids) = ids {
                rows.clone()
                    .try_for_each(|row| push_id(&ids, row, &mut batch.ids))?;
            }
            read_vectors(&vectors, rows, batch);
            Ok(())
        })))
    });
    Ok(Source { dim, ..source })
}

fn columns(fields: &Fields) -> Vec<Column> {
    let column = |field: &FieldRef| Column {
        name: field.name().clone(),
        role: role(field.data_type()),
    };
    fields.iter().map(column).collect()
}

fn role(data_type: &DataType) -> Role {
    use DataType::*;
    match data_type {
        List(item) | LargeList(item) | FixedSizeList(item, _) if item.data_type().is_floating() => {
            Role::Vector
        }
        Dictionary(_, value) if role(value) == Role::Id => Role::Id,
        Utf8 | LargeUtf8 | Utf8View | FixedSizeBinary(16) => Role::Id,
        _ if data_type.is_integer() => Role::Id,
        _ => Role::Other,
    }
}

fn push_id(column: &dyn Array, row: usize, ids: &mut IdColumn) -> Result<()> {
    if column.is_null(row) {
        return Err(ids.null());
    }
    match column.data_type() {
        DataType::Utf8 => ids.push_text(column.as_string::<i32>().value(row)),
        DataType::LargeUtf8 => ids.push_text(column.as_string::<i64>().value(row)),
        DataType::Utf8View => ids.push_text(column.as_string_view().value(row)),
        DataType::FixedSizeBinary(_) => ids.push_uuid(column.as_fixed_size_binary().value(row)),
        DataType::Dictionary(..) => {
            let dictionary = column.as_any_dictionary();
            push_id(
                dictionary.values(),
                integer(dictionary.keys(), row) as usize,
                ids,
            )
        }
        _ => ids.push_integer(integer(column, row)),
    }
}

fn integer(column: &dyn Array, row: usize) -> i128 {
    downcast_integer_array!(
        column => column.value(row).into(),
        _ => unreachable!("the column was chosen by its type"),
    )
}

/// The values of all of a column's lists.
fn items(lists: &dyn Array) -> &ArrayRef {
    match lists.data_type() {
        DataType::List(_) => lists.as_list::<i32>().values(),
        DataType::LargeList(_) => lists.as_list::<i64>().values(),
        _ => lists.as_fixed_size_list().values(),
    }
}

/// Where the list of `row` starts among the items.
fn offset(lists: &dyn Array, row: usize) -> usize {
    match lists.data_type() {
        DataType::List(_) => lists.as_list::<i32>().value_offsets()[row] as usize,
        DataType::LargeList(_) => lists.as_list::<i64>().value_offsets()[row] as usize,
        _ => row * lists.as_fixed_size_list().value_length() as usize,
    }
}

fn read_vectors(lists: &dyn Array, rows: Range<usize>, batch: &mut Batch) {
    let items = items(lists);
    for row in rows.clone() {
        let span = offset(lists, row)..offset(lists, row + 1);
        let gap = match items.null_count() {
            _ if lists.is_null(row) => Some(Gap::Null),
            0 => None,
            _ => span
                .clone()
                .position(|item| items.is_null(item))
                .map(Gap::At),
        };
        batch.end_row(span.len(), gap);
    }
    let (float, bytes) = match items.data_type() {
        DataType::Float16 => (
            Float::F16,
            items.as_primitive::<Float16Type>().values().inner(),
        ),
        DataType::Float32 => (
            Float::F32,
            items.as_primitive::<Float32Type>().values().inner(),
        ),
        _ => (
            Float::F64,
            items.as_primitive::<Float64Type>().values().inner(),
        ),
    };
    let [start, end] = [rows.start, rows.end].map(|row| offset(lists, row) * float.bytes());
    batch.copy_values(float, &bytes[start..end]);
}
