#![doc = include_str!("../README.md")]

mod codec;
mod container;
pub mod curvature;
mod curve;
mod error;
mod extent;
mod level;
pub mod parallel;
mod plan;
mod points;
mod positions;
mod precision;
mod query;
mod read;
mod records;
mod region;
mod schema;
mod unpack;
mod values;
mod write;

pub use container::blob::Blob;
pub use container::header::MAGIC;
pub use container::index::{ChunkInfo, Summary};
pub use container::profile::Profile;
pub use error::{Error, ErrorKind, Result};
pub use extent::{Bounds, Interval};
pub use level::hold_simd;
pub use points::Points;
pub use positions::Run;
pub use query::Query;
pub use read::{
    Blocks, Damage, Decode, Event, IndexedReader, Losses, RangeSource, ReadOptions, Reader,
    Records, Salvage, Target, decode,
};
pub use records::Batch;
pub use region::Region;
pub use schema::{BitField, Column, Coordinates, Curve, Origin, Role, Scaling, Schema};
pub use values::{Scalar, Type, Values};
pub use write::{WriteOptions, Writer, encode};

/// The most points that a chunk may hold.
pub const MAX_CHUNK_POINTS: usize = 1 << 16;
/// The most points that a window may hold.
pub const MAX_WINDOW_POINTS: usize = 1 << 24;
/// The most bytes that a window's points may take, uncompressed.
pub const MAX_WINDOW_BYTES: usize = 256 << 20;
/// The most bytes that a window's chunks may take in a file, and likewise any other chunk.
const MAX_STORED_BYTES: u64 = 1 << 30;
/// The most columns that a schema may have, besides the coordinates.
pub const MAX_COLUMNS: usize = 1024;
