//! NumPy's `.npy`: a magic, a Python dict literal, and the array's bytes.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, Write};
use std::sync::Arc;

use tercet_semq::{Codec, Config, Engine, ReadAt, State};

use crate::input::Reader;
use crate::source::{BATCH_BYTES, Batch, Pending, Source};
use crate::{Error, Result};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u64 = 1 << 16;

/// A float32 matrix.
#[derive(Clone, Copy)]
struct Matrix {
    rows: u64,
    dim: usize,
    big_endian: bool,
    by_column: bool,
}

pub(crate) fn open(mut reader: Reader) -> Result<Source> {
    let matrix = Matrix::parse(&read_header(&mut reader)?)?;
    let batches: Box<dyn Iterator<Item = _> + Send> = match reader {
        Reader::Stream(stream) if !matrix.by_column => Box::new(matrix.read_stream(stream)),
        reader => Box::new(matrix.read_file(reader.into_file()?)?),
    };
    Ok(Source {
        dim: matrix.dim,
        rows: Some(matrix.rows),
        id_kind: None,
        batches,
    })
}

fn read_header(reader: &mut Reader) -> Result<String> {
    let mut take = |length: u64| {
        let mut bytes = Vec::new();
        reader
            .take(length.min(MAX_HEADER_BYTES))
            .read_to_end(&mut bytes)?;
        (bytes.len() as u64 == length)
            .then_some(bytes)
            .ok_or_else(damaged_header)
    };
    let length = match take(8)?[6] {
        1 => take(2)?,
        2 | 3 => take(4)?,
        version => return Err(Error::invalid(format!("unknown .npy version {version}"))),
    };
    let length = length
        .iter()
        .rev()
        .fold(0, |length, &byte| length << 8 | u64::from(byte));
    Ok(String::from_utf8_lossy(&take(length)?).into_owned())
}

fn damaged_header() -> Error {
    Error::invalid("the .npy header is truncated or damaged")
}

impl Matrix {
    fn parse(header: &str) -> Result<Self> {
        let header = header.replace('"', "'").replace(char::is_whitespace, "");
        let after = |key: &str| {
            header
                .split_once(key)
                .map(|(_, rest)| rest)
                .ok_or_else(damaged_header)
        };
        let (shape, _) = after("'shape':(")?
            .split_once(')')
            .ok_or_else(damaged_header)?;
        let lengths: Result<Vec<u64>, _> = shape.split_terminator(',').map(str::parse).collect();
        let lengths = lengths.map_err(|_| damaged_header())?;
        let descr = after("'descr':")?
            .strip_prefix('\'')
            .and_then(|rest| rest.split('\'').next());
        let found = match descr {
            Some("<f4" | ">f4") => None,
            Some("<f8" | ">f8") => Some("float64".into()),
            Some("<f2" | ">f2") => Some("float16".into()),
            Some(other) => Some(format!("of type {other:?}")),
            None => Some("records".into()),
        };
        if let Some(found) = found {
            return Err(Error::invalid(format!(
                "the values are {found}, not float32, and are never cast: save them with .astype('float32')"
            )));
        }
        let [rows, dim] = lengths[..] else {
            return Err(Error::invalid(format!(
                "the array has shape ({shape}), not (rows, dim)"
            )));
        };
        if !(1..=Config::MAX_DIM.into()).contains(&dim) {
            return Err(Error::invalid(format!(
                "the array has shape ({shape}), but dim must be 1 to 65536"
            )));
        }
        Ok(Self {
            rows,
            dim: dim as usize,
            big_endian: descr == Some(">f4"),
            by_column: after("'fortran_order':")?.starts_with("True"),
        })
    }

    /// The first row and the number of rows of each batch.
    fn batches(self) -> impl Iterator<Item = (u64, usize)> {
        // By column, a batch costs one read for each coordinate, so it is made larger.
        let step = BATCH_BYTES * if self.by_column { 16 } else { 1 } / (4 * self.dim);
        (0..self.rows)
            .step_by(step)
            .map(move |first| (first, (self.rows - first).min(step as u64) as usize))
    }

    fn read_file(self, mut file: File) -> Result<impl Iterator<Item = Result<Pending>>> {
        let start = file.stream_position()?;
        let (found, row_bytes) = (file.size()?.saturating_sub(start), 4 * self.dim as u64);
        if found / row_bytes < self.rows {
            return Err(self.truncated(found / row_bytes));
        }
        if found > self.rows * row_bytes {
            return Err(self.overlong());
        }
        let file = Arc::new(file);
        Ok(self.batches().map(move |(first, rows)| -> Result<Pending> {
            let file = Arc::clone(&file);
            Ok(Box::new(move |batch: &mut Batch| {
                batch.vectors.resize(rows * self.dim, 0.0);
                if self.by_column {
                    self.read_columns(&file, start + 4 * first, &mut batch.vectors)?;
                } else {
                    file.read_at(
                        start + first * row_bytes,
                        bytemuck::cast_slice_mut(&mut batch.vectors),
                    )?;
                }
                self.fix_byte_order(&mut batch.vectors);
                Ok(())
            }))
        }))
    }

    fn read_columns(self, file: &File, start: u64, vectors: &mut [f32]) -> Result<()> {
        // Sixteen columns fill a cache line of each row.
        let rows = vectors.len() / self.dim;
        let mut columns = vec![0.0f32; 16 * rows];
        for first in (0..self.dim).step_by(16) {
            let group = first..self.dim.min(first + 16);
            for (index, column) in group.clone().zip(columns.chunks_mut(rows)) {
                file.read_at(
                    start + 4 * self.rows * index as u64,
                    bytemuck::cast_slice_mut(column),
                )?;
            }
            for (row, vector) in vectors.chunks_mut(self.dim).enumerate() {
                for (value, column) in vector[group.clone()].iter_mut().zip(columns.chunks(rows)) {
                    *value = column[row];
                }
            }
        }
        Ok(())
    }

    fn read_stream(
        self,
        mut stream: Box<dyn Read + Send>,
    ) -> impl Iterator<Item = Result<Pending>> {
        self.batches().map(move |(first, rows)| -> Result<Pending> {
            let mut vectors = vec![0.0; rows * self.dim];
            match stream.read_exact(bytemuck::cast_slice_mut(&mut vectors)) {
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                    return Err(self.truncated(first));
                }
                read => read?,
            }
            if first + rows as u64 == self.rows && stream.read(&mut [0])? > 0 {
                return Err(self.overlong());
            }
            Ok(Box::new(move |batch: &mut Batch| {
                self.fix_byte_order(&mut vectors);
                batch.vectors = vectors;
                Ok(())
            }))
        })
    }

    fn fix_byte_order(self, vectors: &mut [f32]) {
        if self.big_endian {
            vectors
                .iter_mut()
                .for_each(|x| *x = f32::from_bits(x.to_bits().swap_bytes()));
        }
    }

    fn truncated(self, whole_rows: u64) -> Error {
        let declared = self.rows;
        Error::invalid(format!(
            "the file is truncated: it declares {declared} rows, and only {whole_rows} could be read"
        ))
    }

    fn overlong(self) -> Error {
        Error::invalid(format!(
            "more bytes follow the {} rows that the file declares",
            self.rows
        ))
    }
}

/// Writes a state's representatives as a float32 `.npy` matrix in id order, a block at a time.
pub fn decode_to_npy(state: &dyn State, mut out: impl Write, engine: &Engine) -> Result<()> {
    let header = state.header();
    let (rows, dim) = (header.rows, header.config.dim());
    let dict = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {dim}), }}");
    // Padded so that the array starts at byte 128, as NumPy aligns it.
    out.write_all(&[MAGIC, &[1, 0, 118, 0], format!("{dict:117}\n").as_bytes()].concat())?;

    let codec = Codec::new(header.config)?.with_engine(Engine::new().with_simd(engine.simd()));
    let (mut packed, mut vectors) = (Vec::new(), Vec::new());
    for range in header.blocks() {
        let rows = range.end - range.start;
        vectors.resize(rows as usize * dim, 0.0);
        codec.decode_rows(state.read_rows(range, &mut packed)?, &mut vectors)?;
        out.write_all(bytemuck::cast_slice(&vectors))?;
        engine.advance(rows)?;
    }
    Ok(out.flush()?)
}
