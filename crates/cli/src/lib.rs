//! The `tercet` command as a function, so that the Python package can install it too.

// A build with only some groups leaves part of the shared plumbing unused.
#![cfg_attr(
    not(all(feature = "semq", feature = "cloud", feature = "secs")),
    allow(dead_code)
)]

#[cfg(feature = "cloud")]
mod cloud;
mod files;
#[cfg(feature = "secs")]
mod secs;
#[cfg(feature = "semq")]
mod semq;
mod terminal;

use std::ffi::OsString;
use std::num::NonZeroUsize;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

/// Exact binary codecs for embeddings, point clouds and semiconductor equipment.
#[derive(Parser)]
#[command(name = "tercet", bin_name = "tercet", version, max_term_width = 100)]
#[command(after_help = "Exit status: 0 done, 1 the check asked for failed, 2 could not do it.")]
struct Arguments {
    #[command(subcommand)]
    group: Group,

    /// Threads to use [default: every core]
    #[arg(long, global = true, value_name = "N", display_order = 900)]
    threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Group {
    /// Tell whether re-embedding a corpus changed anything, where and why
    #[cfg(feature = "semq")]
    #[command(subcommand)]
    Semq(Box<semq::Verb>),

    /// Store and query point clouds as .sec
    #[cfg(feature = "cloud")]
    #[command(subcommand)]
    Cloud(Box<cloud::Verb>),

    /// Speak SECS-II, SML and HSMS
    #[cfg(feature = "secs")]
    #[command(subcommand)]
    Secs(Box<secs::Verb>),

    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(tercet completions bash)")]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
}

/// How a verb that could do its work ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Done = 0,
    CheckFailed = 1,
}

const COULD_NOT: u8 = 2;

/// Runs the command on `arguments`, the program's name first, and returns its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let words: Vec<OsString> = arguments.into_iter().collect();
    let arguments = match Arguments::try_parse_from(&words) {
        Ok(arguments) => arguments,
        Err(usage) => {
            // The message quotes the word at fault, which may be a URL with a password.
            let masked =
                words
                    .into_iter()
                    .map(|word| match word.to_string_lossy().contains("://") {
                        true => "URL".into(),
                        false => word,
                    });
            let usage = Arguments::try_parse_from(masked).err().unwrap_or(usage);
            // With the terminal gone there is nowhere left to report to.
            let _ = usage.print();
            return if usage.use_stderr() { COULD_NOT } else { 0 };
        }
    };
    match dispatch(arguments) {
        Ok(outcome) => outcome as u8,
        Err(_) if files::reader_has_left() => Outcome::Done as u8,
        Err(error) => {
            terminal::note(format_args!("error: {error:#}"));
            COULD_NOT
        }
    }
}

fn dispatch(arguments: Arguments) -> Result<Outcome> {
    let threads = arguments
        .threads
        .or_else(|| std::thread::available_parallelism().ok())
        .unwrap_or(NonZeroUsize::MIN);
    match arguments.group {
        #[cfg(feature = "semq")]
        Group::Semq(verb) => semq::run(*verb, threads),
        #[cfg(feature = "cloud")]
        Group::Cloud(verb) => cloud::run(*verb, threads),
        #[cfg(feature = "secs")]
        Group::Secs(verb) => secs::run(*verb, threads),
        Group::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "tercet", &mut script);
            terminal::print(script)?;
            Ok(Outcome::Done)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arguments_are_consistent() {
        Arguments::command().debug_assert();
    }

    #[test]
    fn every_verb_ends_its_help_with_an_example() {
        for group in Arguments::command().get_subcommands() {
            for verb in group.get_subcommands() {
                let ending = verb.get_after_help().map(ToString::to_string);
                let call = format!("tercet {} {}", group.get_name(), verb.get_name());
                assert!(ending.is_some_and(|text| text.contains(&call)), "{call}");
            }
        }
    }
}
