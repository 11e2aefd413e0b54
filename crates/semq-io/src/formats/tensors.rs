//! Files of named arrays, `.npz` and safetensors: a matrix of vectors, and perhaps a list of ids.

use std::collections::BTreeMap;
use std::io::{self, Read};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use serde::Deserialize;
use zip::{CompressionMethod, ZipArchive};

use super::matrix::{IdArray, IdItem, Matrix};
use super::{damaged, npy};
use crate::columns::{Choice, Column, IdChoice, Role, is_named_as_id};
use crate::input::Reader;
use crate::source::Source;
use crate::window::Window;
use crate::{Error, Float, Result};

/// The limit that the safetensors library sets.
const MAX_HEADER_BYTES: u64 = 100_000_000;

pub(super) struct Tensor {
    pub item: Item,
    pub shape: Vec<u64>,
    pub big_endian: bool,
    pub by_column: bool,
}

pub(super) enum Item {
    Float(Float),
    /// With its width in bytes.
    Id(IdItem, usize),
    Other(String),
}

impl Tensor {
    pub fn matrix(&self) -> Result<Matrix> {
        let found = match &self.item {
            Item::Float(float) => {
                return Ok(Matrix {
                    big_endian: self.big_endian,
                    by_column: self.by_column,
                    ..Matrix::new(*float, &self.shape)?
                });
            }
            Item::Id(IdItem::Signed | IdItem::Unsigned, _) => "integers".into(),
            Item::Id(..) => "text".into(),
            Item::Other(name) => format!("of type {name:?}"),
        };
        Err(Error::invalid(format!(
            "the values are {found}, not floats"
        )))
    }

    fn role(&self) -> Role {
        match (&self.item, self.shape.len()) {
            (Item::Float(_), 2) => Role::Vector,
            (Item::Id(..), 1) => Role::Id,
            _ => Role::Other,
        }
    }
}

/// Reads the chosen tensors. `open` gives the bytes of one by its index.
fn read(
    tensors: &[(String, Tensor)],
    choice: &Choice,
    open: impl Fn(usize) -> Result<Reader>,
) -> Result<Source> {
    let column = |(name, tensor): &(String, Tensor)| Column {
        name: name.clone(),
        role: tensor.role(),
    };
    let columns: Vec<_> = tensors.iter().map(column).collect();
    let is_pickled = |(name, tensor): &(String, Tensor)| {
        is_named_as_id(name) && matches!(&tensor.item, Item::Other(name) if name == "|O")
    };
    let (id, vector) = choice.pick(&columns).map_err(|error| {
        match tensors.iter().find(|tensor| is_pickled(tensor)) {
            Some((name, _)) if !matches!(choice.id, IdChoice::None) => Error::invalid(format!(
                "array {name:?} holds pickled objects, which are never loaded: save it with .astype(str)"
            )),
            _ => error,
        }
    })?;
    let matrix = tensors[vector].1.matrix()?;
    let mut ids = None;
    if let Some(index) = id
        && let (name, tensor) = &tensors[index]
        && let Item::Id(item, width) = tensor.item
    {
        let (count, rows) = (tensor.shape[0], matrix.rows);
        if count != rows {
            return Err(Error::invalid(format!(
                "there are {rows} vectors, but array {name:?} has {count} ids"
            )));
        }
        ids = Some(IdArray {
            reader: open(index)?,
            item,
            width,
            big_endian: tensor.big_endian,
        });
    }
    matrix.read(open(vector)?, ids)
}

pub(super) fn open_safetensors(file: Window, choice: &Choice) -> Result<Source> {
    #[derive(Deserialize)]
    struct Entry {
        dtype: String,
        shape: Vec<u64>,
        data_offsets: [u64; 2],
    }
    let damaged = |cause| damaged("safetensors", cause);
    let mut length = [0; 8];
    file.clone()
        .read_exact(&mut length)
        .map_err(|error| damaged(error.to_string()))?;
    let length = u64::from_le_bytes(length).min(MAX_HEADER_BYTES);
    let mut header: BTreeMap<String, serde_json::Value> =
        serde_json::from_reader(io::BufReader::new(file.slice(8, length)))
            .map_err(|error| damaged(error.to_string()))?;
    header.remove("__metadata__");

    let (data, mut tensors, mut windows) =
        (file.slice(8 + length, u64::MAX), Vec::new(), Vec::new());
    for (name, entry) in header {
        let entry = Entry::deserialize(entry).map_err(|error| damaged(error.to_string()))?;
        let item = match entry.dtype.as_str() {
            "F16" => Item::Float(Float::F16),
            "BF16" => Item::Float(Float::Bf16),
            "F32" => Item::Float(Float::F32),
            "F64" => Item::Float(Float::F64),
            "I16" => Item::Id(IdItem::Signed, 2),
            "I32" => Item::Id(IdItem::Signed, 4),
            "I64" => Item::Id(IdItem::Signed, 8),
            "U16" => Item::Id(IdItem::Unsigned, 2),
            "U32" => Item::Id(IdItem::Unsigned, 4),
            "U64" => Item::Id(IdItem::Unsigned, 8),
            _ => Item::Other(entry.dtype),
        };
        let [start, end] = entry.data_offsets;
        windows.push(data.slice(start, end.saturating_sub(start)));
        let tensor = Tensor {
            item,
            shape: entry.shape,
            big_endian: false,
            by_column: false,
        };
        tensors.push((name, tensor));
    }
    read(&tensors, choice, |index| {
        Ok(Reader::Window(windows[index].clone()))
    })
}

pub(super) fn open_npz(file: Window, choice: &Choice) -> Result<Source> {
    let damaged = |cause| damaged(".npz", cause);
    let mut archive = ZipArchive::new(file.clone()).map_err(damaged)?;
    let (mut tensors, mut members) = (Vec::new(), Vec::new());
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(entry.name_raw());
        let Some(name) = name.strip_suffix(".npy") else {
            continue;
        };
        let is_deflated = entry.compression() == CompressionMethod::DEFLATE;
        if entry.encrypted() || !(is_deflated || entry.compression() == CompressionMethod::STORE) {
            return Err(Error::invalid(format!(
                "array {name:?} is not stored as NumPy stores it"
            )));
        }
        let member = Member {
            bytes: file.slice(
                entry.data_start().unwrap_or(u64::MAX),
                entry.compressed_size(),
            ),
            is_deflated,
            crc: entry.crc32(),
        };
        tensors.push((name.to_owned(), member.open()?.0));
        members.push(member);
    }
    if tensors.is_empty() {
        return Err(Error::invalid(
            "it is a zip file without NumPy arrays; save PyTorch tensors as safetensors",
        ));
    }
    read(&tensors, choice, |index| Ok(members[index].open()?.1))
}

/// A `.npy` file in a zip. The zip library's reader borrows the archive, so it could not stream the
/// ids and the vectors side by side.
struct Member {
    bytes: Window,
    is_deflated: bool,
    crc: u32,
}

impl Member {
    fn open(&self) -> Result<(Tensor, Reader)> {
        let mut reader = match self.is_deflated {
            false => Reader::Window(self.bytes.clone()),
            true => Reader::Stream(Box::new(Inflated {
                bytes: CrcReader::new(io::BufReader::new(DeflateDecoder::new(self.bytes.clone()))),
                crc: self.crc,
            })),
        };
        Ok((npy::read_header(&mut reader)?, reader))
    }
}

struct Inflated {
    bytes: CrcReader<io::BufReader<DeflateDecoder<Window>>>,
    crc: u32,
}

impl Read for Inflated {
    /// Checks the CRC with the last bytes, since nobody need read past them.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        let has_ended = io::BufRead::fill_buf(&mut self.bytes)?.is_empty();
        if has_ended && self.bytes.crc().sum() != self.crc {
            let message = "the .npz file is damaged: an array does not match its checksum";
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        Ok(count)
    }
}
