//! `tercet semq`.

mod convert;
mod diff;
mod floor;
mod gate;
mod html;
mod input;
mod json;
mod show;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use anyhow::Result;
use clap::Subcommand;
use indicatif::ProgressBar;
use tercet_semq::Engine;

use crate::{Outcome, terminal};

#[derive(Subcommand)]
pub enum Verb {
    /// Judge a rebuild against the noise of rebuilds that changed nothing
    #[command(
        after_help = "Example:\n  tercet semq gate old.npy new.npy --ids ids.txt --null again-1.npy again-2.npy again-3.npy"
    )]
    Gate(gate::Arguments),

    /// Turn embeddings into a .semq state
    #[command(
        after_help = "Example:\n  tercet semq encode vectors.npy --ids ids.txt --manifest encoder=my-model -o old.semq"
    )]
    Encode(convert::Encode),

    /// Verify a state and print what it holds
    #[command(after_help = "Example:\n  tercet semq show old.semq --limit 5")]
    Show(show::Show),

    /// List what differs between two states, and judge it against a saved floor
    #[command(
        after_help = "Example:\n  tercet semq diff old.semq new.semq --floor floor.json --per-row"
    )]
    Diff(diff::Arguments),

    /// Measure the noise of rebuilds that changed nothing, as JSON
    #[command(
        after_help = "Example:\n  tercet semq floor old.semq again-1.semq again-2.semq again-3.semq --per-row -o floor.json"
    )]
    Floor(floor::Arguments),

    /// Join states that have no id in common
    #[command(after_help = "Example:\n  tercet semq concat shard-1.semq shard-2.semq -o all.semq")]
    Concat(convert::Concat),

    /// Write the vector that stands for each row, in id order, as .npy
    #[command(after_help = "Example:\n  tercet semq decode old.semq -o coarse.npy")]
    Decode(convert::Decode),

    /// Print the version and the vector instructions in use
    #[command(after_help = "Example:\n  tercet semq version --json")]
    Version(show::Version),
}

pub fn run(verb: Verb, threads: NonZeroUsize) -> Result<Outcome> {
    let work = Work::new(threads);
    let done = |()| Outcome::Done;
    match verb {
        Verb::Gate(arguments) => arguments.run(&work),
        Verb::Diff(arguments) => arguments.run(&work),
        Verb::Encode(arguments) => arguments.run(&work).map(done),
        Verb::Show(arguments) => arguments.run(&work).map(done),
        Verb::Floor(arguments) => arguments.run(&work).map(done),
        Verb::Concat(arguments) => arguments.run(&work).map(done),
        Verb::Decode(arguments) => arguments.run(&work).map(done),
        Verb::Version(arguments) => arguments.run(&work).map(done),
    }
}

/// An engine whose rows are counted on the terminal.
pub struct Work {
    engine: Engine,
    progress: ProgressBar,
}

impl Work {
    fn new(threads: NonZeroUsize) -> Self {
        let progress = terminal::progress(None, "rows processed");
        let counter = progress.clone();
        let engine = Engine::new()
            .with_threads(threads)
            .with_observer(move |rows| {
                counter.inc(rows);
                ControlFlow::Continue(())
            });
        Self { engine, progress }
    }

    /// Clears the terminal's last line for the results.
    fn finish(&self) {
        self.progress.finish_and_clear();
    }
}
