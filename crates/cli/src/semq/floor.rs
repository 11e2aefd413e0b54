//! `floor`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tercet_semq::{Checks, Confidence, Floor};
use tercet_semq_io::{Input, blame, check_null_count, compare_nulls, open_state, repeated_input};

use super::Work;
use crate::files::Output;
use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    /// The trusted state
    reference: PathBuf,

    /// States of rebuilds that changed nothing on purpose
    #[arg(required = true, value_name = "NULL")]
    nulls: Vec<PathBuf>,

    /// The fewest nulls to accept
    #[arg(long, value_name = "N", default_value = "3")]
    min_nulls: NonZeroUsize,

    /// Record the limit that `diff --per-row` needs
    #[arg(long)]
    per_row: bool,

    /// Widen the limits to pass this share of clean rebuilds, such as 0.99
    #[arg(long, value_name = "P")]
    confidence: Option<Confidence>,

    /// The file to write
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self, work: &Work) -> Result<()> {
        check_null_count(self.nulls.len(), self.min_nulls.get())?;
        let paths = || [&self.reference].into_iter().chain(&self.nulls);
        let output = Output::create(&self.output, paths())?;
        let inputs: Vec<_> = paths().map(Input::from).collect();
        let (reference, nulls) = (open_state(&inputs[0], &work.engine)?, &inputs[1..]);
        let summaries = compare_nulls(&*reference, nulls, &work.engine)?;
        let checks = Checks {
            per_row: self.per_row,
        };
        let floor = match self.confidence {
            Some(confidence) => Floor::predict(&summaries, checks, confidence),
            None => Floor::measure(&summaries, checks),
        };
        let floor = floor.map_err(|error| blame(error, nulls))?;
        work.finish();
        if let Some([first, second]) = repeated_input(&inputs) {
            terminal::note(format_args!(
                "warning: {first} and {second} are one file, so the floor rests on fewer rebuilds than it says"
            ));
        }
        output.finish_with(floor.to_json() + "\n")
    }
}
