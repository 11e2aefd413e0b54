//! Finds the records of a JSON text, in blocks that threads can parse apart.

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use memchr::{memchr, memchr_iter, memchr3, memrchr};
use tercet_files::table::MAX_ROW_BYTES;

use super::cursor::{Cursor, Parsed};
use crate::input::Reader;
use crate::{Error, Result};

const BLOCK_BYTES: usize = 512 << 10;

#[derive(Clone, Copy)]
enum Layout {
    /// Each line has whole records.
    Lines,
    /// The text is one array, whose records open and close with these brackets.
    Array([u8; 2]),
}

impl Layout {
    fn of(start: &[u8]) -> Self {
        let mut start = Cursor(start);
        match (start.eat(b'['), start.peek()) {
            (true, Some(b'{')) => Self::Array(*b"{}"),
            (true, Some(b']')) if start.0.trim_ascii_end() == b"]" => Self::Array(*b"{}"),
            (true, Some(b'[')) => Self::Array(*b"[]"),
            _ => Self::Lines,
        }
    }
}

/// Where a block starts in the whole text.
#[derive(Clone, Copy)]
struct Place {
    line: u64,
    /// Only counted in an array, all of which may be on one line.
    row: u64,
}

/// Cuts text into blocks of whole records.
pub(super) struct Blocks {
    text: Box<dyn Read + Send>,
    layout: Option<Layout>,
    /// What was read after the last block's end, or `None` if that was the end of the text.
    rest: Option<Vec<u8>>,
    place: Place,
    spares: Arc<Mutex<Vec<Vec<u8>>>>,
}

pub(super) struct Block {
    /// Longer than the text, so that it can be read into again without being zeroed.
    buffer: Vec<u8>,
    length: usize,
    layout: Layout,
    place: Place,
    is_last: bool,
    spares: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Blocks {
    pub fn new(reader: Reader) -> Self {
        Self {
            text: Box::new(tercet_files::text(reader)),
            layout: None,
            rest: Some(Vec::new()),
            place: Place { line: 1, row: 0 },
            spares: Arc::default(),
        }
    }

    pub fn next(&mut self) -> Result<Option<Block>> {
        let Some(rest) = self.rest.take() else {
            return Ok(None);
        };
        let spare = self.spares.lock().ok().and_then(|mut spares| spares.pop());
        let (mut buffer, mut filled) = (spare.unwrap_or_default(), rest.len());
        buffer.resize(buffer.len().max(filled + BLOCK_BYTES), 0);
        buffer[..filled].copy_from_slice(&rest);
        let place = self.place;
        let length = loop {
            let count = self.text.read(&mut buffer[filled..])?;
            filled += count;
            if count == 0 {
                break filled;
            }
            if filled < buffer.len() {
                continue;
            }
            if let Some(end) = self.cut(&buffer) {
                self.rest = Some(buffer[end..].to_vec());
                break end;
            }
            if filled >= MAX_ROW_BYTES {
                return Err(place.error(self.layout(&buffer), "the record is over 16 MiB long"));
            }
            buffer.resize(2 * filled, 0);
        };
        self.place.line += count_lines(&buffer[..length]);
        Ok(Some(Block {
            layout: self.layout(&buffer[..length]),
            buffer,
            length,
            place,
            is_last: self.rest.is_none(),
            spares: Arc::clone(&self.spares),
        }))
    }

    /// The first `text` decides.
    fn layout(&mut self, text: &[u8]) -> Layout {
        *self.layout.get_or_insert_with(|| Layout::of(text))
    }

    /// Where the last whole record of `text` ends. Its records are counted as passed.
    fn cut(&mut self, text: &[u8]) -> Option<usize> {
        let Layout::Array(brackets) = self.layout(text) else {
            let end = memrchr(b'\n', text).or_else(|| memrchr(b'\r', text));
            return end.map(|end| end + 1);
        };
        let (mut rest, mut end) = (Cursor(text), None);
        if self.place.row == 0 {
            rest.eat(b'[');
        }
        while skip_record(&mut rest, brackets).is_some() {
            end = Some(text.len() - rest.0.len());
            self.place.row += 1;
        }
        end
    }
}

/// Moves past the next record, if it is whole. Only its strings and its own kind of brackets are
/// looked at, so numbers pass at the speed of memory.
fn skip_record(text: &mut Cursor, [open, close]: [u8; 2]) -> Option<()> {
    let mut depth = 0usize;
    loop {
        text.take(memchr3(b'"', open, close, text.0)?);
        if text.0[0] == b'"' {
            text.quoted().ok()?;
        } else if text.take(1) == [open] {
            depth += 1;
        } else {
            depth = depth.checked_sub(1)?;
            if depth == 0 {
                return Some(());
            }
        }
    }
}

impl Block {
    /// Calls `read` on each record, until it has had enough.
    pub fn for_each_record(
        &self,
        read: impl FnMut(&mut Cursor) -> Parsed<ControlFlow<()>>,
    ) -> Result<()> {
        let (text, mut place) = (&self.buffer[..self.length], self.place);
        let outcome = match self.layout {
            Layout::Lines => read_lines(text, &mut place.line, read),
            Layout::Array(_) => {
                let mut rest = Cursor(text);
                read_items(&mut rest, self.is_last, &mut place.row, read)
                    .inspect_err(|_| place.line += count_lines(&text[..text.len() - rest.0.len()]))
            }
        };
        outcome.map_err(|problem| place.error(self.layout, &problem))
    }
}

/// Several records may share a line.
fn read_lines(
    mut rest: &[u8],
    number: &mut u64,
    mut read: impl FnMut(&mut Cursor) -> Parsed<ControlFlow<()>>,
) -> Parsed<()> {
    while !rest.is_empty() {
        let line;
        (line, rest) = rest.split_at(memchr(b'\n', rest).map_or(rest.len(), |end| end + 1));
        // Files that were joined keep their byte order marks.
        let mut record = Cursor(line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line));
        while let Some(first) = record.peek() {
            let flow = match first {
                b'{' if record.0.trim_ascii_end() == b"{" && !rest.is_empty() => {
                    return Err(
                        "records must have a line each, or be the items of one array: \
                                convert the file with jq -c"
                            .into(),
                    );
                }
                b'{' | b'[' => read(&mut record)?,
                // A comment, or a fence around pasted text.
                b'#' | b'/' | b'`' if !record.0.trim_ascii_end().contains(&b'\r') => break,
                _ => return Err(record.expected("a JSON object")),
            };
            if flow.is_break() {
                return Ok(());
            }
        }
        *number += 1;
    }
    Ok(())
}

/// Each block but the last ends with a record. The last must close the array, or rows were lost.
fn read_items(
    rest: &mut Cursor,
    is_last: bool,
    row: &mut u64,
    mut read: impl FnMut(&mut Cursor) -> Parsed<ControlFlow<()>>,
) -> Parsed<()> {
    if *row == 0 {
        rest.eat(b'[');
    }
    while !rest.eat(b']') {
        if rest.peek().is_none() && !is_last {
            return Ok(());
        }
        if *row > 0 && !rest.eat(b',') {
            return Err(rest.expected("a comma or ]"));
        }
        if !matches!(rest.peek(), Some(b'{' | b'[')) {
            return Err(rest.expected("a JSON object"));
        }
        if read(rest)?.is_break() {
            return Ok(());
        }
        *row += 1;
    }
    match rest.peek() {
        None if is_last => Ok(()),
        _ => Err("more follows the array, which must be the whole file".into()),
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Ok(mut spares) = self.spares.lock() {
            spares.push(std::mem::take(&mut self.buffer));
        }
    }
}

impl Place {
    fn error(self, layout: Layout, problem: &str) -> Error {
        let Self { line, row } = self;
        Error::invalid(match layout {
            Layout::Lines => format!("line {line}: {problem}"),
            Layout::Array(_) => format!("row {row}, line {line}: {problem}"),
        })
    }
}

fn count_lines(text: &[u8]) -> u64 {
    memchr_iter(b'\n', text).count() as u64
}
