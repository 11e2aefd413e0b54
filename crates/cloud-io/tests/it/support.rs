use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use tercet_cloud::{Points, ReadOptions, Region, Result, Schema};
use tercet_cloud_io::{Input, Job, Output, Report};

/// The public files in `../shared/cloud/data/FOLDER`, or none if it is not there.
pub fn public_files(folder: &str) -> Vec<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../../shared/cloud/data")
        .join(folder);
    let files: Vec<_> = fs::read_dir(path)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect();
    let verdict = if files.is_empty() { "without" } else { "using" };
    // Written directly, since the test harness hides `eprintln!` for a passing test.
    writeln!(
        std::io::stderr().lock(),
        "{verdict} ../shared/cloud/data/{folder}"
    )
    .unwrap();
    files
}

pub fn query(corners: &[f64]) -> Job<'static> {
    let mut job = Job::default();
    job.read.query.region = Some(Region::box_from(corners).unwrap());
    job
}

pub fn load(mut input: Input) -> Result<(Schema, Points)> {
    let mut source = input.open(&ReadOptions::default())?;
    let schema = source.schema().clone();
    let mut points = Points::new(&schema);
    while source.append_to(&mut points)?.is_some() {}
    Ok((schema, points))
}

/// A temporary folder whose files go by name.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn load(&self, name: &str) -> (Schema, Points) {
        load(Input::path(self.path(name))).unwrap()
    }

    pub fn run(&self, job: Job, inputs: &[&str], output: &str) -> Result<Report> {
        let inputs = inputs.iter().map(|name| Input::path(self.path(name)));
        job.convert(inputs, Output::path(self.path(output)))
    }

    /// Converts each file to the next, and returns the last.
    pub fn chain(&self, names: &[&str]) -> Vec<u8> {
        for pair in names.windows(2) {
            self.run(Job::with_threads(2), &pair[..1], pair[1]).unwrap();
        }
        self.read(names[names.len() - 1])
    }
}
