use std::fmt::{self, Display};

use tercet_files::table;
use tercet_semq::ErrorKind;

/// The result of everything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error of `tercet-semq`, with its kind and position, and the input that it is about.
#[derive(Debug)]
pub struct Error {
    /// The name of the file or stream at fault, if there is one.
    pub input: Option<String>,
    /// What is wrong.
    pub cause: tercet_semq::Error,
}

impl Error {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        tercet_semq::Error::new(ErrorKind::InvalidInput, message).into()
    }

    pub(crate) fn incompatible(message: impl Into<String>) -> Self {
        tercet_semq::Error::new(ErrorKind::Incompatible, message).into()
    }

    /// Counts this error's row, if it has one, from `first_row`.
    pub(crate) fn after(mut self, first_row: u64) -> Self {
        if let Some(row) = self.cause.row() {
            self.cause = self.cause.at_row(first_row + row);
        }
        self
    }
}

pub(crate) trait About<T> {
    /// Names the input at fault, unless the error already does.
    fn about(self, input: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> About<T> for Result<T, E> {
    fn about(self, input: impl Display) -> Result<T> {
        self.map_err(|error| {
            let mut error = error.into();
            error.input.get_or_insert_with(|| input.to_string());
            error
        })
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.input {
            Some(input) => write!(out, "{input}: {}", self.cause),
            None => self.cause.fmt(out),
        }
    }
}

impl std::error::Error for Error {}

impl From<tercet_semq::Error> for Error {
    fn from(cause: tercet_semq::Error) -> Self {
        Self { input: None, cause }
    }
}

impl From<table::Error> for Error {
    fn from(cause: table::Error) -> Self {
        match cause {
            table::Error::Io(cause) => cause.into(),
            text => Self::invalid(text.to_string()),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        tercet_semq::Error::from(cause).into()
    }
}
