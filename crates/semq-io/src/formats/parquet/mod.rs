//! Parquet. The library reads the metadata, the pages and the ids. Lists of floats are taken from
//! the pages here, because its reader spends far longer on two levels a value than on the values.

mod ids;
mod lists;
mod pages;
mod runs;

use std::io::BufReader;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor};

use self::ids::IdReader;
use self::lists::Lists;
use self::pages::Pages;
use super::damaged;
use super::guard::guarded;
use crate::columns::{Choice, Column, Role};
use crate::source::{Pending, Source, pending};
use crate::window::Window;
use crate::{Error, Float, Result};

const NAME: &str = "Parquet";

impl From<ParquetError> for Error {
    fn from(cause: ParquetError) -> Self {
        match cause.to_string() {
            cause if cause.contains("Disabled feature") || cause.contains("not supported") => {
                Self::invalid(format!("{cause}; snappy, zstd, gzip and lz4 are read"))
            }
            cause => damaged(NAME, cause),
        }
    }
}

impl Length for Window {
    fn len(&self) -> u64 {
        Window::len(self)
    }
}

impl ChunkReader for Window {
    type T = BufReader<Window>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::with_capacity(512, self.slice(start, u64::MAX)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        let bytes = self.read_range(start, length as u64)?.map(Bytes::from);
        bytes.ok_or_else(|| ParquetError::EOF("a part lies beyond the end".into()))
    }
}

pub(super) fn open(file: Window, choice: &Choice, threads: usize) -> Result<Source> {
    let metadata = guarded(NAME, || {
        Ok(ParquetMetaDataReader::new().parse_and_finish(&file)?)
    })?;
    let (id, vector) = choice.pick(&columns(metadata.file_metadata().schema_descr()))?;
    let groups = metadata.row_groups().iter();
    let chunks = groups.map(|group| chunk(group, vector).cloned());
    let mut table = Table {
        pages: Pages::new(&file, chunks.collect::<Result<_>>()?, threads),
        file: Arc::new(file),
        metadata,
        id,
        vector,
        next_group: 0,
        group: None,
    };
    Ok(Source::new(id.is_some(), move || {
        guarded(NAME, || table.next())
    }))
}

fn chunk(group: &RowGroupMetaData, column: usize) -> Result<&ColumnChunkMetaData> {
    let is_in_file = |chunk: &&ColumnChunkMetaData| {
        let dictionary = chunk.dictionary_page_offset().unwrap_or(0);
        chunk.data_page_offset() >= 0 && chunk.compressed_size() >= 0 && dictionary >= 0
    };
    (group.columns().get(column).filter(is_in_file)).ok_or_else(|| {
        damaged(
            NAME,
            "a column is missing, or has a negative offset or size",
        )
    })
}

fn float(column: &ColumnDescriptor) -> Option<Float> {
    match (column.physical_type(), column.logical_type_ref()) {
        (Physical::FLOAT, _) => Some(Float::F32),
        (Physical::DOUBLE, _) => Some(Float::F64),
        (Physical::FIXED_LEN_BYTE_ARRAY, Some(LogicalType::Float16)) => Some(Float::F16),
        _ => None,
    }
}

fn columns(schema: &SchemaDescriptor) -> Vec<Column> {
    let column = |leaf: &Arc<ColumnDescriptor>| {
        let mut path = leaf.path().parts();
        let role = match leaf.max_rep_level() {
            0 if ids::holds_ids(leaf) => Role::Id,
            1 if float(leaf).is_some() => Role::Vector,
            _ => Role::Other,
        };
        // A list is a repeated field, usually around one more: `embedding.list.element`.
        if leaf.max_rep_level() > 0 {
            let is_bare = leaf.get_basic_info().repetition() == Repetition::REPEATED;
            path = &path[..path
                .len()
                .saturating_sub(if is_bare { 1 } else { 2 })
                .max(1)];
        }
        Column {
            name: path.join("."),
            role,
        }
    };
    schema.columns().iter().map(column).collect()
}

struct Table {
    file: Arc<Window>,
    metadata: ParquetMetaData,
    id: Option<usize>,
    vector: usize,
    /// Those of the vectors.
    pages: Pages,
    next_group: usize,
    group: Option<Group>,
}

struct Group {
    ids: Option<IdReader>,
    lists: Lists,
    rows_left: i64,
}

impl Table {
    fn next(&mut self) -> Result<Option<Pending>> {
        if let Some(errand) = self.pages.pieces.errand() {
            return Ok(Some(errand));
        }
        loop {
            if let Some(group) = &mut self.group {
                let rows = group.lists.next(|| self.pages.next())?;
                group.rows_left -= rows.len() as i64;
                if rows.len() > 0 {
                    let ids = group
                        .ids
                        .as_mut()
                        .map(|ids| ids.read(rows.len()))
                        .transpose()?;
                    return Ok(Some(pending(move |batch| {
                        rows.add_to(batch);
                        ids.map_or(Ok(()), |ids| ids(batch))
                    })));
                }
                if group.rows_left != 0 {
                    return Err(damaged(
                        NAME,
                        "a row group has another size than it declares",
                    ));
                }
            }
            if self.next_group == self.metadata.num_row_groups() {
                return Ok(None);
            }
            self.group = Some(self.open_group(self.next_group)?);
            self.next_group += 1;
        }
    }

    fn open_group(&self, index: usize) -> Result<Group> {
        let group = self.metadata.row_group(index);
        let leaf = |column| group.schema_descr().column(column);
        let ids = |id| -> Result<_> {
            let pages = pages::reader(&self.file, chunk(group, id)?)?;
            Ok(IdReader::new(leaf(id), Box::new(pages)))
        };
        Ok(Group {
            ids: self.id.map(ids).transpose()?,
            lists: Lists::new(&leaf(self.vector)),
            rows_left: group.num_rows(),
        })
    }
}
