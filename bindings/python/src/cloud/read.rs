//! Clouds into arrays.

use std::sync::Mutex;

use numpy::{PyArray1, PyUntypedArray};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tercet_cloud::{Blob, Decode, Error, Event, IndexedReader, Points};
use tercet_cloud_io::{Description, Ranges, Source};

use super::arrays::{Arrays, into_arrays};
use super::errors::{check, run, run_job, warn};
use super::input;
use super::layout::Layout;
use super::options::{Settings, Takes};
use crate::threads;
use crate::values::as_json;

/// With a list of the axes and columns, or a uint8 array of packed records.
type Piece<'py> = (Layout, Bound<'py, PyAny>);

/// Points in the layout that their source gives with the least copying.
enum Gathered {
    Columns(Points),
    Records(Vec<u8>),
}

impl Gathered {
    fn new(source: &dyn Source) -> Self {
        match source.has_records() {
            true => Self::Records(Vec::new()),
            false => Self::Columns(Points::new(source.schema())),
        }
    }

    /// Makes room for all the records that `source` claims to have. If the claim is false, the memory is
    /// refused or never touched.
    fn reserve(&mut self, source: &dyn Source) {
        if let (Self::Records(bytes), Some(count)) = (self, source.expected_points()) {
            let size = source.schema().point_size();
            _ = bytes.try_reserve_exact((count as usize).saturating_mul(size));
        }
    }

    fn append(&mut self, source: &mut dyn Source) -> Result<Option<Event>, Error> {
        match self {
            Self::Columns(points) => source.append_to(points),
            Self::Records(bytes) => source.append_records(bytes),
        }
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Columns(points) => points.is_empty(),
            Self::Records(bytes) => bytes.is_empty(),
        }
    }

    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        match self {
            Self::Columns(points) => into_arrays(py, points).into_bound_py_any(py),
            Self::Records(bytes) => Ok(PyArray1::from_vec(py, bytes).into_any()),
        }
    }
}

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
        let source = Mutex::new(run_job(source.py(), settings.job, |job| {
            job.open(&mut input)
        })?);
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
        let (mut points, mut blobs) = (Gathered::new(&**source), Vec::<Blob>::new());
        if until == "end" {
            points.reserve(&**source);
        }
        // A failed read ends the reader too.
        self.has_ended = true;
        self.has_ended = run(py, |interrupt| {
            while let Some(event) = points.append(&mut **source)? {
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
        if self.has_ended {
            warn(py, source.notes())?;
        }
        if self.has_ended && points.is_empty() && until != "end" {
            return Ok(None);
        }
        Ok(Some((
            Layout::new(source.schema(), blobs),
            points.into_python(py)?,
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
        let reader = Mutex::new(run(source.py(), |_| {
            input.open_indexed(&settings.job.read)
        })?);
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
                    Gathered::Columns(points).into_python(py)?,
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
    arrays: Vec<Bound<'py, PyUntypedArray>>,
) -> PyResult<[Bound<'py, PyArray1<f32>>; 4]> {
    let (schema, _) = layout.into_parts()?;
    let (arrays, mut points) = (Arrays::new(arrays, &schema)?, Points::new(&schema));
    arrays.copy(0..arrays.len, &mut points);
    let columns = run(py, |_| {
        tercet_cloud::curvature::normals(&schema, &points, threads::count().get())
    })?;
    Ok(columns.map(|values| PyArray1::from_vec(py, values)))
}
