//! The quick way through rows that hold only plain numbers.

use super::split::{Records, Separator};
use super::{Block, Layout, Number, Row};

/// A row of a table of numbers.
pub enum Cells<'r, 'a> {
    /// The expected number of plain numbers.
    Numbers(&'r [Number]),
    /// Anything else, such as quoted or empty cells.
    Other(&'r Row<'a>),
}

impl Block {
    /// As [`for_each_row`](Self::for_each_row), but rows of `columns` numbers come parsed.
    pub fn for_each_row_of_numbers<E>(
        &self,
        columns: usize,
        mut visit: impl FnMut(Cells) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut rest, mut line) = (&self.text[..], self.line);
        let (mut row, mut numbers) = (Row::new(self.layout), vec![Number::Integer(0); columns]);
        loop {
            if let Some(after) = plain_row(rest, self.layout, &mut numbers) {
                (rest, line) = (after, line + 1);
                visit(Cells::Numbers(&numbers))?;
                continue;
            }
            let mut records = Records::new(rest, self.layout.separator, line, true);
            let Some(record) = records.next() else {
                return Ok(());
            };
            row.fill(record.text, line);
            let (length, next_line) = records.position();
            (rest, line) = (&rest[length..], next_line);
            if row.is_data() {
                visit(Cells::Other(&row))?;
            }
        }
    }
}

/// Fills `numbers` from the row that `text` starts with, and returns what follows it.
#[inline]
fn plain_row<'a>(mut text: &'a [u8], layout: Layout, numbers: &mut [Number]) -> Option<&'a [u8]> {
    let mark = if layout.decimal_comma { b',' } else { b'.' };
    let separator = match layout.separator {
        Separator::Byte(byte) => Some(byte).filter(|&byte| byte != mark)?,
        Separator::Blanks => b' ',
    };
    for (column, slot) in numbers.iter_mut().enumerate() {
        if column > 0 {
            text = text.strip_prefix(&[separator])?;
        }
        while let [b' ', after @ ..] = text {
            text = after;
        }
        let length;
        (*slot, length) = Number::scan(text, mark)?;
        text = &text[length..];
    }
    match text.strip_prefix(&[separator]).unwrap_or(text) {
        [b'\n', after @ ..] | [b'\r', b'\n', after @ ..] => Some(after),
        _ => None,
    }
}
