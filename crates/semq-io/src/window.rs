use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use tercet_semq::ReadAt;

/// A range of a file or of memory. Each clone has a position of its own.
#[derive(Clone)]
pub(crate) struct Window {
    bytes: Arc<dyn ReadAt>,
    start: u64,
    length: u64,
    position: u64,
}

impl Window {
    pub fn new(bytes: Arc<dyn ReadAt>) -> io::Result<Self> {
        Ok(Self {
            length: bytes.size()?,
            bytes,
            start: 0,
            position: 0,
        })
    }

    pub fn of_file(file: File) -> io::Result<Self> {
        Self::new(Arc::new(file))
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    /// As much of `length` bytes from `offset` as there is.
    pub fn slice(&self, offset: u64, length: u64) -> Self {
        let offset = offset.min(self.length);
        Self {
            bytes: Arc::clone(&self.bytes),
            start: self.start + offset,
            length: length.min(self.length - offset),
            position: 0,
        }
    }

    /// Exactly `length` bytes from `offset`, or `None` if there are fewer.
    #[cfg(any(feature = "arrow", feature = "parquet"))]
    pub fn read_range(&self, offset: u64, length: u64) -> io::Result<Option<Vec<u8>>> {
        if offset.saturating_add(length) > self.length {
            return Ok(None);
        }
        let mut bytes = vec![0; length as usize];
        self.read_at(offset, &mut bytes).map(|()| Some(bytes))
    }

    /// What has not been read.
    pub fn rest(&self) -> Self {
        self.slice(self.position, u64::MAX)
    }
}

impl ReadAt for Window {
    fn size(&self) -> io::Result<u64> {
        Ok(self.length)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.bytes.read_at(self.start + offset, buffer)
    }
}

impl Read for Window {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (self.length - self.position).min(buffer.len() as u64);
        self.read_at(self.position, &mut buffer[..count as usize])?;
        self.position += count;
        Ok(count as usize)
    }
}

impl Seek for Window {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position
            .filter(|&position| position <= self.length)
            .ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(self.position)
    }
}
