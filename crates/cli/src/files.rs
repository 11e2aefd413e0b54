//! Input and output by path, where `-` is the standard stream.

use std::fs::File;
use std::io::{self, BufWriter, Read, Stdout, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use tercet_files::{OutputFile, refuse_overwriting_input};

static READER_HAS_LEFT: AtomicBool = AtomicBool::new(false);

/// Whether a write to standard output found its pipe closed. The error's kind cannot tell: a
/// broken socket has the same one, and is a real failure.
pub fn reader_has_left() -> bool {
    READER_HAS_LEFT.load(Ordering::Relaxed)
}

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call the input at `path`.
pub fn input_name(path: &Path) -> String {
    if is_standard(path) {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

pub fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    if is_standard(path) {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(
        File::open(path).with_context(|| input_name(path))?,
    ))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?
        .read_to_end(&mut bytes)
        .with_context(|| input_name(path))?;
    Ok(bytes)
}

/// Buffered results. A file replaces the old one only in [`Output::finish`]. A closed pipe stops
/// the verb, which then counts as done; a verdict must outlive that, and uses `terminal::print`.
pub struct Output {
    name: String,
    sink: Sink,
}

enum Sink {
    File(OutputFile),
    Standard(BufWriter<Stdout>),
}

impl Output {
    pub fn create(path: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        if is_standard(path) {
            return Ok(Self::standard());
        }
        let name = path.display().to_string();
        let file = refuse_overwriting_input(path, inputs)
            .and_then(|()| OutputFile::create(path))
            .with_context(|| name.clone())?;
        let sink = Sink::File(file);
        Ok(Self { name, sink })
    }

    pub fn standard() -> Self {
        Self {
            name: "standard output".into(),
            sink: Sink::Standard(BufWriter::with_capacity(64 << 10, io::stdout())),
        }
    }

    /// What messages call this output.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Writes the last of the output, and finishes.
    pub fn finish_with(mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let written = self.write_all(bytes.as_ref());
        written.with_context(|| self.name.clone())?;
        self.finish()
    }

    pub fn finish(mut self) -> Result<()> {
        let written = self.flush().and_then(|()| match self.sink {
            Sink::File(file) => file.commit(),
            Sink::Standard(_) => Ok(()),
        });
        written.context(self.name)
    }

    fn with_sink<T>(&mut self, act: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        match &mut self.sink {
            Sink::File(file) => act(file),
            Sink::Standard(stream) => act(stream).inspect_err(|error| {
                if error.kind() == io::ErrorKind::BrokenPipe {
                    READER_HAS_LEFT.store(true, Ordering::Relaxed);
                }
            }),
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with_sink(|sink| sink.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with_sink(|sink| sink.flush())
    }
}
