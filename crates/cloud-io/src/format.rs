//! The file formats, and how a file's format is chosen.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use tercet_cloud::{Error, MAGIC, Result};

use crate::fields::Encoding;
use crate::input::InputFile;
use crate::output::Destination;
use crate::pcd::Data;
use crate::stream::{Opening, Setup, Sink, Source};
use crate::text::Dialect;
use crate::{e57, kitti, las, npy, pcd, ply, sec, text};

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
    /// Text, written with spaces.
    Xyz,
    /// Text, written with commas and a header.
    Csv,
    /// Text that starts with the number of points.
    Pts,
    /// A surveyor's list of point, northing, easting, elevation and description, which is only read.
    Pnezd,
    /// As [`Pnezd`](Self::Pnezd), with the easting before the northing.
    Penzd,
    /// NumPy's array file.
    Npy,
    /// Rows of four `f32`: x, y, z and intensity.
    Kitti,
    /// Rows of five `f32`: x, y, z, intensity and ring.
    Nuscenes,
    /// E57, which is only read.
    E57,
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
    ("xyz", Format::Xyz),
    ("csv", Format::Csv),
    ("pts", Format::Pts),
    ("pnezd", Format::Pnezd),
    ("penzd", Format::Penzd),
    ("npy", Format::Npy),
    ("kitti", Format::Kitti),
    ("nuscenes", Format::Nuscenes),
    ("e57", Format::E57),
];

/// Other endings of file names; the first that fits decides.
const ENDINGS: &[(&str, Format)] = &[
    (".txt", Format::Xyz),
    (".asc", Format::Xyz),
    (".tsv", Format::Csv),
    (".xyzrgb", Format::Xyz),
    (".xyzn", Format::Xyz),
    (".pcd.bin", Format::Nuscenes),
    (".bin", Format::Kitti),
];

/// The bytes that a format's files start with. One reader serves LAS and LAZ.
const SIGNATURES: &[(&[u8], Format)] = &[
    (&MAGIC, Format::Sec),
    (las::SIGNATURE, Format::Las),
    (b"ply\n", Format::Ply),
    (b"ply\r", Format::Ply),
    (b"# .PCD", Format::Pcd),
    (b"VERSION ", Format::Pcd),
    (tercet_files::npy::MAGIC, Format::Npy),
    (e57::SIGNATURE, Format::E57),
];

impl Format {
    /// How many bytes [`from_signature`](Self::from_signature) looks at.
    pub(crate) const SIGNATURE_BYTES: u64 = 8;

    /// The format that the extension of `path` stands for, in any letter case.
    pub fn from_extension(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let by_ending = ENDINGS.iter().find(|(ending, _)| name.ends_with(ending));
        by_ending
            .map(|&(_, format)| format)
            .or(path.extension()?.to_str()?.parse().ok())
    }

    /// Whether files that are no cloud, such as notes and lists, also have this format's extensions.
    pub(crate) fn has_common_extension(self) -> bool {
        matches!(self, Self::Xyz | Self::Csv | Self::Npy | Self::Kitti)
    }

    pub(crate) fn from_signature(start: &[u8]) -> Option<Self> {
        SIGNATURES
            .iter()
            .find(|(signature, _)| start.starts_with(signature))
            .map(|&(_, format)| format)
    }

    /// Every name, for messages.
    fn names() -> String {
        let names: Vec<_> = NAMES.iter().map(|&(name, _)| name).collect();
        names.join(", ")
    }

    /// What to say about a file whose format nothing tells.
    pub(crate) fn unknown() -> String {
        let names = Self::names();
        format!("its format is unknown; give it as the extension or an option, one of {names}")
    }

    pub(crate) fn open(self, file: InputFile, opening: Opening) -> Result<Box<dyn Source>> {
        match self {
            Self::Sec => sec::read(file, opening.read),
            Self::Las | Self::Laz => las::open(file, opening.read.threads),
            Self::Ply | Self::PlyAscii | Self::PlyBinary | Self::PlyBigEndian => ply::open(file),
            Self::Pcd | Self::PcdAscii | Self::PcdBinary | Self::PcdCompressed => {
                pcd::open(file, opening)
            }
            Self::Xyz => text::open(file, Dialect::Xyz, opening),
            Self::Csv => text::open(file, Dialect::Csv, opening),
            Self::Pts => text::open(file, Dialect::Pts, opening),
            Self::Pnezd => text::open(file, Dialect::Pnezd, opening),
            Self::Penzd => text::open(file, Dialect::Penzd, opening),
            Self::Npy => npy::open(file),
            Self::Kitti => kitti::open(file, kitti::KITTI),
            Self::Nuscenes => kitti::open(file, kitti::NUSCENES),
            Self::E57 => e57::open(file),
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
            Self::Xyz => text::create(output, setup, Dialect::Xyz),
            Self::Csv => text::create(output, setup, Dialect::Csv),
            Self::Pts => text::create(output, setup, Dialect::Pts),
            Self::Npy => npy::create(output, setup),
            Self::Kitti => kitti::create(output, setup, kitti::KITTI),
            Self::Nuscenes => kitti::create(output, setup, kitti::NUSCENES),
            Self::Pnezd | Self::Penzd | Self::E57 => Err(Error::unsupported(format!(
                "{self} is only read; choose another format, such as ply or csv"
            ))),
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
