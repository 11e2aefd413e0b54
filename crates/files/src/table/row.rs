use std::borrow::Cow;

use fast_float2::FastFloat;

use super::{Error, Layout, Number, split};

/// One row of a table. A cell past its end reads as empty.
pub struct Row<'a> {
    cells: Vec<&'a [u8]>,
    /// The number of cells, with the empty ones at the end.
    written: usize,
    line: u64,
    layout: Layout,
}

impl<'a> Row<'a> {
    pub(super) fn new(layout: Layout) -> Self {
        Self {
            cells: Vec::new(),
            written: 0,
            line: 0,
            layout,
        }
    }

    pub(super) fn fill(&mut self, record: &'a [u8], line: u64) {
        self.line = line;
        self.cells.clear();
        split::cells(record, self.layout.separator, &mut self.cells);
        self.written = self.cells.len();
        while self
            .cells
            .pop_if(|cell| unquoted(cell).is_empty())
            .is_some()
        {}
    }

    pub(super) fn is_data(&self) -> bool {
        match self.cells[..] {
            [] => false,
            [only] if only.starts_with(b"```") => false,
            // A spreadsheet's error, such as `#N/A` or `#REF!`, is no comment.
            [
                b"#N/A" | [b'#', b'A'..=b'Z', b'A'..=b'Z', .., b'!' | b'?'],
                _,
                ..,
            ] => true,
            // In a column of text, `#` may start an id.
            [first, ..] => !(self.layout.starts_with_number && first.starts_with(b"#")),
        }
    }

    /// The line on which the row starts, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The number of cells up to the last one that is not empty.
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// Whether the row reaches `column`, if only with separators. Blanks mark no empty cell.
    pub fn has_cell(&self, column: usize) -> bool {
        match self.layout.separator {
            split::Separator::Byte(_) => column < self.written,
            split::Separator::Blanks => column < self.width(),
        }
    }

    /// Fails if the row has more cells than the table has columns.
    pub fn check_width(&self) -> Result<(), Error> {
        let (found, expected) = (self.width(), self.layout.columns);
        if found > expected {
            return Err(self.error(format!(
                "{found} values, but the table has {expected} columns"
            )));
        }
        Ok(())
    }

    /// The bytes of a cell, without padding and outer quotes.
    #[inline]
    pub fn cell(&self, column: usize) -> &'a [u8] {
        self.cells.get(column).map_or(&[], |cell| unquoted(cell))
    }

    /// A cell as text.
    pub fn text(&self, column: usize) -> Result<Cow<'a, str>, Error> {
        let cell = self.cell(column);
        let text = str::from_utf8(cell).map_err(|_| {
            self.error(format!(
                "column {} is not UTF-8; save the file as UTF-8",
                column + 1
            ))
        })?;
        let is_quoted = self
            .cells
            .get(column)
            .is_some_and(|raw| raw.len() > cell.len());
        Ok(match is_quoted && text.contains('"') {
            true => text.replace("\"\"", "\"").into(),
            false => text.into(),
        })
    }

    /// A cell as `f32` or `f64`, rounded once.
    #[inline]
    pub fn number<F: FastFloat>(&self, column: usize) -> Result<F, Error> {
        parse_number(self.cell(column), self.layout.decimal_comma)
            .ok_or_else(|| self.not_a_number(column))
    }

    /// A cell's number and how it is written, if it is one.
    pub fn written_number(&self, column: usize) -> Option<Number> {
        let (cell, comma) = (self.cell(column), self.layout.decimal_comma);
        Number::parse(cell, self.layout.decimal_mark())
            .or_else(|| parse_number(cell, comma).map(Number::Other))
    }

    /// An error at this row's line.
    pub fn error(&self, problem: impl Into<String>) -> Error {
        Error::at(self.line, problem)
    }

    /// The error for a cell that should be a number.
    #[cold]
    pub fn not_a_number(&self, column: usize) -> Error {
        let cell: String = String::from_utf8_lossy(self.cell(column))
            .chars()
            .take(40)
            .collect();
        let example = if self.layout.decimal_comma {
            "-1234,5"
        } else {
            "-1234.5"
        };
        self.error(match cell.is_empty() {
            true => format!("column {} is empty, where a number is expected", column + 1),
            false => format!(
                "column {} holds {cell:?}, not a number like {example}",
                column + 1
            ),
        })
    }
}

#[inline]
fn unquoted(cell: &[u8]) -> &[u8] {
    match cell {
        [b'"', inside @ .., b'"'] => inside,
        _ => cell,
    }
}

#[inline]
pub(super) fn parse_number<F: FastFloat>(cell: &[u8], decimal_comma: bool) -> Option<F> {
    if !decimal_comma {
        return fast_float2::parse(cell.trim_ascii()).ok();
    }
    let mut swapped = [0; 64];
    let swapped = swapped.get_mut(..cell.len())?;
    for (to, &from) in swapped.iter_mut().zip(cell) {
        // Beside decimal commas a point groups thousands, so it must not parse.
        *to = match from {
            b',' => b'.',
            b'.' => b',',
            _ => from,
        };
    }
    fast_float2::parse(swapped.trim_ascii()).ok()
}
