use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tercet_semq::{Encoding, ReadAt};

use crate::window::Window;
use crate::{Database, Error, Float, Result};

/// Enough to tell the formats apart.
const HEAD_BYTES: u64 = 256;

/// Where a state or a set of vectors is.
///
/// It converts from a path, where `-` is standard input and `postgresql://…` a database.
#[derive(Clone, Debug)]
pub enum Input {
    /// A file or a named pipe; or shards, as a folder or a pattern such as `part-*.parquet`.
    File(PathBuf),
    /// Inputs that together hold one set of vectors.
    Shards(Vec<Input>),
    /// Standard input.
    Stdin,
    /// The rows of a query.
    Database(Database),
    /// Vectors in memory.
    Array(Array),
    /// A state in memory.
    State(Encoding),
}

/// A matrix in memory, with one vector a row.
#[derive(Clone)]
pub struct Array {
    /// What messages call it.
    pub name: String,
    /// The values, little-endian, row after row.
    pub bytes: Arc<dyn ReadAt>,
    /// Their type.
    pub float: Float,
    /// The number of rows and of columns.
    pub shape: [u64; 2],
}

/// An input's bytes, not yet read but for a look at the first few.
pub(crate) struct Bytes {
    pub head: Vec<u8>,
    pub reader: Reader,
}

pub(crate) enum Reader {
    /// Bytes that threads can read at any offset.
    Window(Window),
    Stream(Box<dyn Read + Send>),
}

impl Input {
    pub(crate) fn open(&self) -> Result<Bytes> {
        Bytes::new(match self {
            Self::File(path) => match File::open(path)? {
                file if file.metadata()?.is_file() => Reader::Window(Window::of_file(file)?),
                pipe => Reader::Stream(Box::new(pipe)),
            },
            Self::Stdin => Reader::Stream(Box::new(io::stdin())),
            Self::State(_) => return Err(Error::invalid("it is already encoded")),
            _ => return Err(Error::invalid("it holds vectors: encode them first")),
        })
    }
}

impl Bytes {
    pub fn new(mut reader: Reader) -> Result<Self> {
        let mut head = Vec::new();
        reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let reader = match reader {
            Reader::Window(window) => Reader::Window(window.slice(0, u64::MAX)),
            Reader::Stream(rest) => Reader::Stream(Box::new(Cursor::new(head.clone()).chain(rest))),
        };
        Ok(Self { head, reader })
    }

    /// A text may start with the same letters, but has no NUL.
    pub fn is_state(&self) -> bool {
        self.head.starts_with(b"SEMQ") && self.head.contains(&0)
    }
}

impl Reader {
    /// What has not been read. That of a stream is copied to a temporary file.
    pub fn into_window(self) -> io::Result<Window> {
        match self {
            Self::Window(window) => Ok(window.rest()),
            Self::Stream(mut stream) => {
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut stream, &mut copy)?;
                Window::of_file(copy)
            }
        }
    }

    /// Exactly `length` bytes, or `None` if there are fewer.
    pub fn next_bytes(&mut self, length: u64) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::with_capacity(length.min(1 << 20) as usize);
        self.take(length).read_to_end(&mut bytes)?;
        Ok((bytes.len() as u64 == length).then_some(bytes))
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Window(window) => window.read(buffer),
            Self::Stream(stream) => stream.read(buffer),
        }
    }
}

impl<P: AsRef<Path>> From<P> for Input {
    fn from(path: P) -> Self {
        let path = path.as_ref();
        match Database::from_url(&path.to_string_lossy()) {
            Some(database) => Self::Database(database),
            None if path == Path::new("-") => Self::Stdin,
            None => Self::File(path.into()),
        }
    }
}

/// What messages call the input. It never shows a password.
impl fmt::Display for Input {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(out),
            Self::Shards(parts) => match &parts[..] {
                [] => out.write_str("an empty list of files"),
                [only] => only.fmt(out),
                [first, rest @ ..] => write!(out, "{first} and {} more", rest.len()),
            },
            Self::Stdin => out.write_str("standard input"),
            Self::Database(database) => database.fmt(out),
            Self::Array(array) => out.write_str(&array.name),
            Self::State(state) => write!(out, "state {:.12}", state.state_id()),
        }
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {} {:?}", self.name, self.float, self.shape)
    }
}
