//! Tables of numbers in text, as people save them.
//!
//! The first rows decide the separator (tab, semicolon, bar, comma or blanks), the decimal mark
//! and the header. Titles above the header and empty rows are passed over. Nothing below the
//! header is: a row that does not fit is an error that names its line.
//!
//! ```
//! use tercet_files::table::Table;
//!
//! let saved = "Site survey\r\n\r\nX;Y\r\n1,5;2\r\n;\r\n3;-4,25\r\n";
//! let mut table = Table::open(saved.as_bytes(), &["x", "y"])?;
//! assert_eq!(table.header().unwrap(), ["X", "Y"]);
//! let mut ys = Vec::new();
//! while let Some(block) = table.next_block()? {
//!     block.for_each_row(|row| row.number::<f64>(1).map(|y| ys.push(y)))?;
//! }
//! assert_eq!(ys, [2.0, -4.25]);
//! # Ok::<(), tercet_files::table::Error>(())
//! ```

mod lanes;
mod layout;
mod number;
mod row;
mod series;
mod split;

use std::io::{self, Read};

pub use layout::Layout;
pub use number::Number;
pub use row::Row;
pub use series::{Scratch, Series};
pub use split::Separator;
use split::{Record, Records};

const BLOCK_BYTES: usize = 1 << 20;
const SAMPLE_BYTES: usize = 64 << 10;

/// The longest row that is read, in bytes.
pub const MAX_ROW_BYTES: usize = 16 << 20;

/// Why a table could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The source failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The text is not a table of numbers.
    #[error("line {line}: {problem}")]
    Text {
        /// The line, from 1.
        line: u64,
        /// What was found there.
        problem: String,
    },
}

impl Error {
    fn at(line: u64, problem: impl Into<String>) -> Self {
        let problem = problem.into();
        Self::Text { line, problem }
    }
}

/// A table being read, a block of rows at a time.
pub struct Table<'a> {
    source: Box<dyn Read + Send + 'a>,
    /// Text that has been read and not handed out; it starts with a row.
    pending: Vec<u8>,
    line: u64,
    ended: bool,
    layout: Layout,
    header: Option<Vec<String>>,
    preamble: Vec<u8>,
}

impl<'a> Table<'a> {
    /// Reads enough of `source` to learn its layout. `usual_names` are column names, in lower case,
    /// that tell the header from a title.
    pub fn open(source: impl Read + Send + 'a, usual_names: &[&str]) -> Result<Self, Error> {
        let mut source = Box::new(crate::text(source));
        let mut pending = Vec::new();
        let mut ended = false;
        while !ended && pending.len() < MAX_ROW_BYTES && !layout::is_enough(&pending) {
            let length = SAMPLE_BYTES.max(2 * pending.len());
            ended = fill(&mut source, &mut pending, length)?;
        }
        let found = layout::detect(&pending, ended, usual_names)?;
        let preamble = pending.drain(..found.data_offset).collect();
        Ok(Self {
            source,
            pending,
            line: found.data_line,
            ended,
            layout: found.layout,
            header: found.header,
            preamble,
        })
    }

    /// How rows are written.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The column names as written, if there is a header. A name may be empty.
    pub fn header(&self) -> Option<&[String]> {
        self.header.as_deref()
    }

    /// The text above the first row of data, with the header.
    pub fn preamble(&self) -> &[u8] {
        &self.preamble
    }

    /// The next rows, about a megabyte of them. Blocks can be parsed on other threads.
    pub fn next_block(&mut self) -> Result<Option<Block>, Error> {
        self.next_block_of(BLOCK_BYTES)
    }

    /// As [`next_block`](Self::next_block), with about so many `bytes` of rows.
    pub fn next_block_of(&mut self, bytes: usize) -> Result<Option<Block>, Error> {
        let mut length = bytes.clamp(1, MAX_ROW_BYTES);
        loop {
            if !self.ended {
                self.ended = fill(&mut self.source, &mut self.pending, length)?;
            }
            let records = Records::new(&self.pending, self.layout.separator, self.line, self.ended);
            let (whole, next_line) = records.end();
            if whole > 0 {
                let rest = self.pending.split_off(whole);
                return Ok(Some(Block {
                    text: std::mem::replace(&mut self.pending, rest),
                    line: std::mem::replace(&mut self.line, next_line),
                    layout: self.layout,
                }));
            }
            match (self.ended, self.pending.len()) {
                (true, 0) => return Ok(None),
                (true, _) => return Err(Error::at(self.line, "a quote is never closed")),
                (false, MAX_ROW_BYTES..) => {
                    let problem = "the row is over 16 MiB long, or a quote is never closed";
                    return Err(Error::at(self.line, problem));
                }
                (false, read) => length = MAX_ROW_BYTES.min(2 * read),
            }
        }
    }
}

/// Reads until `text` has `length` bytes, and tells whether the source ended first.
fn fill(source: &mut impl Read, text: &mut Vec<u8>, length: usize) -> io::Result<bool> {
    let missing = length.saturating_sub(text.len());
    text.reserve_exact(missing);
    Ok(source.take(missing as u64).read_to_end(text)? < missing)
}

/// Whole rows of a [`Table`].
pub struct Block {
    text: Vec<u8>,
    line: u64,
    layout: Layout,
}

impl Block {
    /// The length of the rows' text.
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Calls `visit` on each row that is not empty or a comment, until it fails.
    pub fn for_each_row<E>(&self, mut visit: impl FnMut(&Row) -> Result<(), E>) -> Result<(), E> {
        let mut row = Row::new(self.layout);
        for Record { text, line, .. } in
            Records::new(&self.text, self.layout.separator, self.line, true)
        {
            row.fill(text, line);
            if row.is_data() {
                visit(&row)?;
            }
        }
        Ok(())
    }
}
