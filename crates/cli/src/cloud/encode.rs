//! `tercet cloud encode`.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use tercet_cloud::curvature::DEFAULT_NEIGHBOURS;
use tercet_cloud::{Curve, WriteOptions};
use tercet_cloud_io::{Format, Input, Job};

use super::job;
use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    /// Clouds, folders of them, URLs, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The .sec file for all the points; a folder/ for one file per input; or - for the streaming form
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,

    /// The inputs' format [default: from their first bytes or extension]
    #[arg(long, value_name = "FORMAT")]
    from: Option<Format>,

    /// Give up the order of the points for a smaller file
    #[arg(long)]
    any_order: bool,

    /// Keep each coordinate only to within half of STEP
    #[arg(long, value_name = "STEP", allow_negative_numbers = true)]
    precision: Option<f64>,

    /// Store each point's curvature tensor, the covariance of its K nearest neighbours [default: 16]
    #[arg(long, value_name = "K")]
    curvature: Option<Option<usize>>,

    /// Use simpler models: a larger file that is quicker to write and read
    #[arg(long)]
    fast: bool,

    /// The curve that groups points into chunks
    #[arg(long, value_enum, default_value = "hilbert", ignore_case = true)]
    curve: CurveName,

    /// 4 makes time part of the curve, for data that is queried by time as much as by place
    #[arg(long, value_name = "3|4", default_value_t = WriteOptions::default().dimension)]
    dimension: u8,

    /// Points in a chunk, the unit that a query reads
    #[arg(long, value_name = "POINTS", default_value_t = WriteOptions::default().chunk_points)]
    chunk: usize,

    /// Points held in memory at once, when encoding and when decoding
    #[arg(long, value_name = "POINTS", default_value_t = WriteOptions::default().window_points)]
    window: usize,

    /// End a frame, and flush it to the receiver, after every so many points
    #[arg(long, value_name = "POINTS")]
    frame: Option<NonZeroUsize>,

    /// Leave out columns of words, and merge tiles even if their grids or reference systems differ
    #[arg(long)]
    accept_loss: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum CurveName {
    Hilbert,
    Morton,
}

impl Arguments {
    fn encode(&self, inputs: Vec<Input>, output: &Path, threads: usize) -> Result<()> {
        let mut settings = Job::with_threads(threads);
        settings.write = WriteOptions {
            any_order: self.any_order,
            precision: self.precision,
            curve: match self.curve {
                CurveName::Hilbert => Curve::Hilbert,
                CurveName::Morton => Curve::Morton,
            },
            dimension: self.dimension,
            fast: self.fast,
            chunk_points: self.chunk,
            window_points: self.window,
            threads,
        };
        settings.curvature = self
            .curvature
            .map(|count| count.unwrap_or(DEFAULT_NEIGHBOURS));
        settings.frame_points = self.frame;
        settings.accept_loss = self.accept_loss;
        let inputs = inputs.into_iter().map(|input| input.with_format(self.from));
        job::run(settings, output, Some(Format::Sec), |job, output| {
            job.convert(inputs, output)
        })
    }
}

pub fn run(arguments: Arguments, threads: usize) -> Result<()> {
    let (inputs, output) = (
        job::inputs(&arguments.inputs, |format| format != Format::Sec)?,
        &arguments.output,
    );
    if output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator) {
        return encode_each(&arguments, inputs, threads);
    }
    if let Some(format) = Format::from_extension(output).filter(|&format| format != Format::Sec) {
        bail!(
            "{}: encode writes .sec; use decode to write {format}",
            output.display()
        );
    }
    arguments.encode(inputs, output, threads)
}

/// One bad tile does not keep the others from being encoded.
fn encode_each(arguments: &Arguments, inputs: Vec<Input>, threads: usize) -> Result<()> {
    let (folder, mut sources, mut outputs) = (&arguments.output, HashMap::new(), Vec::new());
    for input in &inputs {
        let name = input.as_path().and_then(Path::file_name);
        let name =
            name.with_context(|| format!("{} has no name to give its .sec file", input.name()))?;
        let output = folder.join(name).with_extension("sec");
        if let Some(other) = sources.insert(output.clone(), input.name()) {
            bail!(
                "{other} and {} would both become {}",
                input.name(),
                output.display()
            );
        }
        outputs.push(output);
    }
    std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
    let outcomes = inputs
        .into_iter()
        .zip(&outputs)
        .map(|(input, output)| arguments.encode(vec![input], output, threads));
    match outcomes
        .filter_map(Result::err)
        .inspect(|error| terminal::note(format_args!("error: {error:#}")))
        .count()
    {
        0 => Ok(()),
        failed => bail!("{failed} of {} inputs could not be encoded", outputs.len()),
    }
}
