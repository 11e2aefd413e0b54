//! `tercet cloud show`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use tercet_cloud::ReadOptions;
use tercet_cloud_io::Description;

use super::job;
use crate::terminal::{self, Escaped};

#[derive(Args)]
pub struct Arguments {
    /// A .sec file, a URL, or - for standard input
    input: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let file =
        Description::of(&job::input(&arguments.input).open_indexed(&ReadOptions::default())?);
    if arguments.json {
        return terminal::print(serde_json::to_string_pretty(&file)? + "\n");
    }
    terminal::print(facts(&file) + "\n" + &sizes(&file))
}

/// A number without the noise of binary arithmetic in its last digits.
fn tidy(number: f64) -> f64 {
    format!("{number:.14e}").parse().unwrap_or(number)
}

fn facts(file: &Description) -> String {
    let triple = |numbers: [f64; 3]| numbers.map(|number| tidy(number).to_string()).join(", ");
    let span = |min: f64, max: f64| format!("{} to {}", tidy(min), tidy(max));
    let form = if file.indexed { "indexed" } else { "a stream" };
    let grid = file
        .scale
        .zip(file.offset)
        .map(|(scale, offset)| format!("grid, scale {}; offset {}", triple(scale), triple(offset)));
    let axis = |axis: usize| {
        file.min
            .zip(file.max)
            .map(|(min, max)| span(min[axis], max[axis]))
    };
    // A WKT's first quoted word is the system's name.
    let crs = file
        .crs
        .as_deref()
        .map(|crs| crs.split('"').nth(1).unwrap_or(crs).to_owned());
    let rows = [
        ("points", Some(HumanCount(file.points).to_string())),
        (
            "size",
            Some(format!("{} bytes, {form}", HumanCount(file.bytes))),
        ),
        ("source", file.source.clone()),
        (
            "order",
            Some(if file.order_kept { "kept" } else { "any" }.into()),
        ),
        (
            "precision",
            Some(
                file.precision
                    .map_or("lossless".into(), |step| step.to_string()),
            ),
        ),
        ("coordinates", grid.or(Some(file.coordinates.into()))),
        ("x", axis(0)),
        ("y", axis(1)),
        ("z", axis(2)),
        ("time", file.time.map(|[min, max]| span(min, max))),
        ("crs", crs),
        ("width", file.width.map(|width| width.to_string())),
        (
            "curve",
            Some(format!(
                "{}, {} dimensions, {} bits",
                file.curve, file.dimension, file.bit_depth
            )),
        ),
        ("chunks", Some(file.chunks.to_string())),
        ("windows", Some(file.windows.to_string())),
        ("frames", (file.frames > 0).then(|| file.frames.to_string())),
    ];
    rows.iter()
        .filter_map(|(name, value)| Some(format!("{name:<13}{}\n", Escaped(value.as_ref()?))))
        .collect()
}

fn sizes(file: &Description) -> String {
    let parts = [&file.geometry]
        .into_iter()
        .chain(&file.columns)
        .chain(&file.overhead);
    let mut rows: Vec<_> = parts
        .map(|part| {
            (
                Escaped(&part.name).to_string(),
                part.kind.unwrap_or(""),
                part.bytes,
                part.bits_per_point,
            )
        })
        .collect();
    rows.push(("total".into(), "", file.bytes, file.bits_per_point));
    let width = rows
        .iter()
        .map(|row| row.0.chars().count())
        .max()
        .unwrap_or(0);
    let line = |(name, kind, bytes, bits): &(String, &str, u64, Option<f64>)| {
        let (bytes, bits) = (
            HumanCount(*bytes).to_string(),
            bits.map_or("-".into(), |bits| format!("{bits:.2}")),
        );
        format!("{name:<width$}  {kind:<4}{bytes:>15}{bits:>12}\n")
    };
    format!(
        "{:<width$}  type{:>15}{:>12}\n",
        "column", "bytes", "bits/point"
    ) + &rows.iter().map(line).collect::<String>()
}
