use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use tercet_semq::{Checks, Diagnosis, IdKind, Selection};

use super::arguments::instance;
use super::config::CodecConfig;
use super::encoding::Encoding;
use super::errors::OrRaise;
use super::floor::Floor;
use super::{ids, on_engine};
use crate::values::{Reduced, as_json};

/// What differs between two states; made by `Encoding.diff`. Lists are in id order.
#[pyclass(frozen, weakref, module = "tercet.semq")]
pub struct Diff(pub tercet_semq::Diff);

/// The checks that a `per_row` argument of any class asks for.
pub fn checks(per_row: &Bound<'_, PyAny>) -> PyResult<Checks> {
    per_row.is_truthy().map(|per_row| Checks { per_row })
}

pub fn verdict<'py>(
    py: Python<'py>,
    verdict: &tercet_semq::Verdict,
) -> PyResult<Bound<'py, PyAny>> {
    let reasons = PyTuple::new(py, verdict.reasons.iter().map(|reason| reason.name()))?;
    let fields = (verdict.passed(), reasons, ids::list(py, &verdict.rows)?);
    py.import("tercet.semq.diff")?
        .call_method1("Verdict", fields)
}

pub fn diagnosis<'py>(
    py: Python<'py>,
    diagnosis: &Diagnosis,
    id_kind: IdKind,
) -> PyResult<Bound<'py, PyAny>> {
    py.import("tercet.semq.diagnosis")?
        .call_method1("_from_json", (as_json(py, diagnosis)?, id_kind.name()))
}

#[pymethods]
impl Diff {
    /// The config of both states.
    #[getter]
    fn config(&self) -> CodecConfig {
        CodecConfig(self.0.summary().config)
    }

    /// The id kind of both states.
    #[getter]
    fn id_kind(&self) -> &'static str {
        self.0.summary().id_kind.name()
    }

    /// The reference's `state_id`.
    #[getter]
    fn reference_id(&self) -> [u8; 32] {
        self.0.summary().reference_id.0
    }

    /// The candidate's `state_id`.
    #[getter]
    fn candidate_id(&self) -> [u8; 32] {
        self.0.summary().candidate_id.0
    }

    /// Ids only in the candidate.
    #[getter]
    fn added<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        ids::list(py, self.0.added())
    }

    /// Ids only in the reference.
    #[getter]
    fn removed<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        ids::list(py, self.0.removed())
    }

    /// `(id, hamming)` for each row that differs, where hamming counts the units that do.
    #[getter]
    fn changed<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        PyList::new(
            py,
            self.0
                .changed()
                .map(|(id, hamming)| (ids::object(py, id), hamming)),
        )
    }

    /// How many ids have the same row in both states.
    #[getter]
    fn n_unchanged(&self) -> u64 {
        self.0.n_unchanged()
    }

    /// `(before, after)` for each manifest key that differs, where `None` is absent.
    #[getter]
    fn manifest_changes(&self) -> BTreeMap<&str, (Option<&str>, Option<&str>)> {
        let changes = self.0.summary().manifest_changes.iter();
        changes
            .map(|(key, change)| (&**key, (change.0.as_deref(), change.1.as_deref())))
            .collect()
    }

    /// `(unit, reference symbol, candidate symbol)` for each unit that moved in the row of `id`.
    fn units(&self, id: &Bound<'_, PyAny>) -> PyResult<Vec<(u32, u8, u8)>> {
        let units = ids::one(id, self.0.summary().id_kind).and_then(|id| self.0.units(id));
        let units = units.or_raise()?.into_iter();
        Ok(units
            .map(|moved| (moved.unit, moved.reference, moved.candidate))
            .collect())
    }

    /// Whether the candidate passes the five standard checks against `floor`.
    fn within(&self, floor: &Bound<'_, PyAny>) -> PyResult<bool> {
        self.0
            .within(&instance::<Floor>("floor", floor)?.get().0)
            .or_raise()
    }

    /// Every check that fails against `floor`. With `per_row`, no row may exceed its `max_hamming`.
    #[pyo3(signature = (floor, *, per_row = Checks::STANDARD), text_signature = "($self, floor, *, per_row=False)")]
    fn evaluate<'py>(
        &self,
        floor: &Bound<'py, PyAny>,
        #[pyo3(from_py_with = checks)] per_row: Checks,
    ) -> PyResult<Bound<'py, PyAny>> {
        let limits = &instance::<Floor>("floor", floor)?.get().0;
        verdict(floor.py(), &self.0.evaluate(limits, per_row).or_raise()?)
    }

    /// What kind of change this is, with the evidence. What is within `floor` counts as noise.
    ///
    /// `limit` caps each list of ids.
    #[pyo3(signature = (floor = None, *, limit = 20))]
    fn explain<'py>(
        &self,
        py: Python<'py>,
        floor: Option<&Bound<'py, PyAny>>,
        limit: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let floor = floor
            .map(|floor| instance::<Floor>("floor", floor).map(|floor| floor.get().0))
            .transpose()?;
        let (diff, listed) = (&self.0, Selection::first(limit));
        let found = on_engine(py, |engine| {
            tercet_semq::explain(
                diff.reference(),
                diff.candidate(),
                diff.summary(),
                floor.as_ref(),
                listed,
                &engine,
            )
        })?;
        diagnosis(py, &found.or_raise()?, diff.summary().id_kind)
    }

    /// The report as JSON values, with ids as strings.
    fn as_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        as_json(py, &*self.0)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py, (Encoding, Encoding)> {
        let states = (
            self.0.reference().clone().into(),
            self.0.candidate().clone().into(),
        );
        Ok((py.get_type::<Encoding>().getattr("diff")?, states))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        let counts = &self.0.summary().counts;
        let (added, removed) = (counts.added, counts.removed);
        let (changed, same) = (counts.changed(), counts.unchanged());
        format!("Diff(added={added}, removed={removed}, changed={changed}, n_unchanged={same})")
    }
}
