//! `gate`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tercet_semq::{Confidence, GateOptions};
use tercet_semq_io::{Gate, IdList, Input};

use super::html::HtmlFile;
use super::input::InputOptions;
use super::{Work, json};
use crate::{Outcome, terminal};

#[derive(Args)]
pub struct Arguments {
    /// The trusted build: a .semq state, or vectors as `encode` reads them
    reference: PathBuf,

    /// The rebuild to judge
    candidate: PathBuf,

    /// Rebuilds of the reference that changed nothing on purpose
    #[arg(long = "null", required = true, num_args = 1.., value_name = "FILE")]
    nulls: Vec<PathBuf>,

    /// The fewest nulls to accept
    #[arg(long, value_name = "N", default_value = "3")]
    min_nulls: NonZeroUsize,

    /// The share of clean rebuilds that the limits are widened to pass
    #[arg(long, value_name = "P", default_value_t = Confidence::DEFAULT)]
    confidence: Confidence,

    /// Do not widen the limits: use the largest values seen, as `floor` does
    #[arg(long, conflicts_with = "confidence")]
    as_measured: bool,

    /// A file of ids, one a line, that were edited or removed on purpose
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Also write a report with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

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
        let names = [&self.reference, &self.candidate].into_iter();
        let inputs = self.input.inputs(names.chain(&self.nulls))?;
        let gate = Gate {
            min_nulls: self.min_nulls.get(),
            encode: self.input.to_encode_options()?,
            candidate_ids: self.candidate_ids.as_ref().map(IdList::open).transpose()?,
            expect: self.expect.as_ref().map(IdList::open).transpose()?,
            options: GateOptions {
                confidence: (!self.as_measured).then_some(self.confidence),
                always_explain: self.html.is_some(),
                limit: self.limit,
                ..GateOptions::default()
            },
            ..Gate::new(inputs[0].clone(), inputs[2..].iter().cloned())
        };
        let files = Input::Shards(inputs.clone()).files()?;
        let lists = [&self.input.ids, &self.candidate_ids, &self.expect]
            .into_iter()
            .flatten();
        let html = HtmlFile::create(self.html.as_deref(), files.iter().chain(lists))?;
        let candidate = &inputs[1];
        let outcome = gate.run(candidate, &work.engine)?;
        work.finish();
        html.finish(|| outcome.to_html(&gate.reference.to_string(), &candidate.to_string()))?;
        if self.json {
            json::print(&outcome)?;
        } else {
            terminal::print(format!("{outcome}\n"))?;
        }
        Ok(if outcome.verdict.passed() {
            Outcome::Done
        } else {
            Outcome::CheckFailed
        })
    }
}
