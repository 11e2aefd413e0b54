//! The `.sec` point cloud format: lossless, compact, fast and queryable by region.

#[allow(dead_code)]
mod codec;
#[allow(dead_code)]
mod curve;
mod error;
#[allow(dead_code)]
mod plan;
mod points;
#[allow(dead_code)]
mod positions;
mod schema;
mod values;

pub use error::{Error, ErrorKind, Result};
pub use points::Points;
pub use schema::{BitField, Column, Coordinates, Curve, Origin, Role, Scaling, Schema};
pub use values::{Bits, BitsMut, Scalar, Type, Values};

/// The most points that a chunk may hold.
pub const MAX_CHUNK_POINTS: usize = 1 << 16;
/// The most points that a window may hold.
pub const MAX_WINDOW_POINTS: usize = 1 << 24;
/// The most columns that a schema may have, besides the coordinates.
pub const MAX_COLUMNS: usize = 1024;
