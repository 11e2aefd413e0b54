//! Arrow IPC, as a file or a stream, a record batch at a time.

use std::io::BufReader;
use std::iter;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float16Type, Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, RecordBatch, downcast_integer_array};
use arrow_buffer::Buffer;
use arrow_ipc::Block;
use arrow_ipc::reader::{FileDecoder, StreamReader, read_footer_length};
use arrow_schema::{ArrowError, DataType, FieldRef, Schema};

use super::ahead::{Piece, ReadAhead};
use super::damaged;
use super::guard::guarded;
use crate::batch::{BATCH_BYTES, Batch, Gap};
use crate::columns::{Choice, Column, Role};
use crate::ids::IdColumn;
use crate::input::{Bytes, Reader};
use crate::source::{Source, pending};
use crate::window::Window;
use crate::{Error, Float, Result};

const NAME: &str = "Arrow";

impl From<ArrowError> for Error {
    fn from(cause: ArrowError) -> Self {
        damaged(NAME, cause)
    }
}

pub(super) fn open(bytes: Bytes, choice: &Choice, threads: usize) -> Result<Source> {
    guarded(NAME, || match bytes.head.starts_with(b"ARROW1") {
        true => open_file(bytes.reader.into_window()?, choice, threads),
        false => open_stream(bytes.reader, choice),
    })
}

/// The library's own reader of files takes one record batch after another, and trusts their sizes.
fn open_file(file: Window, choice: &Choice, threads: usize) -> Result<Source> {
    let mut trailer = [0; 10];
    let footer_end = file.len().saturating_sub(trailer.len() as u64);
    trailer.copy_from_slice(&read_part(&file, footer_end, 10)?);
    let length = read_footer_length(trailer)? as u64;
    let footer = read_part(&file, footer_end.wrapping_sub(length), length)?;
    let footer = arrow_ipc::root_as_footer(&footer).map_err(|cause| damaged(NAME, cause))?;
    let (Some(schema), Some(blocks)) = (footer.schema(), footer.recordBatches()) else {
        return Err(damaged(NAME, "its footer is incomplete"));
    };
    if !schema.endianness().equals_to_target_endianness() {
        return Err(Error::invalid("big-endian Arrow files are not read"));
    }
    let schema = Arc::new(arrow_ipc::convert::try_fb_to_schema(schema)?);
    let chosen = choose(&schema, choice)?;
    let projected = schema.project(&chosen)?;
    let mut decoder = FileDecoder::new(schema, footer.version()).with_projection(chosen);
    for block in footer.dictionaries().into_iter().flatten() {
        decoder.read_dictionary(block, &read_block(&file, block)?)?;
    }

    let (decoder, blocks) = (Arc::new(decoder), Vec::from_iter(blocks.iter().copied()));
    let pieces = blocks.into_iter().map(move |block| {
        let (file, decoder) = (file.clone(), Arc::clone(&decoder));
        Piece::new(block_bytes(&block).min(file.len()), move || {
            let batch = decoder.read_record_batch(&block, &read_block(&file, &block)?)?;
            batch.ok_or_else(|| damaged(NAME, "a record batch is missing"))
        })
    });
    Ok(source(projected, ReadAhead::new(NAME, threads, pieces)))
}

fn block_bytes(block: &Block) -> u64 {
    (block.metaDataLength() as u64).saturating_add(block.bodyLength() as u64)
}

fn read_block(file: &Window, block: &Block) -> Result<Buffer> {
    read_part(file, block.offset() as u64, block_bytes(block)).map(Buffer::from_vec)
}

fn read_part(file: &Window, start: u64, length: u64) -> Result<Vec<u8>> {
    let part = file.read_range(start, length)?;
    part.ok_or_else(|| damaged(NAME, "a part lies beyond the end"))
}

/// A stream can only be read in order, so each record batch is read before it becomes a piece.
fn open_stream(stream: Reader, choice: &Choice) -> Result<Source> {
    let mut reader = StreamReader::try_new(BufReader::new(stream), None)?;
    let chosen = choose(&reader.schema(), choice)?;
    let schema = reader.schema().project(&chosen)?;
    let mut read = move || {
        let batch = reader.next().map(|batch| batch?.project(&chosen));
        Ok(batch.transpose()?)
    };
    let batches = iter::from_fn(move || guarded(NAME, &mut read).transpose());
    let pieces = batches.map(|batch| Piece::new(0, || batch));
    Ok(source(schema, ReadAhead::new(NAME, 1, pieces)))
}

/// The index of the column of vectors, and then that of the ids, if there are any.
fn choose(schema: &Schema, choice: &Choice) -> Result<Vec<usize>> {
    let column = |field: &FieldRef| Column {
        name: field.name().clone(),
        role: role(field.data_type()),
    };
    let (id, vector) = choice.pick(&schema.fields().iter().map(column).collect::<Vec<_>>())?;
    Ok([vector].into_iter().chain(id).collect())
}

/// Cuts record batches that have only the [chosen](choose) columns into smaller ones.
fn source(schema: Schema, mut batches: ReadAhead<RecordBatch>) -> Source {
    let dim = match schema.field(0).data_type() {
        DataType::FixedSizeList(_, dim) => usize::try_from(*dim).ok(),
        _ => None,
    };
    let has_ids = schema.fields().len() > 1;
    let empty = RecordBatch::new_empty(Arc::new(schema));
    let (mut current, mut next_row) = (empty.clone(), 0);
    let source = Source::new(has_ids, move || {
        while next_row == current.num_rows() {
            // Frees the memory before more is taken.
            (current, next_row) = (empty.clone(), 0);
            if let Some(errand) = batches.errand() {
                return Ok(Some(errand));
            }
            match batches.next()? {
                Some(batch) => current = batch,
                None => return Ok(None),
            }
        }
        let vectors = ArrayRef::clone(current.column(0));
        let ids = current.columns().get(1).cloned();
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
    Source { dim, ..source }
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
