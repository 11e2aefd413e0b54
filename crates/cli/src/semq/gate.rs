//! `gate`.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tercet_semq::{Checks, GateOptions, GateReport, Reason};
use tercet_semq_io::{Gate, Input};

use super::Work;
use super::diff::{id_list, reason_names};
use super::input::InputOptions;
use crate::{Outcome, terminal};

#[derive(Args)]
pub struct Arguments {
    /// The trusted build: a .semq state, or vectors
    reference: PathBuf,

    /// The rebuild to judge
    candidate: PathBuf,

    /// Rebuilds of the reference that changed nothing on purpose
    #[arg(long = "null", required = true, num_args = 1.., value_name = "FILE")]
    nulls: Vec<PathBuf>,

    /// The fewest nulls to accept
    #[arg(long, value_name = "N", default_value = "3")]
    min_nulls: NonZeroUsize,

    /// The most ids to print in each list
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,

    #[command(flatten)]
    input: InputOptions,

    /// The candidate's ids, if they are not those of --ids
    #[arg(long, value_name = "FILE")]
    candidate_ids: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self, work: &Work) -> Result<Outcome> {
        let gate = Gate {
            min_nulls: self.min_nulls.get(),
            encode: self.input.to_encode_options()?,
            candidate_ids: self.candidate_ids.clone(),
            options: GateOptions { limit: self.limit },
            ..Gate::new(
                Input::from(&self.reference),
                self.nulls.iter().map(Input::from),
            )
        };
        let outcome = gate.run(&Input::from(&self.candidate), &work.engine)?;
        work.finish();
        terminal::print(self.text(&outcome)?)?;
        Ok(if outcome.verdict.passed() {
            Outcome::Done
        } else {
            Outcome::CheckFailed
        })
    }

    fn text(&self, outcome: &GateReport) -> Result<String> {
        let mut text = String::new();
        writeln!(text, "{:24}{:>10}{:>10}", "", "found", "limit")?;
        for statistic in outcome.statistics() {
            let mark = if statistic.passed { "ok" } else { "FAIL" };
            writeln!(
                text,
                "{:24}{:>10}{:>10}  {mark}",
                statistic.check, statistic.value, statistic.limit
            )?;
        }
        let (verdict, counts) = (&outcome.verdict, &outcome.report.summary().counts);
        if verdict.reasons.contains(&Reason::RowAboveMax) {
            let total = counts.above(outcome.floor.row_limit(Checks::PER_ROW)?);
            writeln!(
                text,
                "\nrows above the limit: {}",
                id_list(&verdict.rows, self.limit, total)
            )?;
        }
        if verdict.passed() {
            writeln!(text, "\nPASS")?;
        } else {
            writeln!(text, "\nFAIL ({})", reason_names(verdict))?;
        }
        Ok(text)
    }
}
