use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::{Config, Error, Id, IdKind, IdSlice, Ids, Manifest, Result};

/// Rows are read, encoded and hashed in blocks that stay in the L2 cache.
const BLOCK_BYTES: usize = 128 << 10;

/// A SHA-256 digest, shown as lowercase hex.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes)
            .map_err(|_| Error::invalid("a digest is 64 hex characters"))?;
        Ok(Self(bytes))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Everything about a state but its ids and rows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Header {
    /// How the rows were encoded.
    pub config: Config,
    /// The type of the ids.
    pub id_kind: IdKind,
    /// How many rows there are.
    #[serde(rename = "n")]
    pub rows: u64,
    /// Identifies the config, ids and rows.
    pub content_digest: Digest,
    /// Identifies the content and the manifest.
    pub state_id: Digest,
    /// What the state's maker recorded.
    pub manifest: Manifest,
}

impl Header {
    /// Refuses a state whose rows or ids cannot be compared with this one's.
    pub fn check_compatible(&self, other: &Self) -> Result<()> {
        check_same_shape((self.config, self.id_kind), (other.config, other.id_kind))
    }

    /// Ranges that cover the rows in blocks of a good size to read.
    pub fn blocks(&self) -> impl Iterator<Item = Range<u64>> + Send + use<> {
        ranges(self.rows, block_rows(self.config) as u64)
    }

    pub(crate) fn row_bytes(&self) -> u64 {
        self.rows * self.config.bytes_per_vector() as u64
    }
}

pub(crate) fn check_same_shape(expected: (Config, IdKind), found: (Config, IdKind)) -> Result<()> {
    let message = if expected.0 != found.0 {
        format!("the configs differ: {} against {}", expected.0, found.0)
    } else if expected.1 != found.1 {
        format!("the id kinds differ: {} against {}", expected.1, found.1)
    } else {
        return Ok(());
    };
    Err(Error::incompatible(message))
}

/// The cap bounds a block's text ids, which may have 4096 bytes each.
pub(crate) fn block_rows(config: Config) -> usize {
    (BLOCK_BYTES / config.bytes_per_vector()).clamp(1, 1024)
}

pub(crate) fn ranges(total: u64, step: u64) -> impl Iterator<Item = Range<u64>> + Send {
    (0..total.div_ceil(step)).map(move |index| index * step..total.min((index + 1) * step))
}

/// A verified state that can be read in any order: an [`Encoding`](crate::Encoding) in memory or a
/// [`StateFile`](crate::StateFile).
///
/// Ranges count rows in id order, and must lie within the state. A state that is not in memory
/// reads into `buffer`.
pub trait State: Send + Sync {
    /// The config, size, manifest and digests.
    fn header(&self) -> &Header;

    /// The ids of the rows in `range`.
    fn read_ids<'a>(&'a self, range: Range<u64>, buffer: &'a mut Ids) -> Result<IdSlice<'a>>;

    /// The packed rows in `range`.
    fn read_rows<'a>(&'a self, range: Range<u64>, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]>;

    /// How many of the state's ids are below `id`.
    fn count_below(&self, id: Id<'_>) -> Result<u64> {
        let mut buffer = Ids::new(self.header().id_kind);
        let (mut low, mut high) = (0, self.header().rows);
        while low < high {
            let middle = low.midpoint(high);
            if self.read_ids(middle..middle + 1, &mut buffer)?.get(0) < id {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Ok(low)
    }
}
