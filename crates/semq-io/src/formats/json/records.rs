//! Finds the records of a JSON text, in blocks that threads can parse apart.

use std::io::Read;
use std::sync::{Arc, Mutex};

use memchr::{memchr, memchr_iter, memrchr};
use tercet_files::table::MAX_ROW_BYTES;

use super::cursor::{Cursor, Parsed};
use crate::input::Reader;
use crate::{Error, Result};

const BLOCK_BYTES: usize = 512 << 10;

/// Cuts text into blocks of whole lines.
pub(super) struct Blocks {
    text: Box<dyn Read + Send>,
    /// The start of a line that the last block did not reach the end of.
    rest: Vec<u8>,
    line: u64,
    spares: Arc<Mutex<Vec<Vec<u8>>>>,
}

pub(super) struct Block {
    /// Longer than the text, so that it can be read into again without being zeroed.
    buffer: Vec<u8>,
    length: usize,
    line: u64,
    spares: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Blocks {
    pub fn new(reader: Reader) -> Self {
        Self {
            text: Box::new(tercet_files::text(reader)),
            rest: Vec::new(),
            line: 1,
            spares: Arc::default(),
        }
    }

    pub fn next(&mut self) -> Result<Option<Block>> {
        let spare = self.spares.lock().ok().and_then(|mut spares| spares.pop());
        let (mut buffer, mut filled) = (spare.unwrap_or_default(), self.rest.len());
        buffer.resize(buffer.len().max(filled + BLOCK_BYTES), 0);
        buffer[..filled].copy_from_slice(&self.rest);
        let length = loop {
            let count = self.text.read(&mut buffer[filled..])?;
            filled += count;
            if count == 0 {
                break filled;
            }
            if filled == buffer.len() {
                match memrchr(b'\n', &buffer).or_else(|| memrchr(b'\r', &buffer)) {
                    Some(end) => break end + 1,
                    None if filled < MAX_ROW_BYTES => buffer.resize(2 * filled, 0),
                    None => return Err(at_line(self.line, "the line is over 16 MiB long")),
                }
            }
        };
        buffer[length..filled].clone_into(&mut self.rest);
        let line = self.line;
        self.line += memchr_iter(b'\n', &buffer[..length]).count() as u64;
        let spares = Arc::clone(&self.spares);
        Ok((length > 0).then_some(Block {
            buffer,
            length,
            line,
            spares,
        }))
    }
}

impl Block {
    /// Calls `read` on each record. Several may share a line.
    pub fn for_each_record(&self, mut read: impl FnMut(&mut Cursor) -> Parsed<()>) -> Result<()> {
        let (mut rest, mut number) = (&self.buffer[..self.length], self.line);
        while !rest.is_empty() {
            let line;
            (line, rest) = rest.split_at(memchr(b'\n', rest).map_or(rest.len(), |end| end + 1));
            // Files that were joined keep their byte order marks.
            let mut record = Cursor(line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line));
            while let Some(first) = record.peek() {
                let outcome = match first {
                    b'{' | b'[' => read(&mut record),
                    // A comment, or a fence around pasted text.
                    b'#' | b'/' | b'`' if !record.0.trim_ascii_end().contains(&b'\r') => break,
                    _ => Err(record.expected("a JSON object")),
                };
                outcome.map_err(|problem| at_line(number, &problem))?;
            }
            number += 1;
        }
        Ok(())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Ok(mut spares) = self.spares.lock() {
            spares.push(std::mem::take(&mut self.buffer));
        }
    }
}

fn at_line(line: u64, problem: &str) -> Error {
    Error::invalid(format!("line {line}: {problem}"))
}
