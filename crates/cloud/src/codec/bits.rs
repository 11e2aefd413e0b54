//! Bit fields and variable-length numbers, lowest bit first.

use fearless_simd::{prelude::*, u32x16};

use crate::{Error, Result};

/// How many bits one load of eight bytes is sure to give.
pub(super) const PEEK_BITS: u32 = 57;

/// Maps 0, -1, 1, -2, … to 0, 1, 2, 3, ….
#[inline(always)]
pub(super) fn zigzag(number: i64) -> u64 {
    (number << 1 ^ number >> 63) as u64
}

#[inline(always)]
pub(super) fn unzigzag(code: u64) -> i64 {
    (code >> 1) as i64 ^ -((code & 1) as i64)
}

/// How many bits `number` has below its leading zeros.
#[inline(always)]
pub(super) fn bit_length(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}

/// The error for a payload that breaks a rule of the format.
#[inline]
pub(super) fn ensure(holds: bool, otherwise: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::corrupt(otherwise))
    }
}

#[derive(Default)]
pub(super) struct BitWriter {
    bytes: Vec<u8>,
    pending: u64,
    pending_bits: u32,
}

pub(super) struct Mark {
    bytes: usize,
    pending: u64,
    pending_bits: u32,
}

impl BitWriter {
    /// Writes the low `count` bits of `value`, up to 64.
    #[inline]
    pub(super) fn bits(&mut self, value: u64, count: u32) {
        let value = value & !u64::MAX.unbounded_shl(count);
        self.pending |= value << self.pending_bits;
        self.pending_bits += count;
        if self.pending_bits >= 64 {
            self.bytes.extend_from_slice(&self.pending.to_le_bytes());
            self.pending_bits -= 64;
            self.pending = value.unbounded_shr(count - self.pending_bits);
        }
    }

    pub(super) fn flag(&mut self, flag: bool) {
        self.bits(flag.into(), 1);
    }

    /// Writes the length of `value >> order` in unary, then the bits that this leaves open.
    #[inline(always)]
    pub(super) fn golomb(&mut self, value: u64, order: u32) {
        let length = bit_length(value >> order);
        let open = length.saturating_sub(1) + order;
        if length + 1 + open <= 64 {
            return self.bits((value << 1 | 1) << length, length + 1 + open);
        }
        self.bits(0, length);
        self.bits(1, 1);
        self.bits(value, open);
    }

    /// Writes any number, in seven bits more than it has.
    pub(super) fn number(&mut self, value: u64) {
        let length = bit_length(value);
        self.bits(length.into(), 7);
        self.bits(value, length.saturating_sub(1));
    }

    /// Writes the low `count` bits of each of `values`.
    pub(super) fn low_bits(&mut self, values: &[u64], count: u32) {
        if count > 0 {
            self.fields(values.iter().map(|&value| (value, count)));
        }
    }

    /// Does [`Self::bits`] for each value and count, without its unpredictable branch.
    #[inline(always)]
    pub(super) fn fields(&mut self, fields: impl ExactSizeIterator<Item = (u64, u32)>) {
        let (mut pending, mut pending_bits, start) =
            (self.pending, self.pending_bits, self.bytes.len());
        self.bytes.resize(start + 8 * fields.len(), 0);
        let (words, mut full) = (self.bytes[start..].as_chunks_mut().0, 0);
        for (value, count) in fields {
            let value = value & !u64::MAX.unbounded_shl(count);
            pending |= value << pending_bits;
            words[full] = pending.to_le_bytes();
            let (total, overflow) = (pending_bits + count, value >> 1 >> (63 - pending_bits));
            pending = std::hint::select_unpredictable(total >= 64, overflow, pending);
            (full, pending_bits) = (full + total as usize / 64, total % 64);
        }
        self.bytes.truncate(start + 8 * full);
        (self.pending, self.pending_bits) = (pending, pending_bits);
    }

    /// The present place, to measure from or go back to.
    pub(super) fn mark(&self) -> Mark {
        Mark {
            bytes: self.bytes.len(),
            pending: self.pending,
            pending_bits: self.pending_bits,
        }
    }

    pub(super) fn bits_since(&self, mark: &Mark) -> usize {
        (self.bytes.len() - mark.bytes) * 8 + self.pending_bits as usize
            - mark.pending_bits as usize
    }

    pub(super) fn rewind(&mut self, mark: Mark) {
        self.bytes.truncate(mark.bytes);
        (self.pending, self.pending_bits) = (mark.pending, mark.pending_bits);
    }

    /// Pads to a whole byte with zeros, and gives the bytes so far.
    pub(super) fn aligned(&mut self) -> &mut Vec<u8> {
        let pending = self.pending.to_le_bytes();
        self.bytes
            .extend_from_slice(&pending[..self.pending_bits.div_ceil(8) as usize]);
        (self.pending, self.pending_bits) = (0, 0);
        &mut self.bytes
    }
}

/// Reads what a [`BitWriter`] wrote. Past the end it reads zeros, and [`Self::finish`] fails.
#[derive(Clone)]
pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    fn rest(&self) -> &'a [u8] {
        &self.bytes[(self.position / 8).min(self.bytes.len() as u64) as usize..]
    }

    /// At least the next [`PEEK_BITS`].
    #[inline(always)]
    fn peek(&self) -> u64 {
        #[cold]
        fn last_bytes(rest: &[u8]) -> u64 {
            rest.iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte))
        }
        // A chunk is far below 4 GiB, and its contents cannot lead much further.
        let start = (self.position / 8) as usize;
        let word = match self.bytes.get(start..start + 8) {
            Some(word) => bytemuck::pod_read_unaligned(word),
            None => last_bytes(self.rest()),
        };
        word >> (self.position % 8)
    }

    /// Reads a field of up to 32 bits.
    #[inline(always)]
    pub(super) fn bits(&mut self, count: u32) -> u32 {
        let value = self.peek() & !(u64::MAX << count);
        self.position += u64::from(count);
        value as u32
    }

    /// Reads a field of up to 64 bits.
    #[inline(always)]
    pub(super) fn long_bits(&mut self, count: u32) -> u64 {
        if count > PEEK_BITS {
            return u64::from(self.bits(32)) | u64::from(self.bits(count - 32)) << 32;
        }
        let value = self.peek() & !(u64::MAX << count);
        self.position += u64::from(count);
        value
    }

    pub(super) fn flag(&mut self) -> bool {
        self.bits(1) == 1
    }

    #[inline(always)]
    pub(super) fn golomb(&mut self, order: u32) -> u64 {
        let word = self.peek();
        let length = word.trailing_zeros();
        let open = length.saturating_sub(1) + order;
        if length + 1 + open > PEEK_BITS {
            return self.long_golomb(order);
        }
        self.position += u64::from(length + 1 + open);
        (word >> (length + 1)) & !(u64::MAX << open) | u64::from(length > 0) << open
    }

    #[cold]
    fn long_golomb(&mut self, order: u32) -> u64 {
        let Some(length) = (0..=64 - order).find(|_| self.flag()) else {
            return self.spoil();
        };
        let open = length.saturating_sub(1) + order;
        self.long_bits(open) | u64::from(length > 0) << open
    }

    pub(super) fn number(&mut self) -> u64 {
        match self.bits(7) {
            0 => 0,
            length @ 1..=64 => self.long_bits(length - 1) | 1 << (length - 1),
            _ => self.spoil(),
        }
    }

    /// Answers a number of more than 64 bits by moving past the end.
    fn spoil(&mut self) -> u64 {
        self.position = self.bytes.len() as u64 * 8 + 8;
        0
    }

    /// Reads a number that says how many of something follow.
    pub(super) fn count(&mut self, most: usize, what: &str) -> Result<usize> {
        match self.number() {
            count if count <= most as u64 => Ok(count as usize),
            count => Err(Error::corrupt(format!(
                "{count} {what} are more than the {most} possible"
            ))),
        }
    }

    /// Reads `count` bits, up to 64, into the low bits of each of `values`, which are clear.
    pub(super) fn add_low_bits(&mut self, values: &mut [u64], count: u32) {
        let mut reader = self.clone();
        if count > 0 {
            values
                .iter_mut()
                .for_each(|value| *value |= reader.long_bits(count));
        }
        *self = reader;
    }

    /// The next bytes, unless the end is near.
    #[inline(always)]
    pub(super) fn window(&self) -> Option<Window<'a>> {
        Some(Window {
            bytes: self.rest().first_chunk()?,
            position: self.position as u32 % 8,
        })
    }

    #[inline(always)]
    pub(super) fn advance(&mut self, bits: u32) {
        self.position += u64::from(bits);
    }

    /// Moves past what was read from `window`.
    #[inline(always)]
    pub(super) fn skip(&mut self, window: Window) {
        self.position = self.position / 8 * 8 + u64::from(window.position);
    }

    /// Skips to a whole byte and takes `count` bytes.
    pub(super) fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.position = self.position.next_multiple_of(8);
        let bytes = self.rest().get(..count);
        self.position += count as u64 * 8;
        bytes.ok_or_else(|| Error::corrupt("a stream is shorter than its contents"))
    }

    /// Checks that the stream ended in its last byte.
    pub(super) fn finish(&self) -> Result<()> {
        let ends = self.position.div_ceil(8) == self.bytes.len() as u64;
        ensure(ends, "a stream's length does not match its contents")
    }
}

/// Reads up to eight fields of up to [`PEEK_BITS`] each, with no check for each.
pub(super) struct Window<'a> {
    bytes: &'a [u8; 64 + 8],
    position: u32,
}

impl Window<'_> {
    /// The next 512 bits, of a window from which nothing was read.
    #[inline(always)]
    pub(super) fn register<S: Simd>(&self, simd: S) -> u32x16<S> {
        let words = |start: usize| {
            u32x16::load_array(
                simd,
                bytemuck::pod_read_unaligned(&self.bytes[start..][..64]),
            )
        };
        words(0) >> self.position | words(1) << (8 - self.position)
    }

    #[inline(always)]
    pub(super) fn bits(&mut self, count: u32) -> u64 {
        let word: u64 =
            bytemuck::pod_read_unaligned(&self.bytes[self.position as usize / 8 % 64..][..8]);
        let value = word >> (self.position % 8) & !(u64::MAX << count);
        self.position += count;
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_come_back() {
        let values: Vec<u64> = (0..=64)
            .map(|zeros| u64::MAX.unbounded_shr(zeros))
            .collect();
        let mut writer = BitWriter::default();
        for &value in &values {
            writer.number(value);
            (0..64).for_each(|order| writer.golomb(value, order));
        }
        writer.list(values.iter().copied());
        writer.list([7; 3].into_iter());

        let mut reader = BitReader::new(writer.aligned());
        for &value in &values {
            assert_eq!(reader.number(), value);
            (0..64).for_each(|order| assert_eq!(reader.golomb(order), value));
        }
        let mut list = Vec::new();
        reader.list(values.len(), &mut list);
        assert_eq!(list, values);
        reader.list(3, &mut list);
        assert_eq!(list, [7; 3]);
        reader.finish().unwrap();
        reader.bits(8);
        assert!(reader.finish().is_err());
    }
}
