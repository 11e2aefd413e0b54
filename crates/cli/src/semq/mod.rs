//! `tercet semq`.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Subcommand;

use crate::Outcome;

#[derive(Subcommand)]
pub enum Verb {}

pub fn run(verb: Verb, _threads: NonZeroUsize) -> Result<Outcome> {
    match verb {}
}
