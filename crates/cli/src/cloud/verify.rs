//! `tercet cloud verify`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use serde_json::json;
use tercet_cloud::ErrorKind;

use super::job;
use crate::Outcome;
use crate::terminal::{self, Escaped};

#[derive(Args)]
pub struct Arguments {
    /// .sec files, folders of them, URLs, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Print one JSON object a file
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, threads: usize) -> Result<Outcome> {
    let mut outcome = Outcome::Done;
    for mut input in job::sec_inputs(&arguments.inputs)? {
        let bar = terminal::progress(None, "points");
        let verdict = input.verify(threads, |points| {
            bar.inc(points as u64);
            Ok(())
        });
        drop(bar);
        let file = input.name();
        let (object, line) = match verdict {
            Ok(summary) => (
                json!({ "file": file, "intact": true, "points": summary.points, "chunks": summary.chunks }),
                format!("{file}: intact, {} points", HumanCount(summary.points)),
            ),
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::Io | ErrorKind::Unsupported | ErrorKind::InvalidInput
                ) =>
            {
                return Err(error.into());
            }
            Err(error) => {
                outcome = Outcome::CheckFailed;
                let (chunk, offset, cause) = (error.chunk(), error.offset(), error.message());
                (
                    json!({ "file": file, "intact": false, "chunk": chunk, "offset": offset, "cause": cause }),
                    error.to_string(),
                )
            }
        };
        terminal::print(if arguments.json {
            format!("{object}\n")
        } else {
            format!("{}\n", Escaped(&line))
        })?;
    }
    Ok(outcome)
}
