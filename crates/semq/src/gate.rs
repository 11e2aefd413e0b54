//! Judges a candidate against the floor of its nulls, with the per-row check.

use serde::Serialize;

use crate::{
    Checks, Engine, Floor, Reason, Report, Result, Selection, State, Summary, Verdict, compare,
};

/// How a gate judges.
#[derive(Clone, Debug)]
pub struct GateOptions {
    /// The most ids in each list of the result.
    pub limit: usize,
}

/// What a gate found.
#[derive(Clone, Debug)]
pub struct GateReport {
    /// The checks that failed, and the first rows above the floor's `max_hamming`.
    pub verdict: Verdict,
    /// The limits that were applied.
    pub floor: Floor,
    /// The candidate's differences. Of the changed rows it lists those above `max_hamming`.
    pub report: Report,
    /// Each null's differences.
    pub nulls: Vec<Summary>,
}

/// One check's statistic beside its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Statistic {
    /// The reason that the check gives when it fails.
    pub check: Reason,
    /// The candidate's value: a number of rows or keys, or a hamming distance.
    pub value: u64,
    /// The largest value that passes; for [`Reason::NoCommonRows`], the least.
    pub limit: u64,
    /// Whether the check passed.
    pub passed: bool,
}

impl Default for GateOptions {
    fn default() -> Self {
        Self { limit: 20 }
    }
}

impl GateOptions {
    /// The floor that this gate draws from `nulls`. An error's field is the null at fault.
    pub fn floor(&self, nulls: &[Summary]) -> Result<Floor> {
        Floor::measure(nulls, Checks::PER_ROW)
    }

    /// Judges `candidate` against the [`floor`](Self::floor) of `nulls`.
    pub fn judge(
        &self,
        reference: &dyn State,
        candidate: &dyn State,
        floor: Floor,
        nulls: Vec<Summary>,
        engine: &Engine,
    ) -> Result<GateReport> {
        let selection = Selection {
            above: floor.row_limit(Checks::PER_ROW)?,
            ..Selection::first(self.limit)
        };
        let report = compare(reference, candidate, selection, engine)?;
        Ok(GateReport {
            verdict: report.evaluate(&floor, Checks::PER_ROW)?,
            floor,
            report,
            nulls,
        })
    }
}

impl GateReport {
    /// Every check, in the order of [`Reason::ALL`].
    pub fn statistics(&self) -> [Statistic; 6] {
        let (summary, limits) = (self.report.summary(), self.floor.limits());
        let counts = &summary.counts;
        let allowed = u128::from(limits.changed_rows) * u128::from(counts.common())
            / u128::from(limits.total_rows);
        Reason::ALL.map(|check| {
            let (value, limit) = match check {
                Reason::NoCommonRows => (counts.common(), 1),
                Reason::RemovedRows => (counts.removed, 0),
                Reason::ChangedRatio => (counts.changed(), allowed as u64),
                Reason::Hamming => (counts.p99_hamming().into(), limits.hamming),
                Reason::Encoder => (summary.changed_encoder_keys().count() as u64, 0),
                Reason::RowAboveMax => {
                    (counts.max_hamming().into(), limits.max_hamming.unwrap_or(0))
                }
            };
            let passed = !self.verdict.reasons.contains(&check);
            Statistic {
                check,
                value,
                limit,
                passed,
            }
        })
    }
}
