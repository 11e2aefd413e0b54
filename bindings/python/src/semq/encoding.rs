use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use numpy::ndarray::{ArrayView1, ArrayView2};
use numpy::{PyArray1, PyArray2};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyTuple, PyType};
use tercet_semq::{Engine, Error};

use super::arguments::{self, Source, instance, matrix};
use super::config::CodecConfig;
use super::diff::Diff;
use super::errors::{OrRaise, invalid};
use super::ids::{self, Column};
use super::{on_engine, on_engine_for};
use crate::arrays::view;
use crate::files::{as_path, offer, replace};
use crate::values::{Reduced, class_name};

/// Fewer are copied sooner than an array is made over them.
const LEAST_LENT_BYTES: usize = 4096;

/// A state: sorted ids, one packed row for each, a manifest and two digests. It never changes.
///
/// `Codec.encode` makes one from vectors, and the constructor from packed rows in any order.
/// Two are equal when their `state_id` is.
#[pyclass(frozen, eq, weakref, module = "tercet.semq")]
pub struct Encoding {
    pub state: tercet_semq::Encoding,
    /// Kept because `state.ids[index]` in a loop would otherwise take quadratic time.
    text_ids: PyOnceLock<Py<PyTuple>>,
}

impl From<tercet_semq::Encoding> for Encoding {
    fn from(state: tercet_semq::Encoding) -> Self {
        Self {
            state,
            text_ids: PyOnceLock::new(),
        }
    }
}

impl PartialEq for Encoding {
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state
    }
}

/// Writes a piece of a state's file to a Python stream.
struct Lender<'a, 'py> {
    /// The state, if the piece is its own memory, which the stream is then lent instead of a copy.
    owner: Option<&'a Bound<'py, Encoding>>,
    target: &'a Bound<'py, PyAny>,
}

impl Write for Lender<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let buffer = match self.owner.filter(|_| bytes.len() >= LEAST_LENT_BYTES) {
            // SAFETY: these bytes are ids or rows of the state, which never changes or moves them.
            Some(owner) => unsafe { view(ArrayView1::from(bytes), owner) }.into_any(),
            None => PyBytes::new(self.target.py(), bytes).into_any(),
        };
        Ok(offer(self.target, &buffer)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn load_path(path: &Path, engine: &Engine) -> Result<tercet_semq::Encoding, Error> {
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        return tercet_semq::Encoding::load_with(&file, engine);
    }
    let mut piped = Vec::new();
    file.read_to_end(&mut piped)?;
    tercet_semq::Encoding::load_with(&piped, engine)
}

#[pymethods]
impl Encoding {
    #[new]
    #[pyo3(signature = (ids, rows, config, manifest = None, id_kind = None))]
    fn new(
        ids: &Bound<'_, PyAny>,
        rows: &Bound<'_, PyAny>,
        config: &Bound<'_, PyAny>,
        manifest: Option<&Bound<'_, PyAny>>,
        id_kind: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let py = ids.py();
        let config = instance::<CodecConfig>("config", config)?.get().0;
        let ids = Column::new(ids, id_kind)?;
        let ids = ids.as_slice()?;
        let rows = matrix::<u8>("rows", rows, (ids.len(), config.bytes_per_vector()))?;
        let (rows, manifest) = (rows.as_slice()?, arguments::manifest(manifest)?);
        let build =
            |engine| tercet_semq::Encoding::from_rows_with(config, rows, ids, &manifest, &engine);
        on_engine(py, build)?.map(Self::from).or_raise()
    }

    /// Read and verify a `.semq` file, from a path, its bytes or a binary stream.
    #[classmethod]
    fn load(_class: &Bound<'_, PyType>, source: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = source.py();
        let state = match Source::new(source)? {
            Source::Path(path) => {
                on_engine(py, |engine| load_path(&path, &engine))?.or_raise_at(Some(&path))
            }
            Source::Bytes(bytes) => {
                let bytes = bytes.as_slice()?;
                on_engine_for(py, bytes.len(), |engine| {
                    tercet_semq::Encoding::load_with(bytes, &engine)
                })?
                .or_raise()
            }
            Source::Text(_) => Err(invalid("the stream gives text; open it in binary mode")),
        };
        state.map(Self::from)
    }

    /// Write the `.semq` file to a binary stream, or to a path, which is replaced atomically.
    fn save<'py>(this: &Bound<'py, Self>, target: &Bound<'py, PyAny>) -> PyResult<()> {
        let state = &this.get().state;
        if let Some(path) = as_path(target) {
            let save = || replace(&path, |file| Ok(state.write_to(file)?));
            return target.py().detach(save).or_raise_at(Some(&path));
        }
        if !target.hasattr("write")? {
            let found = class_name(target);
            return Err(invalid(format!(
                "save takes a path or a binary stream, not {found}"
            )));
        }
        for piece in state.file_pieces() {
            let owner = matches!(piece, Cow::Borrowed(_)).then_some(this);
            Lender { owner, target }.write_all(&piece)?;
        }
        Ok(())
    }

    /// The bytes of the `.semq` file.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        PyBytes::new_with(py, self.state.file_size(), |out| {
            Ok(py.detach(|| self.state.write_to(out))?)
        })
    }

    /// Join states that have this config, id kind and manifest, and no id in common.
    #[pyo3(signature = (*others))]
    fn concat(&self, others: &Bound<'_, PyTuple>) -> PyResult<Self> {
        let part = |other| Ok(instance::<Self>("a part", &other)?.get().state.clone());
        let parts = others.iter().map(part).collect::<PyResult<Vec<_>>>()?;
        let joined = on_engine(others.py(), |engine| {
            self.state.concat_with(&parts, &engine)
        })?;
        joined.map(Self::from).or_raise()
    }

    /// What differs in `candidate`, which needs this config and id kind.
    fn diff(&self, candidate: &Bound<'_, PyAny>) -> PyResult<Diff> {
        let other = &instance::<Self>("candidate", candidate)?.get().state;
        let bytes = self.state.file_size() + other.file_size();
        let diff = on_engine_for(candidate.py(), bytes, |engine| {
            self.state.diff_with(other, &engine)
        })?;
        diff.map(Diff).or_raise()
    }

    /// The packed row of `id`, read-only. Raises `KeyError` if there is none.
    fn get<'py>(
        this: &Bound<'py, Self>,
        id: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyArray1<u8>>> {
        let state = &this.get().state;
        let row = state.get(ids::one(id, state.id_kind()).or_raise()?);
        let row = row.ok_or_else(|| PyKeyError::new_err(id.clone().unbind()))?;
        // SAFETY: a state never changes or moves its rows.
        Ok(unsafe { view(ArrayView1::from(row), this) })
    }

    /// How the rows were encoded.
    #[getter]
    fn config(&self) -> CodecConfig {
        CodecConfig(self.state.config())
    }

    /// `u64` or `utf8`.
    #[getter]
    fn id_kind(&self) -> &'static str {
        self.state.id_kind().name()
    }

    /// The ids in ascending order: a read-only uint64 array, or a tuple of str.
    #[getter]
    fn ids<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let (py, Self { state, text_ids }) = (this.py(), this.get());
        if let Some(numbers) = state.ids().as_u64() {
            // SAFETY: a state never changes or moves its ids.
            return Ok(unsafe { view(ArrayView1::from(numbers), this) }.into_any());
        }
        let build = || {
            PyTuple::new(py, state.ids().iter().map(|id| ids::object(py, id))).map(Bound::unbind)
        };
        Ok(text_ids
            .get_or_try_init(py, build)?
            .bind(py)
            .clone()
            .into_any())
    }

    /// The packed rows in id order: a read-only uint8 array `[n, bytes_per_vector]`.
    #[getter]
    fn rows<'py>(this: &Bound<'py, Self>) -> Bound<'py, PyArray2<u8>> {
        let state = &this.get().state;
        let shape = (state.len(), state.config().bytes_per_vector());
        let rows =
            ArrayView2::from_shape(shape, state.rows()).expect("a state has a row for each id");
        // SAFETY: a state never changes or moves its rows.
        unsafe { view(rows, this) }
    }

    /// What the state's maker recorded, as a new dict sorted by key.
    #[getter]
    fn manifest(&self) -> BTreeMap<&str, &str> {
        self.state.manifest().iter().collect()
    }

    /// The SHA-256 of the config, ids and rows.
    #[getter]
    fn content_digest(&self) -> [u8; 32] {
        self.state.content_digest().0
    }

    /// The SHA-256 of the content digest and the manifest.
    #[getter]
    fn state_id(&self) -> [u8; 32] {
        self.state.state_id().0
    }

    fn __len__(&self) -> usize {
        self.state.len()
    }

    fn __contains__(&self, id: &Bound<'_, PyAny>) -> PyResult<bool> {
        let id = ids::one(id, self.state.id_kind()).or_raise()?;
        Ok(self.state.position(id).is_some())
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let builtins = this.py().import("builtins")?;
        let mut ids = Self::ids(this)?;
        if this.get().state.ids().as_u64().is_some() {
            // Unlike the array, its memory view yields plain ints.
            ids = builtins.call_method1("memoryview", (ids,))?;
        }
        builtins.call_method1("zip", (ids, Self::rows(this)))
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        PyBytes::new(py, &self.state_id()).hash()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py, (Bound<'py, PyBytes>,)> {
        Ok((
            py.get_type::<Self>().getattr("load")?,
            (self.to_bytes(py)?,),
        ))
    }

    fn __str__(&self) -> String {
        self.state.to_string()
    }

    fn __repr__(&self) -> String {
        let (rows, config, id) = (self.state.len(), self.state.config(), self.state.state_id());
        let kind = self.id_kind();
        format!("Encoding(CodecConfig.{config}, n={rows}, id_kind='{kind}', state_id={id:.12}...)")
    }
}
