//! Where a cloud is written to.

use std::fs::File;
use std::io::{self, BufWriter, Cursor, IntoInnerError, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tercet_cloud::{Error, Result};
use tercet_files::{OutputFile, refuse_overwriting_input};

use crate::Format;

/// A cloud to write. Its format is the one given, or else that of its extension.
pub struct Output<'a> {
    name: String,
    place: Place<'a>,
    format: Option<Format>,
}

enum Place<'a> {
    Path(PathBuf),
    Memory(&'a mut Vec<u8>),
    Stream(&'a mut dyn Write),
}

impl<'a> Output<'a> {
    /// The file at `path`, which appears only once it is whole.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self {
            name: path.display().to_string(),
            format: Format::from_extension(&path),
            place: Place::Path(path),
        }
    }

    /// A file in memory, which replaces the contents of `bytes`.
    pub fn memory(bytes: &'a mut Vec<u8>) -> Self {
        Self {
            name: "the output".into(),
            place: Place::Memory(bytes),
            format: None,
        }
    }

    /// A pipe or a socket, which messages call `name`. `.sec` takes its streaming form there.
    pub fn stream(name: impl Into<String>, stream: &'a mut dyn Write) -> Self {
        Self {
            name: name.into(),
            place: Place::Stream(stream),
            format: None,
        }
    }

    /// The same output, written as `format` if there is one.
    #[must_use]
    pub fn with_format(self, format: Option<Format>) -> Self {
        Self {
            format: format.or(self.format),
            ..self
        }
    }

    /// The format, if the extension or the caller named one.
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// What messages call this output.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn refuse_overwriting<'i>(
        &self,
        inputs: impl Iterator<Item = &'i Path>,
    ) -> Result<()> {
        match &self.place {
            Place::Path(path) => refuse_overwriting_input(path, inputs)
                .map_err(|error| Error::from(error).in_file(&self.name)),
            Place::Memory(_) | Place::Stream(_) => Ok(()),
        }
    }

    /// Opens the output. One with no path and no format of its own takes `usual`.
    pub(crate) fn create(self, usual: Option<Format>) -> Result<(Format, Destination<'a>)> {
        let usual = usual.filter(|_| !matches!(self.place, Place::Path(_)));
        let format = (self.format.or(usual)).ok_or_else(|| Error::invalid(Format::unknown()))?;
        let end = match self.place {
            Place::Path(path) => End::File(OutputFile::create(path)?),
            Place::Memory(bytes) => {
                bytes.clear();
                End::Memory(Cursor::new(bytes))
            }
            Place::Stream(stream) => End::Stream(stream),
        };
        Ok((format, Destination { end, spool: None }))
    }
}

/// An open, buffered output.
pub(crate) struct Destination<'a> {
    end: End<'a>,
    spool: Option<BufWriter<File>>,
}

enum End<'a> {
    File(OutputFile),
    Memory(Cursor<&'a mut Vec<u8>>),
    Stream(&'a mut dyn Write),
}

impl Destination<'_> {
    pub fn is_seekable(&self) -> bool {
        self.spool.is_some()
            || match &self.end {
                End::File(file) => file.is_seekable(),
                End::Memory(_) => true,
                End::Stream(_) => false,
            }
    }

    /// Makes [`Seek`] work, for a format whose header depends on its points. What is bound for a
    /// pipe then waits in a temporary file. Call it before the first write.
    pub fn make_seekable(&mut self) -> Result<()> {
        if !self.is_seekable() {
            self.spool = Some(BufWriter::new(tempfile::tempfile()?));
        }
        Ok(())
    }

    /// Says that about so many `bytes` may come, which spares a file in memory its moves.
    pub fn reserve(&mut self, bytes: usize) {
        if let End::Memory(file) = &mut self.end {
            _ = file.get_mut().try_reserve_exact(bytes);
        }
    }

    pub fn commit(mut self) -> Result<()> {
        if let Some(spool) = self.spool.take() {
            let mut file = spool.into_inner().map_err(IntoInnerError::into_error)?;
            file.rewind()?;
            io::copy(&mut file, &mut self)?;
        }
        Ok(match self.end {
            End::File(file) => file.commit(),
            End::Memory(_) => Ok(()),
            End::Stream(stream) => stream.flush(),
        }?)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match (&mut self.spool, &mut self.end) {
            (Some(spool), _) => spool,
            (None, End::File(file)) => file,
            (None, End::Memory(bytes)) => bytes,
            (None, End::Stream(stream)) => stream,
        }
    }
}

impl Write for Destination<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

impl Seek for Destination<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match (&mut self.spool, &mut self.end) {
            (Some(spool), _) => spool.seek(to),
            (None, End::File(file)) => file.seek(to),
            (None, End::Memory(bytes)) => bytes.seek(to),
            (None, End::Stream(_)) => Err(io::ErrorKind::NotSeekable.into()),
        }
    }
}
