//! Judges a candidate against the floor of its nulls, with the per-row check, and explains a failure.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::words::count;
use crate::{
    Checks, Confidence, Diagnosis, Engine, Floor, Ids, Page, Report, Result, Selection, State,
    Statistic, Summary, Verdict, compare, explain,
};

/// How a gate judges.
///
/// ```
/// use tercet_semq::{Change, Codec, Config, Engine, GateOptions, Manifest};
///
/// let codec = Codec::new(Config::quant(2, 4)?)?;
/// let build = |ids: &[u64; 2]| codec.encode(&[0.6, 0.8, -1.0, 0.0], ids, &Manifest::new());
/// let (reference, null, swapped) = (build(&[1, 2])?, build(&[1, 2])?, build(&[2, 1])?);
/// let outcome = GateOptions::default().run(&reference, &swapped, &[&null], &Engine::new())?;
/// assert!(!outcome.verdict.passed());
/// assert_eq!(outcome.diagnosis.unwrap().findings[0].kind, Change::RowsSwapped);
/// # Ok::<(), tercet_semq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GateOptions {
    /// The confidence of the [predicted](Floor::predict) floor, 0.99 by default. With `None` the
    /// limits are the largest values seen, as SEMQ specifies.
    pub confidence: Option<Confidence>,
    /// Ids that were edited or removed on purpose, as given by [`Ids::to_sorted_set`]. They are
    /// left out of every comparison.
    pub expected: Option<Ids>,
    /// Whether a candidate that passes gets a diagnosis too, as [`GateReport::to_html`] wants.
    pub always_explain: bool,
    /// The most ids in each list of the result, 20 by default.
    pub limit: usize,
}

/// What a gate found. It displays as the command's text, and serialises as its JSON.
#[derive(Clone, Debug)]
pub struct GateReport {
    /// The checks that failed, and the first rows above the floor's `max_hamming`.
    pub verdict: Verdict,
    /// Each statistic beside its limit.
    pub statistics: Vec<Statistic>,
    /// What kind of change it is, if the candidate failed or the options ask always.
    pub diagnosis: Option<Diagnosis>,
    /// The limits that were applied.
    pub floor: Floor,
    /// The confidence that they were predicted with, if they were.
    pub confidence: Option<Confidence>,
    /// How many ids were declared as expected.
    pub expected: u64,
    /// The candidate's differences. Of the changed rows it lists those above `max_hamming`.
    pub report: Report,
    /// Each null's differences.
    pub nulls: Vec<Summary>,
}

impl Default for GateOptions {
    fn default() -> Self {
        Self {
            confidence: Some(Confidence::DEFAULT),
            expected: None,
            always_explain: false,
            limit: 20,
        }
    }
}

impl GateOptions {
    /// The whole gate on states that are open. An error about a null has its index as the field.
    pub fn run(
        &self,
        reference: &dyn State,
        candidate: &dyn State,
        nulls: &[&dyn State],
        engine: &Engine,
    ) -> Result<GateReport> {
        let selection = Selection {
            skip: self.expected.as_ref(),
            ..Selection::NONE
        };
        let mut summaries = Vec::new();
        for (null, index) in nulls.iter().zip(0..) {
            let report = compare(reference, *null, selection, engine)
                .map_err(|error| error.at_field(index))?;
            summaries.push(report.summary().clone());
        }
        self.judge(
            reference,
            candidate,
            self.floor(&summaries)?,
            summaries,
            engine,
        )
    }

    /// The floor that this gate draws from `nulls`, which must have skipped the expected ids.
    /// An error's field is the null at fault.
    pub fn floor(&self, nulls: &[Summary]) -> Result<Floor> {
        match self.confidence {
            Some(confidence) => Floor::predict(nulls, Checks::PER_ROW, confidence),
            None => Floor::measure(nulls, Checks::PER_ROW),
        }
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
        let report = compare(reference, candidate, self.selection(&floor)?, engine)?;
        self.conclude([reference, candidate], report, floor, nulls, engine)
    }

    /// What this gate lists of a candidate's differences.
    pub fn selection(&self, floor: &Floor) -> Result<Selection<'_>> {
        Ok(Selection {
            limit: self.limit,
            above: floor.row_limit(Checks::PER_ROW)?,
            skip: self.expected.as_ref(),
        })
    }

    /// [`judge`](Self::judge) where the reference and the candidate have already been compared, by
    /// this gate's [`selection`](Self::selection). Only a diagnosis reads them again.
    pub fn conclude(
        &self,
        [reference, candidate]: [&dyn State; 2],
        report: Report,
        floor: Floor,
        nulls: Vec<Summary>,
        engine: &Engine,
    ) -> Result<GateReport> {
        let selection = self.selection(&floor)?;
        let verdict = report.evaluate(&floor, Checks::PER_ROW)?;
        let diagnosis = (self.always_explain || !verdict.passed()).then(|| {
            explain(
                reference,
                candidate,
                report.summary(),
                Some(&floor),
                selection,
                engine,
            )
        });
        Ok(GateReport {
            verdict,
            statistics: floor.statistics(report.summary(), Checks::PER_ROW)?,
            diagnosis: diagnosis.transpose()?,
            floor,
            confidence: self.confidence,
            expected: self.expected.as_ref().map_or(0, |ids| ids.len() as u64),
            report,
            nulls,
        })
    }
}

impl GateReport {
    /// One self-contained HTML page, headed by the names of the two builds.
    pub fn to_html(&self, reference: &str, candidate: &str) -> String {
        let page = Page {
            reference,
            candidate,
            summary: self.report.summary(),
            diagnosis: self.diagnosis.as_ref(),
            statistics: &self.statistics,
            nulls: &self.nulls,
            notes: &self.notes(),
        };
        page.to_string()
    }

    /// Sentences on where the limits come from, and on what they were not applied to.
    fn notes(&self) -> Vec<String> {
        let (counts, nulls) = (
            &self.report.summary().counts,
            count(self.nulls.len() as u64, "null"),
        );
        let mut notes = vec![match self.confidence {
            Some(confidence) => {
                format!("The limits are predicted from {nulls} at confidence {confidence}.")
            }
            None => format!("The limits are the largest values among {nulls}."),
        }];
        if self.expected > 0 {
            let (declared, same, absent) = (
                count(self.expected, "expected id"),
                counts.skipped_unchanged,
                self.expected - counts.skipped,
            );
            notes.push(format!(
                "{declared} set aside: {} changed, {same} unchanged, {absent} in neither build.",
                counts.skipped - same
            ));
        }
        if counts.added > 0 {
            notes.push(format!(
                "{} added, which no check judges.",
                count(counts.added, "row")
            ));
        }
        notes
    }
}

impl fmt::Display for GateReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{:26}{:>10}{:>14}", "", "found", "limit")?;
        for statistic in &self.statistics {
            let mark = if statistic.passed { "ok" } else { "FAIL" };
            writeln!(
                out,
                "{:26}{:>10}{:>14}  {mark}",
                statistic.label(),
                statistic.value,
                statistic.bound()
            )?;
        }
        writeln!(out, "\n{}", self.notes().join("\n"))?;
        if self.verdict.passed() {
            return write!(out, "\nPASS: nothing changed beyond rebuild noise");
        }
        for finding in self
            .diagnosis
            .iter()
            .flat_map(|diagnosis| &diagnosis.findings)
        {
            writeln!(out, "\n{finding}")?;
        }
        let reasons: Vec<_> = self
            .verdict
            .reasons
            .iter()
            .map(|reason| reason.name())
            .collect();
        write!(
            out,
            "\nFAIL: the candidate is not within the floor ({})",
            reasons.join(", ")
        )
    }
}

impl Serialize for GateReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Document<'a> {
            reference_id: crate::Digest,
            candidate_id: crate::Digest,
            verdict: &'a Verdict,
            statistics: &'a [Statistic],
            confidence: Option<Confidence>,
            floor: &'a Floor,
            counts: &'a crate::Counts,
            diagnosis: &'a Option<Diagnosis>,
        }

        let summary = self.report.summary();
        let document = Document {
            reference_id: summary.reference_id,
            candidate_id: summary.candidate_id,
            verdict: &self.verdict,
            statistics: &self.statistics,
            confidence: self.confidence,
            floor: &self.floor,
            counts: &summary.counts,
            diagnosis: &self.diagnosis,
        };
        document.serialize(serializer)
    }
}
