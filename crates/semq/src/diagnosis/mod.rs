//! Says what kind of change a diff shows. docs/semq/diagnosis.md gives the rules.

mod background;
mod classify;
mod finding;
mod matching;
mod scale;
mod survey;

use serde::Serialize;

pub use finding::{Change, Finding, Move};
pub use survey::{Stretch, WorstRow};

use crate::diff::join::Join;
use crate::{Checks, Engine, Floor, Result, Selection, State, Summary};

/// The kinds of change between two states, with the evidence.
///
/// ```
/// use tercet_semq::{Change, Codec, Config, Manifest};
///
/// let codec = Codec::new(Config::quant(2, 4)?)?;
/// let vectors = [0.6, 0.8, -1.0, 0.0, 0.0, -1.0];
/// let before = codec.encode(&vectors, &[1, 2, 3], &Manifest::new())?;
/// let after = codec.encode(&vectors, &[2, 1, 3], &Manifest::new())?;
/// let diagnosis = before.diff(&after)?.explain(None)?;
/// assert_eq!(diagnosis.findings[0].kind, Change::RowsSwapped);
/// # Ok::<(), tercet_semq::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnosis {
    /// What changed, the most telling first. It is empty if nothing did beyond the floor.
    pub findings: Vec<Finding>,
    /// The median distance between different rows of the reference, as a yardstick.
    pub unrelated_hamming: u32,
    /// The rows that moved furthest, the furthest first.
    pub worst_rows: Vec<WorstRow>,
    /// The changes in each of up to 100 equal stretches of the reference's rows.
    pub by_position: Vec<Stretch>,
    /// For each unit, how many rows changed in it.
    pub by_unit: Vec<u64>,
}

/// Explains the `summary` of two states, in a few passes and constant memory.
///
/// What is within `floor` counts as noise. `selection` must skip what the summary skipped, and its
/// limit, up to 10,000, caps each list of rows.
pub fn explain(
    reference: &dyn State,
    candidate: &dyn State,
    summary: &Summary,
    floor: Option<&Floor>,
    selection: Selection<'_>,
    engine: &Engine,
) -> Result<Diagnosis> {
    reference.header().check_compatible(candidate.header())?;
    selection.check(reference.header().id_kind)?;
    floor
        .map(|floor| floor.reasons(summary, Checks::STANDARD))
        .transpose()?;
    let join = Join {
        reference,
        candidate,
        skip: selection.skip,
        engine,
    };
    let limit = selection.limit.min(10_000);
    let sample = scale::Sample::read(reference, engine)?;
    let split = scale::Split::new(&summary.counts, floor, sample.unrelated);
    let survey = survey::Survey::take(join, &summary.counts, &split, limit)?;
    let matches = matching::find(reference, &survey.suspects, engine)?;
    let case = classify::Case {
        reference,
        summary,
        sample: &sample,
        split: &split,
        survey: &survey,
        matches: &matches,
        limit,
    };
    Ok(Diagnosis {
        findings: case.findings()?,
        unrelated_hamming: sample.unrelated,
        worst_rows: survey.worst_rows(reference)?,
        by_unit: survey.by_unit(),
        by_position: survey.stretches,
    })
}

fn id_at(state: &dyn State, row: u64) -> Result<String> {
    let mut buffer = crate::Ids::new(state.header().id_kind);
    Ok(state
        .read_ids(row..row + 1, &mut buffer)?
        .get(0)
        .to_string())
}
