//! Encoding and gating what `tercet.semq.sources` has put in order.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tercet_files::refuse_overwriting_input;
use tercet_semq::{Operator, ReadAt};
use tercet_semq_io::{Array, Database, EncodeOptions, Error, Float, IdList, Input};

use super::arguments::{self, integer};
use super::config::CodecConfig;
use super::encoding::Encoding;
use super::errors::{OrRaise, invalid};
use super::ids::Column;
use super::on_engine;
use crate::arrays::unfilled;
use crate::files::{as_path, os_error, replace};

/// The library's messages name the command's options.
const KEYWORDS: [(&str, &str); 9] = [
    ("--normalize", "normalize=True"),
    ("--id-column", "id_column="),
    ("--vector-column", "vector_column="),
    ("--row-numbers", "row_numbers=True"),
    ("--id-kind utf8", "id_kind='utf8'"),
    ("--ids", "ids="),
    ("--from", "format="),
    ("--min-nulls", "min_nulls"),
    ("--query", "Query(url, sql) with a query"),
];

pub trait OrExplain<T>: Sized {
    /// Raises the exception for the error, which is about `path` unless it names an input.
    fn or_explain_at(self, path: Option<&Path>) -> PyResult<T>;

    fn or_explain(self) -> PyResult<T> {
        self.or_explain_at(None)
    }
}

impl<T> OrExplain<T> for Result<T, Error> {
    fn or_explain_at(self, path: Option<&Path>) -> PyResult<T> {
        self.or_else(|Error { input, cause }| {
            let reword =
                |text: String, (option, keyword): &(&str, &str)| text.replace(option, keyword);
            let message = KEYWORDS.iter().fold(cause.message().to_owned(), reword);
            Err(cause.with_message(message)).or_raise_at(input.as_deref().map(Path::new).or(path))
        })
    }
}

/// A contiguous array's bytes, which `_owner` keeps in place.
struct Memory {
    _owner: Py<PyArray1<u8>>,
    bytes: *const [u8],
}

// SAFETY: the bytes are only read, and a `Py` may be held and dropped on any thread.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

impl ReadAt for Memory {
    fn size(&self) -> io::Result<u64> {
        Ok(self.bytes.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        // SAFETY: NumPy neither frees nor resizes an array that something refers to.
        unsafe { &*self.bytes }.read_at(offset, buffer)
    }
}

#[derive(FromPyObject)]
pub struct Matrix<'py> {
    name: String,
    /// The caller's object, by which one array given twice is known.
    original: Bound<'py, PyAny>,
    data: Bound<'py, PyArray1<u8>>,
    dtype: String,
    shape: [u64; 2],
}

#[derive(FromPyObject)]
pub enum Source<'py> {
    State(Bound<'py, Encoding>),
    Path(PathBuf),
    Shards(Vec<Source<'py>>),
    Query { url: String, sql: String },
    Matrix(Matrix<'py>),
}

/// The memory of the arrays of one call.
#[derive(Default)]
pub struct Arrays(HashMap<usize, Arc<dyn ReadAt>>);

impl Arrays {
    pub fn input(&mut self, source: Source<'_>) -> PyResult<Input> {
        Ok(match source {
            Source::State(state) => Input::State(state.get().state.clone()),
            Source::Path(path) => path.into(),
            Source::Shards(parts) => {
                let parts = parts.into_iter().map(|part| self.input(part));
                Input::Shards(parts.collect::<PyResult<_>>()?)
            }
            Source::Query { url, sql } => {
                let database = Database::from_url(&url);
                let mut database =
                    database.ok_or_else(|| invalid("the URL must start with postgresql://"))?;
                database.query = Some(sql);
                Input::Database(database)
            }
            Source::Matrix(matrix) => Input::Array(self.array(matrix)?),
        })
    }

    fn array(&mut self, matrix: Matrix<'_>) -> PyResult<Array> {
        let Matrix {
            name,
            original,
            data,
            dtype,
            shape,
        } = matrix;
        let floats = [Float::F16, Float::Bf16, Float::F32, Float::F64];
        let float = floats.into_iter().find(|float| float.to_string() == dtype);
        let float = float.ok_or_else(|| invalid(format!("{name} holds {dtype}, not floats")))?;
        if !data.is_c_contiguous() {
            return Err(invalid(format!("{name} is not contiguous")));
        }
        let memory = Memory {
            bytes: std::ptr::slice_from_raw_parts(data.data(), data.len()),
            _owner: data.unbind(),
        };
        let bytes = self
            .0
            .entry(original.as_ptr().addr())
            .or_insert(Arc::new(memory))
            .clone();
        Ok(Array {
            name,
            bytes,
            float,
            shape,
        })
    }
}

/// A file of ids, or the ids themselves.
pub fn id_list(ids: Option<&Bound<'_, PyAny>>) -> PyResult<Option<IdList>> {
    let list = |ids: &Bound<'_, PyAny>| match as_path(ids) {
        Some(path) => ids.py().detach(|| IdList::open(path)).or_explain(),
        None if ids.len().is_ok_and(|length| length == 0) => {
            Ok(tercet_semq::Ids::from(Vec::new()).into())
        }
        None => Ok(Column::new(ids, None)?.as_slice()?.to_ids().into()),
    };
    ids.map(list).transpose()
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options<'py> {
    quant: Option<Bound<'py, PyAny>>,
    phase: Option<Bound<'py, PyAny>>,
    orbit: Option<Bound<'py, PyAny>>,
    format: Option<String>,
    vector_column: Option<String>,
    id_column: Option<String>,
    ids: Option<Bound<'py, PyAny>>,
    row_numbers: Option<bool>,
    id_kind: Option<Bound<'py, PyAny>>,
    normalize: Option<bool>,
    manifest: Option<Bound<'py, PyAny>>,
    memory_limit_mib: Option<Bound<'py, PyAny>>,
}

impl Options<'_> {
    pub fn convert(&self) -> PyResult<EncodeOptions> {
        let operators = [
            (Operator::Quant, &self.quant),
            (Operator::Phase, &self.phase),
            (Operator::Orbit, &self.orbit),
        ];
        let given = operators
            .iter()
            .filter_map(|(operator, value)| Some((*operator, value.as_ref()?)));
        let operator = match given.collect::<Vec<_>>()[..] {
            [] => None,
            [(operator, value)] => Some((operator, integer(operator.name(), value)?)),
            _ => return Err(invalid("give only one of quant, phase and orbit")),
        };
        let row_numbers = self.row_numbers.unwrap_or(false);
        if row_numbers && (self.ids.is_some() || self.id_column.is_some()) {
            return Err(invalid("row_numbers cannot be used with ids or id_column"));
        }
        Ok(EncodeOptions {
            operator,
            format: self
                .format
                .as_deref()
                .map(str::parse)
                .transpose()
                .or_explain()?,
            vector_column: self.vector_column.clone(),
            id_column: self.id_column.clone(),
            ids: id_list(self.ids.as_ref())?,
            row_numbers,
            id_kind: self.id_kind.as_ref().map(arguments::id_kind).transpose()?,
            normalize: self.normalize.unwrap_or(false),
            manifest: arguments::manifest(self.manifest.as_ref())?,
            memory_limit: match &self.memory_limit_mib {
                Some(limit) => integer::<usize>("memory_limit_mib", limit)?.saturating_mul(1 << 20),
                None => EncodeOptions::DEFAULT_MEMORY_LIMIT,
            },
        })
    }
}

#[pyfunction]
pub fn encode(py: Python<'_>, source: Source<'_>, options: Options<'_>) -> PyResult<Encoding> {
    let input = Arrays::default().input(source)?;
    let mut converted = options.convert()?;
    // The result is held whole, so spilling would only cost time.
    if options.memory_limit_mib.is_none() {
        converted.memory_limit = usize::MAX;
    }
    let state = on_engine(py, |engine| {
        tercet_semq_io::encode(&input, &converted, &engine)?.finish()
    })?;
    state.map(Encoding::from).or_explain()
}

/// Returns the number of rows, the config, the id kind and the two digests.
#[pyfunction]
pub fn encode_to<'py>(
    py: Python<'py>,
    source: Source<'py>,
    path: PathBuf,
    options: Options<'py>,
) -> PyResult<impl IntoPyObject<'py>> {
    let input = Arrays::default().input(source)?;
    let mut files = input.files().or_explain()?;
    files.extend(options.ids.as_ref().and_then(as_path));
    refuse_overwriting_input(&path, files).map_err(|error| os_error(error, &path))?;
    let options = options.convert()?;
    let written = on_engine(py, |engine| {
        replace(&path, |file| {
            tercet_semq_io::encode(&input, &options, &engine)?.write_to(file)
        })
    })?;
    let header = written.or_explain_at(Some(&path))?;
    let (config, kind) = (CodecConfig(header.config), header.id_kind.name());
    Ok((
        header.rows,
        config,
        kind,
        header.content_digest.0,
        header.state_id.0,
    ))
}

#[pyfunction]
pub fn normalize<'py>(py: Python<'py>, matrix: Matrix<'py>) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let array = Arrays::default().array(matrix)?;
    let unit: Bound<'py, PyArray2<f32>> = unfilled(py, &array.shape.map(|length| length as usize))?;
    let mut writable = unit.try_readwrite()?;
    let out = writable.as_slice_mut()?;
    on_engine(py, |engine| array.normalize_into(out, &engine))?.or_explain()?;
    Ok(unit)
}
