//! JSON records, a line each or in one array: an object with an id and a vector, or only a vector.

mod cursor;
mod records;

use std::ops::ControlFlow;
use std::sync::Arc;

use self::cursor::{Cursor, Parsed};
use self::records::{Block, Blocks};
use super::decimal::{read_list, read_only_list};
use crate::batch::{Batch, Gap};
use crate::columns::{Choice, Column, Role};
use crate::input::Reader;
use crate::source::{Source, pending};
use crate::{Error, Result};

const SAMPLE_BLOCKS: usize = 32;
const SAMPLE_RECORDS: usize = 32;
const MAX_KEYS: usize = 1024;

pub(super) fn open(reader: Reader, choice: &Choice) -> Result<Source> {
    let mut blocks = Blocks::new(reader);
    // Rows that are still to be embedded may come first, so look on until a vector shows.
    let (mut sample, mut columns) = (Vec::new(), Vec::new());
    while sample.len() < SAMPLE_BLOCKS
        && let Some(block) = blocks.next()?
    {
        survey(&block, &mut columns)?;
        sample.push(block);
        if columns
            .iter()
            .any(|column: &Key| column.role == Some(Role::Vector))
        {
            break;
        }
    }
    if columns.is_empty() {
        return Ok(Source::empty());
    }
    let columns = Key::into_columns(columns, choice);
    if choice.vector.is_none() {
        refuse_wrapped_records(&columns)?;
    }
    let (id, vector) = choice.pick(&columns)?;
    let keys = Arc::new(Keys {
        id: id.map(|index| columns[index].name.clone()),
        vector: columns[vector].name.clone(),
    });
    let mut sample = sample.into_iter();
    Ok(Source::new(id.is_some(), move || {
        let block = sample
            .next()
            .map_or_else(|| blocks.next(), |block| Ok(Some(block)))?;
        let keys = Arc::clone(&keys);
        Ok(block.map(|block| {
            pending(move |batch| {
                let mut path = Vec::new();
                block.for_each_record(|record| {
                    keys.read(record, &mut path, batch)
                        .map(ControlFlow::Continue)
                })
            })
        }))
    }))
}

/// Adds the paths of the first records to `keys`.
fn survey(block: &Block, keys: &mut Vec<Key>) -> Result<()> {
    let mut vectors_seen = 0;
    block.for_each_record(|record| {
        record.walk(&mut Vec::new(), 0, &mut |path, value| {
            let name = String::from_utf8_lossy(path);
            let index = keys
                .iter()
                .position(|key| key.name == name)
                .unwrap_or(keys.len());
            if index == keys.len() && index < MAX_KEYS {
                keys.push(Key {
                    name: name.into(),
                    role: None,
                    has_fractions: false,
                });
            }
            keys.get_mut(index).map_or(Ok(false), |key| key.note(value))
        })?;
        vectors_seen += usize::from(keys.iter().any(|key| key.role == Some(Role::Vector)));
        Ok(match vectors_seen {
            SAMPLE_RECORDS => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        })
    })
}

/// In `{"data": [...]}`, each item's vector has a path of its own, and choosing one would lose the rest.
fn refuse_wrapped_records(columns: &[Column]) -> Result<()> {
    for column in columns.iter().filter(|column| column.role == Role::Vector) {
        if let Some((array, _)) = format!("{}.", column.name).split_once(".1.") {
            return Err(Error::invalid(format!(
                "one record holds several vectors, in the array {array:?}: make its items the \
                 records, as with jq, or name one of them with --vector-column"
            )));
        }
    }
    Ok(())
}

/// A path that the first records have.
struct Key {
    name: String,
    /// `None` while it has only been null or empty.
    role: Option<Role>,
    has_fractions: bool,
}

impl Key {
    fn note(&mut self, value: &mut Cursor) -> Parsed<bool> {
        let first = value.peek();
        let text = match first {
            Some(b'"') => value.string()?,
            Some(b'[' | b'{') => value.0.into(),
            _ => value.word()?.into(),
        };
        let mut numbers = Vec::new();
        let list = text
            .starts_with(b"[")
            .then(|| read_list(&text, &mut numbers).ok());
        let role = match (list.flatten(), first) {
            (Some(list), _) => {
                self.has_fractions |= text[..list.length].contains(&b'.');
                value.take(if first == Some(b'[') { list.length } else { 0 });
                (!numbers.is_empty()).then_some(Role::Vector)
            }
            // A vector with something wrong in it, which will be named when its row is read.
            (None, Some(b'[')) if !numbers.is_empty() => {
                self.role = Some(Role::Vector);
                return Ok(false);
            }
            (None, Some(b'[' | b'{')) => {
                self.role.get_or_insert(Role::Other);
                return Ok(false);
            }
            (None, Some(b'"')) => Some(Role::Id),
            _ if *text == *b"null" => None,
            _ => Some(integer(&text).map_or(Role::Other, |_| Role::Id)),
        };
        if self.role.is_none() || role == Some(Role::Vector) {
            self.role = role;
        }
        Ok(true)
    }

    /// Beside arrays of fractions, those of whole numbers are tokens or offsets, unless asked for.
    fn into_columns(keys: Vec<Self>, choice: &Choice) -> Vec<Column> {
        let any_fractions = choice.vector.is_none() && keys.iter().any(|key| key.has_fractions);
        let keys = keys.into_iter();
        keys.filter(|key| !key.name.is_empty() || key.role == Some(Role::Vector))
            .map(|key| Column {
                role: match key.role {
                    Some(Role::Vector) if any_fractions && !key.has_fractions => Role::Other,
                    None if choice.vector.as_ref() == Some(&key.name) => Role::Vector,
                    role => role.unwrap_or(Role::Other),
                },
                name: key.name,
            })
            .collect()
    }
}

fn integer(word: &[u8]) -> Option<i128> {
    str::from_utf8(word).ok()?.parse().ok()
}

/// The paths of the id and the vector.
struct Keys {
    id: Option<String>,
    vector: String,
}

impl Keys {
    fn read(&self, record: &mut Cursor, path: &mut Vec<u8>, batch: &mut Batch) -> Parsed<()> {
        let row = batch.lengths.len();
        let is = |path: &[u8], key: &str| path == key.as_bytes();
        let twice = |key: &str| Err(format!("the record has {key:?} twice"));
        record.walk(path, 0, &mut |path, value| {
            if is(path, &self.vector) {
                if batch.lengths.len() > row {
                    return twice(&self.vector);
                }
                batch.parse_row(|out| read_vector(value, out))?;
            } else if let Some(key) = self.id.as_ref().filter(|key| is(path, key)) {
                if batch.ids.len() > row {
                    return twice(key);
                }
                read_id(value, batch)?;
            } else {
                return Ok(false);
            }
            Ok(true)
        })?;
        if let Some(key) = self.id.as_ref().filter(|_| batch.ids.len() == row) {
            return Err(format!("the record has no {key:?}"));
        }
        if batch.lengths.len() == row {
            batch.end_row(0, Some(Gap::Null));
        }
        Ok(())
    }
}

fn read_vector(value: &mut Cursor, out: &mut Vec<f32>) -> Parsed<Option<Gap>> {
    match value.peek() {
        Some(b'"') => read_only_list(&value.string()?, out),
        _ if value.0.starts_with(b"null") => value.word().map(|_| Some(Gap::Null)),
        _ => read_list(value.0, out).map(|list| (value.take(list.length), list.gap).1),
    }
}

fn read_id(value: &mut Cursor, batch: &mut Batch) -> Parsed<()> {
    let pushed = match value.peek() {
        Some(b'"') => batch.ids.push_bytes(&value.string()?),
        _ => match value.word()? {
            b"null" => Err(batch.ids.null()),
            word => batch.ids.push_integer(integer(word).ok_or_else(|| {
                format!(
                    "the id {} is neither a whole number nor a string",
                    word.escape_ascii()
                )
            })?),
        },
    };
    pushed.map_err(|error| match error.cause.quoted_id() {
        Some(id) => format!("id {id}: {}", error.cause.message()),
        None => error.cause.message().into(),
    })
}
