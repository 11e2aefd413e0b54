use pyo3::prelude::*;
use tercet_semq::{Confidence, GateOptions, GateReport};
use tercet_semq_io::Gate;

use super::diff::{diagnosis, verdict};
use super::errors::OrRaise;
use super::floor::Floor;
use super::on_engine;
use super::sources::{Arrays, Options, OrExplain, Source, id_list};
use crate::values::as_json;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Judging<'py> {
    min_nulls: usize,
    confidence: Option<f64>,
    expect: Option<Bound<'py, PyAny>>,
    candidate_ids: Option<Bound<'py, PyAny>>,
    limit: usize,
}

/// Returns the verdict, the floor, the diagnosis, the JSON values, the text and the page.
#[pyfunction]
pub fn gate<'py>(
    py: Python<'py>,
    builds: [Source<'py>; 2],
    nulls: Vec<Source<'py>>,
    judging: Judging<'py>,
    options: Options<'py>,
) -> PyResult<impl IntoPyObject<'py>> {
    let mut arrays = Arrays::default();
    let [reference, candidate] = builds.map(|build| arrays.input(build));
    let nulls = nulls.into_iter().map(|null| arrays.input(null));
    let (nulls, candidate) = (nulls.collect::<PyResult<Vec<_>>>()?, candidate?);
    let gate = Gate {
        min_nulls: judging.min_nulls,
        encode: options.convert()?,
        candidate_ids: id_list(judging.candidate_ids.as_ref())?,
        expect: id_list(judging.expect.as_ref())?,
        options: GateOptions {
            confidence: judging
                .confidence
                .map(Confidence::new)
                .transpose()
                .or_raise()?,
            // The states are gone by the time that the page is asked for.
            always_explain: true,
            limit: judging.limit,
            ..GateOptions::default()
        },
        ..Gate::new(reference?, nulls)
    };
    let outcome = on_engine(py, |engine| gate.run(&candidate, &engine))?.or_explain()?;
    result(
        py,
        outcome,
        [&gate.reference.to_string(), &candidate.to_string()],
    )
}

/// The fields of a `GateResult`. `names` head its page.
pub fn result<'py>(
    py: Python<'py>,
    mut outcome: GateReport,
    names: [&str; 2],
) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
    let page = outcome.to_html(names[0], names[1]);
    outcome.diagnosis.take_if(|_| outcome.verdict.passed());
    let kind = outcome.report.summary().id_kind;
    let found = outcome
        .diagnosis
        .as_ref()
        .map(|found| diagnosis(py, found, kind));
    Ok((
        verdict(py, &outcome.verdict)?,
        Floor(outcome.floor),
        found.transpose()?,
        as_json(py, &outcome)?,
        outcome.to_string(),
        page,
    ))
}
