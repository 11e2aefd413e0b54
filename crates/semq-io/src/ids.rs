//! Ids: how their kind is found, and lists of them that come apart from the vectors.

use std::fmt;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use tercet_semq::{ErrorKind, Id, IdKind, Ids};

use crate::error::About;
use crate::window::Window;
use crate::{Error, Input, Result};

/// Ids being read. Unless a kind is asked for, they are u64 until one is not.
pub(crate) struct IdColumn {
    ids: Ids,
    asked: Option<IdKind>,
}

impl IdColumn {
    pub fn new(asked: Option<IdKind>) -> Self {
        let ids = Ids::new(asked.unwrap_or(IdKind::U64));
        Self { ids, asked }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn must_be_text(&self) -> bool {
        self.asked == Some(IdKind::Utf8)
    }

    pub fn take(&mut self) -> Ids {
        std::mem::replace(self, Self::new(self.asked)).ids
    }

    pub fn push_integer(&mut self, number: impl Into<i128>) -> Result<()> {
        let number = number.into();
        match u64::try_from(number) {
            Ok(number) if self.ids.kind() == IdKind::U64 => self.ids.push(number),
            _ => self.push_text(&number.to_string())?,
        }
        Ok(())
    }

    /// Adds an id whose type is text.
    pub fn push_text(&mut self, text: &str) -> Result<()> {
        if self.asked == Some(IdKind::U64) {
            let number = text.parse::<u64>().ok().filter(|_| !text.starts_with('+'));
            let number = number.ok_or_else(|| {
                let error = self.fault("not a u64, which the ids must be");
                error.cause.with_id(Id::Utf8(text))
            })?;
            self.ids.push(number);
            return Ok(());
        }
        if self.ids.kind() == IdKind::U64 {
            self.ids = as_text(&self.ids);
        }
        self.ids.push(text);
        Ok(())
    }

    pub fn push_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let text = str::from_utf8(bytes).map_err(|_| self.fault("the id is not UTF-8"))?;
        self.push_text(text)
    }

    /// Adds an id from a format without types, where only a plain number is a number.
    pub fn push_untyped(&mut self, text: &str) -> Result<()> {
        match text.parse::<u64>() {
            Ok(number) if text == "0" || !text.starts_with(['0', '+']) => self.push_integer(number),
            _ => self.push_text(text),
        }
    }

    /// Adds a UUID as PostgreSQL and Python print it.
    #[cfg(any(feature = "arrow", feature = "parquet", feature = "postgres"))]
    pub fn push_uuid(&mut self, bytes: &[u8]) -> Result<()> {
        let mut text = hex::encode(bytes);
        if bytes.len() != 16 {
            return Err(self.fault("the id is not a UUID"));
        }
        [20, 16, 12, 8]
            .into_iter()
            .for_each(|at| text.insert(at, '-'));
        self.push_text(&text)
    }

    pub fn null(&self) -> Error {
        self.fault("the id is null or missing")
    }

    /// An error at the row whose id comes next.
    pub fn fault(&self, message: &str) -> Error {
        let error = tercet_semq::Error::new(ErrorKind::InvalidInput, message);
        error.at_row(self.len() as u64).into()
    }
}

pub(crate) fn as_text(ids: &Ids) -> Ids {
    ids.iter().map(|id| id.to_string()).collect()
}

/// Ids that are stored apart from their vectors, in the same order.
pub(crate) trait IdFeed: Send {
    /// Adds the next `count` ids to `ids`, or as many as are left.
    fn feed(&mut self, count: usize, ids: &mut IdColumn) -> Result<()>;
}

/// An id for each row of an input that has none of its own. Several inputs may share one.
#[derive(Clone)]
pub struct IdList {
    name: String,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Lines(Window),
    Ids(Arc<Ids>),
}

impl IdList {
    /// A file with one id a line. Blanks at a line's end and empty lines are skipped. It is streamed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let input = Input::from(path);
        let lines = input
            .open()
            .and_then(|bytes| Ok(bytes.reader.into_window()?));
        Ok(Self {
            content: Content::Lines(lines.about(&input)?),
            name: input.to_string(),
        })
    }

    /// Reads the whole list. Without a `kind`, a file's ids are u64 if all are decimal numbers
    /// without leading zeros, else utf8.
    pub fn read(&self, kind: Option<IdKind>) -> Result<Ids> {
        let mut ids = IdColumn::new(kind);
        self.start().feed(usize::MAX, &mut ids).about(self)?;
        Ok(ids.take())
    }

    pub(crate) fn start(&self) -> Box<dyn IdFeed> {
        match self.content.clone() {
            Content::Ids(ids) => Box::new(Listed { ids, next: 0 }),
            Content::Lines(window) => Box::new(Lines {
                reader: BufReader::with_capacity(64 << 10, Box::new(tercet_files::text(window))),
                bytes: Vec::new(),
                line: 1,
            }),
        }
    }

    /// The error for a list of `count` ids beside that many `vectors`.
    pub(crate) fn mismatch(&self, count: u64, vectors: u64) -> Error {
        let mut message = format!("there are {vectors} vectors, but {self} has {count} ids");
        let mut first = IdColumn::new(None);
        if count == vectors + 1
            && matches!(self.content, Content::Lines(_))
            && self.start().feed(1, &mut first).is_ok()
        {
            let first = first.take().get(0).to_string();
            message += &format!("; if its first line, {first:?}, is a heading, remove it");
        }
        Error::invalid(message)
    }
}

impl From<Ids> for IdList {
    fn from(ids: Ids) -> Self {
        Self {
            name: "the list of ids".into(),
            content: Content::Ids(Arc::new(ids)),
        }
    }
}

impl fmt::Display for IdList {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}

impl fmt::Debug for IdList {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("IdList").field(&self.name).finish()
    }
}

struct Listed {
    ids: Arc<Ids>,
    next: usize,
}

impl IdFeed for Listed {
    fn feed(&mut self, count: usize, ids: &mut IdColumn) -> Result<()> {
        let range = self.next..self.ids.len().min(self.next.saturating_add(count));
        self.next = range.end;
        (self.ids.as_slice().slice(range).iter()).try_for_each(|id| match id {
            Id::U64(number) => ids.push_integer(number),
            Id::Utf8(text) => ids.push_text(text),
        })
    }
}

struct Lines {
    reader: BufReader<Box<dyn std::io::Read + Send>>,
    bytes: Vec<u8>,
    line: u64,
}

impl Lines {
    /// Reads up to a line feed or a carriage return, and returns it, or `None` at the end.
    fn read_line(&mut self) -> Result<Option<u8>> {
        self.bytes.clear();
        loop {
            let buffer = self.reader.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let (length, ending) = (end.unwrap_or(buffer.len()), end.map(|at| buffer[at]));
            self.bytes.extend(&buffer[..length]);
            self.reader.consume(length + usize::from(end.is_some()));
            if self.bytes.len() > 64 << 10 {
                return Err(Error::invalid(format!(
                    "line {} is too long for an id",
                    self.line
                )));
            }
            if ending.is_some() || length == 0 {
                return Ok(ending);
            }
        }
    }
}

impl IdFeed for Lines {
    fn feed(&mut self, count: usize, ids: &mut IdColumn) -> Result<()> {
        let goal = ids.len().saturating_add(count);
        while ids.len() < goal {
            let (line, ending) = (self.line, self.read_line()?);
            self.line += u64::from(ending == Some(b'\n'));
            // A blank at the end is unseen, and would turn every number of the list into text.
            if let id @ [_, ..] = self.bytes.trim_ascii_end() {
                let text = str::from_utf8(id)
                    .map_err(|_| Error::invalid(format!("line {line} is not UTF-8")))?;
                ids.push_untyped(text).map_err(|error| {
                    Error::invalid(format!(
                        "line {line}: {text:?} is {}",
                        error.cause.message()
                    ))
                })?;
            }
            if ending.is_none() {
                break;
            }
        }
        Ok(())
    }
}
