//! Files that can be read at any offset.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use crate::{Error, ErrorKind, Result};

/// Bytes that can be fetched by range: anything that is [`Read`] and [`Seek`], or a server.
pub trait RangeSource {
    /// The length of the file.
    fn size(&mut self) -> Result<u64>;

    /// The bytes of each of `ranges`, which ascend and lie within the file. A source with a cost
    /// per request merges those that are close.
    fn read_ranges(&mut self, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>>;

    /// The bytes of one range.
    fn read_range(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        Ok(self.read_ranges(&[range])?.pop().unwrap_or_default())
    }
}

impl<R: Read + Seek> RangeSource for R {
    fn size(&mut self) -> Result<u64> {
        Ok(self.seek(SeekFrom::End(0))?)
    }

    fn read_ranges(&mut self, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        let read = |range: &Range<u64>| {
            let mut bytes = Vec::new();
            self.seek(SeekFrom::Start(range.start))?;
            if super::scan::append(self, range.end - range.start, &mut bytes)? {
                return Ok(bytes);
            }
            Err(
                Error::new(ErrorKind::Truncated, "the file shrank while it was read")
                    .at(range.start),
            )
        };
        ranges.iter().map(read).collect()
    }
}

/// A [`RangeSource`] as a [`Read`], fetched in large blocks.
pub struct Blocks<S> {
    pub(super) source: S,
    pub(super) size: u64,
    /// How many bytes were read, counting those that were read again.
    pub(super) delivered: u64,
    position: u64,
    block_start: u64,
    block: Vec<u8>,
}

impl<S: RangeSource> Blocks<S> {
    const BLOCK_BYTES: u64 = 4 << 20;

    /// Starts at the first byte.
    pub fn new(mut source: S) -> Result<Self> {
        Ok(Self {
            size: source.size()?,
            source,
            delivered: 0,
            position: 0,
            block_start: 0,
            block: Vec::new(),
        })
    }

    /// Gives the source back.
    pub fn into_source(self) -> S {
        self.source
    }

    /// Continues from byte `position`.
    pub fn move_to(&mut self, position: u64) {
        self.position = position;
    }

    /// The bytes from the position on: at least `least` of them, unless the file ends sooner.
    pub(super) fn ahead(&mut self, least: usize) -> Result<&[u8]> {
        let start = self.position.min(self.size);
        let needed = (start + least as u64).min(self.size);
        if start < self.block_start || needed > self.block_start + self.block.len() as u64 {
            self.block = self
                .source
                .read_range(start..self.size.min(start + Self::BLOCK_BYTES))?;
            self.block_start = start;
        }
        Ok(self
            .block
            .get((start - self.block_start) as usize..)
            .unwrap_or_default())
    }
}

impl<S: RangeSource> Read for Blocks<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.ahead(1).map_err(io::Error::other)?.read(buffer)?;
        self.position += len as u64;
        self.delivered += len as u64;
        Ok(len)
    }
}
