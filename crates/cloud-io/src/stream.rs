//! The two ends of a conversion, which every format implements.

use tercet_cloud::{Batch, Blob, Error, ErrorKind, Event, Points, Result, Schema, WriteOptions};

/// The usual number of bytes in a batch: enough to hide the cost of a call, and still in cache.
const BATCH_BYTES: usize = 1 << 20;

/// One step through a cloud.
#[derive(Debug)]
pub enum Item<'a> {
    /// The next points.
    Points(Batch<'a>),
    /// A piece of a blob.
    Blob(Blob),
    /// The end of a frame.
    FrameEnd,
}

/// A cloud being read, a batch at a time.
pub trait Source: Send {
    /// What the points consist of.
    fn schema(&self) -> &Schema;

    /// The next item, or `None` after the last. A source that may be a pipe waits for no more
    /// than `wanted` points, though it may return more or fewer.
    fn next(&mut self, wanted: usize) -> Result<Option<Item<'_>>>;

    /// Like [`next`](Self::next), but appends the points to `points`, which follow the schema.
    fn append_to(&mut self, points: &mut Points) -> Result<Option<Event>> {
        let mut scratch = Points::new(self.schema());
        Ok(self.next(usize::MAX)?.map(|item| match item {
            Item::Points(batch) => {
                let batch = batch.to_columns(&mut scratch);
                points.extend_from(batch, 0..batch.len());
                Event::Points(batch.len())
            }
            Item::Blob(blob) => Event::Blob(blob),
            Item::FrameEnd => Event::FrameEnd,
        }))
    }

    /// How many points the file claims, for a progress bar.
    fn expected_points(&self) -> Option<u64> {
        None
    }

    /// The step that the coordinates were rounded to, if they were.
    fn precision(&self) -> Option<f64> {
        None
    }

    /// Asks for [`Batch::Records`], if the source can give either layout as cheaply.
    fn prefer_records(&mut self) {}

    /// What the user should know about the reading, once it is over.
    fn notes(&mut self) -> Vec<String> {
        Vec::new()
    }
}

/// How many points of `schema` to read at once when `wanted` are wanted.
pub(crate) fn batch_len(schema: &Schema, wanted: usize) -> usize {
    wanted.min(BATCH_BYTES / schema.point_size()).max(1)
}

/// Points in memory, then any blobs, as a [`Source`].
#[derive(Debug)]
pub struct Memory<'a> {
    schema: Schema,
    items: std::vec::IntoIter<Item<'a>>,
}

impl<'a> Memory<'a> {
    /// Checks that `points` follow `schema`.
    pub fn new(schema: Schema, points: impl Into<Batch<'a>>, blobs: Vec<Blob>) -> Result<Self> {
        let points = points.into();
        schema.validate()?;
        points.validate(&schema)?;
        let items: Vec<_> = [Item::Points(points)]
            .into_iter()
            .chain(blobs.into_iter().map(Item::Blob))
            .collect();
        Ok(Self {
            schema,
            items: items.into_iter(),
        })
    }
}

impl Source for Memory<'_> {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn next(&mut self, _: usize) -> Result<Option<Item<'_>>> {
        Ok(self.items.next())
    }
}

/// What a sink is told before its first point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setup<'a> {
    pub schema: &'a Schema,
    /// The step that the coordinates were rounded to, if they were.
    pub precision: Option<f64>,
    /// Whether the user accepts the loss of what the format cannot hold.
    pub accept_loss: bool,
    /// The `.sec` options; other formats use only `threads`.
    pub write: WriteOptions,
}

/// The error for something that the output cannot hold.
pub(crate) fn lossy(what: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Lossy,
        format!("{what}; choose another format, or accept the loss"),
    )
}

/// A cloud being written, a batch at a time.
pub(crate) trait Sink {
    fn write(&mut self, points: Batch) -> Result<()>;

    /// Takes a piece of a blob, and says whether the format has a place for it.
    fn write_blob(&mut self, _: &Blob) -> Result<bool> {
        Ok(false)
    }

    /// Passes on every point so far, if the format can be read while it is written.
    fn end_frame(&mut self) -> Result<()> {
        Ok(())
    }

    /// Whether [`Batch::Records`] is the cheaper layout to write.
    fn prefers_records(&self) -> bool {
        false
    }

    /// Completes the file, and returns what the user should know about it.
    fn finish(self: Box<Self>) -> Result<Vec<String>>;
}
