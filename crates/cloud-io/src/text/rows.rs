//! The rows of a table, parsed on several threads.

use tercet_cloud::{Error, ErrorKind, Result, Values, with_values};
use tercet_files::table::Table;

use super::parse::{Parsed, Parser, Survey, fault};
use super::{Dialect, SURVEY_ADVICE};
use crate::fields::{Import, Spool, append, check_field_count};
use crate::input::InputFile;
use crate::relay::Relay;

/// A block and its numbers stay in a core's own cache.
const BLOCK_BYTES: usize = 128 << 10;
/// The first round decides some of what is written, so its size does not follow the threads.
const ROUND_BLOCKS: usize = 128;

const HEADER_WORDS: [&str; 8] = [
    "x",
    "y",
    "z",
    "easting",
    "northing",
    "elevation",
    "longitude",
    "latitude",
];

pub(super) struct Rows {
    pub table: Table<'static>,
    /// The names of the columns, if the header or the dialect gives them.
    pub names: Option<Vec<String>>,
    pub surveys: Vec<Survey>,
    pub count: u64,
    pub has_ended: bool,
    dialect: Dialect,
    parser: Parser,
    relay: Relay<Parsed>,
    file_bytes: Option<u64>,
    declared: Option<u64>,
}

impl Rows {
    pub fn open(file: InputFile, dialect: Dialect, threads: usize) -> Result<Self> {
        // Only the calling thread can be interrupted while it waits for a pipe.
        let (file_bytes, threads) = (file.size(), if file.is_seekable() { threads } else { 1 });
        let table = Table::open(file, &HEADER_WORDS).map_err(fault)?;
        let (columns, preamble) = (table.layout().columns, table.preamble());
        check_field_count(columns as u64)?;
        let is_named = |names: &&[String]| {
            names.len() > 1 && names.iter().any(|name| name.parse::<u32>().is_err())
        };
        let header = table.header().filter(is_named);
        let names = dialect.fixed_names().or(header.map(<[String]>::to_vec));
        let parser = Parser {
            columns: names.as_ref().map_or(columns.max(3), Vec::len),
            axes: match &names {
                Some(names) => Import::find_axes(names.iter().map(String::as_str))?,
                None => [0, 1, 2],
            },
            is_pts: dialect == Dialect::Pts,
            count_line: header.map(|_| preamble.split(|&byte| byte == b'\n').count() as u64),
            advice: match names.is_none() && columns > 3 {
                true => format!("; if the first column names the points, {SURVEY_ADVICE}"),
                false => String::new(),
            },
        };
        let titles = String::from_utf8_lossy(preamble);
        let declared = titles.lines().find_map(|line| line.trim().parse().ok());
        Ok(Self {
            names,
            surveys: parser.new_surveys(),
            count: 0,
            has_ended: false,
            dialect,
            declared: declared.filter(|_| parser.is_pts),
            parser,
            relay: Relay::new(threads),
            file_bytes,
            table,
        })
    }

    /// Appends the next round of rows to `columns`, and widens those that need it. A column that
    /// has words is left empty.
    pub fn parse_round(&mut self, columns: &mut [&mut Values]) -> Result<()> {
        let mut has_failed = false;
        let blocks = std::iter::from_fn(|| {
            let block = (!has_failed).then(|| self.table.next_block_of(BLOCK_BYTES))?;
            (has_failed, self.has_ended) = (block.is_err(), matches!(block, Ok(None)));
            block.transpose()
        });
        self.relay.run(
            blocks.take(ROUND_BLOCKS),
            |block, parsed| self.parser.parse(&block.map_err(fault)?, parsed),
            |parsed| {
                let likely_rows = match self.file_bytes.filter(|_| self.count == 0) {
                    Some(bytes) => parsed.rows as f64 * 1.125 * bytes as f64 / parsed.bytes as f64,
                    None => 0.0,
                };
                let room = (likely_rows as usize).min(Spool::MEMORY_BYTES / 8 / columns.len());
                let found = parsed.columns.iter().zip(parsed.surveys.drain(..));
                for ((into, survey), (values, later)) in
                    columns.iter_mut().zip(&mut self.surveys).zip(found)
                {
                    survey.add(later);
                    extend(into, values, survey, room);
                }
                self.count += parsed.rows as u64;
                if parsed.declared > 0 {
                    self.declared =
                        Some(parsed.declared.saturating_add(self.declared.unwrap_or(0)));
                }
                Ok(())
            },
        )?;
        self.check_rows()
    }

    fn check_rows(&self) -> Result<()> {
        // A description may be left out, but a number only with its separator.
        let needed = self.surveys.len() - usize::from(self.dialect.fixed_names().is_some());
        let numeric = (self.surveys[..needed].iter()).filter(|survey| survey.words.is_none());
        if let Some(problem) = numeric.filter_map(|survey| survey.missing.as_ref()).next() {
            return Err(Error::corrupt(problem));
        }
        match self.declared {
            Some(declared) if self.has_ended && declared != self.count => {
                Err(Error::corrupt(format!(
                    "the file declares {declared} points, and has {}",
                    self.count
                )))
            }
            _ => Ok(()),
        }
    }

    /// Whether the first column was taken for x, though it looks like the numbers of the points.
    pub fn may_be_numbered(&self) -> bool {
        let is_whole = |survey: &Survey| survey.decimals() == Some(0);
        matches!(&self.surveys[..], [first, second, third, fourth, ..]
            if self.names.is_none()
                && is_whole(first)
                && !is_whole(second)
                && !is_whole(third)
                && fourth.words.is_none()
                && self.count > 0)
    }

    /// Each column that has words, as messages call it, with the first place where it does.
    pub fn columns_of_words(&self) -> impl Iterator<Item = (String, &str)> {
        let label = |column: usize| match self.names.as_ref().map(|names| &names[column]) {
            Some(name) if !name.is_empty() => format!("the column {name:?}"),
            _ => format!("column {}", column + 1),
        };
        let surveys = self.surveys.iter().enumerate();
        surveys.filter_map(move |(column, survey)| {
            survey.words.as_deref().map(|place| (label(column), place))
        })
    }

    /// Fails if a column has words, unless it may be left out.
    pub fn check_words(&self, accept_loss: bool) -> Result<()> {
        match self.columns_of_words().next() {
            Some(_) if self.may_be_numbered() => Err(Error::invalid(format!(
                "there is no header, and the first column may number the points; {SURVEY_ADVICE}"
            ))),
            Some((column, place)) if !accept_loss => Err(Error::new(
                ErrorKind::Lossy,
                format!(
                    "{place}; a cloud holds only numbers, so correct that, or accept the loss of {column}"
                ),
            )),
            _ => Ok(()),
        }
    }
}

/// Appends `values` to `column`, in the type that `survey` gives both, with `room` to grow.
fn extend(column: &mut Values, values: &Values, survey: &Survey, room: usize) {
    if survey.words.is_some() {
        return column.resize(0);
    }
    if column.kind() != survey.kind() {
        let narrow = std::mem::replace(column, Values::new(survey.kind()));
        let capacity = with_values!(&narrow, numbers => numbers.capacity());
        with_values!(&mut *column, numbers => numbers.reserve(capacity));
        append(&narrow, column);
    }
    with_values!(&mut *column, numbers => numbers.reserve(room));
    append(values, column);
}
