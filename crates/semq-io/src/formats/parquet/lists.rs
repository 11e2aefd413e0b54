//! A column of lists of floats, from its pages.
//!
//! Each item has a repetition level, which is 0 where a row starts, and a definition level, which
//! is at its greatest unless the item or its list is null or the list is empty.

use std::collections::VecDeque;

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use super::runs::for_each_run;
use super::{NAME, damaged, float};
use crate::batch::{BATCH_BYTES, Batch, Gap};
use crate::{Error, Float, Result};

/// Runs let a few bytes stand for any number of items, which would all be held.
const MAX_PAGE_ITEMS: usize = 1 << 28;
const MAX_BATCH_ROWS: usize = 16 << 10;

#[derive(Clone, Copy)]
struct Row {
    /// The items that are not null.
    length: u32,
    gap: Option<Gap>,
}

/// Whole rows, whose values are still in their pages.
pub(super) struct Rows {
    float: Float,
    rows: Vec<Row>,
    values: Vec<Bytes>,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn add_to(self, batch: &mut Batch) {
        (self.rows.iter()).for_each(|row| batch.end_row(row.length as usize, row.gap));
        (self.values.iter()).for_each(|values| batch.copy_values(self.float, values));
    }
}

pub(super) struct Lists {
    float: Float,
    /// The definition level of a value, and the least one of an item.
    value_level: u32,
    item_level: u32,
    dictionary: Bytes,
    /// What has been decoded. The last row may go on in the next page.
    rows: VecDeque<Row>,
    values: VecDeque<Bytes>,
    has_ended: bool,
}

impl Lists {
    pub fn new(column: &ColumnDescriptor) -> Self {
        Self {
            float: float(column).unwrap_or(Float::F32),
            value_level: column.max_def_level() as u32,
            item_level: column.repeated_ancestor_def_level() as u32,
            dictionary: Bytes::new(),
            rows: VecDeque::new(),
            values: VecDeque::new(),
            has_ended: false,
        }
    }

    /// A batch of rows, or none at the end.
    pub fn next(&mut self, mut next_page: impl FnMut() -> Result<Option<Page>>) -> Result<Rows> {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES && rows.len() < MAX_BATCH_ROWS {
            while self.rows.len() < 2 && !self.has_ended {
                match next_page()? {
                    Some(page) => self.read_page(page)?,
                    None => self.has_ended = true,
                }
            }
            let Some(row) = self.rows.pop_front() else {
                break;
            };
            bytes += row.length as usize * self.float.bytes();
            rows.push(row);
        }
        let mut values = Vec::new();
        while bytes > 0
            && let Some(page) = self.values.front_mut()
        {
            let taken = page.split_to(bytes.min(page.len()));
            bytes -= taken.len();
            values.push(taken);
            self.values.pop_front_if(|page| page.is_empty());
        }
        Ok(Rows {
            float: self.float,
            rows,
            values,
        })
    }

    fn read_page(&mut self, page: Page) -> Result<()> {
        let (mut page, items, encoding, lengths) = match page {
            Page::DictionaryPage { buf, .. } => {
                self.dictionary = buf;
                return Ok(());
            }
            Page::DataPage {
                buf,
                num_values,
                encoding,
                rep_level_encoding: Encoding::RLE,
                def_level_encoding: Encoding::RLE,
                ..
            } => (buf, num_values as usize, encoding, [None; 2]),
            Page::DataPageV2 {
                buf,
                num_values,
                encoding,
                rep_levels_byte_len,
                def_levels_byte_len,
                ..
            } => (
                buf,
                num_values as usize,
                encoding,
                [rep_levels_byte_len, def_levels_byte_len].map(Some),
            ),
            _ => return Err(unsupported("bit-packed levels")),
        };
        if items > MAX_PAGE_ITEMS {
            return Err(unsupported("a page of more than 2^28 values"));
        }
        let malformed = || damaged(NAME, "a page of vectors is malformed");
        let [repetition, definition] = lengths.map(|length| {
            let length = length.or_else(|| bytes::Buf::try_get_u32_le(&mut page).ok())? as usize;
            (length <= page.len()).then(|| page.split_to(length))
        });
        let count = (repetition.zip(definition))
            .and_then(|(repetition, definition)| self.read_levels(&repetition, &definition, items))
            .ok_or_else(malformed)?;
        if count > 0 {
            let values = match self.float.bytes() {
                2 => self.plain_values::<2>(page, encoding, count),
                4 => self.plain_values::<4>(page, encoding, count),
                _ => self.plain_values::<8>(page, encoding, count),
            };
            self.values.push_back(values?.ok_or_else(malformed)?);
        }
        Ok(())
    }

    /// Adds a page's items to the rows, and returns how many are values.
    fn read_levels(&mut self, repetition: &[u8], definition: &[u8], items: usize) -> Option<usize> {
        let width = (u32::BITS - self.value_level.leading_zeros()) as usize;
        let mut levels: Vec<(u32, usize)> = Vec::new();
        for_each_run(definition, width, items, |level, repeats| {
            match levels.last_mut() {
                Some(last) if last.0 == level => last.1 += repeats,
                _ => levels.push((level, repeats)),
            }
            Some(())
        })?;
        levels.reverse();
        let mut values = 0;
        for_each_run(repetition, 1, items, |goes_on, mut repeats| {
            while repeats > 0 {
                if goes_on == 0 {
                    self.rows.push_back(Row {
                        length: 0,
                        gap: None,
                    });
                }
                let (row, (level, left)) = (self.rows.back_mut()?, levels.last_mut()?);
                let taken = if goes_on == 0 { 1 } else { repeats }.min(*left);
                if *level == self.value_level {
                    row.length = row.length.checked_add(taken as u32)?;
                    values += taken;
                } else if *level >= self.item_level {
                    row.gap.get_or_insert(Gap::At(row.length as usize));
                } else if *level + 1 < self.item_level {
                    row.gap = Some(Gap::Null);
                }
                (repeats, *left) = (repeats - taken, *left - taken);
                levels.pop_if(|run| run.1 == 0);
            }
            Some(())
        })?;
        Some(values)
    }

    /// A page's `count` values of `N` bytes, one after another. `None` means that it is malformed.
    fn plain_values<const N: usize>(
        &self,
        page: Bytes,
        encoding: Encoding,
        count: usize,
    ) -> Result<Option<Bytes>> {
        let mut values: Vec<[u8; N]> = Vec::new();
        let is_read = match encoding {
            Encoding::PLAIN => {
                return Ok((page.len() >= count * N).then(|| page.slice(..count * N)));
            }
            Encoding::BYTE_STREAM_SPLIT if page.len() == count * N => {
                let streams: [&[u8]; N] =
                    std::array::from_fn(|byte| &page[byte * count..][..count]);
                values.extend((0..count).map(|index| streams.map(|stream| stream[index])));
                true
            }
            Encoding::BYTE_STREAM_SPLIT => false,
            Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY => {
                let dictionary = self.dictionary.as_chunks::<N>().0;
                let look_up = |index: u32, repeats: usize| {
                    let value = *dictionary.get(index as usize)?;
                    match repeats {
                        1 => values.push(value),
                        _ => values.resize(values.len() + repeats, value),
                    }
                    Some(())
                };
                let runs = page.split_first();
                runs.and_then(|(&width, runs)| for_each_run(runs, width.into(), count, look_up))
                    .is_some()
            }
            other => return Err(unsupported(&format!("the {other} encoding"))),
        };
        Ok(is_read.then(|| values.into_flattened().into()))
    }
}

fn unsupported(what: &str) -> Error {
    Error::invalid(format!(
        "the vectors are stored with {what}, which is not read: write the file again with default settings"
    ))
}
