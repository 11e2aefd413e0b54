//! NumPy's `.npy`: a magic, a Python dict literal, and the array's bytes.

use std::io::Write;

use tercet_semq::{Codec, Engine, State};

use super::matrix::IdItem;
use super::tensors::{Item, Tensor};
use crate::input::Reader;
use crate::{Error, Float, Result};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u64 = 1 << 16;

/// Reads up to the array's first byte.
pub(super) fn read_header(reader: &mut Reader) -> Result<Tensor> {
    let mut take = |length: u64| match length {
        ..=MAX_HEADER_BYTES => reader.next_bytes(length)?.ok_or_else(damaged_header),
        _ => Err(damaged_header()),
    };
    let length = match take(8)?.strip_prefix(MAGIC).ok_or_else(damaged_header)?[0] {
        1 => take(2)?,
        2 | 3 => take(4)?,
        version => return Err(Error::invalid(format!("unknown .npy version {version}"))),
    };
    let length = (length.iter()).rfold(0, |length, &byte| length << 8 | u64::from(byte));
    parse(&String::from_utf8_lossy(&take(length)?)).ok_or_else(damaged_header)
}

fn damaged_header() -> Error {
    Error::invalid("the .npy header is truncated or damaged")
}

fn parse(header: &str) -> Option<Tensor> {
    let header = header.replace('"', "'").replace(char::is_whitespace, "");
    let after = |key: &str| header.split_once(key).map(|(_, rest)| rest);
    let (shape, _) = after("'shape':(")?.split_once(')')?;
    let shape = shape
        .split_terminator(',')
        .map(|length| length.parse().ok());
    let descr = match after("'descr':")?.strip_prefix('\'') {
        Some(rest) => rest.split('\'').next()?,
        None => "records",
    };
    Some(Tensor {
        item: item(descr).unwrap_or_else(|| Item::Other(descr.into())),
        shape: shape.collect::<Option<_>>()?,
        big_endian: descr.starts_with('>'),
        by_column: after("'fortran_order':")?.starts_with("True"),
    })
}

fn item(descr: &str) -> Option<Item> {
    let (letter, size) = descr.strip_prefix(['<', '>', '|'])?.split_at_checked(1)?;
    Some(match (letter, size.parse().ok()?) {
        ("f", 2) => Item::Float(Float::F16),
        ("f", 4) => Item::Float(Float::F32),
        ("f", 8) => Item::Float(Float::F64),
        ("i", size @ 1..=8) => Item::Id(IdItem::Signed, size),
        ("u", size @ 1..=8) => Item::Id(IdItem::Unsigned, size),
        ("S", size @ 1..=4096) => Item::Id(IdItem::Utf8, size),
        ("U", size @ 1..=4096) => Item::Id(IdItem::Utf32, 4 * size),
        _ => return None,
    })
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
