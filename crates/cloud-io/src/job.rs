//! Whole jobs: clouds in, one cloud out.

use std::num::NonZeroUsize;

use tercet_cloud::{
    Batch, Decode, Error, Losses, ReadOptions, Records, Result, Role, Salvage, WriteOptions,
};

use crate::curvature::Derived;
use crate::fields::PADDING;
use crate::input::Lent;
use crate::merge::Merge;
use crate::notes::lossy;
use crate::sec::SecSource;
use crate::stream::{Item, Opening, Setup, Sink, Source};
use crate::{Format, Input, Output};

const MAX_BLOB_NOTES: usize = 20;

/// How far a job is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The points written so far, or those read in a first pass over the input.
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
#[derive(Clone, Default)]
pub struct Job<'a> {
    /// The points and columns to take from `.sec` inputs, and the threads for reading.
    pub read: ReadOptions,
    /// How a `.sec` output is stored, and the threads for writing.
    pub write: WriteOptions,
    /// Go on even if a column of text holds words, tiles differ in grid or reference system, or the
    /// output's format cannot hold a column or the precision.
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
    pub progress: Option<&'a (dyn Fn(Progress) -> Result<()> + Sync)>,
}

impl Job<'_> {
    /// The default job on `threads` threads.
    pub fn with_threads(threads: usize) -> Self {
        let mut job = Self::default();
        (job.read.threads, job.write.threads) = (threads, threads);
        job
    }

    /// Starts reading `input`. Text may have to be read through first, to learn its types.
    pub fn open(&self, input: &mut Input) -> Result<Box<dyn Source>> {
        input.open_with(Opening {
            read: &self.read,
            accept_loss: self.accept_loss,
            progress: &mut |points| self.report_progress(points, None),
        })
    }

    /// Writes the points of `inputs`, one after another, to `output`.
    ///
    /// Several inputs must have the same columns. The first that has points gives the result its
    /// header, its grid and its types.
    pub fn convert(
        &self,
        inputs: impl IntoIterator<Item = Input>,
        output: Output,
    ) -> Result<Report> {
        let mut inputs: Vec<Input> = inputs.into_iter().collect();
        output.refuse_overwriting(inputs.iter().filter_map(Input::as_path))?;
        if let [input] = &mut inputs[..] {
            return input.named(|input| self.write(&mut *self.open(input)?, output));
        }
        self.write(&mut Merge::open(inputs, self)?, output)
    }

    /// Writes every intact chunk of the damaged `.sec` file `input` to `output`.
    pub fn salvage(&self, mut input: Input, output: Output) -> Result<(Report, Losses)> {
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
    pub fn write(&self, source: &mut dyn Source, output: Output) -> Result<Report> {
        let threads = self.write.threads;
        match self.curvature {
            None => self.interpret_tensor(source, output),
            Some(count) => {
                let progress = |points| self.report_progress(points, None);
                let mut source = Derived::with_tensor(source, count, threads, progress)?;
                self.interpret_tensor(&mut source, output)
            }
        }
    }

    fn interpret_tensor(&self, source: &mut dyn Source, output: Output) -> Result<Report> {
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

    fn copy(&self, source: &mut dyn Source, output: Output) -> Result<Report> {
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
            expected: source.expected_points(),
            accept_loss: self.accept_loss,
            write: self.write,
        };
        let mut sink = format.create(&mut destination, setup).map_err(blame)?;
        if sink.prefers_records() || self.frame_points.is_some() {
            source.prefer_records();
        }
        let (mut report, expected) = (Report::default(), setup.expected);
        while let Some(item) = source.next(self.rest_of_frame(report.points))? {
            match item {
                Item::Points(batch) => {
                    let (before, count) = (report.points, batch.count(&schema));
                    report.points += count as u64;
                    let written = if count >= self.rest_of_frame(before) {
                        self.write_frames(batch, schema.point_size(), &mut *sink, before)
                    } else if expected == Some(report.points) {
                        sink.write_last(batch)
                    } else {
                        sink.write(batch)
                    };
                    written.map_err(blame)?;
                }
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

    /// Writes records of `size` bytes after `written` others, and ends each frame that they fill.
    fn write_frames(
        &self,
        batch: Batch,
        size: usize,
        sink: &mut dyn Sink,
        mut written: u64,
    ) -> Result<()> {
        let mut scratch = Vec::new();
        let mut records = batch.to_records(&mut scratch);
        while let Some(frame) =
            records.split_off(..self.rest_of_frame(written).saturating_mul(size))
        {
            written += (frame.len() / size) as u64;
            sink.write(Batch::Records(frame))?;
            sink.end_frame()?;
        }
        sink.write(Batch::Records(records))
    }

    fn report_progress(&self, points: u64, expected: Option<u64>) -> Result<()> {
        self.progress
            .map_or(Ok(()), |progress| progress(Progress { points, expected }))
    }
}
