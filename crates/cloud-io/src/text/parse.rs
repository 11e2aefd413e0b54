//! A block of lines into columns of numbers.

use tercet_cloud::{Error, Result, Type, Values};
use tercet_files::table::{self, Block, Number, Row, Scratch, Series};

use crate::fields::append;

/// What data frames, databases and spreadsheets write for a missing number.
const NO_VALUE: [&str; 5] = ["", "NA", "N/A", "#N/A", "NULL"];

pub(super) fn fault(error: table::Error) -> Error {
    match error {
        table::Error::Io(error) => error.into(),
        text => Error::corrupt(text.to_string()),
    }
}

/// What the cells of a column have been like.
#[derive(Clone, Default)]
pub(super) struct Survey {
    /// Whether any number is not written as an integer.
    pub has_reals: bool,
    /// The range of the integers and 0.
    least: i128,
    most: i128,
    /// Bit `n` is set if a number has `n` decimals.
    decimals: u32,
    /// Whether any cell holds a number.
    pub has_numbers: bool,
    /// The place and the contents of the first cell that holds words.
    pub words: Option<String>,
    /// The place of the first row that ends before this column.
    pub missing: Option<String>,
}

impl Survey {
    pub fn add(&mut self, later: Self) {
        self.has_reals |= later.has_reals;
        (self.least, self.most) = (self.least.min(later.least), self.most.max(later.most));
        self.decimals |= later.decimals;
        self.has_numbers |= later.has_numbers;
        self.words = self.words.take().or(later.words);
        self.missing = self.missing.take().or(later.missing);
    }

    /// The narrowest type that holds every number.
    pub fn kind(&self) -> Type {
        match (self.least, self.most) {
            _ if self.has_reals => Type::F64,
            (0, ..0x100) => Type::U8,
            (0, ..0x1_0000) => Type::U16,
            (0, ..0x1_0000_0000) => Type::U32,
            (-0x8000.., ..0x8000) => Type::I16,
            (-0x8000_0000.., ..0x8000_0000) => Type::I32,
            (_, ..0x8000_0000_0000_0000) => Type::I64,
            (0, _) => Type::U64,
            _ => Type::F64,
        }
    }

    /// The number of decimals, if it never varies.
    pub fn decimals(&self) -> Option<u8> {
        (self.decimals.is_power_of_two()).then(|| self.decimals.trailing_zeros() as u8)
    }

    fn add_numbers(&mut self, series: &Series) {
        self.has_reals |= series.has_reals();
        self.decimals |= series.decimals();
        self.has_numbers |= series.values.iter().any(|value| !value.is_nan());
        if !self.has_reals {
            let is_exact = |value: &&f64| value.abs() <= (1u64 << f64::MANTISSA_DIGITS) as f64;
            let integers = series
                .values
                .iter()
                .filter(is_exact)
                .map(|&value| value as i64);
            let widen = |(least, most): (i64, i64), next: i64| (least.min(next), most.max(next));
            let (least, most) = integers.fold((0, 0), widen);
            let wide = series.wide.iter().map(|&(_, integer)| integer);
            self.least = wide.clone().fold(least.into(), i128::min);
            self.most = wide.fold(most.into(), i128::max);
        }
    }
}

/// The rows of a block.
#[derive(Default)]
pub(super) struct Parsed {
    pub columns: Vec<Values>,
    pub surveys: Vec<Survey>,
    pub rows: usize,
    /// The length of the block's text.
    pub bytes: usize,
    /// The sum of the counts that start further scans in PTS.
    pub declared: u64,
    series: Vec<Series>,
    scratch: Scratch,
}

pub(super) struct Parser {
    pub columns: usize,
    pub axes: [usize; 3],
    pub is_pts: bool,
    /// The line below the header, where CloudCompare may write the number of points.
    pub count_line: Option<u64>,
    /// What to add to an error that suggests a surveyor's list without a header.
    pub advice: String,
}

impl Parser {
    /// Coordinates are floats however they are written.
    pub fn new_surveys(&self) -> Vec<Survey> {
        let survey = |column| Survey {
            has_reals: self.axes.contains(&column),
            ..Survey::default()
        };
        (0..self.columns).map(survey).collect()
    }

    pub fn parse(&self, block: &Block, parsed: &mut Parsed) -> Result<()> {
        let (mut surveys, mut declared) = (self.new_surveys(), 0u64);
        parsed.series.resize_with(self.columns, Series::default);
        parsed.series.iter_mut().for_each(Series::clear);
        block.read_series(&mut parsed.series, &mut parsed.scratch, |row, series| {
            if !self.is_count(row) {
                return self.take_row(row, series, &mut surveys);
            }
            declared = declared.saturating_add(row.number::<f64>(0).map_err(fault)? as u64);
            Ok(())
        })?;
        parsed.rows = parsed.series[self.axes[0]].values.len();
        (parsed.columns).resize_with(self.columns, || Values::new(Type::F64));
        let columns = parsed.columns.iter_mut().zip(&mut parsed.series);
        for ((values, series), survey) in columns.zip(&mut surveys) {
            survey.add_numbers(series);
            store(series, survey.kind(), values);
        }
        (parsed.surveys, parsed.declared, parsed.bytes) = (surveys, declared, block.bytes());
        Ok(())
    }

    fn is_count(&self, row: &Row) -> bool {
        let is_below_header = self.count_line == Some(row.line()) && !row.has_cell(1);
        row.width() == 1 && (self.is_pts || is_below_header)
    }

    /// Takes a row that is not just plain numbers.
    fn take_row(&self, row: &Row, series: &mut [Series], surveys: &mut [Survey]) -> Result<()> {
        let mut ends_in_words = false;
        for (column, (series, survey)) in series.iter_mut().zip(surveys).enumerate() {
            let (cell, is_axis) = (row.cell(column), self.axes.contains(&column));
            let problem = || row.not_a_number(column).to_string();
            let is_empty = |word: &str| cell.eq_ignore_ascii_case(word.as_bytes());
            let number = match row.written_number(column) {
                None if is_axis => {
                    let advice = if column == 0 { &self.advice } else { "" };
                    return Err(Error::corrupt(problem() + advice));
                }
                None if NO_VALUE.into_iter().any(is_empty) => Some(Number::Other(f64::NAN)),
                number => number,
            };
            if !row.has_cell(column) {
                survey.missing.get_or_insert_with(problem);
            }
            ends_in_words = number.is_none();
            match number {
                Some(number) => series.push(number),
                None => {
                    survey.words.get_or_insert_with(problem);
                    series.is_skipped = true;
                }
            }
        }
        // A description at the end of a row may have separators in it.
        match row.check_width() {
            Err(_) if ends_in_words => Ok(()),
            Err(error) if row.written_number(self.columns).is_none() => {
                Err(Error::corrupt(error.to_string() + &self.advice))
            }
            outcome => outcome.map_err(fault),
        }
    }
}

/// Replaces `values` with the numbers of `series` as `kind`, which holds them all.
fn store(series: &mut Series, kind: Type, values: &mut Values) {
    if values.kind() != kind {
        *values = Values::new(kind);
    }
    if let Values::F64(reals) = values {
        return std::mem::swap(reals, &mut series.values);
    }
    let reals = Values::F64(std::mem::take(&mut series.values));
    values.resize(0);
    append(&reals, values);
    for &(row, integer) in &series.wide {
        match values {
            Values::I64(integers) => integers[row] = integer as i64,
            Values::U64(integers) => integers[row] = integer as u64,
            _ => unreachable!("no narrower type holds a wide integer"),
        }
    }
    if let Values::F64(reals) = reals {
        series.values = reals;
    }
}
