//! Using the catalogue to say why a request failed.

use tercet_secs::{Catalog, Message};

use crate::{Error, ErrorKind, Timer};

/// Adds how `request` differs from the standard, if that may be why it failed.
#[cold]
pub(crate) fn explain(error: Error, request: &Message) -> Error {
    use ErrorKind::*;
    if !matches!(error.kind(), Timeout(Timer::T3) | Reported(7) | Aborted) {
        return error;
    }
    let findings = Catalog::standard().check(&Message {
        wait: true,
        ..request.clone()
    });
    match findings.first() {
        Some(finding) => {
            error.reworded(|text| format!("{text}; the request is not standard: {finding}"))
        }
        None => error,
    }
}
