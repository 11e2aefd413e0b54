//! Little-endian fields, variable-length integers and deflated byte strings.

use bytemuck::Pod;
use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec_with_limit};

use crate::{Error, ErrorKind, Interval, Result};

const STORED: u8 = 0;
const DEFLATED: u8 = 1;

/// Appends fields to a buffer.
pub(crate) trait Put {
    fn put<T: Pod>(&mut self, field: T);
    fn put_varint(&mut self, number: u64);
    fn put_bytes(&mut self, bytes: &[u8]);
    fn put_interval(&mut self, range: Interval);
    /// Appends `bytes` deflated, or as they are if that is no larger.
    fn put_packed(&mut self, bytes: &[u8]);
    /// Appends the CRC-32 of everything from `start` on.
    fn put_checksum(&mut self, start: usize);
}

impl Put for Vec<u8> {
    fn put<T: Pod>(&mut self, field: T) {
        self.extend_from_slice(bytemuck::bytes_of(&field));
    }

    fn put_varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_varint(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }

    fn put_interval(&mut self, range: Interval) {
        self.put([range.min, range.max]);
    }

    fn put_packed(&mut self, bytes: &[u8]) {
        const WORTH_TRYING: usize = 256;
        const SAMPLE: usize = 4 << 10;
        let deflated = |bytes: &[u8], level| {
            Some(compress_to_vec(bytes, level)).filter(|packed| packed.len() < bytes.len())
        };
        let packed = match bytes.len() {
            0..WORTH_TRYING => None,
            len if len < 16 * SAMPLE => deflated(bytes, 4),
            // Deflating noise is slow and gains nothing, so a sample decides.
            len => deflated(&bytes[len / 2..][..SAMPLE], 1).and_then(|_| deflated(bytes, 2)),
        };
        self.push(if packed.is_some() { DEFLATED } else { STORED });
        self.put_bytes(packed.as_deref().unwrap_or(bytes));
    }

    fn put_checksum(&mut self, start: usize) {
        self.put(crc32fast::hash(&self[start..]));
    }
}

/// Takes fields off the front of a structure whose checksum has passed.
pub(crate) struct Fields<'a> {
    rest: &'a [u8],
    /// What messages call the structure.
    name: &'static str,
}

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8], name: &'static str) -> Self {
        Self { rest: bytes, name }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub fn fault(&self, what: impl std::fmt::Display) -> Error {
        Error::corrupt(format!("the {} {what}", self.name))
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let taken = self.rest.split_off(..len);
        taken.ok_or_else(|| self.fault("ends inside a field"))
    }

    pub fn get<T: Pod>(&mut self) -> Result<T> {
        self.take(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    pub fn flag(&mut self) -> Result<bool> {
        self.choice(&[false, true], "flag")
    }

    /// The entry of `table` that the next byte numbers.
    pub fn choice<T: Copy>(&mut self, table: &[T], what: &str) -> Result<T> {
        let code: u8 = self.get()?;
        let unknown =
            || Error::unsupported(format!("the {} has the unknown {what} {code}", self.name));
        table.get(usize::from(code)).copied().ok_or_else(unknown)
    }

    pub fn varint(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..63).step_by(7) {
            let byte: u8 = self.get()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(self.fault("has a number longer than nine bytes"))
    }

    /// A variable-length integer of at most `limit`.
    pub fn count(&mut self, limit: usize, what: &str) -> Result<usize> {
        match self.varint()? {
            number if number <= limit as u64 => Ok(number as usize),
            number => Err(self.fault(format_args!("claims {number} {what}, more than {limit}"))),
        }
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.count(self.rest.len(), "bytes")?;
        self.take(len)
    }

    pub fn text(&mut self) -> Result<String> {
        String::from_utf8(self.bytes()?.into())
            .map_err(|_| self.fault("has text that is not UTF-8"))
    }

    pub fn interval(&mut self) -> Result<Interval> {
        Ok(Interval::new(self.get()?, self.get()?))
    }

    pub fn packed(&mut self, limit: usize) -> Result<Vec<u8>> {
        let method = self.choice(&[STORED, DEFLATED], "packing")?;
        let bytes = match (method, self.bytes()?) {
            (STORED, bytes) => Some(bytes)
                .filter(|bytes| bytes.len() <= limit)
                .map(Vec::from),
            (_, bytes) => decompress_to_vec_with_limit(bytes, limit).ok(),
        };
        bytes.ok_or_else(|| self.fault(format_args!("does not unpack to at most {limit} bytes")))
    }

    pub fn finish(self) -> Result<()> {
        match self.rest.len() {
            0 => Ok(()),
            extra => Err(self.fault(format_args!("has {extra} bytes too many"))),
        }
    }
}

/// Fails unless `bytes` have the CRC-32 `stored`.
pub(crate) fn check(bytes: &[u8], stored: u32, name: &str) -> Result<()> {
    match crc32fast::hash(bytes) {
        found if found == stored => Ok(()),
        found => Err(Error::new(
            ErrorKind::Checksum,
            format!("the {name} is damaged: its checksum is {found:08x}, not {stored:08x}"),
        )),
    }
}

/// The bytes before the CRC-32 that ends `bytes`, if it is theirs.
pub(crate) fn checked<'a>(bytes: &'a [u8], name: &str) -> Result<&'a [u8]> {
    let (body, stored) = bytes.split_last_chunk().ok_or_else(|| truncated(name))?;
    check(body, u32::from_le_bytes(*stored), name)?;
    Ok(body)
}

pub(crate) fn truncated(name: &str) -> Error {
    Error::new(
        ErrorKind::Truncated,
        format!("the file is cut short in the {name}"),
    )
}
