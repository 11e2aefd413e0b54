use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use tercet_semq::Encoding;

use crate::{Error, Result};

/// Where a state or a set of vectors is. The path `-` converts to standard input.
#[derive(Clone, Debug)]
pub enum Input {
    /// A file, or a named pipe.
    File(PathBuf),
    /// Standard input.
    Stdin,
    /// A state that is already in memory.
    State(Encoding),
}

/// An input's bytes, not yet read but for a look at the first few.
pub(crate) struct Bytes {
    pub head: Vec<u8>,
    pub reader: Reader,
}

pub(crate) enum Reader {
    /// A regular file, which threads can read at any offset.
    File(File),
    Stream(Box<dyn Read + Send>),
}

impl Input {
    pub(crate) fn open(&self) -> Result<Bytes> {
        let mut reader = match self {
            Self::File(path) => match File::open(path)? {
                file if file.metadata()?.is_file() => Reader::File(file),
                pipe => Reader::Stream(Box::new(pipe)),
            },
            Self::Stdin => Reader::Stream(Box::new(io::stdin())),
            Self::State(_) => return Err(Error::invalid("it is already encoded")),
        };
        let mut head = Vec::new();
        reader.by_ref().take(8).read_to_end(&mut head)?;
        let reader = match reader {
            Reader::File(mut file) => file.rewind().map(|()| Reader::File(file))?,
            Reader::Stream(rest) => Reader::Stream(Box::new(Cursor::new(head.clone()).chain(rest))),
        };
        Ok(Bytes { head, reader })
    }
}

impl Bytes {
    pub fn is_state(&self) -> bool {
        self.head.starts_with(b"SEMQ")
    }
}

impl Reader {
    /// The file itself, or a temporary copy of what is left of a stream.
    pub fn into_file(self) -> io::Result<File> {
        match self {
            Self::File(file) => Ok(file),
            Self::Stream(mut stream) => {
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut stream, &mut copy)?;
                copy.rewind().map(|()| copy)
            }
        }
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read(buffer),
            Self::Stream(stream) => stream.read(buffer),
        }
    }
}

impl<P: AsRef<Path>> From<P> for Input {
    fn from(path: P) -> Self {
        match path.as_ref() {
            path if path == Path::new("-") => Self::Stdin,
            path => Self::File(path.into()),
        }
    }
}

/// What messages call the input.
impl fmt::Display for Input {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(out),
            Self::Stdin => out.write_str("standard input"),
            Self::State(state) => write!(out, "state {:.12}", state.state_id()),
        }
    }
}
