//! The file formats, and how a file's format is chosen.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use tercet_cloud::{Error, MAGIC, ReadOptions, Result};

use crate::fields::Encoding;
use crate::input::InputFile;
use crate::output::Destination;
use crate::pcd::Data;
use crate::stream::{Setup, Sink, Source};
use crate::{las, pcd, ply, sec};

/// A point cloud file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Tercet's own.
    Sec,
    /// LAS 1.0 to 1.5.
    Las,
    /// LAS compressed by LASzip, including COPC when read.
    Laz,
    /// PLY: written as the PLY file that the cloud came from, or else little-endian.
    Ply,
    /// PLY, written as text.
    PlyAscii,
    /// PLY, written little-endian.
    PlyBinary,
    /// PLY, written big-endian.
    PlyBigEndian,
    /// PCD: written as the PCD file that the cloud came from, or else as `binary`.
    Pcd,
    /// PCD, written as `ascii`.
    PcdAscii,
    /// PCD, written as `binary`.
    PcdBinary,
    /// PCD, written as `binary_compressed`.
    PcdCompressed,
}

/// Each format's name, which is also its extension.
const NAMES: &[(&str, Format)] = &[
    ("sec", Format::Sec),
    ("las", Format::Las),
    ("laz", Format::Laz),
    ("ply", Format::Ply),
    ("ply-ascii", Format::PlyAscii),
    ("ply-binary", Format::PlyBinary),
    ("ply-big-endian", Format::PlyBigEndian),
    ("pcd", Format::Pcd),
    ("pcd-ascii", Format::PcdAscii),
    ("pcd-binary", Format::PcdBinary),
    ("pcd-compressed", Format::PcdCompressed),
];

/// The bytes that a format's files start with. One reader serves LAS and LAZ.
const SIGNATURES: &[(&[u8], Format)] = &[
    (&MAGIC, Format::Sec),
    (las::SIGNATURE, Format::Las),
    (b"ply\n", Format::Ply),
    (b"ply\r", Format::Ply),
    (b"# .PCD", Format::Pcd),
    (b"VERSION ", Format::Pcd),
];

impl Format {
    /// How many bytes [`from_signature`](Self::from_signature) looks at.
    pub(crate) const SIGNATURE_BYTES: u64 = 8;

    /// The format that the extension of `path` stands for, in any letter case.
    pub fn from_extension(path: &Path) -> Option<Self> {
        path.extension()?.to_str()?.parse().ok()
    }

    pub(crate) fn from_signature(start: &[u8]) -> Option<Self> {
        SIGNATURES
            .iter()
            .find(|(signature, _)| start.starts_with(signature))
            .map(|&(_, format)| format)
    }

    /// Every name, for messages.
    pub(crate) fn names() -> String {
        NAMES
            .iter()
            .map(|&(name, _)| name)
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub(crate) fn open(self, file: InputFile, options: &ReadOptions) -> Result<Box<dyn Source>> {
        match self {
            Self::Sec => sec::read(file, options),
            Self::Las | Self::Laz => las::open(file, options.threads),
            Self::Ply | Self::PlyAscii | Self::PlyBinary | Self::PlyBigEndian => ply::open(file),
            Self::Pcd | Self::PcdAscii | Self::PcdBinary | Self::PcdCompressed => pcd::open(file),
        }
    }

    pub(crate) fn create<'a>(
        self,
        output: &'a mut Destination,
        setup: Setup,
    ) -> Result<Box<dyn Sink + 'a>> {
        match self {
            Self::Sec => sec::create(output, setup),
            Self::Las => las::create(output, setup, false),
            Self::Laz => las::create(output, setup, true),
            Self::Ply => ply::create(output, setup, None),
            Self::PlyAscii => ply::create(output, setup, Some(Encoding::Ascii)),
            Self::PlyBinary => ply::create(output, setup, Some(Encoding::LittleEndian)),
            Self::PlyBigEndian => ply::create(output, setup, Some(Encoding::BigEndian)),
            Self::Pcd => pcd::create(output, setup, None),
            Self::PcdAscii => pcd::create(output, setup, Some(Data::Ascii)),
            Self::PcdBinary => pcd::create(output, setup, Some(Data::Binary)),
            Self::PcdCompressed => pcd::create(output, setup, Some(Data::Compressed)),
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = NAMES
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        let unknown = || {
            Error::invalid(format!(
                "{name:?} is not one of the formats {}",
                Self::names()
            ))
        };
        found.map(|&(_, format)| format).ok_or_else(unknown)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(
            NAMES
                .iter()
                .find(|(_, format)| format == self)
                .map_or("", |&(name, _)| name),
        )
    }
}
