//! A block of lines into columns of numbers.

use tercet_cloud::{Error, Result, Type, Values};
use tercet_files::table::{self, Block, Cells, Number, Row};

use crate::fields::cast;

pub(super) fn fault(error: table::Error) -> Error {
    match error {
        table::Error::Io(error) => error.into(),
        text => Error::corrupt(text.to_string()),
    }
}

/// What the numbers of a column have been like.
#[derive(Clone, Copy, Default)]
pub(super) struct Survey {
    pub has_fractions: bool,
    /// Whether an integer is above the range of `i64`.
    has_large: bool,
    least: i64,
    most: i64,
    /// Bit `n` is set if a number has `n` decimals, and bit 31 if one has an exponent or no digits.
    decimals: u32,
}

impl Survey {
    pub fn add(&mut self, other: Self) {
        self.has_fractions |= other.has_fractions;
        self.has_large |= other.has_large;
        (self.least, self.most) = (self.least.min(other.least), self.most.max(other.most));
        self.decimals |= other.decimals;
    }

    /// The narrowest type that holds every number.
    pub fn kind(self) -> Type {
        match (self.least, self.most) {
            _ if self.has_fractions => Type::F64,
            (0, _) if self.has_large => Type::U64,
            _ if self.has_large => Type::F64,
            (0, ..0x100) => Type::U8,
            (0, ..0x1_0000) => Type::U16,
            (0, ..0x1_0000_0000) => Type::U32,
            (-0x8000.., ..0x8000) => Type::I16,
            (-0x8000_0000.., ..0x8000_0000) => Type::I32,
            _ => Type::I64,
        }
    }

    /// The number of decimals, if it never varies.
    pub fn decimals(self) -> Option<u8> {
        let fixed = self.decimals & !(1 << 31);
        fixed
            .is_power_of_two()
            .then(|| fixed.trailing_zeros() as u8)
    }
}

struct Column {
    survey: Survey,
    /// The numbers up to the first that is not an integer, when they move to `reals`.
    integers: Vec<i64>,
    reals: Vec<f64>,
}

impl Column {
    #[inline(always)]
    fn push(&mut self, number: Number) {
        let survey = &mut self.survey;
        survey.decimals |= match number {
            Number::Integer(_) | Number::Large(_) => 1,
            Number::Fixed(_, decimals) => 1 << decimals,
            Number::Other(_) => 1 << 31,
        };
        match number {
            _ if survey.has_fractions => self.reals.push(number.to_f64()),
            Number::Integer(integer) if integer >= 0 || !survey.has_large => {
                (survey.least, survey.most) = (survey.least.min(integer), survey.most.max(integer));
                self.integers.push(integer);
            }
            Number::Large(integer) if survey.least == 0 => {
                survey.has_large = true;
                self.integers.push(integer as i64);
            }
            _ => self.start_reals(number),
        }
    }

    #[cold]
    fn start_reals(&mut self, first: Number) {
        self.reals = self.take().to_f64();
        self.reals.push(first.to_f64());
        self.survey.has_fractions = true;
    }

    fn take(&mut self) -> Values {
        let integers = std::mem::take(&mut self.integers);
        match self.survey.kind() {
            Type::F64 => std::mem::take(&mut self.reals).into(),
            Type::U64 => integers
                .into_iter()
                .map(i64::cast_unsigned)
                .collect::<Vec<_>>()
                .into(),
            kind => {
                let mut narrow = Values::new(kind);
                cast(&integers.into(), &mut narrow);
                narrow
            }
        }
    }
}

pub(super) struct Parsed {
    pub columns: Vec<(Values, Survey)>,
    /// The sum of the counts that start further scans in PTS.
    pub declared: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Parser {
    pub columns: usize,
    pub axes: [usize; 3],
    pub is_pts: bool,
    /// The line below the header, where CloudCompare may write the number of points.
    pub count_line: Option<u64>,
}

impl Parser {
    /// Coordinates are floats however they are written.
    pub fn new_survey(self, column: usize) -> Survey {
        Survey {
            has_fractions: self.axes.contains(&column),
            ..Survey::default()
        }
    }

    pub fn parse(self, block: &Block) -> Result<Parsed> {
        let new = |index| Column {
            survey: self.new_survey(index),
            integers: Vec::new(),
            reals: Vec::new(),
        };
        let (mut columns, mut declared): (Vec<_>, u64) = ((0..self.columns).map(new).collect(), 0);
        let outcome = block.for_each_row_of_numbers(self.columns, |cells| {
            match cells {
                Cells::Numbers(numbers) => columns
                    .iter_mut()
                    .zip(numbers)
                    .for_each(|(column, &number)| column.push(number)),
                Cells::Other(row) if self.is_count(row) => {
                    declared = declared.saturating_add(row.number::<f64>(0)? as u64)
                }
                Cells::Other(row) => {
                    row.check_width()?;
                    for (index, column) in columns.iter_mut().enumerate() {
                        column.push(self.cell(row, index)?);
                    }
                }
            }
            Ok(())
        });
        outcome.map_err(fault)?;
        Ok(Parsed {
            columns: columns
                .iter_mut()
                .map(|column| (column.take(), column.survey))
                .collect(),
            declared,
        })
    }

    fn is_count(self, row: &Row) -> bool {
        let is_below_header = self.count_line == Some(row.line()) && !row.has_cell(1);
        row.width() == 1 && (self.is_pts || is_below_header)
    }

    fn cell(self, row: &Row, index: usize) -> Result<Number, table::Error> {
        let cell = row.cell(index);
        // That is how data frames and spreadsheets write NaN.
        if cell.is_empty() && row.has_cell(index) && !self.axes.contains(&index) {
            return Ok(Number::Other(f64::NAN));
        }
        let real = row.number(index)?;
        Ok(match Number::scan(cell, b'.') {
            Some((number, len)) if len == cell.len() => number,
            _ => Number::Other(real),
        })
    }
}
