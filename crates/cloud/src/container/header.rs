//! The 84 bytes that open a file.

use super::bytes::{Fields, Put, checked, truncated};
use super::chunk::key;
use super::index::{Summary, TOC_ENTRY_BYTES};
use super::profile::Profile;
use crate::{Coordinates, Curve, Error, ErrorKind, Interval, Result, Role, Schema};

pub(crate) const HEADER_BYTES: usize = 84;
/// The bytes that every `.sec` file starts with.
pub const MAGIC: [u8; 4] = *b"SEC1";
const VERSION: [u16; 2] = [1, 0];

const LOSSLESS: u16 = 1;
const TENSORS: u16 = 1 << 1;
const RECIPROCAL: u16 = 1 << 2;
const HILBERT: u16 = 1 << 3;
const MORTON: u16 = 1 << 4;
const SCHEMA: u16 = 1 << 5;
const ANY_ORDER: u16 = 1 << 6;
const KNOWN_FLAGS: u16 = LOSSLESS | TENSORS | HILBERT | MORTON | SCHEMA | ANY_ORDER;

/// The `toc_offset` of a table that starts too far in for 32 bits.
const FAR_TOC: u32 = u32::MAX;

/// Floats are held as their bits, so that headers with NaN compare equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header {
    flags: u16,
    dimension: u8,
    bit_depth: u8,
    points: u64,
    chunks: u32,
    aabb: [[u64; 3]; 2],
    step: u32,
    toc_offset: u32,
}

impl Header {
    /// The header of a stream, which is written before anything is known about the points.
    pub fn stream(profile: &Profile) -> Self {
        let flag = |set: bool, flag: u16| if set { flag } else { 0 };
        let step = match profile.stored_coordinates() {
            Coordinates::Grid { scale, .. } => scale[0] as f32,
            Coordinates::F32 | Coordinates::F64 => 0.0,
        };
        let mut header = Self {
            flags: flag(profile.precision.is_none(), LOSSLESS)
                | flag(profile.schema.find_role(Role::Curvature).is_some(), TENSORS)
                | flag(profile.curve == Curve::Hilbert, HILBERT)
                | flag(profile.curve == Curve::Morton, MORTON)
                | flag(profile.any_order, ANY_ORDER),
            dimension: profile.dimension,
            bit_depth: 32,
            points: u64::MAX,
            chunks: u32::MAX,
            aabb: [[f64::NAN.to_bits(); 3]; 2],
            step: step.to_bits(),
            toc_offset: 0,
        };
        header.flags |= flag(header.bare_profile().ok().as_ref() != Some(profile), SCHEMA);
        header
    }

    /// The header of a finished file whose table of contents starts at `toc_offset`.
    pub fn complete(profile: &Profile, summary: &Summary, toc_offset: u64) -> Self {
        let bound = |pick: fn(Interval) -> f64| {
            summary.bounds.map(|range| {
                if range.is_empty() {
                    f64::NAN
                } else {
                    pick(range)
                }
                .to_bits()
            })
        };
        Self {
            bit_depth: summary.bit_depth,
            points: summary.points,
            chunks: summary.chunks,
            aabb: [bound(|range| range.min), bound(|range| range.max)],
            toc_offset: u32::try_from(toc_offset).unwrap_or(FAR_TOC),
            ..Self::stream(profile)
        }
    }

    pub fn has_schema(&self) -> bool {
        self.flags & SCHEMA != 0
    }

    pub fn has_toc(&self) -> bool {
        self.toc_offset != 0
    }

    pub fn points(&self) -> Option<u64> {
        Some(self.points).filter(|&points| points != u64::MAX)
    }

    pub fn chunks(&self) -> u32 {
        self.chunks
    }

    /// Where the table of contents starts, given that it ends a file of `size` bytes.
    pub fn find_toc(&self, size: u64) -> Result<u64> {
        let len = u64::from(self.chunks) * TOC_ENTRY_BYTES + 4;
        let end = u64::from(self.toc_offset).max(HEADER_BYTES as u64) + len;
        if size < end {
            let message = format!(
                "the file is cut short: {} bytes or more are missing",
                end - size
            );
            return Err(Error::new(ErrorKind::Truncated, message).at(size));
        }
        if size > end && self.toc_offset != FAR_TOC {
            return Err(Error::corrupt("more bytes follow the end of the cloud").at(end));
        }
        Ok(size - len)
    }

    /// What the header alone describes: bare geometry on a grid.
    pub fn bare_profile(&self) -> Result<Profile> {
        let step = f64::from(f32::from_bits(self.step));
        let profile = Profile {
            schema: Schema::new(
                Coordinates::Grid {
                    scale: [step; 3],
                    offset: [0.0; 3],
                },
                Vec::new(),
            ),
            curve: if self.flags & MORTON != 0 {
                Curve::Morton
            } else {
                Curve::Hilbert
            },
            dimension: self.dimension,
            any_order: self.flags & ANY_ORDER != 0,
            precision: (self.flags & LOSSLESS == 0).then_some(step),
            grid_origin: [0; 3],
        };
        profile
            .validate()
            .map_err(|error| Error::corrupt(error.message()))?;
        Ok(profile)
    }

    /// Fails unless this is the header of a file with these contents.
    pub fn confirm(&self, profile: &Profile, summary: &Summary, toc_offset: u64) -> Result<()> {
        let complete = Self::complete(profile, summary, toc_offset);
        let known_stream = Self {
            toc_offset: 0,
            ..complete
        };
        if [complete, known_stream, Self::stream(profile)].contains(self) {
            return Ok(());
        }
        Err(Error::corrupt("the header does not agree with the rest of the file").at(0))
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::from(MAGIC);
        bytes.put(VERSION);
        bytes.put(self.flags);
        bytes.put([self.dimension, self.bit_depth]);
        bytes.put(self.points);
        bytes.put(self.chunks);
        bytes.put(self.aabb);
        bytes.put([self.step, self.toc_offset]);
        bytes.put_checksum(0);
        bytes
    }

    /// Reads the header from the first `HEADER_BYTES` of a file, or all of a shorter one.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if !MAGIC.starts_with(&bytes[..bytes.len().min(4)]) {
            let found = bytes[..bytes.len().min(4)].escape_ascii();
            let message = format!("not a .sec file: it starts with \"{found}\", not \"SEC1\"");
            return Err(Error::new(ErrorKind::WrongFormat, message));
        }
        let bytes = bytes
            .get(..HEADER_BYTES)
            .ok_or_else(|| truncated("header"))?;
        let mut fields = Fields::new(&checked(bytes, "header")?[4..], "header");
        let [major, minor]: [u16; 2] = fields.get()?;
        if major != VERSION[0] {
            let message =
                format!("the file has version {major}.{minor}; this release reads version 1");
            return Err(Error::unsupported(message));
        }
        let flags: u16 = fields.get()?;
        if flags & RECIPROCAL != 0 {
            return Err(Error::unsupported("the reserved flag HasReciprocal is set"));
        }
        if flags & !KNOWN_FLAGS != 0 {
            let message = format!(
                "the header has the unknown flags {:#06x}",
                flags & !KNOWN_FLAGS
            );
            return Err(Error::unsupported(message));
        }
        Ok(Self {
            flags,
            dimension: fields.get()?,
            bit_depth: fields.get()?,
            points: fields.get()?,
            chunks: fields.get()?,
            aabb: fields.get()?,
            step: fields.get()?,
            toc_offset: fields.get()?,
        })
    }
}

/// The least of the four depths that holds the keys of a box of stored numbers.
pub(crate) fn bit_depth(stored: &[Interval; 3], coordinates: &Coordinates) -> u8 {
    let span =
        |range: &Interval| key(range.max, coordinates).saturating_sub(key(range.min, coordinates));
    let widest = stored
        .iter()
        .filter(|range| !range.is_empty())
        .map(span)
        .max()
        .unwrap_or(0);
    [10, 16, 21]
        .into_iter()
        .find(|depth| widest >> depth == 0)
        .unwrap_or(32)
}
