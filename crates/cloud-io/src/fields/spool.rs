//! Bytes that must wait: in memory, and beyond a limit in a temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

#[derive(Default)]
pub(crate) struct Spool {
    /// The oldest bytes.
    file: Option<File>,
    in_file: u64,
    /// The bytes after those of the file.
    pub newest: Vec<u8>,
}

impl Spool {
    pub const MEMORY_BYTES: usize = 64 << 20;

    pub fn len(&self) -> u64 {
        self.in_file + self.newest.len() as u64
    }

    /// If memory is full, moves all but the last `kept` bytes to the file.
    pub fn spill(&mut self, kept: usize) -> io::Result<()> {
        if self.newest.len() > Self::MEMORY_BYTES {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile()?),
            };
            let len = self.newest.len() - kept;
            file.seek(SeekFrom::End(0))?;
            file.write_all(&self.newest[..len])?;
            self.newest.drain(..len);
            self.in_file += len as u64;
        }
        Ok(())
    }

    /// Fills `bytes` from `offset` on.
    ///
    /// # Panics
    /// If they reach past the end.
    pub fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let from_file = self.in_file.saturating_sub(offset).min(bytes.len() as u64);
        let (older, newer) = bytes.split_at_mut(from_file as usize);
        if let Some(file) = self.file.as_mut().filter(|_| !older.is_empty()) {
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(older)?;
        }
        let start = offset.saturating_sub(self.in_file) as usize;
        newer.copy_from_slice(&self.newest[start..][..newer.len()]);
        Ok(())
    }

    pub fn into_reader(self) -> io::Result<Box<dyn Read + Send>> {
        let newest = io::Cursor::new(self.newest);
        Ok(match self.file {
            Some(mut file) => file.rewind().map(|()| Box::new(file.chain(newest)))?,
            None => Box::new(newest),
        })
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.spill(0)?;
        self.newest.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
