//! Format codes and their names.

use std::fmt;

/// The six-bit code that gives an item its type.
///
/// The 48 codes that SECS-II leaves unassigned are formats too. Their items hold raw bytes and are
/// named `X` and the code in octal, such as `X03`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Format(u8);

#[rustfmt::skip]
const NAMES: [&str; 64] = [
    "L",   "X01",     "X02", "X03", "X04", "X05", "X06", "X07",
    "B",   "BOOLEAN", "X12", "X13", "X14", "X15", "X16", "X17",
    "A",   "J",       "C",   "X23", "X24", "X25", "X26", "X27",
    "I8",  "I1",      "I2",  "X33", "I4",  "X35", "X36", "X37",
    "F8",  "X41",     "X42", "X43", "F4",  "X45", "X46", "X47",
    "U8",  "U1",      "U2",  "X53", "U4",  "X55", "X56", "X57",
    "X60", "X61",     "X62", "X63", "X64", "X65", "X66", "X67",
    "X70", "X71",     "X72", "X73", "X74", "X75", "X76", "X77",
];

impl Format {
    /// A list of items.
    pub const L: Self = Self(0o00);
    /// Binary data.
    pub const B: Self = Self(0o10);
    /// Booleans, one byte each; any byte but 0 is true.
    pub const BOOLEAN: Self = Self(0o11);
    /// Text: ASCII by the standard, any bytes in practice.
    pub const A: Self = Self(0o20);
    /// JIS X 0201 text.
    pub const J: Self = Self(0o21);
    /// Format 22: UCS-2, or an encoding number followed by text.
    pub const C: Self = Self(0o22);
    /// Signed integers of 8 bytes.
    pub const I8: Self = Self(0o30);
    /// Signed integers of 1 byte.
    pub const I1: Self = Self(0o31);
    /// Signed integers of 2 bytes.
    pub const I2: Self = Self(0o32);
    /// Signed integers of 4 bytes.
    pub const I4: Self = Self(0o34);
    /// IEEE 754 floats of 8 bytes.
    pub const F8: Self = Self(0o40);
    /// IEEE 754 floats of 4 bytes.
    pub const F4: Self = Self(0o44);
    /// Unsigned integers of 8 bytes.
    pub const U8: Self = Self(0o50);
    /// Unsigned integers of 1 byte.
    pub const U1: Self = Self(0o51);
    /// Unsigned integers of 2 bytes.
    pub const U2: Self = Self(0o52);
    /// Unsigned integers of 4 bytes.
    pub const U4: Self = Self(0o54);

    /// The format with this code, if the code has six bits.
    pub const fn from_code(code: u8) -> Option<Self> {
        if code < 64 { Some(Self(code)) } else { None }
    }

    /// The format that SML calls `name`, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        let mut upper = [0; 7];
        let upper = upper.get_mut(..name.len())?;
        upper
            .iter_mut()
            .zip(name.bytes())
            .for_each(|(to, from)| *to = from.to_ascii_uppercase());
        Some(match &*upper {
            b"L" => Self::L,
            b"B" => Self::B,
            b"BOOLEAN" => Self::BOOLEAN,
            b"A" => Self::A,
            b"J" => Self::J,
            b"C" => Self::C,
            b"I1" => Self::I1,
            b"I2" => Self::I2,
            b"I4" => Self::I4,
            b"I8" => Self::I8,
            b"U1" => Self::U1,
            b"U2" => Self::U2,
            b"U4" => Self::U4,
            b"U8" => Self::U8,
            b"F4" => Self::F4,
            b"F8" => Self::F8,
            _ => Self(NAMES.iter().position(|known| known.as_bytes() == upper)? as u8),
        })
    }

    /// The six-bit code.
    #[inline]
    pub const fn code(self) -> u8 {
        self.0
    }

    /// The name in SML.
    #[inline]
    pub const fn name(self) -> &'static str {
        NAMES[self.0 as usize & 63]
    }

    /// Bytes in one number; 1 for a format that holds no numbers.
    #[inline]
    pub const fn element_size(self) -> usize {
        match self {
            Self::I2 | Self::U2 => 2,
            Self::I4 | Self::U4 | Self::F4 => 4,
            Self::I8 | Self::U8 | Self::F8 => 8,
            _ => 1,
        }
    }

    /// Whether this is one of U1, U2, U4 and U8.
    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::U1 | Self::U2 | Self::U4 | Self::U8)
    }

    /// Whether this is one of the eight integer formats.
    pub const fn is_integer(self) -> bool {
        self.is_unsigned() || matches!(self, Self::I1 | Self::I2 | Self::I4 | Self::I8)
    }

    /// Whether this is F4 or F8.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F4 | Self::F8)
    }

    /// Whether this is A, J or format 22.
    pub const fn is_text(self) -> bool {
        matches!(self, Self::A | Self::J | Self::C)
    }

    /// The values that one element holds, for an integer format.
    #[inline]
    pub const fn range(self) -> Option<std::ops::RangeInclusive<i128>> {
        let bits = 8 * self.element_size();
        if self.is_unsigned() {
            Some(0..=(1 << bits) - 1)
        } else if self.is_integer() {
            Some(-(1 << (bits - 1))..=(1 << (bits - 1)) - 1)
        } else {
            None
        }
    }

    #[inline]
    pub(crate) const fn of_format_byte(byte: u8) -> Self {
        Self(byte >> 2)
    }

    #[inline]
    pub(crate) const fn format_byte(self, length_bytes: u8) -> u8 {
        self.0 << 2 | length_bytes
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
