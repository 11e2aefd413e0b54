use numpy::{Element, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use tercet_semq::{Engine, Error};

use super::arguments::{self, instance, matrix};
use super::config::{CodecConfig, Scale};
use super::encoding::Encoding;
use super::errors::{OrRaise, exception};
use super::ids::Column;
use super::on_engine_for;
use crate::arrays::unfilled;
use crate::values::Reduced;

/// Turns float32 vectors into an `Encoding` and back. Threads may share one.
#[pyclass(frozen, weakref, module = "tercet.semq")]
pub struct Codec(pub tercet_semq::Codec);

impl Codec {
    fn with(config: &CodecConfig) -> PyResult<Self> {
        let codec = tercet_semq::Codec::new(config.0);
        codec
            .map(Self)
            .map_err(|error| exception(&error, None, "codec"))
    }

    fn on(&self, engine: Engine) -> tercet_semq::Codec {
        self.0.clone().with_engine(engine)
    }

    fn expand<'py, T: Element>(
        &self,
        encoding: &Bound<'py, PyAny>,
        width: usize,
        fill: impl Fn(&tercet_semq::Codec, &[u8], &mut [T]) -> Result<(), Error> + Sync,
    ) -> PyResult<Bound<'py, PyArray2<T>>> {
        let py = encoding.py();
        let encoding = &instance::<Encoding>("encoding", encoding)?.get().state;
        self.0.check_compatible(encoding).or_raise()?;
        let array: Bound<'py, PyArray2<T>> = unfilled(py, &[encoding.len(), width])?;
        // SAFETY: the array is new, so nothing else can borrow it.
        let out = unsafe { array.as_slice_mut() }?;
        let bytes = size_of_val(out);
        on_engine_for(py, bytes, |engine| {
            fill(&self.on(engine), encoding.rows(), out)
        })?
        .or_raise()?;
        Ok(array)
    }
}

#[pymethods]
impl Codec {
    #[new]
    fn new(config: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::with(instance::<CodecConfig>("config", config)?.get())
    }

    /// A codec for `CodecConfig.quant(dim, bins)`.
    #[staticmethod]
    fn quant(dim: &Bound<'_, PyAny>, bins: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::with(&CodecConfig::quant(dim, bins)?)
    }

    /// A codec for `CodecConfig.phase(dim, sectors)`.
    #[staticmethod]
    fn phase(dim: &Bound<'_, PyAny>, sectors: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::with(&CodecConfig::phase(dim, sectors)?)
    }

    /// A codec for `CodecConfig.orbit(dim, scale)`.
    #[staticmethod]
    #[pyo3(signature = (dim, scale = Scale::USUAL), text_signature = "(dim, scale=50)")]
    fn orbit(dim: &Bound<'_, PyAny>, scale: Scale) -> PyResult<Self> {
        Self::with(&CodecConfig::orbit(dim, scale)?)
    }

    /// The operator, its parameter and the dimension.
    #[getter]
    fn config(&self) -> CodecConfig {
        CodecConfig(self.0.config())
    }

    /// The vector instructions in use, such as `avx2`.
    #[getter]
    fn backend(&self) -> &'static str {
        self.0.engine().simd().name()
    }

    /// Encode a float32 array `[n, dim]` of unit vectors, with one int or str id for each.
    ///
    /// `id_kind` (`"u64"` or `"utf8"`) is needed only when there are no ids. Any other float type,
    /// a NaN, a row that is not of unit length and a repeated id raise `InvalidInput`.
    #[pyo3(signature = (vectors, *, ids, manifest = None, id_kind = None))]
    fn encode(
        &self,
        vectors: &Bound<'_, PyAny>,
        ids: &Bound<'_, PyAny>,
        manifest: Option<&Bound<'_, PyAny>>,
        id_kind: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Encoding> {
        let py = ids.py();
        let ids = Column::new(ids, id_kind)?;
        let ids = ids.as_slice()?;
        let vectors = matrix::<f32>("vectors", vectors, (ids.len(), self.0.config().dim()))?;
        let (vectors, manifest) = (vectors.as_slice()?, arguments::manifest(manifest)?);
        let state = on_engine_for(py, size_of_val(vectors), |engine| {
            self.on(engine).encode(vectors, ids, &manifest)
        })?;
        state.map(Encoding::from).or_raise()
    }

    /// Each unit's representative, as float32 `[n, dim]` in id order. It is not normalised.
    fn decode<'py>(&self, encoding: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        self.expand(
            encoding,
            self.0.config().dim(),
            tercet_semq::Codec::decode_rows,
        )
    }

    /// Each unit's symbol, as uint8 `[n, units_per_row]` in id order.
    fn unpack<'py>(&self, encoding: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<u8>>> {
        self.expand(
            encoding,
            self.0.config().units_per_row(),
            tercet_semq::Codec::unpack_rows,
        )
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py, (CodecConfig,)> {
        Ok((py.get_type::<Self>().into_any(), (self.config(),)))
    }

    fn __repr__(&self) -> String {
        format!(
            "Codec(CodecConfig.{}, backend='{}')",
            self.0.config(),
            self.backend()
        )
    }
}
