//! The two ends of a conversion, which every format implements.

use tercet_cloud::{Batch, Blob, Event, Points, ReadOptions, Result, Schema, WriteOptions};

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

impl Item<'_> {
    /// `take` is given any points, and counts them.
    fn into_event(self, take: impl FnOnce(Batch) -> usize) -> Event {
        match self {
            Self::Points(batch) => Event::Points(take(batch)),
            Self::Blob(blob) => Event::Blob(blob),
            Self::FrameEnd => Event::FrameEnd,
        }
    }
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
        let item = self.next(usize::MAX)?;
        Ok(item.map(|item| {
            item.into_event(|batch| {
                let batch = batch.to_columns(&mut scratch);
                points.extend_from(batch, 0..batch.len());
                batch.len()
            })
        }))
    }

    /// Whether the file holds [`Batch::Records`], which makes
    /// [`append_records`](Self::append_records) quicker than [`append_to`](Self::append_to).
    fn has_records(&self) -> bool {
        false
    }

    /// Like [`next`](Self::next), but appends the points to `records`.
    fn append_records(&mut self, records: &mut Vec<u8>) -> Result<Option<Event>> {
        copy_records(self, records)
    }

    /// How many points the file claims, which may be far too many, but not too few.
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

/// [`Source::append_records`] by way of [`Source::next`].
pub(crate) fn copy_records(
    source: &mut (impl Source + ?Sized),
    records: &mut Vec<u8>,
) -> Result<Option<Event>> {
    let size = source.schema().point_size();
    let item = source.next(usize::MAX)?;
    Ok(item.map(|item| {
        item.into_event(|batch| {
            let before = records.len();
            records.extend_from_slice(batch.to_records(&mut Vec::new()));
            (records.len() - before) / size
        })
    }))
}

/// What a format is told when it starts reading.
pub(crate) struct Opening<'a> {
    pub read: &'a ReadOptions,
    /// Whether the user accepts the loss of what a cloud cannot hold.
    pub accept_loss: bool,
    /// For a format that has to read ahead: it is told the points so far, and may cancel.
    pub progress: &'a mut dyn FnMut(u64) -> Result<()>,
}

/// How many points of `schema` to read at once when `wanted` are wanted.
pub(crate) fn batch_len(schema: &Schema, wanted: usize) -> usize {
    wanted.min(BATCH_BYTES / schema.point_size()).max(1)
}

/// Points in memory, then any blobs, as a [`Source`].
#[derive(Debug)]
pub struct Memory<'a> {
    schema: Schema,
    count: u64,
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
            count: points.count(&schema) as u64,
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

    fn expected_points(&self) -> Option<u64> {
        Some(self.count)
    }
}

/// What a sink is told before its first point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setup<'a> {
    pub schema: &'a Schema,
    /// The step that the coordinates were rounded to, if they were.
    pub precision: Option<f64>,
    /// As [`Source::expected_points`].
    pub expected: Option<u64>,
    /// Whether the user accepts the loss of what the format cannot hold.
    pub accept_loss: bool,
    /// The `.sec` options; other formats use only `threads`.
    pub write: WriteOptions,
}

/// A cloud being written, a batch at a time.
pub(crate) trait Sink {
    fn write(&mut self, points: Batch) -> Result<()>;

    /// As [`write`](Self::write), for points that no others follow.
    fn write_last(&mut self, points: Batch) -> Result<()> {
        self.write(points)
    }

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
