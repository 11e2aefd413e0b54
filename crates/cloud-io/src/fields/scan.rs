//! Reads a file that starts as lines and goes on as bytes or as numbers parted by blanks.

use std::io::{self, Read};

use tercet_cloud::{Error, ErrorKind, Result, Type};
use tercet_files::table::Number;

const FIRST_BYTES: usize = 4 << 10;
const READ_BYTES: usize = 64 << 10;
const MAX_HEADER_BYTES: usize = 1 << 20;
/// Longer than any number that a program writes.
const LOOKAHEAD: usize = 1 << 10;

pub(crate) struct Scanner {
    source: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// The unread part of the buffer.
    at: usize,
    end: usize,
    /// The offset of the buffer in the file.
    start: u64,
    has_ended: bool,
    line: u64,
}

impl Scanner {
    pub fn new(source: impl Read + Send + 'static) -> Self {
        Self {
            source: Box::new(source),
            buffer: Vec::new(),
            at: 0,
            end: 0,
            start: 0,
            has_ended: false,
            line: 1,
        }
    }

    /// Reads the header that an origin has kept, with `read`.
    pub fn reread<H>(
        header: &[u8],
        read: impl FnOnce(&mut Self, &mut Vec<u8>) -> Result<H>,
    ) -> Result<H> {
        read(
            &mut Self::new(io::Cursor::new(header.to_vec())),
            &mut Vec::new(),
        )
    }

    pub fn offset(&self) -> u64 {
        self.start + self.at as u64
    }

    /// The unread bytes: at least `wanted`, unless the file ends sooner.
    #[inline]
    pub fn peek(&mut self, wanted: usize) -> Result<&[u8]> {
        if self.end - self.at < wanted && !self.has_ended {
            self.refill(wanted)?;
        }
        Ok(&self.buffer[self.at..self.end])
    }

    #[cold]
    fn refill(&mut self, wanted: usize) -> Result<()> {
        self.buffer.copy_within(self.at..self.end, 0);
        (self.start, self.end, self.at) = (self.offset(), self.end - self.at, 0);
        // The first reading is for the header, after which the rows may bypass the buffer.
        let room = wanted.max(if self.start == 0 {
            FIRST_BYTES
        } else {
            READ_BYTES
        });
        self.buffer.resize(room.max(self.buffer.len()), 0);
        while self.end < wanted && !self.has_ended {
            match self.source.read(&mut self.buffer[self.end..room]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) => self.has_ended = true,
                read => self.end += read?,
            }
        }
        Ok(())
    }

    /// The next `len` bytes, or fewer at the end of the file.
    #[inline]
    pub fn take(&mut self, len: usize) -> Result<&mut [u8]> {
        let len = self.peek(len)?.len().min(len);
        self.at += len;
        Ok(&mut self.buffer[self.at - len..self.at])
    }

    /// As [`take`](Self::take), but reads straight to the end of `bytes`, and says how many came.
    pub fn append(&mut self, len: usize, bytes: &mut Vec<u8>) -> Result<usize> {
        let held = len.min(self.end - self.at);
        bytes.reserve(len);
        bytes.extend_from_slice(self.take(held)?);
        let read = (self.source.by_ref().take((len - held) as u64)).read_to_end(bytes)?;
        self.start += read as u64;
        Ok(held + read)
    }

    /// Appends the next line to `header`, and returns it without its padding.
    pub fn header_line(&mut self, header: &mut Vec<u8>) -> Result<String> {
        let start = header.len();
        while !header[start..].ends_with(b"\n") {
            let text = self.peek(1)?;
            let len = text
                .iter()
                .position(|&byte| byte == b'\n')
                .map_or(text.len(), |end| end + 1);
            if len == 0 && header.len() > start {
                break;
            } else if len == 0 {
                return Err(Error::new(
                    ErrorKind::Truncated,
                    "the file ends inside its header",
                ));
            } else if header.len() + len > MAX_HEADER_BYTES {
                return Err(Error::new(
                    ErrorKind::Limit,
                    "the header does not end within 1 MiB",
                ));
            }
            header.extend_from_slice(self.take(len)?);
        }
        self.line += 1;
        Ok(String::from_utf8_lossy(&header[start..]).trim().to_owned())
    }

    /// Passes blanks, and with `lines` also line ends, and returns the byte after them.
    #[inline]
    fn skip_blanks(&mut self, lines: bool) -> Result<Option<u8>> {
        loop {
            match self.peek(LOOKAHEAD)?.first() {
                Some(b' ' | b'\t' | b'\r') => {}
                Some(b'\n') if lines => self.line += 1,
                other => return Ok(other.copied()),
            }
            self.at += 1;
        }
    }

    /// Passes empty lines, and says whether a row follows.
    #[inline]
    pub fn start_row(&mut self) -> Result<bool> {
        Ok(self.skip_blanks(true)?.is_some_and(|byte| byte != 0))
    }

    #[inline]
    pub fn end_row(&mut self) -> Result<()> {
        match self.skip_blanks(false)? {
            None | Some(b'\n' | 0) => Ok(()),
            _ => Err(self.fault("has more values than the header declares")),
        }
    }

    /// Appends the next number of the line to `row`, in little-endian bytes.
    #[inline(always)]
    pub fn number(&mut self, kind: Type, row: &mut Vec<u8>) -> Result<()> {
        self.skip_blanks(false)?;
        let text = &self.buffer[self.at..self.end];
        let ends_word = |len: usize| text.get(len).is_none_or(|&byte| byte <= b' ');
        let found = Number::scan(text, b'.').filter(|&(_, len)| ends_word(len));
        let Some((bits, len)) =
            found.and_then(|(number, len)| Some((to_bits(number, kind, &text[..len])?, len)))
        else {
            return Err(self.not_a_number(kind));
        };
        self.at += len + usize::from(text.get(len) == Some(&b' '));
        row.extend_from_slice(&bits.to_le_bytes());
        row.truncate(row.len() - (8 - kind.size()));
        Ok(())
    }

    #[cold]
    fn not_a_number(&self, kind: Type) -> Error {
        let text = &self.buffer[self.at..self.end];
        let word: Vec<u8> = text
            .iter()
            .copied()
            .take_while(|byte| !byte.is_ascii_whitespace())
            .take(40)
            .collect();
        self.fault(&match word.is_empty() {
            true => "has fewer values than the header declares".into(),
            false => format!(
                "holds {:?}, which is not a number of type {kind}",
                String::from_utf8_lossy(&word)
            ),
        })
    }

    /// An error about the line being read.
    pub fn fault(&self, problem: &str) -> Error {
        Error::corrupt(format!("line {} {problem}", self.line))
    }

    /// An error about the header line that was just read.
    pub fn header_fault(&self, line: &str, problem: &str) -> Error {
        let line: String = line.chars().take(80).collect();
        Error::corrupt(format!("line {}, {line:?}: {problem}", self.line - 1))
    }
}

/// The bits of `number`, which was written as `text`, if `kind` holds it.
#[inline(always)]
fn to_bits(number: Number, kind: Type, text: &[u8]) -> Option<u64> {
    let integer: i128 = match (number, kind) {
        (_, Type::F64) => return Some(number.to_f64().to_bits()),
        (_, Type::F32) => {
            return to_f32(number.to_f64(), text).map(|single| single.to_bits().into());
        }
        (Number::Integer(integer), _) => integer.into(),
        (Number::Large(integer), _) => integer.into(),
        (Number::Fixed(value, _) | Number::Other(value), _) => Some(value as i64)
            .filter(|&whole| whole as f64 == value && value.abs() <= 2f64.powi(53))?
            .into(),
    };
    let bits = 8 * kind.size() as u32;
    let least = if kind.is_signed() {
        -1i128 << (bits - 1)
    } else {
        0
    };
    ((integer - least) >> bits == 0).then_some(integer as u64)
}

#[inline(always)]
fn to_f32(value: f64, text: &[u8]) -> Option<f32> {
    // Rounding twice goes wrong only halfway between two singles, whose last 28 bits are zero.
    let is_halfway = value.to_bits() << 36 == 0 && f64::from(value as f32) != value;
    match is_halfway {
        true => str::from_utf8(text).ok()?.parse().ok(),
        false => Some(value as f32),
    }
}
