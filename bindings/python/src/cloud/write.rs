//! Arrays and files into files.

use std::path::PathBuf;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::{PyTypeError, PyUserWarning};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList};
use tercet_cloud::{Batch, Blob, Error, Points, Schema};
use tercet_cloud_io::{Format, Input, Item, Job, Output, Report, Source};

use super::errors::{carry, check, exception, run};
use super::input;
use super::layout::{Layout, copy_arrays};
use super::options::{Settings, Takes};
use crate::files::{StreamWriter, as_path};
use crate::values::class_name;

/// The pieces that a Python iterator yields: a list of the axes and columns, a uint8 array of
/// packed records, or `None` for the end of a frame.
struct Pieces {
    schema: Schema,
    pieces: Option<Py<PyIterator>>,
    blobs: std::vec::IntoIter<Blob>,
    points: Points,
    /// Keeps the last piece of records alive while it is being written.
    records: Option<Py<PyArray1<u8>>>,
}

impl Pieces {
    fn take(&mut self, piece: Bound<'_, PyAny>) -> PyResult<Item<'_>> {
        if piece.is_none() {
            return Ok(Item::FrameEnd);
        }
        let batch = if let Ok(arrays) = piece.cast::<PyList>() {
            copy_arrays(&arrays.iter().collect::<Vec<_>>(), &mut self.points)?;
            Batch::Columns(&self.points)
        } else {
            let records = piece.cast_into::<PyArray1<u8>>()?;
            let bytes: *const [u8] = records.try_readonly()?.as_slice()?;
            self.records = Some(records.unbind());
            // SAFETY: `self.records` keeps the array alive until the next call, and NumPy does not
            // move the data of an array that is referred to.
            Batch::Records(unsafe { &*bytes })
        };
        batch.validate(&self.schema).map_err(exception)?;
        Ok(Item::Points(batch))
    }
}

impl Source for Pieces {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn next(&mut self, _: usize) -> Result<Option<Item<'_>>, Error> {
        let next = Python::attach(|py| {
            match self
                .pieces
                .as_ref()
                .and_then(|pieces| pieces.bind(py).clone().next())
            {
                Some(piece) => self.take(piece?).map(Some),
                None => {
                    self.pieces = None;
                    Ok(self.blobs.next().map(Item::Blob))
                }
            }
        });
        next.map_err(carry)
    }
}

/// Runs `act` on the output that `target` stands for: a path, a binary stream, or `None` for
/// memory. Returns the number of points and, for memory, the file.
fn produce<'py>(
    target: &Bound<'py, PyAny>,
    settings: Settings,
    act: impl FnOnce(&mut Job, Output) -> Result<Report, Error> + Send,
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
    let report = run(py, |interrupt| {
        let format = settings.format.or(path.is_none().then_some(Format::Sec));
        let output = match (path, &mut stream) {
            (Some(path), _) => Output::path(path),
            (None, Some(stream)) => Output::stream("the stream", stream),
            (None, None) => Output::memory(&mut memory),
        };
        let (mut progress, mut job) = (|_| check(interrupt), settings.job());
        job.progress = Some(&mut progress);
        act(&mut job, output.with_format(format))
    })?;
    for note in report.notes {
        py.import("warnings")?
            .call_method1("warn", (note, py.get_type::<PyUserWarning>(), 2))?;
    }
    Ok((report.points, PyArray1::from_vec(py, memory)))
}

/// Writes the cloud of `layout` and `pieces`.
#[pyfunction]
pub fn write<'py>(
    target: &Bound<'py, PyAny>,
    layout: Layout,
    pieces: Py<PyIterator>,
    keywords: &Bound<'py, PyDict>,
) -> PyResult<(u64, Bound<'py, PyArray1<u8>>)> {
    let (schema, blobs) = layout.into_parts()?;
    schema.validate().map_err(exception)?;
    let mut source = Pieces {
        points: Points::new(&schema),
        schema,
        pieces: Some(pieces),
        blobs: blobs.into_iter(),
        records: None,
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
