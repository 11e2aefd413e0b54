//! Clouds into arrays.

use std::sync::Mutex;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tercet_cloud::{Blob, Decode, Event, IndexedReader, Points};
use tercet_cloud_io::{Description, Ranges, Source};

use super::errors::{check, run};
use super::input;
use super::layout::{Layout, copy_arrays, into_arrays};
use super::options::{Settings, Takes};
use crate::threads;
use crate::values::as_json;

type Piece<'py> = (Layout, Vec<Bound<'py, PyAny>>);

/// Reads a cloud of any format from front to back.
#[pyclass(module = "tercet._native.cloud")]
pub struct Reader {
    /// Only makes the class `Sync`: PyO3 already refuses two calls at once.
    source: Mutex<Box<dyn Source>>,
    has_ended: bool,
}

#[pymethods]
impl Reader {
    #[new]
    fn new(source: &Bound<'_, PyAny>, keywords: &Bound<'_, PyDict>) -> PyResult<Self> {
        let settings = Settings::new(keywords, Takes::Reading)?;
        let mut input = input(source)?.with_format(settings.format);
        let source = Mutex::new(run(source.py(), |_| input.open(&settings.read))?);
        Ok(Self {
            source,
            has_ended: false,
        })
    }

    /// The points up to the next `"batch"`, `"frame"` or `"end"`; `None` if only the end was left.
    fn read<'py>(&mut self, py: Python<'py>, until: &str) -> PyResult<Option<Piece<'py>>> {
        if self.has_ended {
            return Ok(None);
        }
        let source = self.source.get_mut().expect("the mutex is never locked");
        let (mut points, mut blobs) = (Points::new(source.schema()), Vec::<Blob>::new());
        // A failed read ends the reader too.
        self.has_ended = true;
        self.has_ended = run(py, |interrupt| {
            while let Some(event) = source.append_to(&mut points)? {
                match (event, blobs.last_mut()) {
                    (Event::Points(1..), _) if until == "batch" => return Ok(false),
                    (Event::FrameEnd, _) if until == "frame" => return Ok(false),
                    (Event::Blob(_), _) if until != "end" => {}
                    (Event::Blob(piece), Some(blob)) if blob.name == piece.name => {
                        blob.bytes.extend(piece.bytes)
                    }
                    (Event::Blob(piece), _) => blobs.push(piece),
                    _ => {}
                }
                check(interrupt)?;
            }
            Ok(true)
        })?;
        if self.has_ended && points.is_empty() && until != "end" {
            return Ok(None);
        }
        Ok(Some((
            Layout::new(source.schema(), blobs),
            into_arrays(py, points),
        )))
    }
}

/// Reads the chunks of a `.sec` file that a query may match.
#[pyclass(module = "tercet._native.cloud")]
pub struct ChunkReader {
    /// As in [`Reader`].
    reader: Mutex<IndexedReader<Ranges>>,
    next: usize,
}

#[pymethods]
impl ChunkReader {
    #[new]
    fn new(source: &Bound<'_, PyAny>, keywords: &Bound<'_, PyDict>) -> PyResult<Self> {
        let (settings, mut input) = (Settings::new(keywords, Takes::Reading)?, input(source)?);
        let reader = Mutex::new(run(source.py(), |_| input.open_indexed(&settings.read))?);
        Ok(Self { reader, next: 0 })
    }

    /// The matching points of the next chunk that has any.
    fn read<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Piece<'py>>> {
        let reader = self.reader.get_mut().expect("the mutex is never locked");
        while let Some(chunk) = reader.chunks().get(self.next) {
            let (number, may_match) = (self.next, reader.may_match(chunk));
            self.next += 1;
            if may_match
                && let points = run(py, |_| reader.read_chunk(number))?
                && !points.is_empty()
            {
                return Ok(Some((
                    Layout::new(reader.schema(), Vec::new()),
                    into_arrays(py, points),
                )));
            }
        }
        Ok(None)
    }
}

/// What `tercet cloud show --json` prints.
#[pyfunction]
pub fn describe<'py>(source: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let mut input = input(source)?;
    let reader = run(source.py(), |_| input.open_indexed(&Default::default()))?;
    as_json(source.py(), &Description::of(&reader))
}

/// Checks every byte of a `.sec` file, and returns its number of points.
#[pyfunction]
pub fn verify(source: &Bound<'_, PyAny>) -> PyResult<u64> {
    let (mut input, threads) = (input(source)?, threads::count().get());
    let summary = run(source.py(), |interrupt| {
        input.verify(threads, |_| check(interrupt))
    })?;
    Ok(summary.points)
}

/// The x, y and z of each point's normal, and its curvature, from the tensor among `arrays`.
#[pyfunction]
pub fn normals<'py>(
    py: Python<'py>,
    layout: Layout,
    arrays: Vec<Bound<'py, PyAny>>,
) -> PyResult<[Bound<'py, PyArray1<f32>>; 4]> {
    let (schema, _) = layout.into_parts()?;
    let mut points = Points::new(&schema);
    copy_arrays(&arrays, &mut points)?;
    let columns = run(py, |_| {
        points.validate(&schema)?;
        tercet_cloud::curvature::normals(&schema, &points, threads::count().get())
    })?;
    Ok(columns.map(|values| PyArray1::from_vec(py, values)))
}
