use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use tercet_semq::{IdKind, Manifest};

use super::arguments::{self, instance, matrix};
use super::codec::Codec;
use super::encoding::Encoding;
use super::errors::{OrRaise, invalid};
use super::ids::Column;
use super::on_engine;

/// Builds an `Encoding` from batches, in any id order, as a model produces them.
///
/// It keeps the ids and packed rows, never the vectors. Threads may share one.
#[pyclass(frozen, module = "tercet.semq")]
pub struct Encoder {
    codec: tercet_semq::Codec,
    manifest: Manifest,
    stage: Mutex<Stage>,
}

enum Stage {
    /// The id kind is not yet known.
    Waiting,
    Open(Box<tercet_semq::Encoder>),
    Finished,
}

impl Encoder {
    fn stage(&self, py: Python<'_>) -> MutexGuard<'_, Stage> {
        self.stage
            .lock_py_attached(py)
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stage {
    fn open(codec: &tercet_semq::Codec, kind: IdKind) -> Self {
        Self::Open(Box::new(tercet_semq::Encoder::new(codec.clone(), kind)))
    }

    fn not_open(&self) -> PyErr {
        invalid(match self {
            Self::Finished => "the encoder has finished",
            _ => "without ids, id_kind must be given: \"u64\" or \"utf8\"",
        })
    }
}

#[pymethods]
impl Encoder {
    #[new]
    #[pyo3(signature = (codec, *, manifest = None, id_kind = None))]
    fn new(
        codec: &Bound<'_, PyAny>,
        manifest: Option<&Bound<'_, PyAny>>,
        id_kind: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let codec = instance::<Codec>("codec", codec)?.get().0.clone();
        let manifest = arguments::manifest(manifest)?;
        manifest.check().or_raise()?;
        let kind = id_kind.map(arguments::id_kind).transpose()?;
        let stage = Mutex::new(kind.map_or(Stage::Waiting, |kind| Stage::open(&codec, kind)));
        Ok(Self {
            codec,
            manifest,
            stage,
        })
    }

    /// Encode and keep one batch, given as to `Codec.encode`.
    ///
    /// A refused batch changes nothing. Its error counts rows from the first batch.
    #[pyo3(signature = (vectors, *, ids))]
    fn add(&self, vectors: &Bound<'_, PyAny>, ids: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = ids.py();
        let is_empty = ids.len().is_ok_and(|length| length == 0);
        let ids = Column::of_kind(ids, is_empty.then_some(IdKind::U64))?;
        let ids = ids.as_slice()?;
        let vectors = matrix::<f32>("vectors", vectors, (ids.len(), self.codec.config().dim()))?;
        let vectors = vectors.as_slice()?;
        let mut stage = self.stage(py);
        let mut first = None;
        let encoder = match &mut *stage {
            Stage::Finished => return Err(stage.not_open()),
            _ if is_empty => return Ok(()),
            Stage::Waiting => first.insert(Box::new(tercet_semq::Encoder::new(
                self.codec.clone(),
                ids.kind(),
            ))),
            Stage::Open(encoder) => encoder,
        };
        on_engine(py, |engine| {
            encoder.set_engine(engine);
            encoder.push(vectors, ids)
        })?
        .or_raise()?;
        if let Some(encoder) = first {
            *stage = Stage::Open(encoder);
        }
        Ok(())
    }

    /// The `Encoding` of every batch. A repeated id is found here. The encoder is then used up.
    fn finish(&self, py: Python<'_>) -> PyResult<Encoding> {
        let mut encoder = match std::mem::replace(&mut *self.stage(py), Stage::Finished) {
            Stage::Open(encoder) => encoder,
            other => return Err(other.not_open()),
        };
        let state = on_engine(py, |engine| {
            encoder.set_engine(engine);
            encoder.finish(&self.manifest)
        })?;
        state.map(Encoding::from).or_raise()
    }

    fn __len__(&self, py: Python<'_>) -> usize {
        match &*self.stage(py) {
            Stage::Open(encoder) => encoder.ids().len(),
            _ => 0,
        }
    }
}
