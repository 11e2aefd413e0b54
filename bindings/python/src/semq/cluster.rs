//! The steps of `tercet.ray`, each of which runs on one machine and reads shared files.

use std::fs::File;
use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use tercet_semq::{
    Confidence, Digest, Engine, Error, Floor, GateOptions, Header, Report, Selection, Share, State,
    StateFile, Summary,
};
use tercet_semq_io::{Gate, Input};

use super::errors::{OrRaise, invalid};
use super::ids::{self, Column};
use super::sources::OrExplain;
use super::{gate, on_engine};
use crate::files::replace;

/// A state's path, and the `state_id` that verifying it gave.
#[derive(FromPyObject)]
pub struct Verified(PathBuf, [u8; 32]);

impl Verified {
    fn open(&self) -> PyResult<StateFile<File>> {
        let open = || StateFile::reopen(File::open(&self.0)?, Digest(self.1));
        open().or_raise_at(Some(&self.0))
    }
}

fn verify_path(path: &Path, engine: &Engine) -> Result<StateFile<File>, Error> {
    StateFile::open(File::open(path)?, engine)
}

/// Refuses the nulls that `tercet.semq.gate` would.
#[pyfunction]
pub fn check_nulls(reference: PathBuf, nulls: Vec<PathBuf>, min_nulls: usize) -> PyResult<()> {
    let gate = Gate {
        min_nulls,
        ..Gate::new(Input::File(reference), nulls.into_iter().map(Input::File))
    };
    gate.check_nulls().or_explain()
}

/// Verifies the state at `path`, and returns its `state_id` and its number of rows.
#[pyfunction]
pub fn verify_file(py: Python<'_>, path: PathBuf) -> PyResult<([u8; 32], u64)> {
    let state = on_engine(py, |engine| verify_path(&path, &engine))?.or_raise_at(Some(&path))?;
    Ok((state.header().state_id.0, state.header().rows))
}

/// Verifies the states at `parts` and joins them in `output`, streaming. Returns as `verify_file`.
#[pyfunction]
pub fn merge_files(
    py: Python<'_>,
    parts: Vec<PathBuf>,
    output: PathBuf,
) -> PyResult<([u8; 32], u64)> {
    let open = |path: &PathBuf| {
        on_engine(py, |engine| verify_path(path, &engine))?.or_raise_at(Some(path))
    };
    let parts = parts.iter().map(open).collect::<PyResult<Vec<_>>>()?;
    let parts: Vec<_> = parts.iter().map(|part| part as &dyn State).collect();
    let merge = |engine| replace(&output, |file| tercet_semq::merge(&parts, file, &engine));
    let header = on_engine(py, merge)?.or_raise_at(Some(&output))?;
    Ok((header.state_id.0, header.rows))
}

/// Compares the share `(index, count)` of two states, listing `(limit, above)`, and returns JSON.
#[pyfunction]
pub fn compare_share(
    py: Python<'_>,
    states: [Verified; 2],
    share: (u32, u32),
    listing: (usize, u32),
    skip: Option<&Bound<'_, PyAny>>,
) -> PyResult<String> {
    let ((index, count), (limit, above)) = (share, listing);
    let (reference, candidate) = (states[0].open()?, states[1].open()?);
    let skip = skip
        .map(|ids| sorted_set(ids, reference.header()))
        .transpose()?;
    let selection = Selection {
        limit,
        above,
        skip: skip.as_ref(),
    };
    let compare =
        |engine| Share::new(index, count)?.compare(&reference, &candidate, selection, &engine);
    let report = on_engine(py, compare)?.or_raise_at(Some(&states[1].0))?;
    serde_json::to_string(&report).map_err(|error| invalid(error.to_string()))
}

fn sorted_set(ids: &Bound<'_, PyAny>, reference: &Header) -> PyResult<tercet_semq::Ids> {
    Ok(Column::of_kind(ids, Some(reference.id_kind))?
        .as_slice()?
        .to_ids()
        .to_sorted_set())
}

/// A state, and each share of its comparison with the reference.
#[derive(FromPyObject)]
pub struct Compared(Verified, Vec<String>);

impl Compared {
    fn report(&self, reference: &Header, limit: usize) -> PyResult<Report> {
        let shares: Result<_, _> = self
            .1
            .iter()
            .map(|json| serde_json::from_str(json))
            .collect();
        let shares = shares.map_err(|error| invalid(error.to_string()))?;
        Report::from_shares(reference, self.0.open()?.header(), shares, limit).or_raise()
    }
}

/// The fields of `tercet.ray.DiffReport`, in order.
#[pyfunction]
pub fn join_shares<'py>(
    py: Python<'py>,
    reference: Verified,
    candidate: Compared,
    limit: usize,
) -> PyResult<impl IntoPyObject<'py>> {
    let report = candidate.report(reference.open()?.header(), limit)?;
    let Summary {
        counts,
        manifest_changes,
        ..
    } = report.summary();
    let changed: Vec<_> = report
        .changed()
        .map(|(id, hamming)| (ids::object(py, id), hamming))
        .collect();
    let changes = manifest_changes
        .iter()
        .map(|(key, change)| (key.clone(), (change.0.clone(), change.1.clone())));
    Ok((
        (
            counts.added,
            counts.removed,
            counts.changed(),
            counts.unchanged(),
        ),
        (
            ids::list(py, report.added())?,
            ids::list(py, report.removed())?,
            changed,
        ),
        changes.collect::<std::collections::BTreeMap<_, _>>(),
    ))
}

/// A gate whose nulls have been compared, waiting for the candidate's shares.
#[pyclass(frozen, module = "tercet._native.semq")]
pub struct ClusterGate {
    reference: StateFile<File>,
    options: GateOptions,
    nulls: Vec<Summary>,
    floor: Floor,
}

#[pymethods]
impl ClusterGate {
    #[new]
    fn new(
        reference: Verified,
        nulls: Vec<Compared>,
        confidence: Option<f64>,
        expect: Option<&Bound<'_, PyAny>>,
        limit: usize,
    ) -> PyResult<Self> {
        let reference = reference.open()?;
        let options = GateOptions {
            confidence: confidence.map(Confidence::new).transpose().or_raise()?,
            expected: expect
                .map(|ids| sorted_set(ids, reference.header()))
                .transpose()?,
            limit,
            ..GateOptions::default()
        };
        let summary = |null: &Compared| Ok(null.report(reference.header(), 0)?.summary().clone());
        let summaries = nulls.iter().map(summary).collect::<PyResult<Vec<_>>>()?;
        let floor = options.floor(&summaries);
        let blamed = floor
            .as_ref()
            .err()
            .and_then(|error| nulls.get(error.field()? as usize));
        let floor = floor.or_raise_at(blamed.map(|null| &*null.0.0))?;
        Ok(Self {
            reference,
            options,
            nulls: summaries,
            floor,
        })
    }

    /// The hamming distance above which the candidate's shares are to list a row.
    fn row_limit(&self) -> PyResult<u32> {
        Ok(self.options.selection(&self.floor).or_raise()?.above)
    }

    /// The fields of a `GateResult`. A failure is explained, which reads both states again.
    fn conclude<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        candidate: Compared,
    ) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
        let report = candidate.report(self.reference.header(), self.options.limit)?;
        let (state, nulls) = (candidate.0.open()?, self.nulls.clone());
        let conclude = |engine| {
            self.options.conclude(
                [&self.reference, &state],
                report,
                self.floor,
                nulls,
                &engine,
            )
        };
        let outcome = on_engine(py, conclude)?.or_raise()?;
        gate::result(py, outcome, [name, &candidate.0.0.to_string_lossy()])
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<ClusterGate>()?;
    module.add_function(wrap_pyfunction!(check_nulls, module)?)?;
    module.add_function(wrap_pyfunction!(compare_share, module)?)?;
    module.add_function(wrap_pyfunction!(join_shares, module)?)?;
    module.add_function(wrap_pyfunction!(merge_files, module)?)?;
    module.add_function(wrap_pyfunction!(verify_file, module)?)
}
