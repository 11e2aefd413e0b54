//! NumPy's `.npy`: a magic, a Python dict literal, and the array's bytes.

use std::io::Write;

pub(super) use tercet_files::npy::MAGIC;
use tercet_files::npy::{self, Dtype, Header};
use tercet_semq::{Codec, Engine, State};

use super::matrix::IdItem;
use super::tensors::{Item, Tensor};
use crate::input::Reader;
use crate::{Error, Float, Result};

/// Reads up to the array's first byte.
pub(super) fn read_header(reader: &mut Reader) -> Result<Tensor> {
    let (header, _) = Header::read(reader).map_err(|error| match error {
        npy::Error::Io(cause) => cause.into(),
        _ => Error::invalid(error.to_string()),
    })?;
    let code = match &header.dtype {
        Dtype::Plain(code) => code,
        Dtype::Record(_) => "records",
    };
    Ok(Tensor {
        item: item(code).unwrap_or_else(|| Item::Other(code.into())),
        big_endian: code.starts_with('>'),
        shape: header.shape,
        by_column: header.fortran_order,
    })
}

fn item(code: &str) -> Option<Item> {
    let (letter, size) = code.strip_prefix(['<', '>', '|'])?.split_at_checked(1)?;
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
    let matrix = Header {
        dtype: Dtype::Plain("<f4".into()),
        shape: vec![rows, dim as u64],
        fortran_order: false,
    };
    out.write_all(&matrix.to_bytes(0))?;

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
