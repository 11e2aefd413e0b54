//! The file formats, and how a file's format is chosen.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use tercet_cloud::{Error, MAGIC, ReadOptions, Result};

use crate::input::InputFile;
use crate::output::Destination;
use crate::stream::{Setup, Sink, Source};
use crate::{las, sec};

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
}

/// Each format's name, which is also its extension.
const NAMES: &[(&str, Format)] = &[
    ("sec", Format::Sec),
    ("las", Format::Las),
    ("laz", Format::Laz),
];

/// The bytes that a format's files start with. One reader serves LAS and LAZ.
const SIGNATURES: &[(&[u8], Format)] = &[(&MAGIC, Format::Sec), (las::SIGNATURE, Format::Las)];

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
