//! Tables in text, with a column for each dimension or one column of bracketed vectors.

use std::sync::Arc;

use tercet_files::table::{self, Block, Row, Table};

use super::decimal::read_only_list;
use crate::batch::{Batch, Gap};
use crate::columns::{Choice, Column, Role, is_named_as_id};
use crate::input::Reader;
use crate::source::{Source, pending};
use crate::{Error, Result};

const USUAL_NAMES: [&str; 8] = [
    "id",
    "ids",
    "doc_id",
    "uuid",
    "key",
    "embedding",
    "embeddings",
    "vector",
];
const SAMPLE_ROWS: usize = 256;
/// Fewer rows than this may rise, or be whole, by chance.
const ROWS_TO_TELL: usize = 8;
/// From here on, binary64 skips integers.
const MAX_EXACT: f64 = (1u64 << 53) as f64;

pub(super) fn open(reader: Reader, choice: &Choice) -> Result<Source> {
    let mut table = Table::open(reader, &USUAL_NAMES)?;
    let Some(first) = table.next_block()? else {
        return Ok(Source::empty());
    };
    let fields = Field::survey(&table, &first)?;
    if fields.iter().all(|field| field.cells == 0) {
        return Ok(Source::empty());
    }
    let (columns, places) = arrange(&fields, table.header().is_some())?;
    let (id, vector) = choice.pick(&columns)?;
    let plan = Arc::new(Plan {
        id: id.map(|index| places[index][0]),
        are_ids_floats: id.is_some_and(|index| fields[places[index][0]].is_whole_with_points()),
        is_list: fields[places[vector][0]].is_list(),
        vector: places[vector].clone(),
    });
    let mut first = Some(first);
    Ok(Source::new(id.is_some(), move || {
        let block = first
            .take()
            .map_or_else(|| table.next_block(), |block| Ok(Some(block)))?;
        let plan = Arc::clone(&plan);
        Ok(
            block
                .map(|block| pending(move |batch| block.for_each_row(|row| plan.read(row, batch)))),
        )
    }))
}

fn is_null(cell: &[u8]) -> bool {
    let words: [&[u8]; 6] = [b"", b"\\N", b"null", b"none", b"na", b"n/a"];
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// What the first rows have in one column of the file.
#[derive(Default)]
struct Field {
    name: String,
    /// Those that are not null.
    cells: usize,
    lists: usize,
    numbers: usize,
    fractions: usize,
    /// Those with a decimal mark, whole or not.
    points: usize,
    has_large: bool,
    has_fallen: bool,
    last: Option<f64>,
}

impl Field {
    fn survey(table: &Table, block: &Block) -> Result<Vec<Self>> {
        let field = |index: usize| Self {
            name: table
                .header()
                .map_or_else(|| (index + 1).to_string(), |names| names[index].clone()),
            ..Self::default()
        };
        let mut fields: Vec<_> = (0..table.layout().columns).map(field).collect();
        let mut rows = 0;
        block.for_each_row(|row| {
            rows += 1;
            // A column that has only been null is watched for longer.
            for (index, field) in fields.iter_mut().enumerate().take(row.width()) {
                if rows <= SAMPLE_ROWS || field.cells == 0 {
                    field.note(row, index);
                }
            }
            Ok::<_, Error>(())
        })?;
        Ok(fields)
    }

    fn note(&mut self, row: &Row, index: usize) {
        let cell = row.cell(index);
        self.cells += usize::from(!is_null(cell));
        if let [b'[' | b'{', inside @ ..] = cell {
            let mut numbers = Vec::new();
            let is_list = read_only_list(cell, &mut numbers).is_ok() || numbers.len() > 1;
            self.lists += usize::from(is_list && inside.len() > 1);
            self.cells -= usize::from(inside.len() == 1);
        } else if let Ok(number) = row.number::<f64>(index) {
            self.numbers += 1;
            self.fractions += usize::from(number.fract() != 0.0);
            self.points += usize::from(cell.contains(&b'.') || cell.contains(&b','));
            self.has_large |= number.abs() > 1.0;
            self.has_fallen |= self.last.replace(number).is_some_and(|last| last >= number);
        }
    }

    fn is_list(&self) -> bool {
        2 * self.lists > self.cells
    }

    fn is_numeric(&self) -> bool {
        2 * self.numbers >= self.cells && !self.is_list()
    }

    /// As pandas and NumPy write integers that have been through a float: `7.0`.
    fn is_whole_with_points(&self) -> bool {
        self.points == self.cells && self.fractions == 0
    }

    /// The name without the number that ends it, and that number: `dim_` and 7 for `dim_7`.
    fn stem(&self) -> Option<(String, u64)> {
        let name = self.name.trim_end_matches([']', ')']);
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        Some((stem.to_lowercase(), name[stem.len()..].parse().ok()?))
    }
}

/// The columns to choose from, where those of one vector count as one, and their places in a row.
fn arrange(fields: &[Field], has_header: bool) -> Result<(Vec<Column>, Vec<Vec<usize>>)> {
    let numeric = (0..fields.len()).filter(|&index| fields[index].is_numeric());
    let fractional = fields.iter().filter(|field| field.fractions > 0).count();
    let are_most_fractional = 2 * fractional >= numeric.clone().count();
    let is_count = |field: &Field| {
        let only_rises = field.numbers >= ROWS_TO_TELL && !field.has_fallen;
        let stands_out = only_rises || (field.has_large && are_most_fractional);
        is_named_as_id(&field.name)
            || (field.fractions == 0 && (stands_out || field.name.is_empty()))
    };
    // A data frame without names numbers its column of ids along with the rest.
    let is_surely_count = |field: &Field| field.numbers >= ROWS_TO_TELL && is_count(field);
    let mut numbered: Vec<_> = (numeric
        .clone()
        .filter(|&index| has_header && !is_surely_count(&fields[index])))
    .filter_map(|index| Some((fields[index].stem()?, index)))
    .collect();
    numbered.sort();
    if let Some(pair) = numbered.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        let name = &fields[pair[1].1].name;
        return Err(Error::invalid(format!(
            "several columns are called {name:?}"
        )));
    }
    let series = numbered
        .chunk_by(|a, b| a.0.0 == b.0.0)
        .filter(|series| series.len() > 1);
    let mut groups: Vec<(String, Vec<usize>)> = series
        .map(|series| {
            (
                format!("{}*", series[0].0.0),
                series.iter().map(|item| item.1).collect(),
            )
        })
        .collect();

    if groups.is_empty() && !fields.iter().any(Field::is_list) {
        // Names do not tell, so a column of numbers is a coordinate unless it looks like a count.
        let coordinates: Vec<_> = numeric.filter(|&index| !is_count(&fields[index])).collect();
        groups.extend((!coordinates.is_empty()).then(|| ("*".into(), coordinates)));
    }

    let mut is_grouped = vec![false; fields.len()];
    (groups.iter().flat_map(|group| &group.1)).for_each(|&index| is_grouped[index] = true);
    let singles = fields
        .iter()
        .enumerate()
        .filter(|(index, _)| !is_grouped[*index]);
    let singles = singles.map(|(index, field)| {
        let role = match field.is_numeric() && (field.fractions > 0 || field.cells == 0) {
            _ if field.is_list() => Role::Vector,
            true if !is_named_as_id(&field.name) => Role::Other,
            _ => Role::Id,
        };
        (
            Column {
                name: field.name.clone(),
                role,
            },
            vec![index],
        )
    });
    let groups = groups.into_iter().map(|(name, places)| {
        (
            Column {
                name,
                role: Role::Vector,
            },
            places,
        )
    });
    Ok(singles.chain(groups).unzip())
}

/// Where a row's id and vector are.
struct Plan {
    id: Option<usize>,
    are_ids_floats: bool,
    vector: Vec<usize>,
    is_list: bool,
}

impl Plan {
    fn read(&self, row: &Row, batch: &mut Batch) -> Result<()> {
        // PostgreSQL ends a dumped table with this line.
        if row.width() == 1 && row.cell(0) == b"\\." {
            return Ok(());
        }
        let id = self.id.map(|column| row.text(column)).transpose()?;
        let with_id = |error: table::Error| match &id {
            Some(id) => Error::invalid(format!("{error} (id {:.80})", format!("{id:?}"))),
            None => error.into(),
        };
        match id.as_deref() {
            Some("" | "\\N") => return Err(row.error("the id is missing").into()),
            Some(_) if self.are_ids_floats && !batch.ids.must_be_text() => {
                let number = self.id.and_then(|column| row.number::<f64>(column).ok());
                let number =
                    number.filter(|number| number.fract() == 0.0 && number.abs() < MAX_EXACT);
                let problem =
                    "the first ids are whole numbers, and this is not: pass --id-kind utf8";
                batch
                    .ids
                    .push_integer(number.ok_or_else(|| with_id(row.error(problem)))? as i64)?;
            }
            Some(id) => (batch.ids.push_untyped(id))
                .map_err(|error| with_id(row.error(error.cause.message())))?,
            None => {}
        }
        row.check_width().map_err(with_id)?;
        batch
            .parse_row(|out| self.read_vector(row, out))
            .map_err(with_id)
    }

    fn read_vector(&self, row: &Row, out: &mut Vec<f32>) -> Result<Option<Gap>, table::Error> {
        if self.is_list {
            return match row.cell(self.vector[0]) {
                cell if is_null(cell) => Ok(Some(Gap::Null)),
                cell => read_only_list(cell, out).map_err(|problem| row.error(problem)),
            };
        }
        let (start, mut gap) = (out.len(), None);
        for (coordinate, &column) in self.vector.iter().enumerate() {
            match row.number(column) {
                Ok(value) => out.push(value),
                Err(_) if is_null(row.cell(column)) => gap = gap.or(Some(Gap::At(coordinate))),
                Err(error) => return Err(error),
            }
        }
        Ok(if out.len() == start {
            Some(Gap::Null)
        } else {
            gap
        })
    }
}
