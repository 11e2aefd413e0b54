//! Learns a table's layout from its first rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Error;
use super::row::{Row, parse_number};
use super::split::{Records, Separator, line_ends, list_length};

const SAMPLE_ROWS: usize = 256;
const SEPARATORS: [Separator; 5] = [
    Separator::Byte(b'\t'),
    Separator::Byte(b';'),
    Separator::Byte(b'|'),
    Separator::Byte(b','),
    Separator::Blanks,
];

/// How the rows of a table are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// What parts the cells.
    pub separator: Separator,
    /// Whether one and a half is `1,5`.
    pub decimal_comma: bool,
    /// The number of columns, without empty ones at the end.
    pub columns: usize,
    pub(super) starts_with_number: bool,
}

impl Layout {
    /// The byte before the decimals.
    pub fn decimal_mark(self) -> u8 {
        if self.decimal_comma { b',' } else { b'.' }
    }
}

pub(super) struct Found {
    pub layout: Layout,
    pub header: Option<Vec<String>>,
    pub data_offset: usize,
    pub data_line: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Number,
    List,
    Other,
}

impl Kind {
    fn of(cell: &[u8]) -> Self {
        let is_number = |decimal_comma| parse_number::<f64>(cell, decimal_comma).is_some();
        if is_number(false) || is_number(true) {
            Self::Number
        } else if list_length(cell) == Some(cell.len()) {
            Self::List
        } else {
            Self::Other
        }
    }
}

struct Line<'a> {
    row: Row<'a>,
    kinds: Vec<Kind>,
    offset: usize,
}

impl<'a> Line<'a> {
    fn cells(&self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.row.width()).map(|column| self.row.cell(column))
    }

    fn values(&self) -> impl Iterator<Item = &'a [u8]> {
        let cells = self.cells().zip(&self.kinds);
        cells.filter_map(|(cell, kind)| (*kind != Kind::Other).then_some(cell))
    }

    /// How many of the table's columns of values have such a value here.
    fn fits(&self, columns: &[Kind]) -> usize {
        let pairs = self.kinds.iter().zip(columns);
        pairs
            .filter(|(here, usual)| here == usual && **usual != Kind::Other)
            .count()
    }

    /// The cells as column names, without a comment mark before the first.
    fn names(&self, separator: Separator) -> Vec<String> {
        let name = |column| match self.row.text(column) {
            Ok(text) => text.trim().to_owned(),
            Err(_) => String::from_utf8_lossy(self.row.cell(column).trim_ascii()).into_owned(),
        };
        let mut names: Vec<String> = (0..self.row.width()).map(name).collect();
        let first = names[0]
            .trim_start_matches(['#', '/', '%'])
            .trim_start()
            .to_owned();
        if first.is_empty() && separator == Separator::Blanks {
            names.remove(0);
        } else {
            names[0] = first;
        }
        names
    }

    /// Whether this is `0,1,2,…`, the header of a data frame whose columns have no names.
    fn numbers_the_columns(&self) -> bool {
        let labels = self
            .cells()
            .take_while(|cell| Kind::of(cell) == Kind::Other)
            .count();
        let in_order = |(index, cell): (usize, &[u8])| cell == index.to_string().as_bytes();
        let first = self.row.cell(0);
        // A short run without a label, such as the point `0 1 2`, is data.
        let shortest = if first.is_empty() || first.eq_ignore_ascii_case(b"id") {
            3
        } else {
            8
        };
        self.row.width() - labels >= shortest && self.cells().skip(labels).enumerate().all(in_order)
    }
}

/// The first rows that are not empty, split at one separator.
struct Sample<'a> {
    separator: Separator,
    lines: Vec<Line<'a>>,
    /// The offset and line after the last whole row.
    end: (usize, u64),
}

impl<'a> Sample<'a> {
    fn split(text: &'a [u8], is_complete: bool, separator: Separator) -> Self {
        let layout = Layout {
            separator,
            decimal_comma: false,
            columns: 0,
            starts_with_number: false,
        };
        let mut records = Records::new(text, separator, 1, is_complete);
        let lines = records.by_ref().filter_map(|record| {
            let mut row = Row::new(layout);
            row.fill(record.text, record.line);
            let kinds = (0..row.width())
                .map(|column| Kind::of(row.cell(column)))
                .collect();
            row.is_data().then_some(Line {
                row,
                kinds,
                offset: record.offset,
            })
        });
        let lines = lines.take(SAMPLE_ROWS).collect();
        Self {
            separator,
            lines,
            end: records.position(),
        }
    }

    /// The right separator leaves the most text in cells that are values. Blanks also occur inside
    /// cells of text, so rows that mix text and values count for them only in a tie.
    fn rank(&self) -> (usize, usize, bool) {
        let is_split = |line: &&Line| line.row.width() > 1 || line.kinds == [Kind::List];
        let is_sure = |line: &&Line| {
            self.separator != Separator::Blanks || !line.kinds.contains(&Kind::Other)
        };
        let value_bytes = |line: &Line| line.values().map(<[u8]>::len).sum::<usize>();
        let rows = self.lines.iter().filter(is_split);
        (
            rows.clone().filter(is_sure).map(value_bytes).sum(),
            rows.map(value_bytes).sum(),
            self.lines.last().is_some_and(|line| is_split(&line)),
        )
    }

    /// The kinds of the cells in the most usual row that has values.
    fn usual_kinds(&self) -> &[Kind] {
        let rows = (self.lines.iter()).filter(|line| line.values().next().is_some());
        let mut counts = BTreeMap::new();
        for line in rows.clone() {
            *counts.entry(&line.kinds).or_insert(0) += 1;
        }
        let usual = rows.max_by_key(|line| counts[&line.kinds]);
        usual.map_or(&[], |line| &line.kinds)
    }

    /// The index of the header, if there is one, and of the first row of data.
    fn header_and_data(&self, kinds: &[Kind], usual_names: &[&str]) -> (Option<usize>, usize) {
        let value_columns = kinds.iter().filter(|&&kind| kind != Kind::Other).count();
        let is_count = |line: &Line| {
            kinds.len() > 1
                && line.row.width() == 1
                && line.row.cell(0).iter().all(u8::is_ascii_digit)
        };
        let usual = |line: &Line| {
            let names = line.names(self.separator).into_iter();
            names
                .filter(|name| usual_names.contains(&name.to_lowercase().as_str()))
                .count()
        };
        // Most names may be numbers too, such as wavelengths after x, y and z.
        let is_data = |line: &Line| {
            let only_values = !line.kinds.contains(&Kind::Other) && !is_count(line);
            only_values || 2 * line.fits(kinds) > value_columns && usual(line) < 3
        };
        let titles = self.lines.iter().take_while(|line| !is_data(line)).count();
        let above = &self.lines[..titles];
        let spans_table = |line: &Line| line.names(self.separator).len() >= kinds.len();
        let candidates = above
            .iter()
            .enumerate()
            .filter(|(_, line)| spans_table(line));
        // Without usual names the first candidate is taken, so that no row is dropped unseen.
        let best = candidates.min_by_key(|(_, line)| Reverse(usual(line)));
        match (best, self.lines.get(above.len())) {
            (Some((index, line)), _) if usual(line) > 0 => (Some(index), index + 1),
            (_, Some(line)) if line.numbers_the_columns() => (Some(above.len()), above.len() + 1),
            (Some((index, line)), _) if line.fits(kinds) > 0 => (None, index),
            (Some((index, line)), _)
                if line.names(self.separator).len() == kinds.len() || kinds.is_empty() =>
            {
                (Some(index), index + 1)
            }
            _ => (None, above.len()),
        }
    }
}

fn has_decimal_comma(data: &[Line], separator: Separator) -> Result<bool, Error> {
    let numbers = || {
        let cells = data
            .iter()
            .flat_map(|line| line.values().map(move |cell| (line, cell)));
        cells.filter(|(_, cell)| list_length(cell).is_none())
    };
    let with = |mark: u8| numbers().filter(move |(_, cell)| cell.contains(&mark));
    if with(b',').count() <= with(b'.').count() {
        return Ok(false);
    }
    let may_group_thousands = |cell: &[u8]| {
        let digits = cell.strip_prefix(b"-").unwrap_or(cell);
        (5..=7).contains(&digits.len()) && digits[0] != b'0' && digits[digits.len() - 4] == b','
    };
    let is_ambiguous =
        separator != Separator::Byte(b';') && with(b',').all(|(_, cell)| may_group_thousands(cell));
    match with(b',').next() {
        Some((line, cell)) if is_ambiguous => Err(line.row.error(format!(
            "the comma in {} may mark decimals or thousands; write numbers like 1234.5",
            String::from_utf8_lossy(cell)
        ))),
        _ => Ok(true),
    }
}

/// Whether `text` has the rows that [`detect`] needs. Fewer will do if they are very long.
pub(super) fn is_enough(text: &[u8]) -> bool {
    let needed = if text.len() < 1 << 20 {
        SAMPLE_ROWS
    } else {
        16
    };
    line_ends(text).nth(needed).is_some()
}

pub(super) fn detect(text: &[u8], is_complete: bool, usual_names: &[&str]) -> Result<Found, Error> {
    // Separators that do not occur all split alike, and a tie goes to the first.
    let is_worth_trying = |&separator: &Separator| {
        separator == SEPARATORS[0] || memchr::memchr(separator.byte(), text).is_some()
    };
    let sample = (SEPARATORS.into_iter().filter(is_worth_trying))
        .map(|separator| Sample::split(text, is_complete, separator))
        .min_by_key(|sample| Reverse(sample.rank()))
        .expect("the first separator is always tried");
    let kinds = sample.usual_kinds();
    let (header, first) = sample.header_and_data(kinds, usual_names);
    let header = header.map(|index| sample.lines[index].names(sample.separator));
    let data = &sample.lines[first..];
    if data.is_empty() && sample.lines.len() == SAMPLE_ROWS {
        return Err(Error::at(
            1,
            format!("no numbers in the first {SAMPLE_ROWS} rows"),
        ));
    }
    let (data_offset, data_line) = data
        .first()
        .map_or(sample.end, |line| (line.offset, line.row.line()));
    let layout = Layout {
        separator: sample.separator,
        decimal_comma: has_decimal_comma(data, sample.separator)?,
        columns: header.as_ref().map_or(kinds.len(), Vec::len),
        starts_with_number: kinds.first() == Some(&Kind::Number),
    };
    Ok(Found {
        layout,
        header,
        data_offset,
        data_line,
    })
}
