//! A database's URL, kept so that its password cannot be shown.

use std::fmt;

/// A PostgreSQL URL and a query that returns ids and vectors.
#[derive(Clone, PartialEq, Eq)]
pub struct Database {
    pub(crate) scheme: String,
    /// `user` or `user:password`, still percent-encoded, as is the rest.
    pub(crate) credentials: Option<String>,
    /// `host:port/database`.
    pub(crate) place: String,
    pub(crate) parameters: String,
    /// One statement, which runs in a read-only transaction.
    pub query: Option<String>,
}

impl Database {
    /// The database that `url` names, or `None` if it is not a URL. Any scheme is taken here and
    /// refused later, so that a mistyped URL is not printed as the name of a missing file.
    pub fn from_url(url: &str) -> Option<Self> {
        let (scheme, rest) = match url.split_once("://") {
            None if url.contains("password=") => ("", ""),
            parts => parts?,
        };
        if scheme.contains(['/', '\\']) {
            return None;
        }
        // People leave `@`, `/` and `?` in passwords unescaped, so the last `@` ends the
        // credentials, unless it is in the value of a parameter.
        let is_parameter = |before: &str| {
            ["user", "password", "host", "sslrootcert", "options"]
                .iter()
                .any(|key| {
                    ['?', '&']
                        .iter()
                        .any(|mark| before.contains(&format!("{mark}{key}=")))
                })
        };
        let end =
            (rest.rmatch_indices('@').map(|(at, _)| at)).find(|&at| !is_parameter(&rest[..at]));
        let location = &rest[end.map_or(0, |at| at + 1)..];
        let (place, parameters) = location.split_once('?').unwrap_or((location, ""));
        Some(Self {
            scheme: scheme.into(),
            credentials: end.map(|at| rest[..at].into()),
            place: place.into(),
            parameters: parameters.into(),
            query: None,
        })
    }
}

/// The scheme, the host and the database, without credentials or parameters.
impl fmt::Display for Database {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // If the `@` was forgotten or escaped, what seems to be the port is the password.
        let is_port = |text: &str| text.parse::<u16>().is_ok();
        let (host, name) = self.place.split_once('/').unwrap_or((&self.place, ""));
        let name = name.split(['&', ';', ' ']).next().unwrap_or_default();
        match host.rsplit_once(':') {
            _ if self.scheme.is_empty() => out.write_str("the connection string"),
            Some((host, port)) if !is_port(port) => write!(out, "{}://{host}", self.scheme),
            _ => write!(out, "{}://{host}/{name}", self.scheme),
        }
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
