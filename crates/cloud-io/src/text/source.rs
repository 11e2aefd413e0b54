//! Reads text.
//!
//! Text declares no types, and a column that starts with whole numbers may not go on so. The rows
//! are therefore read ahead for as long as a column may still be one of integers, or be left out.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Read, Seek, Write};

use tercet_cloud::{Event, Points, Result, Schema, Type, Values};

use super::parse::Survey;
use super::rows::Rows;
use super::{Dialect, Manner, SURVEY_ADVICE, header_line, usual_names};
use crate::fields::{Field, Import, Spool, append};
use crate::input::InputFile;
use crate::stream::{Item, Opening, Source};

pub(crate) fn open(file: InputFile, dialect: Dialect, opening: Opening) -> Result<Box<dyn Source>> {
    let mut rows = Rows::open(file, dialect, opening.read.threads)?;
    let is_survey = dialect.fixed_names().is_some();
    let may_drop = is_survey || opening.accept_loss && rows.surveys.len() > 3;
    let mut ahead = Ahead::new(rows.surveys.len());
    loop {
        rows.parse_round(&mut ahead.newest.iter_mut().collect::<Vec<_>>())?;
        rows.check_words(opening.accept_loss)?;
        if rows.has_ended || !may_drop && rows.surveys.iter().all(|survey| survey.has_reals) {
            break;
        }
        (opening.progress)(rows.count)?;
        ahead.spill()?;
    }
    ahead.file.as_mut().map(File::rewind).transpose()?;
    let is_numeric = |survey: &Survey| survey.words.is_none();
    let mut is_kept: Vec<bool> = rows.surveys.iter().map(is_numeric).collect();
    if is_survey
        && let (Some(is_kept), Some(description)) = (is_kept.last_mut(), rows.surveys.last())
    {
        *is_kept &= description.has_numbers;
    }
    let manner = manner(&rows, &is_kept, is_survey);
    let fields = manner.fields.iter().map(|(field, _)| field.clone());
    let import = Import::new(fields.collect())?.with_origin(dialect.name(), manner.to_bytes());
    Ok(Box::new(TextSource {
        rows,
        ahead,
        is_kept,
        import,
    }))
}

/// How to write the columns that are kept as the file has them.
fn manner(rows: &Rows, is_kept: &[bool], is_survey: bool) -> Manner {
    let kept = || (0..is_kept.len()).filter(|&column| is_kept[column]);
    let kinds: Vec<Type> = kept().map(|column| rows.surveys[column].kind()).collect();
    let name = |column: usize, names: &[String]| match names[column].as_str() {
        "" => format!("column_{}", column + 1),
        name => name.replace(char::is_control, " "),
    };
    let names: Vec<String> = match &rows.names {
        Some(names) => kept().map(|column| name(column, names)).collect(),
        None => usual_names(&kinds),
    };
    let fields: Vec<Field> = (names.into_iter().zip(kinds))
        .map(|(name, kind)| Field { name, kind })
        .collect();
    let (layout, preamble) = (rows.table.layout(), rows.table.preamble());
    let is_header_stale = is_survey || rows.names.is_some() && is_kept.contains(&false);
    let (crlf, separator) = (preamble.ends_with(b"\r\n"), layout.separator.byte());
    Manner {
        separator,
        decimal_comma: layout.decimal_comma,
        crlf,
        preamble: match is_header_stale {
            true => header_line(&fields, separator, if crlf { "\r\n" } else { "\n" }).into(),
            false => preamble.to_vec(),
        },
        fields: (fields.into_iter())
            .zip(kept().map(|column| rows.surveys[column].decimals()))
            .collect(),
    }
}

/// Rows that were read before their types were known, a column at a time.
struct Ahead {
    /// The oldest, in parts, with the length and the type of each column of each part.
    file: Option<File>,
    parts: VecDeque<Vec<(usize, Type)>>,
    newest: Vec<Values>,
}

impl Ahead {
    fn new(columns: usize) -> Self {
        Self {
            file: None,
            parts: VecDeque::new(),
            newest: vec![Values::new(Type::U8); columns],
        }
    }

    /// If memory is full, moves the newest rows to the file.
    fn spill(&mut self) -> Result<()> {
        let sizes = self.newest.iter().map(|values| values.as_bytes().len());
        if sizes.sum::<usize>() < Spool::MEMORY_BYTES {
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let mut part = Vec::new();
        for values in &mut self.newest {
            file.write_all(values.as_bytes())?;
            part.push((values.len(), values.kind()));
            values.resize(0);
        }
        self.parts.push_back(part);
        Ok(())
    }

    /// Takes the oldest rows, if there are any.
    fn pop(&mut self) -> Result<Option<Vec<Values>>> {
        let (Some(file), Some(part)) = (&mut self.file, self.parts.pop_front()) else {
            return Ok(Some(std::mem::take(&mut self.newest)).filter(|rows| !rows.is_empty()));
        };
        let read = |(len, kind)| {
            let mut values = Values::new(kind);
            values.resize(len);
            file.read_exact(values.as_bytes_mut())?;
            Ok(values)
        };
        part.into_iter().map(read).collect::<Result<_>>().map(Some)
    }
}

struct TextSource {
    rows: Rows,
    ahead: Ahead,
    /// For each column of the file. If one is left out, every row has been read ahead.
    is_kept: Vec<bool>,
    import: Import,
}

impl TextSource {
    /// Appends the next rows to those of the import, and says whether there may have been any.
    fn read(&mut self) -> Result<bool> {
        let mut fields: Vec<_> = self.import.rows.iter_mut().collect();
        if let Some(columns) = self.ahead.pop()? {
            let kept = (columns.into_iter().zip(&self.is_kept)).filter(|(_, is_kept)| **is_kept);
            for ((values, _), into) in kept.zip(fields) {
                match into.is_empty() && into.kind() == values.kind() {
                    true => *into = values,
                    false => append(&values, into),
                }
            }
        } else if self.rows.has_ended {
            return Ok(false);
        } else {
            self.rows.parse_round(&mut fields)?;
            self.rows.check_words(false)?;
        }
        Ok(true)
    }
}

impl Source for TextSource {
    fn schema(&self) -> &Schema {
        &self.import.schema
    }

    fn next(&mut self, _: usize) -> Result<Option<Item<'_>>> {
        self.import.rows.clear();
        if !self.read()? {
            return Ok(None);
        }
        Ok(Some(Item::Points(self.import.arrange()?)))
    }

    fn append_to(&mut self, points: &mut Points) -> Result<Option<Event>> {
        let before = points.len();
        self.import.swap(points);
        let outcome = self.read();
        self.import.swap(points);
        Ok(outcome?.then(|| Event::Points(points.len() - before)))
    }

    fn expected_points(&self) -> Option<u64> {
        self.rows.has_ended.then_some(self.rows.count)
    }

    fn notes(&mut self) -> Vec<String> {
        let words = self.rows.columns_of_words();
        let left_out = words.map(|(column, place)| format!("{column} was left out ({place})"));
        let numbered = self.rows.may_be_numbered().then(|| {
            format!("the first column was read as x; if it numbers the points, {SURVEY_ADVICE}")
        });
        left_out.chain(numbered).collect()
    }
}
