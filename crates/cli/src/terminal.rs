//! Text for people: results, notes and progress.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write as _};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Shows text from a file with its control characters as `\u001b`, so that it cannot drive the
/// terminal or forge a line.
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| {
            if letter.is_control() {
                write!(out, "\\u{:04x}", u32::from(letter))
            } else {
                out.write_char(letter)
            }
        })
    }
}

/// Writes a result to standard output. A closed pipe is ignored, so the exit status still carries
/// the verdict.
pub fn print(result: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(result.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output"),
    }
}

/// Writes a message and a line end to standard error, with other control characters escaped.
pub fn note(message: impl Display) {
    let lines: String = message
        .to_string()
        .lines()
        .map(|line| Escaped(line).to_string() + "\n")
        .collect();
    // With standard error gone there is nowhere left to report to.
    let _ = io::stderr().write_all(lines.as_bytes());
}

/// A bar that counts `unit`s, drawn only when standard error is a terminal and gone when dropped.
pub fn progress(total: Option<u64>, unit: &'static str) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (
            ProgressBar::new(total),
            "{wide_bar} {human_pos}/{human_len} {msg}, {eta} left",
        ),
        None => (ProgressBar::no_length(), "{spinner} {human_pos} {msg}"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("the templates are constants"))
        .with_message(unit)
        .with_finish(ProgressFinish::AndClear)
}
