//! Small leaves, which an item holds without allocating.

use crate::{Format, Leaf};

/// A small leaf as it is on the wire: format byte, one length byte, body, then bytes of no meaning.
/// Decoding and encoding it are each one copy of a fixed size.
///
/// It is built as whole words, which stay in registers. Assembled from bytes on the stack it took
/// several times as long, since reading a word that was just stored in pieces stalls the CPU.
#[derive(Clone, Copy)]
pub(crate) struct Short(pub [u64; 3]);

impl Short {
    pub const SIZE: usize = size_of::<Self>();
    pub const CAPACITY: usize = Self::SIZE - 2;

    /// `wire` starts with a leaf that has one length byte and fits.
    #[inline(always)]
    pub fn from_wire(wire: &[u8; Self::SIZE]) -> Self {
        Self(bytemuck::cast(*wire))
    }

    /// One number, whose bits are the low ones of `bits`.
    #[inline(always)]
    pub fn scalar(format: Format, size: usize, bits: u64) -> Self {
        Self::from_words(format, size, [(bits << (64 - 8 * size)).swap_bytes(), 0, 0])
    }

    /// The leaf, if it fits.
    #[inline(always)]
    pub fn new(Leaf { format, bytes }: Leaf<'_>) -> Option<Self> {
        let word = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes);
        let half = |bytes: &[u8; 4]| u64::from(u32::from_le_bytes(*bytes));
        // The last bytes are read with some of those before them, which are then shifted out.
        let tail = |kept: usize| {
            bytes
                .last_chunk()
                .map(|last| word(last).unbounded_shr(64 - 8 * kept as u32))
        };
        let length = bytes.len();
        let body = match length {
            0..4 => [
                bytes
                    .iter()
                    .rfold(0, |word, &byte| word << 8 | u64::from(byte)),
                0,
                0,
            ],
            4..8 => [
                half(bytes.first_chunk()?) | half(bytes.last_chunk()?) << (8 * (length - 4)),
                0,
                0,
            ],
            8..16 => [word(bytes.first_chunk()?), tail(length - 8)?, 0],
            16..=Self::CAPACITY => [
                word(bytes.first_chunk()?),
                word(bytes[8..].first_chunk()?),
                tail(length - 16)?,
            ],
            _ => return None,
        };
        Some(Self::from_words(format, length, body))
    }

    /// `body` is little-endian, and moves up two bytes to make room for the header.
    #[inline(always)]
    fn from_words(format: Format, length: usize, [a, b, c]: [u64; 3]) -> Self {
        let header = u64::from(format.format_byte(1)) | (length as u64) << 8;
        Self([
            (header | a << 16).to_le(),
            (a >> 48 | b << 16).to_le(),
            (b >> 48 | c << 16).to_le(),
        ])
    }

    #[inline(always)]
    pub fn wire(&self) -> &[u8; Self::SIZE] {
        bytemuck::cast_ref(&self.0)
    }

    #[inline(always)]
    pub fn encoded_len(&self) -> usize {
        2 + usize::from(self.0[0].to_ne_bytes()[1])
    }

    #[inline(always)]
    pub fn leaf(&self) -> Leaf<'_> {
        let wire = self.wire();
        Leaf {
            format: Format::of_format_byte(wire[0]),
            bytes: &wire[2..self.encoded_len()],
        }
    }
}
