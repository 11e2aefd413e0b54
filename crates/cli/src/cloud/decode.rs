//! `tercet cloud decode`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;
use tercet_cloud::{Error, ErrorKind, Losses};
use tercet_cloud_io::Format;

use super::job::{self, Export};

#[derive(Args)]
pub struct Arguments {
    /// A .sec file, a URL, or - for standard input
    input: PathBuf,

    #[command(flatten)]
    export: Export,

    /// Recover every intact chunk of a damaged or truncated file, and say what was lost
    #[arg(long, conflicts_with = "columns")]
    salvage: bool,
}

pub fn run(
    Arguments {
        input,
        export,
        salvage,
    }: Arguments,
    threads: usize,
) -> Result<()> {
    let input = job::input(&input).with_format(Some(Format::Sec));
    let outcome = job::run(
        export.job(threads),
        &export.output,
        export.to,
        |job, output| {
            if !salvage {
                return job.convert([input], output);
            }
            let (mut report, losses) = job.salvage(input, output)?;
            report.notes.extend(describe(&losses));
            Ok(report)
        },
    );
    outcome.map_err(|error| match error.downcast_ref() {
        Some(cause) if is_damage(cause) && !salvage => {
            anyhow!("{error}; --salvage recovers the intact chunks")
        }
        _ => error,
    })
}

fn is_damage(error: &Error) -> bool {
    let kinds = [
        ErrorKind::Checksum,
        ErrorKind::Truncated,
        ErrorKind::Corrupt,
    ];
    kinds.contains(&error.kind()) && error.offset().is_some()
}

fn describe(losses: &Losses) -> Vec<String> {
    let damage = losses.damage.iter().map(|damage| {
        format!(
            "skipped {} bytes: {}",
            damage.bytes.end - damage.bytes.start,
            damage.error
        )
    });
    let chunks = losses.chunks.iter().map(|numbers| match numbers.len() {
        1 => format!("lost chunk {}", numbers.start),
        _ => format!("lost chunks {} to {}", numbers.start, numbers.end - 1),
    });
    let blobs = losses
        .blobs
        .then(|| "what followed the points, such as EVLRs or faces, may be incomplete".into());
    let recovered = losses.recovered_points;
    let points = match losses.total_points {
        Some(total) => format!(
            "recovered {recovered} of {total} points; lost {}",
            total.saturating_sub(recovered)
        ),
        None => format!("recovered {recovered} points; how many more there were is unknown"),
    };
    damage.chain(chunks).chain(blobs).chain([points]).collect()
}
