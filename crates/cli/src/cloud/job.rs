//! What the verbs share: naming inputs and outputs, and running a job with progress and notes.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use indicatif::HumanCount;
use tercet_cloud::ErrorKind;
use tercet_cloud_io::{Format, Input, Job, Output, Progress, Report};

use crate::{files, terminal};

pub fn input(path: &Path) -> Input {
    if files::is_standard(path) {
        return Input::stream(files::input_name(path), io::stdin());
    }
    Input::locate(path)
}

/// The inputs at `paths`, with each folder replaced by its files of a `wanted` format.
pub fn inputs(paths: &[PathBuf], wanted: fn(Format) -> bool) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in paths {
        if path.is_dir() {
            inputs.extend(Input::folder(path, wanted)?);
        } else {
            inputs.push(input(path));
        }
    }
    Ok(inputs)
}

/// The `.sec` files at `paths`.
pub fn sec_inputs(paths: &[PathBuf]) -> Result<Vec<Input>> {
    let inputs = inputs(paths, |format| format == Format::Sec)?;
    Ok(inputs
        .into_iter()
        .map(|input| input.with_format(Some(Format::Sec)))
        .collect())
}

/// Where and how the points of a `.sec` file are written.
#[derive(Args)]
pub struct Export {
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,

    /// The output's format [default: its extension; for -, the format that was encoded]
    #[arg(long, value_name = "FORMAT")]
    pub to: Option<Format>,

    /// Take only these columns besides x, y and z
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    columns: Option<Vec<String>>,

    /// Add nx, ny, nz and curvature, from a file that was encoded with --curvature
    #[arg(long)]
    normals: bool,

    /// Add the curvature tensor's own components
    #[arg(long)]
    tensor: bool,

    /// Write the output even if its format cannot hold a column or the precision
    #[arg(long)]
    accept_loss: bool,
}

impl Export {
    pub fn job(&self, threads: usize) -> Job<'static> {
        let mut job = Job::with_threads(threads);
        job.read.columns = self.columns.clone();
        job.accept_loss = self.accept_loss;
        (job.normals, job.tensor) = (self.normals, self.tensor);
        job
    }
}

/// Lets `work` use `job` on the output at `path`, then tells the user how it went.
pub fn run(
    job: Job<'static>,
    path: &Path,
    format: Option<Format>,
    work: impl FnOnce(&Job, Output) -> tercet_cloud::Result<Report>,
) -> Result<()> {
    let mut standard = files::Output::standard();
    let output = if files::is_standard(path) {
        Output::stream(standard.name().to_owned(), &mut standard)
    } else {
        tercet_files::refuse_overwriting_input(path, ["-"])
            .with_context(|| path.display().to_string())?;
        Output::path(path)
    };
    let name = output.name().to_owned();
    let bar = terminal::progress(None, "points");
    let advance = |Progress { points, expected }| {
        if let (Some(total), None) = (expected, bar.length()) {
            bar.set_style(terminal::progress(Some(total), "points").style());
            bar.set_length(total);
        }
        bar.set_position(points);
        Ok(())
    };
    let outcome = work(
        &Job {
            progress: Some(&advance),
            ..job
        },
        output.with_format(format),
    );
    drop(bar);
    let report = outcome.map_err(|error| match error.kind() {
        ErrorKind::Lossy => anyhow!("{error} with --accept-loss"),
        _ => error.into(),
    })?;
    for note in &report.notes {
        terminal::note(format_args!("note: {}", terminal::Escaped(note)));
    }
    let size = path
        .metadata()
        .ok()
        .filter(|file| file.is_file() && !files::is_standard(path));
    let size = size.map_or(String::new(), |file| {
        format!(", {} bytes", HumanCount(file.len()))
    });
    terminal::note(format_args!(
        "{name}: {} points{size}",
        HumanCount(report.points)
    ));
    Ok(())
}
