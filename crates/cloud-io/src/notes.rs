//! What the user is told about a job, and what needs their consent.

use std::fmt::Display;

use tercet_cloud::{Error, ErrorKind, Result};

/// The error for something that the output cannot hold.
pub(crate) fn lossy(what: impl Display) -> Error {
    let message = format!("{what}; choose another format, or accept the loss");
    Error::new(ErrorKind::Lossy, message)
}

/// Sentences for the user, each said once.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    pub accept_loss: bool,
    said: Vec<String>,
}

impl Notes {
    pub fn new(accept_loss: bool) -> Self {
        Self {
            accept_loss,
            said: Vec::new(),
        }
    }

    pub fn add(&mut self, note: String) {
        if !self.said.contains(&note) {
            self.said.push(note);
        }
    }

    /// Notes `what` was lost, or fails if the user has not accepted losses.
    pub fn lose(&mut self, what: String) -> Result<()> {
        if !self.accept_loss {
            return Err(lossy(what));
        }
        self.add(what);
        Ok(())
    }

    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.said)
    }
}
