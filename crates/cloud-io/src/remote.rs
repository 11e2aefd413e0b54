//! A file on an HTTP server, read by range.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tercet_cloud::{Error, ErrorKind, RangeSource, Result, parallel};
use ureq::http::{Response, StatusCode, Uri, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, ResponseExt};

/// The first request, which also tells the file's length, covers a `.sec` header.
const FIRST_BYTES: u64 = 128;
/// Fetching a gap this small is quicker than another request.
const MERGE_GAP: u64 = 32 << 10;
/// Ranges are merged up to this length, which is also what a retry repeats.
const MERGE_BYTES: u64 = 4 << 20;
const CONNECTIONS: usize = 6;
const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// A server that sends fewer bytes a second than this counts as stalled.
const SLOWEST: u64 = 4 << 10;

pub(crate) enum Opened {
    Ranges(Box<Remote>),
    /// The server ignores ranges and sent everything.
    Whole(File),
}

pub(crate) struct Remote {
    agent: Agent,
    timeout: Duration,
    /// Where the redirects led.
    uri: Uri,
    version: Version,
    first_bytes: Vec<u8>,
}

/// What tells one version of a file from another.
#[derive(PartialEq)]
struct Version {
    size: u64,
    validators: [Option<header::HeaderValue>; 2],
}

/// A failed attempt.
enum Failure {
    Passing(String),
    Final(Error),
}

fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Io, message)
}

impl From<ureq::Error> for Failure {
    fn from(cause: ureq::Error) -> Self {
        use ureq::Error::{ConnectionFailed, Io, StatusCode, Timeout};
        match cause {
            StatusCode(code) if code == 408 || code == 429 || code >= 500 => {
                Self::Passing(status(code))
            }
            StatusCode(code) => Self::Final(failure(status(code))),
            // A certificate that is refused arrives as invalid data.
            Io(cause) if cause.kind() == io::ErrorKind::InvalidData => Self::Final(cause.into()),
            Io(cause) => Self::Passing(cause.to_string()),
            ConnectionFailed | Timeout(_) => Self::Passing(cause.to_string()),
            _ => Self::Final(failure(cause.to_string())),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        ureq::Error::from(cause).into()
    }
}

fn status(code: u16) -> String {
    format!(
        "the server answered {}",
        StatusCode::from_u16(code).unwrap_or_default()
    )
}

fn retry<T>(mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T> {
    let mut attempts = 0;
    loop {
        attempts += 1;
        match attempt() {
            Ok(value) => return Ok(value),
            Err(Failure::Final(error)) => return Err(error),
            Err(Failure::Passing(cause)) if attempts == ATTEMPTS => {
                return Err(failure(format!("{cause} ({ATTEMPTS} attempts)")));
            }
            Err(Failure::Passing(_)) => std::thread::sleep(FIRST_PAUSE * (1 << (attempts - 1))),
        }
    }
}

/// `url` without its password and query, which often holds a token, for messages.
pub(crate) fn display_name(url: &str) -> String {
    let (scheme, rest) = url
        .split(['?', '#'])
        .next()
        .and_then(|url| url.split_once("://"))
        .unwrap_or(("http", ""));
    let host_start = rest
        .split('/')
        .next()
        .and_then(|authority| authority.rfind('@'))
        .map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host_start..])
}

/// Asks for `range`. `patience` limits the time for the whole body.
fn get(
    agent: &Agent,
    uri: &Uri,
    range: &Range<u64>,
    patience: Option<Duration>,
) -> Result<Response<Body>, Failure> {
    let request = agent.get(uri).header(
        header::RANGE,
        format!("bytes={}-{}", range.start, range.end - 1),
    );
    let response = request
        .header(header::ACCEPT_ENCODING, "identity")
        .config()
        .timeout_recv_body(patience)
        .build()
        .call()?;
    match response.headers().get(header::CONTENT_ENCODING) {
        Some(encoding) if encoding != "identity" => Err(Failure::Final(failure(format!(
            "the server sends the file encoded as {encoding:?}"
        )))),
        _ => Ok(response),
    }
}

/// The version of the file that `response` is a part of, and which part.
fn describe(response: &Response<Body>) -> Result<(Version, Range<u64>), Failure> {
    let parse = || {
        let text = response
            .headers()
            .get(header::CONTENT_RANGE)?
            .to_str()
            .ok()?;
        let (span, size) = text.strip_prefix("bytes ")?.split_once('/')?;
        let (first, last) = span.split_once('-')?;
        let validators =
            [header::ETAG, header::LAST_MODIFIED].map(|name| response.headers().get(name).cloned());
        let size = size.parse().ok().filter(|&size| size < 1 << 62)?;
        Some((
            Version { size, validators },
            first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?,
        ))
    };
    let missing = || {
        failure(format!(
            "{}, without a range of a file of known length",
            status(response.status().as_u16())
        ))
    };
    parse().ok_or_else(|| Failure::Final(missing()))
}

/// The body of `response`, which claims to be `sent`, if that is what was `asked` for.
fn receive(
    response: Response<Body>,
    sent: Range<u64>,
    asked: Range<u64>,
) -> Result<Vec<u8>, Failure> {
    if sent != asked {
        return Err(Failure::Final(failure(format!(
            "the server sent bytes {sent:?} when asked for {asked:?}"
        ))));
    }
    let len = asked.end - asked.start;
    let mut bytes = Vec::with_capacity(len.min(2 * MERGE_BYTES) as usize);
    // Asking for one byte more reaches the body's end, which frees the connection for reuse.
    match response
        .into_body()
        .into_reader()
        .take(len + 1)
        .read_to_end(&mut bytes)? as u64
    {
        found if found == len => Ok(bytes),
        found => Err(Failure::Passing(format!(
            "the server sent {found} bytes of {len}"
        ))),
    }
}

impl Remote {
    /// `timeout` is the longest wait to connect, or for the next bytes.
    pub fn open(url: &str, timeout: Duration) -> Result<Opened> {
        let uri: Uri = url
            .parse()
            .map_err(|cause| Error::invalid(format!("not a URL: {cause}")))?;
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds in a fraction of the time"
        )]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let agent: Agent = Agent::config_builder()
            .tls_config(tls.build())
            .https_only(uri.scheme_str() == Some("https"))
            .user_agent(concat!("tercet/", env!("CARGO_PKG_VERSION")))
            .max_idle_connections_per_host(CONNECTIONS)
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_recv_response(Some(timeout))
            .timeout_per_read(Some(timeout))
            .timeout_per_write(Some(timeout))
            .build()
            .into();
        retry(|| {
            let response = get(&agent, &uri, &(0..FIRST_BYTES), None)?;
            if response.status() == StatusCode::OK {
                let mut file = tempfile::tempfile()?;
                io::copy(&mut response.into_body().into_reader(), &mut file)?;
                file.rewind()?;
                return Ok(Opened::Whole(file));
            }
            let (uri, (version, sent)) = (response.get_uri().clone(), describe(&response)?);
            let first_bytes = receive(response, sent, 0..version.size.min(FIRST_BYTES))?;
            Ok(Opened::Ranges(Box::new(Self {
                agent: agent.clone(),
                timeout,
                uri,
                version,
                first_bytes,
            })))
        })
    }

    fn fetch(&self, range: Range<u64>) -> Result<Vec<u8>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        if range.end <= self.first_bytes.len() as u64 {
            return Ok(self.first_bytes[range.start as usize..range.end as usize].to_vec());
        }
        let changed = || {
            Failure::Final(failure(
                "the file changed on the server while it was read; try again",
            ))
        };
        let patience = self
            .timeout
            .saturating_add(Duration::from_secs((range.end - range.start) / SLOWEST));
        retry(|| {
            let response = get(&self.agent, &self.uri, &range, Some(patience))?;
            match describe(&response)? {
                (version, _) if version != self.version => Err(changed()),
                (_, sent) => receive(response, sent, range.clone()),
            }
        })
    }
}

impl RangeSource for Remote {
    fn size(&mut self) -> Result<u64> {
        Ok(self.version.size)
    }

    fn read_ranges(&mut self, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        let mut groups: Vec<Vec<Range<u64>>> = Vec::new();
        for range in ranges.iter().cloned() {
            let is_near = |group: &[Range<u64>]| {
                range.start <= group[group.len() - 1].end + MERGE_GAP
                    && range.end <= group[0].start + MERGE_BYTES
            };
            match groups.last_mut() {
                Some(group) if is_near(group) => group.push(range),
                _ => groups.push(vec![range]),
            }
        }
        let pieces = parallel::map(&mut [(); CONNECTIONS], groups.iter(), |(), group| {
            let start = group[0].start;
            let bytes = self.fetch(start..group[group.len() - 1].end)?;
            let piece = |range: &Range<u64>| {
                bytes[(range.start - start) as usize..(range.end - start) as usize].to_vec()
            };
            Ok(group.iter().map(piece).collect::<Vec<_>>())
        })?;
        Ok(pieces.into_iter().flatten().collect())
    }
}
