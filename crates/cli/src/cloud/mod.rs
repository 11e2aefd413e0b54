//! `tercet cloud`.

mod decode;
mod encode;
mod job;
mod preview;
mod query;
mod show;
mod verify;

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Subcommand;

use crate::Outcome;

#[derive(Subcommand)]
pub enum Verb {
    /// Store a cloud as .sec; by default nothing is lost
    #[command(after_help = "Example:\n  tercet cloud encode scan.laz -o scan.sec")]
    Encode(encode::Arguments),

    /// Write a .sec file in another format
    #[command(after_help = "Example:\n  tercet cloud decode scan.sec -o scan.las")]
    Decode(decode::Arguments),

    /// Extract the points in a region or a span of time, reading only the chunks needed
    #[command(
        after_help = "Example:\n  tercet cloud query scan.sec --box 500020,4100020,500060,4100060 -o corner.laz"
    )]
    Query(Box<query::Arguments>),

    /// Describe a .sec file, with the bits per point of each column
    #[command(after_help = "Example:\n  tercet cloud show scan.sec")]
    Show(show::Arguments),

    /// Draw a cloud of any format as a PNG picture
    #[command(after_help = "Example:\n  tercet cloud preview scan.laz -o scan.png --color class")]
    Preview(preview::Arguments),

    /// Check every byte of .sec files; exit 1 if one is damaged
    #[command(after_help = "Example:\n  tercet cloud verify scan.sec")]
    Verify(verify::Arguments),
}

pub fn run(verb: Verb, threads: NonZeroUsize) -> Result<Outcome> {
    let threads = threads.get();
    match verb {
        Verb::Encode(arguments) => encode::run(arguments, threads)?,
        Verb::Decode(arguments) => decode::run(arguments, threads)?,
        Verb::Query(arguments) => query::run(*arguments, threads)?,
        Verb::Show(arguments) => show::run(arguments)?,
        Verb::Preview(arguments) => preview::run(arguments, threads)?,
        Verb::Verify(arguments) => return verify::run(arguments, threads),
    }
    Ok(Outcome::Done)
}
