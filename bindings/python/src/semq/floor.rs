use std::io::Write;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};
use tercet_semq::{Checks, Confidence, Digest, Limits};

use super::arguments::{self, Source, instance, integer};
use super::config::CodecConfig;
use super::diff::{Diff, checks};
use super::errors::{OrRaise, invalid};
use crate::arrays::buffer;
use crate::files::{as_path, os_error, replace};
use crate::values::{Reduced, as_json, class_name};

/// How far rebuilds that changed nothing on purpose ("nulls") strayed from one reference.
#[pyclass(frozen, eq, hash, weakref, module = "tercet.semq")]
#[derive(PartialEq, Hash)]
pub struct Floor(pub tercet_semq::Floor);

#[pymethods]
impl Floor {
    #[new]
    #[pyo3(signature = (config, *, id_kind, reference_id, nulls, changed_rows, total_rows, hamming))]
    fn new(
        config: &Bound<'_, PyAny>,
        id_kind: &Bound<'_, PyAny>,
        reference_id: &Bound<'_, PyAny>,
        nulls: &Bound<'_, PyAny>,
        changed_rows: &Bound<'_, PyAny>,
        total_rows: &Bound<'_, PyAny>,
        hamming: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let config = instance::<CodecConfig>("config", config)?.get().0;
        let digest = buffer(reference_id)
            .ok()
            .and_then(|bytes| bytes.as_slice().ok()?.try_into().ok());
        let digest =
            digest.ok_or_else(|| invalid("reference_id must be the 32 bytes of a state_id"))?;
        let limits = Limits {
            nulls: integer("nulls", nulls)?,
            changed_rows: integer("changed_rows", changed_rows)?,
            total_rows: integer("total_rows", total_rows)?,
            hamming: integer("hamming", hamming)?,
            max_hamming: None,
            distinct_nulls: None,
        };
        let id_kind = arguments::id_kind(id_kind)?;
        tercet_semq::Floor::new(config, id_kind, Digest(digest), limits)
            .map(Self)
            .or_raise()
    }

    /// The largest value of each statistic among diffs from one reference to its nulls.
    ///
    /// `per_row` also records what the per-row check needs. A `confidence` such as 0.99 widens the
    /// limits so that this share of clean rebuilds passes.
    #[staticmethod]
    #[pyo3(
        signature = (null_diffs, *, per_row = Checks::STANDARD, confidence = None),
        text_signature = "(null_diffs, *, per_row=False, confidence=None)"
    )]
    fn measure(
        null_diffs: &Bound<'_, PyAny>,
        #[pyo3(from_py_with = checks)] per_row: Checks,
        confidence: Option<f64>,
    ) -> PyResult<Self> {
        let summary = |diff: PyResult<_>| {
            Ok(instance::<Diff>("a null", &diff?)?
                .get()
                .0
                .summary()
                .clone())
        };
        let nulls = null_diffs
            .try_iter()?
            .map(summary)
            .collect::<PyResult<Vec<_>>>()?;
        let floor = match confidence.map(Confidence::new).transpose().or_raise()? {
            Some(confidence) => tercet_semq::Floor::predict(nulls, per_row, confidence),
            None => tercet_semq::Floor::measure(nulls, per_row),
        };
        floor.map(Self).or_raise()
    }

    /// The floor that `as_dict` gave.
    #[classmethod]
    fn from_dict(_class: &Bound<'_, PyType>, data: &Bound<'_, PyAny>) -> PyResult<Self> {
        let options = PyDict::new(data.py());
        options.set_item("allow_nan", false)?;
        let json = data
            .py()
            .import("json")?
            .call_method("dumps", (data,), Some(&options));
        let json: String = json
            .map_err(|error| invalid(format!("invalid floor: {error}")))?
            .extract()?;
        tercet_semq::Floor::from_json(json).map(Self).or_raise()
    }

    /// The floor as JSON values.
    fn as_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        as_json(py, &self.0)
    }

    /// Read a floor's JSON from a path, bytes or a stream. A `str` is always a path.
    #[staticmethod]
    fn load(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        let floor = match Source::new(source)? {
            Source::Path(path) => {
                let json = std::fs::read(&path).map_err(|error| os_error(error, &path))?;
                tercet_semq::Floor::from_json(json).or_raise_at(Some(&path))
            }
            Source::Bytes(json) => tercet_semq::Floor::from_json(json.as_slice()?).or_raise(),
            Source::Text(json) => {
                let json = json
                    .to_str()
                    .map_err(|_| invalid("invalid floor: a lone surrogate"))?;
                tercet_semq::Floor::from_json(json).or_raise()
            }
        };
        floor.map(Self)
    }

    /// Write one line of JSON to a text stream, or to a path, which is replaced atomically.
    fn save(&self, target: &Bound<'_, PyAny>) -> PyResult<()> {
        let line = self.0.to_json() + "\n";
        if let Some(path) = as_path(target) {
            let save = || replace(&path, |file| file.write_all(line.as_bytes()));
            return target
                .py()
                .detach(save)
                .map_err(|error| os_error(error, &path));
        }
        if !target.hasattr("write")? {
            let found = class_name(target);
            return Err(invalid(format!(
                "save takes a path or a text stream, not {found}"
            )));
        }
        target.call_method1("write", (line,)).map(drop)
    }

    /// The config that it was measured with.
    #[getter]
    fn config(&self) -> CodecConfig {
        CodecConfig(self.0.config())
    }

    /// The id kind that it was measured with.
    #[getter]
    fn id_kind(&self) -> &'static str {
        self.0.id_kind().name()
    }

    /// The `state_id` of the reference that it was measured against.
    #[getter]
    fn reference_id(&self) -> [u8; 32] {
        self.0.reference_id().0
    }

    /// How many nulls were measured.
    #[getter]
    fn nulls(&self) -> u64 {
        self.0.limits().nulls
    }

    /// With `total_rows`, the largest share of rows that may change.
    #[getter]
    fn changed_rows(&self) -> u64 {
        self.0.limits().changed_rows
    }

    /// The denominator of that share.
    #[getter]
    fn total_rows(&self) -> u64 {
        self.0.limits().total_rows
    }

    /// The limit on the 99th percentile of the changed rows' hamming distances.
    #[getter]
    fn hamming(&self) -> u64 {
        self.0.limits().hamming
    }

    /// The limit on any one row's distance, if it was measured with `per_row`.
    #[getter]
    fn max_hamming(&self) -> Option<u64> {
        self.0.limits().max_hamming
    }

    /// How many different contents the nulls had, if it was measured with `per_row`.
    #[getter]
    fn distinct_nulls(&self) -> Option<u64> {
        self.0.limits().distinct_nulls
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py, (Bound<'py, PyAny>,)> {
        Ok((
            py.get_type::<Self>().getattr("from_dict")?,
            (self.as_dict(py)?,),
        ))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        let Limits {
            nulls,
            changed_rows,
            total_rows,
            hamming,
            ..
        } = self.0.limits();
        let optional = |count: Option<u64>| count.map_or("None".into(), |count| count.to_string());
        format!(
            "Floor(changed_rows={changed_rows}, total_rows={total_rows}, hamming={hamming}, \
             max_hamming={}, distinct_nulls={}, nulls={nulls}, config=CodecConfig.{}, \
             id_kind='{}', reference_id='{}')",
            optional(self.max_hamming()),
            optional(self.distinct_nulls()),
            self.0.config(),
            self.id_kind(),
            self.0.reference_id(),
        )
    }
}
