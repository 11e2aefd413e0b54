//! Arrays and files into files.

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator};
use tercet_cloud::{Batch, Blob, Error, Points, Schema, WriteOptions};
use tercet_cloud_io::{Format, Input, Item, Job, Output, Report, Source};

use super::arrays::Arrays;
use super::errors::{carry, exception, run_job, warn};
use super::input;
use super::layout::Layout;
use super::options::{Settings, Takes};
use crate::files::{StreamWriter, as_path};
use crate::values::class_name;

/// Separate arrays are copied this many points at a time, which stays in cache.
const COPIED_POINTS: usize = 1 << 16;

/// The pieces that a Python iterator yields: a list of the axes and columns, or `None` for the end
/// of a frame.
struct Pieces {
    schema: Schema,
    expected: Option<u64>,
    pieces: Option<Py<PyIterator>>,
    blobs: std::vec::IntoIter<Blob>,
    /// The piece being written, and how many of its points have been.
    arrays: Arrays,
    done: usize,
    copied: Points,
}

impl Pieces {
    /// The next piece, if the iterator has one.
    fn fetch(&mut self, py: Python<'_>) -> PyResult<Option<Option<Arrays>>> {
        let next = |pieces: &Py<PyIterator>| pieces.bind(py).clone().next();
        let Some(piece) = self.pieces.as_ref().and_then(next) else {
            self.pieces = None;
            return Ok(None);
        };
        let arrays = piece?.extract::<Option<_>>()?;
        let arrays = arrays.map(|arrays| Arrays::new(arrays, &self.schema));
        arrays.transpose().map(Some)
    }
}

impl Source for Pieces {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn next(&mut self, _: usize) -> Result<Option<Item<'_>>, Error> {
        while self.done == self.arrays.len {
            (self.arrays, self.done) = Default::default();
            match Python::attach(|py| self.fetch(py)).map_err(carry)? {
                Some(Some(arrays)) => self.arrays = arrays,
                Some(None) => return Ok(Some(Item::FrameEnd)),
                None => return Ok(self.blobs.next().map(Item::Blob)),
            }
        }
        let (first, size) = (self.done, self.schema.point_size());
        Ok(Some(Item::Points(match self.arrays.records() {
            // A whole window is encoded where it lies.
            Some(records) => {
                self.done = (self.arrays.len).min(first + WriteOptions::default().window_points);
                Batch::Records(&records[first * size..self.done * size])
            }
            None => {
                self.done = self.arrays.len.min(first + COPIED_POINTS);
                self.arrays.copy(first..self.done, &mut self.copied);
                Batch::Columns(&self.copied)
            }
        })))
    }

    fn expected_points(&self) -> Option<u64> {
        self.expected
    }
}

/// Runs `act` on the output that `target` stands for: a path, a binary stream, or `None` for
/// memory. Returns the number of points and, for memory, the file.
fn produce<'py>(
    target: &Bound<'py, PyAny>,
    settings: Settings,
    act: impl FnOnce(&Job, Output) -> Result<Report, Error> + Send,
) -> PyResult<(u64, Bound<'py, PyArray1<u8>>)> {
    let (py, path, mut memory) = (target.py(), as_path(target), Vec::new());
    let mut stream = target
        .hasattr("write")?
        .then(|| StreamWriter(target.clone().unbind()));
    if path.is_none() && stream.is_none() && !target.is_none() {
        let found = class_name(target);
        return Err(PyTypeError::new_err(format!(
            "expected a path or a binary stream, not {found}"
        )));
    }
    let report = run_job(py, settings.job, |job| {
        let format = settings.format.or(path.is_none().then_some(Format::Sec));
        let output = match (path, &mut stream) {
            (Some(path), _) => Output::path(path),
            (None, Some(stream)) => Output::stream("the stream", stream),
            (None, None) => Output::memory(&mut memory),
        };
        act(job, output.with_format(format))
    })?;
    warn(py, report.notes)?;
    Ok((report.points, PyArray1::from_vec(py, memory)))
}

/// Writes the cloud of `layout` and `pieces`, which has `expected` points if that is known.
#[pyfunction]
pub fn write<'py>(
    target: &Bound<'py, PyAny>,
    layout: Layout,
    pieces: Py<PyIterator>,
    expected: Option<u64>,
    keywords: &Bound<'py, PyDict>,
) -> PyResult<(u64, Bound<'py, PyArray1<u8>>)> {
    let (schema, blobs) = layout.into_parts()?;
    schema.validate().map_err(exception)?;
    let mut source = Pieces {
        copied: Points::new(&schema),
        schema,
        expected,
        pieces: Some(pieces),
        blobs: blobs.into_iter(),
        arrays: Arrays::default(),
        done: 0,
    };
    let settings = Settings::new(keywords, Takes::Writing)?;
    produce(target, settings, |job, output| {
        job.write(&mut source, output)
    })
}

/// Writes the points of `sources`, one after another.
#[pyfunction]
pub fn convert<'py>(
    sources: Vec<Bound<'py, PyAny>>,
    target: &Bound<'py, PyAny>,
    keywords: &Bound<'py, PyDict>,
) -> PyResult<(u64, Bound<'py, PyArray1<u8>>)> {
    let inputs = sources.iter().map(input).collect::<PyResult<Vec<_>>>()?;
    let settings = Settings::new(keywords, Takes::Both)?;
    produce(target, settings, |job, output| job.convert(inputs, output))
}

/// The `.sec` files in `folder`, or the clouds of every other format, by name.
#[pyfunction]
pub fn list_folder(folder: PathBuf, sec: bool) -> PyResult<Vec<PathBuf>> {
    let inputs =
        Input::folder(&folder, |format| (format == Format::Sec) == sec).map_err(exception)?;
    Ok(inputs
        .iter()
        .filter_map(Input::as_path)
        .map(PathBuf::from)
        .collect())
}
