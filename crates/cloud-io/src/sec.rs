//! `.sec` as a source and a sink.

use std::io::{BufReader, Write};

use tercet_cloud::{
    Batch, Blob, Decode, Event, IndexedReader, Points, RangeSource, ReadOptions, Reader, Records,
    Result, Schema, Writer,
};

use crate::input::InputFile;
use crate::output::Destination;
use crate::stream::{Item, Setup, Sink, Source};

pub(crate) fn is_selective(options: &ReadOptions) -> bool {
    !options.query.is_everything() || options.columns.is_some()
}

/// Reads front to back, which checks every byte, unless the index can spare some.
pub(crate) fn read(file: InputFile, options: &ReadOptions) -> Result<Box<dyn Source>> {
    if (file.is_seekable() || file.is_remote()) && !options.query.is_everything() {
        return read_indexed(file.into_ranges()?, options);
    }
    let reader = Reader::new(BufReader::new(file), options)?;
    let expected = reader
        .announced_points()
        .filter(|_| options.query.is_everything());
    Ok(Box::new(SecSource::new(reader, expected)))
}

pub(crate) fn read_indexed(
    ranges: impl RangeSource + Send + 'static,
    options: &ReadOptions,
) -> Result<Box<dyn Source>> {
    let reader = IndexedReader::open(ranges, options)?;
    let may_match = reader
        .chunks()
        .iter()
        .filter(|chunk| reader.may_match(chunk));
    let at_most = may_match.map(|chunk| u64::from(chunk.points)).sum();
    Ok(Box::new(SecSource::new(reader, Some(at_most))))
}

pub(crate) struct SecSource<D> {
    reader: D,
    pub schema: Schema,
    expected: Option<u64>,
    window: Window,
}

enum Window {
    Columns(Points),
    Records(Records),
}

impl<D: Decode> SecSource<D> {
    pub fn new(reader: D, expected: Option<u64>) -> Self {
        let schema = reader.schema().clone();
        Self {
            window: Window::Columns(Points::new(&schema)),
            schema,
            expected,
            reader,
        }
    }
}

impl<D: Decode + Send> Source for SecSource<D> {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn next(&mut self, _: usize) -> Result<Option<Item<'_>>> {
        let (event, batch) = match &mut self.window {
            Window::Columns(points) => {
                points.clear();
                (self.reader.read(points)?, Batch::Columns(points))
            }
            Window::Records(records) => {
                records.clear();
                (
                    self.reader.read(records)?,
                    Batch::Records(records.as_bytes()),
                )
            }
        };
        Ok(event.map(|event| match event {
            Event::Points(_) => Item::Points(batch),
            Event::Blob(blob) => Item::Blob(blob),
            Event::FrameEnd => Item::FrameEnd,
        }))
    }

    fn append_to(&mut self, points: &mut Points) -> Result<Option<Event>> {
        self.reader.read(points)
    }

    fn expected_points(&self) -> Option<u64> {
        self.expected
    }

    fn precision(&self) -> Option<f64> {
        self.reader.profile().precision
    }

    fn prefer_records(&mut self) {
        self.window = Window::Records(Records::new(&self.schema));
    }
}

pub(crate) fn create<'a>(output: &'a mut Destination, setup: Setup) -> Result<Box<dyn Sink + 'a>> {
    let start = if output.is_seekable() {
        Writer::indexed
    } else {
        Writer::stream
    };
    Ok(Box::new(start(output, setup.schema.clone(), setup.write)?))
}

impl<W: Write> Sink for Writer<W> {
    fn write(&mut self, points: Batch) -> Result<()> {
        Writer::write(self, points)
    }

    fn write_last(&mut self, points: Batch) -> Result<()> {
        self.write_now(points)
    }

    fn write_blob(&mut self, blob: &Blob) -> Result<bool> {
        Writer::write_blob(self, blob).map(|()| true)
    }

    fn end_frame(&mut self) -> Result<()> {
        Writer::end_frame(self)
    }

    fn prefers_records(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>) -> Result<Vec<String>> {
        Writer::finish(*self).map(|_| Vec::new())
    }
}
