//! `tercet cloud query`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{ArgGroup, Args};
use tercet_cloud::{Interval, Query, Region};

use super::job::{self, Export};

#[derive(Args)]
#[command(group = ArgGroup::new("region").args(["cuboid", "radius", "frustum"]))]
#[command(group = ArgGroup::new("condition").args(["cuboid", "radius", "frustum", "time"]).multiple(true).required(true))]
pub struct Arguments {
    /// .sec files, folders of them, URLs, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// A box, bounds included, in the file's own coordinates
    #[arg(
        long = "box",
        value_name = "XMIN,YMIN[,ZMIN],XMAX,YMAX[,ZMAX]",
        allow_hyphen_values = true
    )]
    #[arg(value_parser = |text: &str| region(text, Region::box_from))]
    cuboid: Option<Region>,

    /// A sphere
    #[arg(long, value_name = "X,Y,Z,R", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| region(text, Region::sphere_from))]
    radius: Option<Region>,

    /// A view: eye X,Y,Z, target X,Y,Z, vertical degrees, aspect, near, far; or a 4x4
    /// view-projection matrix by rows; or six planes A,B,C,D
    #[arg(long, value_name = "NUMBERS", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| region(text, Region::frustum_from))]
    frustum: Option<Region>,

    /// A span of the time column, both ends included
    #[arg(long, value_name = "T0,T1", allow_hyphen_values = true, value_parser = span)]
    time: Option<Interval>,

    #[command(flatten)]
    export: Export,
}

fn numbers(text: &str) -> Result<Vec<f64>> {
    let words = text.split([',', ' ']).filter(|word| !word.is_empty());
    words
        .map(|word| {
            word.parse()
                .with_context(|| format!("{word:?} is not a number"))
        })
        .collect()
}

fn region(text: &str, build: fn(&[f64]) -> tercet_cloud::Result<Region>) -> Result<Region> {
    Ok(build(&numbers(text)?)?)
}

fn span(text: &str) -> Result<Interval> {
    match numbers(text)?[..] {
        [start, end] => Ok(Interval::new(start, end)),
        _ => bail!("a span is T0,T1"),
    }
}

pub fn run(arguments: Arguments, threads: usize) -> Result<()> {
    let Arguments {
        inputs,
        cuboid,
        radius,
        frustum,
        time,
        export,
    } = arguments;
    let (inputs, mut settings) = (job::sec_inputs(&inputs)?, export.job(threads));
    settings.read.query = Query {
        region: cuboid.or(radius).or(frustum),
        time,
    };
    job::run(settings, &export.output, export.to, |job, output| {
        job.convert(inputs, output)
    })
}
