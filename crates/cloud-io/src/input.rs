//! Where a cloud is read from.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tercet_cloud::{
    Blocks, Error, ErrorKind, IndexedReader, RangeSource, ReadOptions, Reader, Result, Summary,
};

use crate::remote::{self, Opened, Remote};
use crate::stream::Opening;
use crate::{Format, Source, sec};

/// A cloud to read. Its format is the one given, or else that of its first bytes or extension.
pub struct Input {
    name: String,
    place: Place,
    format: Option<Format>,
}

enum Place {
    Path(PathBuf),
    Url(String, Duration),
    Memory(Shared),
    /// Emptied by the first reading.
    Stream(Option<Box<dyn Read + Send>>),
}

#[derive(Clone)]
struct Shared(Arc<dyn AsRef<[u8]> + Send + Sync>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

impl Input {
    /// The time that [`locate`](Self::locate) waits for a server.
    pub const USUAL_TIMEOUT: Duration = Duration::from_secs(15);

    /// The file at `place`, which is a path or an `http://` or `https://` URL.
    pub fn locate(place: impl AsRef<OsStr>) -> Self {
        let place = place.as_ref();
        let is_web = |scheme: &str| {
            ["http", "https"]
                .iter()
                .any(|web| scheme.eq_ignore_ascii_case(web))
        };
        match place.to_str() {
            Some(url)
                if url
                    .split_once("://")
                    .is_some_and(|(scheme, _)| is_web(scheme)) =>
            {
                Self::url(url, Self::USUAL_TIMEOUT)
            }
            _ => Self::path(place),
        }
    }

    /// The file at an HTTP or HTTPS `url`. A request is tried four times, and fails when the
    /// server is silent for `timeout`.
    pub fn url(url: impl Into<String>, timeout: Duration) -> Self {
        let url = url.into();
        Self {
            name: remote::display_name(&url),
            place: Place::Url(url, timeout),
            format: None,
        }
    }

    /// The file at `path`.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self {
            name: path.display().to_string(),
            place: Place::Path(path),
            format: None,
        }
    }

    /// A whole file in memory, which messages call `name`.
    pub fn memory(
        name: impl Into<String>,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            place: Place::Memory(Shared(Arc::new(bytes))),
            format: None,
        }
    }

    /// A pipe or a socket, which messages call `name`.
    pub fn stream(name: impl Into<String>, stream: impl Read + Send + 'static) -> Self {
        Self {
            name: name.into(),
            place: Place::Stream(Some(Box::new(stream))),
            format: None,
        }
    }

    /// The files of `folder` whose extension is that of a format that is `wanted`, by name.
    pub fn folder(folder: &Path, wanted: impl Fn(Format) -> bool) -> Result<Vec<Self>> {
        let list = || {
            fs::read_dir(folder)?
                .map(|entry| Ok(entry?.path()))
                .collect::<Result<Vec<_>>>()
        };
        let mut paths = list().map_err(|error| error.in_file(folder.display()))?;
        let is_hidden = |path: &Path| {
            path.file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        paths.retain(|path| {
            Format::from_extension(path).is_some_and(&wanted) && !is_hidden(path) && !path.is_dir()
        });
        // Beside tiles that are surely clouds, a text or array file is a note about them.
        let is_sure = |path: &PathBuf| {
            Format::from_extension(path).is_some_and(|format| !format.has_common_extension())
        };
        if paths.iter().any(is_sure) {
            paths.retain(is_sure);
        }
        paths.sort();
        if paths.is_empty() {
            return Err(
                Error::invalid("the folder holds no cloud to read").in_file(folder.display())
            );
        }
        Ok(paths.into_iter().map(Self::path).collect())
    }

    /// The same input, read as `format` if there is one.
    #[must_use]
    pub fn with_format(self, format: Option<Format>) -> Self {
        Self { format, ..self }
    }

    /// What messages call this input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The path, if this is a file.
    pub fn as_path(&self) -> Option<&Path> {
        match &self.place {
            Place::Path(path) => Some(path),
            _ => None,
        }
    }

    /// Starts reading the points. Only `.sec` answers a query or a choice of columns.
    ///
    /// [`Job::open`](crate::Job::open) can also accept losses and be cancelled.
    pub fn open(&mut self, options: &ReadOptions) -> Result<Box<dyn Source>> {
        self.open_with(Opening {
            read: options,
            accept_loss: false,
            progress: &mut |_| Ok(()),
        })
    }

    pub(crate) fn open_with(&mut self, opening: Opening) -> Result<Box<dyn Source>> {
        self.named(|input| {
            let file = input.file()?;
            let format = (input.format)
                .or(Format::from_signature(file.start.get_ref()))
                .or(Format::from_extension(Path::new(&input.name)))
                .ok_or_else(|| Error::new(ErrorKind::WrongFormat, Format::unknown()))?;
            if format != Format::Sec && sec::is_selective(opening.read) {
                return Err(Error::invalid(format!(
                    "only .sec can be queried, and this is {format}; encode it first"
                )));
            }
            format.open(file, opening)
        })
    }

    /// Opens a `.sec` file for random access.
    pub fn open_indexed(&mut self, options: &ReadOptions) -> Result<IndexedReader<Ranges>> {
        self.named(|input| IndexedReader::open(input.ranges()?, options))
    }

    /// Checks every byte of a `.sec` file, as [`Reader::verify`] does.
    pub fn verify(
        &mut self,
        threads: usize,
        progress: impl FnMut(usize) -> Result<()>,
    ) -> Result<Summary> {
        self.named(|input| Reader::verify(input.file()?, threads, progress))
    }

    pub(crate) fn ranges(&mut self) -> Result<Ranges> {
        self.file()?.into_ranges()
    }

    pub(crate) fn named<T>(&mut self, act: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        act(self).map_err(|error| error.in_file(&self.name))
    }

    fn file(&mut self) -> Result<InputFile> {
        InputFile::new(match &mut self.place {
            Place::Path(path) => match File::open(path)? {
                file if file.metadata()?.is_file() => Rest::File(Box::new(file)),
                pipe => Rest::Stream(Box::new(pipe)),
            },
            Place::Url(url, timeout) => match Remote::open(url, *timeout)? {
                Opened::Ranges(remote) => return InputFile::remote(*remote),
                Opened::Whole(file) => Rest::File(Box::new(file)),
            },
            Place::Memory(bytes) => Rest::File(Box::new(Cursor::new(bytes.clone()))),
            Place::Stream(stream) => Rest::Stream(
                stream
                    .take()
                    .ok_or_else(|| Error::invalid("a stream can be read only once"))?,
            ),
        })
    }
}

/// An open input at its first byte, unbuffered.
pub(crate) struct InputFile {
    /// The bytes that were read to tell the format.
    start: Cursor<Vec<u8>>,
    rest: Rest,
    size: Option<u64>,
}

pub(crate) trait ReadSeek: Read + Seek + Send {}

impl<T: Read + Seek + Send> ReadSeek for T {}

/// A file on disk or in memory.
pub(crate) type Seekable = Box<dyn ReadSeek>;

enum Rest {
    File(Seekable),
    Remote(Box<Blocks<Remote>>),
    Stream(Box<dyn Read + Send>),
}

impl Rest {
    fn reader(&mut self) -> &mut dyn Read {
        match self {
            Self::File(file) => file,
            Self::Remote(blocks) => blocks,
            Self::Stream(stream) => stream,
        }
    }
}

impl InputFile {
    fn new(mut rest: Rest) -> Result<Self> {
        let (mut start, mut size) = (Vec::new(), None);
        if let Rest::File(file) = &mut rest {
            size = Some(file.size()?);
            file.rewind()?;
        }
        rest.reader()
            .take(Format::SIGNATURE_BYTES)
            .read_to_end(&mut start)?;
        Ok(Self {
            start: Cursor::new(start),
            rest,
            size,
        })
    }

    fn remote(mut remote: Remote) -> Result<Self> {
        let len = remote.size()?.min(Format::SIGNATURE_BYTES);
        let start = Cursor::new(remote.read_range(0..len)?);
        let mut blocks = Blocks::new(remote)?;
        blocks.move_to(len);
        Ok(Self {
            start,
            rest: Rest::Remote(Box::new(blocks)),
            size: None,
        })
    }

    /// The length of a file on disk or in memory.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// The same bytes through the standard library's readers, which can fill memory that has not
    /// been zeroed.
    pub fn into_reader(self) -> Box<dyn Read + Send> {
        match self.rest {
            Rest::File(file) => Box::new(self.start.chain(file)),
            Rest::Remote(blocks) => Box::new(self.start.chain(blocks)),
            Rest::Stream(stream) => Box::new(self.start.chain(stream)),
        }
    }

    /// As [`into_reader`](Self::into_reader), for a file that an editor may have saved with a byte
    /// order mark. One that starts with its format's signature has none.
    pub fn into_text(self) -> Box<dyn Read + Send> {
        match Format::from_signature(self.start.get_ref()) {
            Some(_) => self.into_reader(),
            None => Box::new(tercet_files::text(self)),
        }
    }

    /// Whether the bytes come from a server.
    pub fn is_remote(&self) -> bool {
        matches!(self.rest, Rest::Remote(_))
    }

    /// Whether [`into_file`](Self::into_file) is free.
    pub fn is_seekable(&self) -> bool {
        matches!(self.rest, Rest::File(_))
    }

    /// The whole input as a file, at its first byte. A stream is copied to a temporary file, with
    /// `consumed`, which is all that was read from it so far, in front.
    pub fn into_file(mut self, consumed: &[u8]) -> Result<Seekable> {
        let mut file = match self.rest {
            Rest::File(file) => file,
            Rest::Stream(_) | Rest::Remote(_) => {
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut consumed.chain(&mut self), &mut copy)?;
                Box::new(copy)
            }
        };
        file.rewind()?;
        Ok(file)
    }

    pub fn into_ranges(self) -> Result<Ranges> {
        Ok(Ranges(match self.rest {
            Rest::Remote(blocks) => Box::new(blocks.into_source()),
            _ => Box::new(self.into_file(&[])?),
        }))
    }
}

impl Read for InputFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.start.read(buffer)? {
            0 => self.rest.reader().read(buffer),
            len => Ok(len),
        }
    }
}

/// An input that is read by byte range.
pub struct Ranges(Box<dyn RangeSource + Send>);

impl RangeSource for Ranges {
    fn size(&mut self) -> Result<u64> {
        self.0.size()
    }

    fn read_ranges(&mut self, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        self.0.read_ranges(ranges)
    }
}

/// Lends the file to a reader, so that it can be read again afterwards.
pub(crate) struct Lent<'a>(pub &'a mut Ranges);

impl RangeSource for Lent<'_> {
    fn size(&mut self) -> Result<u64> {
        self.0.size()
    }

    fn read_ranges(&mut self, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        self.0.read_ranges(ranges)
    }
}
