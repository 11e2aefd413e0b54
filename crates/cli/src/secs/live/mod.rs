//! The verbs that open a link.

mod console;
pub mod equipment;
mod events;
pub mod host;
mod host_console;
mod prompt;
mod replay;
pub mod send;
mod settings;
mod stop;
mod subscribe;
mod traffic;

use anyhow::Result;
use tercet_hsms::{Error, ErrorKind};

use crate::{Outcome, terminal};

/// A peer that says no, or nothing, has failed the check. Any other error is our own failure.
fn verdict(error: Error) -> Result<Outcome> {
    use ErrorKind::*;
    match error.kind() {
        Timeout(_) | Aborted | Reported(_) | Rejected(_) | Refused(_) | Protocol => {
            terminal::note(format_args!("error: {error}"));
            Ok(Outcome::CheckFailed)
        }
        _ => Err(error.into()),
    }
}
