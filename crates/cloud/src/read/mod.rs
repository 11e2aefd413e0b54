//! The three readers, and what they share.

mod indexed;
mod range;
mod request;
mod salvage;
mod scan;
mod sequential;
mod target;
mod window;

pub use indexed::IndexedReader;
pub use range::{Blocks, RangeSource};
pub use salvage::{Damage, Losses, Salvage};
pub use sequential::Reader;
pub use target::{Records, Target};

use crate::{Blob, Points, Profile, Query, Result, Schema};

/// What to read, and with how many threads. The default is everything, on the caller's thread.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// The points to read.
    pub query: Query,
    /// The columns to read besides the coordinates, in this order; all if `None`. The name of a
    /// bit field selects the column that holds it.
    pub columns: Option<Vec<String>>,
    /// The most threads to use, the caller's included.
    pub threads: usize,
}

/// One step through a cloud.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// This many points, at most a window, were appended to the target.
    Points(usize),
    /// A piece of a blob.
    Blob(Blob),
    /// The writer ended a frame here.
    FrameEnd,
}

/// What [`Reader`], [`IndexedReader`] and [`Salvage`] have in common.
pub trait Decode {
    /// The whole file's schema, and how the file was written.
    fn profile(&self) -> &Profile;

    /// The schema of the points that this reader yields, after the choice of columns.
    fn schema(&self) -> &Schema;

    /// Takes the next step, appending any points to `target` in their original order. Returns
    /// `None` at the end. A step that fails may leave rows of zeros in `target`.
    fn read(&mut self, target: &mut dyn Target) -> Result<Option<Event>>;

    /// Appends all remaining points to `target`, and returns the blobs, each in one piece.
    fn read_all(&mut self, target: &mut dyn Target) -> Result<Vec<Blob>> {
        let mut blobs: Vec<Blob> = Vec::new();
        while let Some(event) = self.read(target)? {
            match (event, blobs.last_mut()) {
                (Event::Blob(piece), Some(blob)) if blob.name == piece.name => {
                    blob.bytes.extend(piece.bytes)
                }
                (Event::Blob(piece), _) => blobs.push(piece),
                _ => {}
            }
        }
        Ok(blobs)
    }
}

/// Decodes a whole file in memory, or the part of it that `options` ask for.
///
/// A few kilobytes may stand for gigabytes of equal points. For a file from a stranger, check
/// [`IndexedReader::summary`] first, or take one [`Decode::read`] at a time.
pub fn decode(file: &[u8], options: &ReadOptions) -> Result<(Schema, Points)> {
    fn collect(mut reader: impl Decode) -> Result<(Schema, Points)> {
        let mut points = Points::new(reader.schema());
        while reader.read(&mut points)?.is_some() {}
        Ok((reader.schema().clone(), points))
    }
    if options.query.is_everything() {
        return collect(Reader::new(file, options)?);
    }
    let mut reader = IndexedReader::open(std::io::Cursor::new(file), options)?;
    reader.skip_blobs();
    collect(reader)
}
