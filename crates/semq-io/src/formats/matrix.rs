//! A bare matrix of floats, which is what follows the header of several formats.

use std::io::{self, Read};

use tercet_semq::{Config, ReadAt};

use crate::batch::{BATCH_BYTES, Batch, swap_bytes};
use crate::ids::IdColumn;
use crate::input::Reader;
use crate::source::{Pending, Source, pending};
use crate::window::Window;
use crate::{Error, Float, Result};

#[derive(Clone, Copy)]
pub(super) struct Matrix {
    pub float: Float,
    pub rows: u64,
    pub dim: usize,
    pub big_endian: bool,
    pub by_column: bool,
}

/// A one-dimensional array beside a matrix, with an id for each of its rows.
pub(super) struct IdArray {
    pub reader: Reader,
    pub item: IdItem,
    pub width: usize,
    pub big_endian: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum IdItem {
    Signed,
    Unsigned,
    /// Text padded with NULs, as are the next.
    Utf8,
    Utf32,
}

impl Matrix {
    pub fn new(float: Float, shape: &[u64]) -> Result<Self> {
        let &[rows, dim] = shape else {
            return Err(Error::invalid(format!(
                "the array has shape {shape:?}, not [rows, dim]"
            )));
        };
        if !(1..=Config::MAX_DIM.into()).contains(&dim) {
            return Err(Error::invalid(format!(
                "the array has shape {shape:?}, but dim must be 1 to 65536"
            )));
        }
        Ok(Self {
            float,
            rows,
            dim: dim as usize,
            big_endian: false,
            by_column: false,
        })
    }

    /// The rest of `reader` must be exactly the matrix.
    pub fn read(self, reader: Reader, mut ids: Option<IdArray>) -> Result<Source> {
        let mut reader = match reader {
            Reader::Stream(_) if !self.by_column => reader,
            reader => Reader::Window(self.check_size(reader.into_window()?)?),
        };
        // By column, a batch costs one read for each coordinate, so it is made larger.
        let step = BATCH_BYTES * if self.by_column { 16 } else { 1 } / (4 * self.dim);
        let step = step.min(16 << 10) as u64;
        let mut first = 0;
        let source = Source::new(ids.is_some(), move || {
            let rows = (self.rows - first).min(step) as usize;
            if rows == 0 {
                return self.check_end(&mut reader).map(|()| None);
            }
            let values = self.next_rows(&mut reader, first, rows)?;
            let ids = ids.as_mut().map(|ids| ids.split_off(rows)).transpose()?;
            first += rows as u64;
            Ok(Some(pending(move |batch| {
                batch.lengths.resize(rows, self.dim);
                ids.map_or(Ok(()), |mut ids| ids.feed(rows, &mut batch.ids))?;
                values(batch)
            })))
        });
        Ok(Source {
            dim: Some(self.dim),
            ..source
        })
    }

    fn row_bytes(self) -> u64 {
        (self.dim * self.float.bytes()) as u64
    }

    fn next_rows(self, reader: &mut Reader, first: u64, rows: usize) -> Result<Pending> {
        let (window, first) = match reader {
            Reader::Window(window) => (window.clone(), first),
            Reader::Stream(_) => {
                let bytes = reader.next_bytes(rows as u64 * self.row_bytes())?;
                let bytes = bytes.ok_or_else(|| self.truncated(first))?;
                (Window::new(std::sync::Arc::new(bytes))?, 0)
            }
        };
        Ok(pending(move |batch: &mut Batch| {
            batch.read_values(self.float, rows * self.dim, |out| {
                match (self.by_column, self.float.bytes()) {
                    (false, _) => window.read_at(first * self.row_bytes(), out)?,
                    (true, 2) => self.read_columns::<2>(&window, first, out)?,
                    (true, 4) => self.read_columns::<4>(&window, first, out)?,
                    (true, _) => self.read_columns::<8>(&window, first, out)?,
                }
                if self.big_endian {
                    swap_bytes(self.float, out);
                }
                Ok(())
            })
        }))
    }

    fn read_columns<const N: usize>(
        self,
        window: &Window,
        first: u64,
        out: &mut [u8],
    ) -> io::Result<()> {
        // Sixteen columns fill a cache line of each row.
        let vectors = out.as_chunks_mut::<N>().0;
        let rows = vectors.len() / self.dim;
        let mut columns = vec![[0; N]; 16 * rows];
        for start in (0..self.dim).step_by(16) {
            let group = start..self.dim.min(start + 16);
            for (index, column) in group.clone().zip(columns.chunks_mut(rows)) {
                let offset = N as u64 * (first + self.rows * index as u64);
                window.read_at(offset, column.as_flattened_mut())?;
            }
            for (row, vector) in vectors.chunks_mut(self.dim).enumerate() {
                for (value, column) in vector[group.clone()].iter_mut().zip(columns.chunks(rows)) {
                    *value = column[row];
                }
            }
        }
        Ok(())
    }

    fn check_size(self, window: Window) -> Result<Window> {
        match window.len() / self.row_bytes() {
            whole_rows if whole_rows < self.rows => Err(self.truncated(whole_rows)),
            _ if window.len() > self.rows * self.row_bytes() => Err(self.overlong()),
            _ => Ok(window),
        }
    }

    fn check_end(self, reader: &mut Reader) -> Result<()> {
        match matches!(reader, Reader::Stream(_)) && reader.read(&mut [0])? > 0 {
            true => Err(self.overlong()),
            false => Ok(()),
        }
    }

    fn truncated(self, whole_rows: u64) -> Error {
        let declared = self.rows;
        Error::invalid(format!(
            "the file is truncated: it declares {declared} rows, and only {whole_rows} could be read"
        ))
    }

    fn overlong(self) -> Error {
        let declared = self.rows;
        Error::invalid(format!(
            "more bytes follow the {declared} rows that the file declares"
        ))
    }
}

impl IdArray {
    /// The next `count` ids, as an array in memory.
    fn split_off(&mut self, count: usize) -> Result<Self> {
        let bytes = self.reader.next_bytes((count * self.width) as u64)?;
        let bytes = bytes.ok_or_else(|| Error::invalid("the array of ids is truncated"))?;
        let reader = Reader::Stream(Box::new(io::Cursor::new(bytes)));
        Ok(Self { reader, ..*self })
    }

    fn feed(&mut self, count: usize, ids: &mut IdColumn) -> Result<()> {
        let (mut item, mut text) = (vec![0; self.width], String::new());
        let word = |bytes: &[u8]| match self.big_endian {
            true => bytes
                .iter()
                .fold(0, |word, &byte| word << 8 | u64::from(byte)),
            false => bytes
                .iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        for _ in 0..count {
            self.reader.read_exact(&mut item)?;
            match self.item {
                IdItem::Unsigned => ids.push_integer(word(&item))?,
                IdItem::Signed => {
                    let unused = 64 - 8 * self.width;
                    ids.push_integer((word(&item) << unused) as i64 >> unused)?;
                }
                IdItem::Utf8 => {
                    let end = item.iter().rposition(|&byte| byte != 0);
                    ids.push_bytes(&item[..end.map_or(0, |last| last + 1)])?;
                }
                IdItem::Utf32 => {
                    text.clear();
                    for letter in item.as_chunks::<4>().0 {
                        let letter = char::from_u32(word(letter) as u32);
                        text.push(letter.ok_or_else(|| ids.fault("the id is not Unicode"))?);
                    }
                    ids.push_text(text.trim_end_matches('\0'))?;
                }
            }
        }
        Ok(())
    }
}
