//! Whole jobs: clouds in, one cloud out.

use std::num::NonZeroUsize;

use tercet_cloud::{
    Batch, Decode, Error, Losses, ReadOptions, Records, Result, Role, Salvage, Schema, WriteOptions,
};

use crate::curvature::Derived;
use crate::fields::PADDING;
use crate::input::Lent;
use crate::merge::Merge;
use crate::sec::SecSource;
use crate::stream::{Item, Setup, Sink, Source, lossy};
use crate::{Format, Input, Output};

const MAX_BLOB_NOTES: usize = 20;

/// How far a job is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The points written so far.
    pub points: u64,
    /// About how many there will be, if that is known.
    pub expected: Option<u64>,
}

/// What a job did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// The number of points written.
    pub points: u64,
    /// What the user should know, such as what was left out. One sentence each.
    pub notes: Vec<String>,
}

/// Converts, queries or salvages clouds, streaming. The default loses nothing and uses one thread.
#[derive(Default)]
pub struct Job<'a> {
    /// The points and columns to take from `.sec` inputs, and the threads for reading.
    pub read: ReadOptions,
    /// How a `.sec` output is stored, and the threads for writing.
    pub write: WriteOptions,
    /// Write the output even if its format cannot hold a column or the precision.
    pub accept_loss: bool,
    /// Estimate the curvature tensor from this many neighbours, and store it.
    pub curvature: Option<usize>,
    /// Write normals and curvature, from the stored tensor, as `nx`, `ny`, `nz` and `curvature`.
    pub normals: bool,
    /// Write the stored tensor even to a format other than `.sec`. Otherwise a cloud that came
    /// from a file goes back without it, as it was.
    pub tensor: bool,
    /// End a frame after every so many points.
    pub frame_points: Option<NonZeroUsize>,
    /// Called after each batch. An error from it cancels the job and leaves no output file.
    pub progress: Option<&'a mut dyn FnMut(Progress) -> Result<()>>,
}

impl Job<'_> {
    /// The default job on `threads` threads.
    pub fn with_threads(threads: usize) -> Self {
        let mut job = Self::default();
        (job.read.threads, job.write.threads) = (threads, threads);
        job
    }

    /// Writes the points of `inputs`, one after another, to `output`.
    ///
    /// Several inputs must have the same columns. The first that has points gives the result its
    /// header and its grid.
    pub fn convert(
        &mut self,
        inputs: impl IntoIterator<Item = Input>,
        output: Output,
    ) -> Result<Report> {
        let mut inputs: Vec<Input> = inputs.into_iter().collect();
        output.refuse_overwriting(inputs.iter().filter_map(Input::as_path))?;
        if let [input] = &mut inputs[..] {
            return input.named(|input| self.write(&mut *input.open(&self.read)?, output));
        }
        self.write(
            &mut Merge::open(inputs, self.read.clone(), self.accept_loss)?,
            output,
        )
    }

    /// Writes every intact chunk of the damaged `.sec` file `input` to `output`.
    pub fn salvage(&mut self, mut input: Input, output: Output) -> Result<(Report, Losses)> {
        output.refuse_overwriting(input.as_path().into_iter())?;
        input.named(|input| {
            let mut ranges = input.ranges()?;
            // A first pass finds the losses: if no point is lost, the source's header still holds.
            let mut survey = Salvage::open(Lent(&mut ranges), self.read.threads)?;
            let mut window = Records::new(survey.schema());
            while survey.read(&mut window)?.is_some() {
                window.clear();
                self.report_progress(0, None)?;
            }
            drop(window);
            let (whole, losses) = (survey.profile().schema.clone(), survey.into_losses());
            let mut source = SecSource::new(
                Salvage::open(ranges, self.read.threads)?,
                Some(losses.recovered_points),
            );
            if losses.is_complete() {
                source.schema = whole;
            }
            Ok((self.write(&mut source, output)?, losses))
        })
    }

    /// Writes `source` to `output`. A stream with no format of its own takes that of the file
    /// that the cloud first came from.
    pub fn write(&mut self, source: &mut dyn Source, output: Output) -> Result<Report> {
        let threads = self.write.threads;
        match self.curvature {
            None => self.interpret_tensor(source, output),
            Some(count) => {
                let mut source =
                    Derived::with_tensor(source, count, threads, || self.report_progress(0, None))?;
                self.interpret_tensor(&mut source, output)
            }
        }
    }

    fn interpret_tensor(&mut self, source: &mut dyn Source, output: Output) -> Result<Report> {
        let has_tensor = source.schema().find_role(Role::Curvature).is_some();
        let is_foreign = output.format() != Some(Format::Sec);
        if !(self.normals || self.tensor || has_tensor && is_foreign) {
            return self.copy(source, output);
        }
        let is_own = source.schema().origin.is_none() || self.read.columns.is_some();
        let keeps_tensor = self.tensor || is_own && !self.normals;
        self.copy(
            &mut Derived::from_tensor(source, keeps_tensor, self.normals, self.write.threads)?,
            output,
        )
    }

    fn copy(&mut self, source: &mut dyn Source, output: Output) -> Result<Report> {
        let name = output.name().to_owned();
        let blame = |error: Error| error.in_file(&name);
        let schema = source.schema().clone();
        let usual = schema
            .origin
            .as_ref()
            .and_then(|origin| origin.format.parse().ok());
        let (format, mut destination) = output.create(usual).map_err(blame)?;
        let setup = Setup {
            schema: &schema,
            precision: source.precision(),
            accept_loss: self.accept_loss,
            write: self.write,
        };
        let mut sink = format.create(&mut destination, setup).map_err(blame)?;
        if sink.prefers_records() || self.frame_points.is_some() {
            source.prefer_records();
        }
        let (mut report, expected) = (Report::default(), source.expected_points());
        while let Some(item) = source.next(self.rest_of_frame(report.points))? {
            match item {
                Item::Points(batch) => self
                    .write_points(batch, &schema, &mut *sink, &mut report.points)
                    .map_err(blame)?,
                Item::FrameEnd => sink.end_frame().map_err(blame)?,
                Item::Blob(blob) if sink.write_blob(&blob).map_err(blame)? => {}
                Item::Blob(blob) if blob.name == PADDING => {}
                Item::Blob(blob) => {
                    let note = format!("{format} has no place for {}", blob.name);
                    if blob.by_row && !self.accept_loss {
                        return Err(blame(lossy(note)));
                    } else if report.notes.len() < MAX_BLOB_NOTES && !report.notes.contains(&note) {
                        report.notes.push(note);
                    }
                }
            }
            self.report_progress(report.points, expected)?;
        }
        report.notes.extend(source.notes());
        report.notes.extend(sink.finish().map_err(blame)?);
        destination.commit().map_err(blame)?;
        Ok(report)
    }

    fn rest_of_frame(&self, written: u64) -> usize {
        self.frame_points.map_or(usize::MAX, |len| {
            len.get() - (written % len.get() as u64) as usize
        })
    }

    fn write_points(
        &self,
        batch: Batch,
        schema: &Schema,
        sink: &mut dyn Sink,
        written: &mut u64,
    ) -> Result<()> {
        if batch.count(schema) < self.rest_of_frame(*written) {
            *written += batch.count(schema) as u64;
            return sink.write(batch);
        }
        let (mut scratch, size) = (Vec::new(), schema.point_size());
        let mut records = batch.to_records(&mut scratch);
        while let Some(frame) =
            records.split_off(..self.rest_of_frame(*written).saturating_mul(size))
        {
            *written += (frame.len() / size) as u64;
            sink.write(Batch::Records(frame))?;
            sink.end_frame()?;
        }
        *written += (records.len() / size) as u64;
        sink.write(Batch::Records(records))
    }

    fn report_progress(&mut self, points: u64, expected: Option<u64>) -> Result<()> {
        self.progress
            .as_mut()
            .map_or(Ok(()), |progress| progress(Progress { points, expected }))
    }
}
