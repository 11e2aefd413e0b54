//! `diff`.

use std::fmt::Write;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde::Serialize;
use tercet_semq::{
    Checks, Diagnosis, Floor, Id, Ids, Page, Reason, Report, Selection, Statistic, Verdict,
    compare, explain,
};
use tercet_semq_io::{Input, open_states};

use super::html::HtmlFile;
use super::{Work, json};
use crate::terminal::{self, Escaped};
use crate::{Outcome, files};

const MAX_FLOOR_BYTES: u64 = 16 << 20;

#[derive(Args)]
pub struct Arguments {
    /// The trusted state
    reference: PathBuf,

    /// The state to compare with it
    candidate: PathBuf,

    /// Exit 1 unless the candidate is within this floor
    #[arg(long, value_name = "FILE")]
    floor: Option<PathBuf>,

    /// Also fail if any one row is above the floor's max_hamming
    #[arg(long, requires = "floor")]
    per_row: bool,

    /// Say what kind of change it is, with the evidence
    #[arg(long)]
    explain: bool,

    /// Also write a report with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Print JSON, with every id
    #[arg(long)]
    json: bool,

    /// The most ids to print in each list
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

#[derive(Serialize)]
struct Printed<'a> {
    #[serde(flatten)]
    report: &'a Report,
    #[serde(flatten)]
    judged: Option<&'a Judged>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnosis: Option<&'a Diagnosis>,
}

#[derive(Serialize)]
struct Judged {
    within: bool,
    verdict: Verdict,
    #[serde(skip)]
    floor: Floor,
    #[serde(skip)]
    statistics: Vec<Statistic>,
}

impl Arguments {
    pub fn run(self, work: &Work) -> Result<Outcome> {
        let floor = self.floor.as_deref().map(read_floor).transpose()?;
        let html = HtmlFile::create(
            self.html.as_deref(),
            [&self.reference, &self.candidate]
                .into_iter()
                .chain(&self.floor),
        )?;
        let inputs = [&self.reference, &self.candidate].map(Input::from);
        let states = open_states(&inputs, &work.engine)?;
        let list = |selection| {
            compare(&*states[0], &*states[1], selection, &work.engine)
                .with_context(|| inputs[1].to_string())
        };
        let selection = if self.json {
            Selection::ALL
        } else {
            Selection::first(self.limit)
        };
        let report = list(selection)?;

        let judge = |floor| {
            self.judge(&report, floor, |above| {
                list(Selection { above, ..selection })
            })
        };
        let judged = floor.map(judge).transpose()?;
        let (summary, listed) = (report.summary(), Selection::first(self.limit));
        let diagnosis = (self.explain || self.html.is_some())
            .then(|| {
                explain(
                    &*states[0],
                    &*states[1],
                    summary,
                    floor.as_ref(),
                    listed,
                    &work.engine,
                )
            })
            .transpose()?;
        work.finish();

        html.finish(|| {
            let page = Page {
                reference: &inputs[0].to_string(),
                candidate: &inputs[1].to_string(),
                summary,
                diagnosis: diagnosis.as_ref(),
                statistics: judged.as_ref().map_or(&[], |judged| &judged.statistics),
                nulls: &[],
                notes: &[],
            };
            page.to_string()
        })?;
        let printed = Printed {
            report: &report,
            judged: judged.as_ref(),
            diagnosis: diagnosis.as_ref().filter(|_| self.explain),
        };
        if self.json {
            json::print(&printed)?;
        } else {
            terminal::print(self.text(&printed)?)?;
        }
        judged.map_or(Ok(Outcome::Done), |judged| self.conclude(&report, &judged))
    }

    /// `list_above` compares again, in case other rows crowded those that fail out of `report`.
    fn judge(
        &self,
        report: &Report,
        floor: Floor,
        list_above: impl FnOnce(u32) -> Result<Report>,
    ) -> Result<Judged> {
        let checks = Checks {
            per_row: self.per_row,
        };
        let name = self.floor.as_deref().map(files::input_name);
        let mut verdict = (report.evaluate(&floor, checks)).context(name.unwrap_or_default())?;
        let above = floor.row_limit(checks)?;
        let wanted = report.summary().counts.above(above).min(self.limit as u64);
        if (verdict.rows.len() as u64) < wanted {
            verdict = list_above(above)?.evaluate(&floor, checks)?;
        }
        Ok(Judged {
            within: report.within(&floor)?,
            verdict,
            floor,
            statistics: floor.statistics(report.summary(), checks)?,
        })
    }

    fn text(&self, printed: &Printed<'_>) -> Result<String> {
        let report = printed.report;
        let (summary, counts) = (report.summary(), &report.summary().counts);
        let mut text = String::new();
        writeln!(text, "reference_id:  {}", summary.reference_id)?;
        writeln!(text, "candidate_id:  {}", summary.candidate_id)?;
        writeln!(text, "added:         {}", counts.added)?;
        for id in report.added().iter() {
            writeln!(text, "  + {}", escaped(id))?;
        }
        writeln!(text, "removed:       {}", counts.removed)?;
        for id in report.removed().iter() {
            writeln!(text, "  - {}", escaped(id))?;
        }
        writeln!(text, "changed:       {}", counts.changed())?;
        for (id, hamming) in report.changed() {
            writeln!(text, "  ~ {} hamming={hamming}", escaped(id))?;
        }
        writeln!(text, "unchanged:     {}", counts.unchanged())?;
        writeln!(
            text,
            "manifest:      {} change(s)",
            summary.manifest_changes.len()
        )?;
        for (key, change) in &summary.manifest_changes {
            let [before, after] =
                [&change.0, &change.1].map(|value| Escaped(value.as_deref().unwrap_or("<absent>")));
            writeln!(text, "  {}: {before} -> {after}", Escaped(key))?;
        }
        let word = |truth| if truth { "True" } else { "False" };
        if let Some(judged) = printed.judged {
            writeln!(text, "within:        {}", word(judged.within))?;
            if self.per_row {
                writeln!(text, "passed:        {}", word(judged.verdict.passed()))?;
            }
        }
        match printed.diagnosis.map(|diagnosis| &diagnosis.findings[..]) {
            Some([]) => writeln!(text, "\nThere is no change to explain.")?,
            Some(findings) => findings
                .iter()
                .try_for_each(|finding| writeln!(text, "\n{finding}"))?,
            None => {}
        }
        Ok(text)
    }

    fn conclude(&self, report: &Report, judged: &Judged) -> Result<Outcome> {
        let (limits, verdict) = (judged.floor.limits(), &judged.verdict);
        if self.per_row && limits.nulls < 20 && limits.distinct_nulls != Some(1) {
            terminal::note(format_args!(
                "warning: unless this floor was made with --confidence, its {} nulls let the per-row check fail a clean rebuild with probability up to 1/{}",
                limits.nulls,
                limits.nulls + 1
            ));
        }
        for key in report.summary().manifest_changes.keys() {
            terminal::note(format_args!("manifest key {} changed", Escaped(key)));
        }
        if verdict.passed() {
            return Ok(Outcome::Done);
        }
        terminal::note(format_args!(
            "error: candidate is not within the floor ({})",
            reason_names(verdict)
        ));
        if verdict.reasons.contains(&Reason::RowAboveMax) {
            let total = report
                .summary()
                .counts
                .above(judged.floor.row_limit(Checks::PER_ROW)?);
            terminal::note(format_args!(
                "rows above max_hamming: {}",
                id_list(&verdict.rows, self.limit, total)
            ));
        }
        Ok(Outcome::CheckFailed)
    }
}

fn read_floor(path: &Path) -> Result<Floor> {
    let name = || files::input_name(path);
    let mut json = Vec::new();
    files::open(path)?
        .take(MAX_FLOOR_BYTES + 1)
        .read_to_end(&mut json)
        .with_context(name)?;
    ensure!(
        json.len() as u64 <= MAX_FLOOR_BYTES,
        "{}: not a floor: it is larger than 16 MiB",
        name()
    );
    Floor::from_json(json).with_context(name)
}

fn escaped(id: Id<'_>) -> String {
    Escaped(&id.to_string()).to_string()
}

fn reason_names(verdict: &Verdict) -> String {
    verdict
        .reasons
        .iter()
        .map(|reason| reason.name())
        .collect::<Vec<_>>()
        .join(", ")
}

/// `a, b, and 3 more`, for a list that has `total` ids in all.
fn id_list(ids: &Ids, limit: usize, total: u64) -> String {
    let mut items: Vec<_> = ids.iter().take(limit).map(escaped).collect();
    match total - items.len() as u64 {
        0 => {}
        more if items.is_empty() => items.push(more.to_string()),
        more => items.push(format!("and {more} more")),
    }
    items.join(", ")
}
