//! The formats, and how one is recognised.

#[cfg(any(feature = "arrow", feature = "parquet"))]
mod ahead;
#[cfg(feature = "arrow")]
mod arrow;
mod csv;
mod decimal;
#[cfg(any(feature = "arrow", feature = "parquet"))]
mod guard;
mod json;
mod matrix;
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "postgres")]
mod postgres;
mod tensors;
mod vecs;

use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use flate2::read::MultiGzDecoder;
pub use npy::decode_to_npy;

use crate::columns::Choice;
use crate::input::{Bytes, Reader};
use crate::source::Source;
use crate::window::Window;
use crate::{Error, Float, Input, Result};

/// A format of files of vectors. It parses from any of its extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One NumPy matrix.
    Npy,
    /// A zip of NumPy arrays.
    Npz,
    /// Apache Parquet.
    Parquet,
    /// Arrow IPC, as a file (Feather) or a stream.
    Arrow,
    /// Named tensors after a JSON header.
    Safetensors,
    /// One JSON record a line, or one JSON array of records.
    Jsonl,
    /// A table in text, with any usual separator.
    Csv,
    /// A length before each float32 row.
    Fvecs,
    /// The numbers of rows and columns, then float32 rows.
    Fbin,
    /// The same with float16 rows.
    F16bin,
}

const EXTENSIONS: [(Format, &[&str]); 10] = [
    (Format::Npy, &["npy"]),
    (Format::Npz, &["npz"]),
    (Format::Parquet, &["parquet", "pq"]),
    (Format::Arrow, &["arrow", "arrows", "feather", "ipc"]),
    (Format::Safetensors, &["safetensors"]),
    (Format::Jsonl, &["jsonl", "ndjson", "json"]),
    (Format::Csv, &["csv", "tsv"]),
    (Format::Fvecs, &["fvecs"]),
    (Format::Fbin, &["fbin"]),
    (Format::F16bin, &["f16bin"]),
];

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let name = name.to_lowercase();
        let found = EXTENSIONS
            .iter()
            .find(|(_, names)| names.contains(&name.as_str()));
        found.map(|&(format, _)| format).ok_or_else(|| {
            Error::invalid(format!(
                "{name:?} is not one of the formats: {}",
                all_names()
            ))
        })
    }
}

fn all_names() -> String {
    EXTENSIONS.map(|(_, names)| names[0]).join(", ")
}

impl Format {
    pub(crate) fn of_path(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        name.trim_end_matches(".gz")
            .rsplit_once('.')?
            .1
            .parse()
            .ok()
    }

    fn of_signature(head: &[u8]) -> Option<Self> {
        let signatures: [(&[u8], _); 5] = [
            (npy::MAGIC, Self::Npy),
            (b"PK\x03\x04", Self::Npz),
            (b"PAR1\x15", Self::Parquet),
            (b"ARROW1\0\0", Self::Arrow),
            (b"\xff\xff\xff\xff", Self::Arrow),
        ];
        let found = signatures.iter().find(|(start, _)| head.starts_with(start));
        found.map(|&(_, format)| format)
    }

    fn of_content(head: &[u8]) -> Result<Self> {
        if head.get(4..9) == Some(b"\0\0\0\0{") {
            return Ok(Self::Safetensors);
        }
        let mut text = Vec::new();
        tercet_files::text(head).read_to_end(&mut text)?;
        if text.iter().any(|&byte| byte < b'\t') {
            let names = all_names();
            return Err(Error::invalid(format!(
                "the format is not known: name it with --from ({names})"
            )));
        }
        // Brackets alone may also be the first cell of a table.
        let text = text.trim_ascii_start();
        let inside = text.get(1..).unwrap_or_default().trim_ascii_start();
        Ok(match (text.first(), inside.first()) {
            (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{' | b'[')) => Self::Jsonl,
            _ => Self::Csv,
        })
    }

    /// Whether the first bytes are numbers, which could happen to look like a signature.
    fn is_bare(self) -> bool {
        matches!(
            self,
            Self::Fvecs | Self::Fbin | Self::F16bin | Self::Safetensors
        )
    }
}

/// Starts reading one part of an input. `opened` holds its bytes, if it is already open.
pub(crate) fn open(
    part: &Input,
    opened: Option<Bytes>,
    asked: Option<Format>,
    choice: &Choice,
    #[cfg_attr(
        not(any(feature = "arrow", feature = "parquet")),
        expect(unused_variables)
    )]
    threads: usize,
) -> Result<Source> {
    let extension = match part {
        Input::Array(array) => {
            let matrix = matrix::Matrix::new(array.float, &array.shape)?;
            return matrix.read(Reader::Window(Window::new(array.bytes.clone())?), None);
        }
        #[cfg(feature = "postgres")]
        Input::Database(database) => return postgres::open(database, choice),
        #[cfg(not(feature = "postgres"))]
        Input::Database(_) => return Err(not_built("postgres")),
        Input::File(path) => Format::of_path(path),
        _ => None,
    };
    let mut bytes = opened.map_or_else(|| part.open(), Ok)?;
    let named = asked.or(extension);
    let is_gz =
        matches!(part, Input::File(path) if path.extension().is_some_and(|end| end == "gz"));
    if bytes.head.starts_with(b"\x1f\x8b\x08") && (is_gz || !named.is_some_and(Format::is_bare)) {
        bytes = Bytes::new(Reader::Stream(Box::new(MultiGzDecoder::new(bytes.reader))))?;
    }
    if bytes.is_state() {
        return Err(Error::invalid("it is a .semq state, not vectors"));
    }
    let format = match Format::of_signature(&bytes.head).or(named) {
        Some(Format::Jsonl | Format::Csv) if bytes.head.is_empty() => return Ok(Source::empty()),
        _ if bytes.head.is_empty() => return Err(Error::invalid("the file is empty")),
        Some(format) => format,
        None => Format::of_content(&bytes.head)?,
    };
    match format {
        Format::Npy => npy::read_header(&mut bytes.reader)?
            .matrix()?
            .read(bytes.reader, None),
        Format::Npz => tensors::open_npz(bytes.reader.into_window()?, choice),
        Format::Safetensors => tensors::open_safetensors(bytes.reader.into_window()?, choice),
        Format::Jsonl => json::open(bytes.reader, choice),
        Format::Csv => csv::open(bytes.reader, choice),
        Format::Fvecs => vecs::open_fvecs(bytes),
        Format::Fbin => vecs::open_bin(bytes.reader, Float::F32),
        Format::F16bin => vecs::open_bin(bytes.reader, Float::F16),
        #[cfg(feature = "parquet")]
        Format::Parquet => parquet::open(bytes.reader.into_window()?, choice, threads),
        #[cfg(not(feature = "parquet"))]
        Format::Parquet => Err(not_built("parquet")),
        #[cfg(feature = "arrow")]
        Format::Arrow => arrow::open(bytes, choice, threads),
        #[cfg(not(feature = "arrow"))]
        Format::Arrow => Err(not_built("arrow")),
    }
}

#[cfg(not(all(feature = "arrow", feature = "parquet", feature = "postgres")))]
fn not_built(feature: &str) -> Error {
    Error::invalid(format!("this build lacks the {feature} feature"))
}

/// The error for a file that a library could not read.
fn damaged(format: &str, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!(
        "the {format} file is truncated or damaged: {cause}"
    ))
}
