//! What must hold for any input to each parser, beyond not panicking. A check panics on a fault.

mod cloud;
mod hsms;
mod secs;
mod semq;

/// Judges one input.
pub type Check = fn(&[u8]);

/// Each target's name and check. `seeds.py` writes a folder of inputs for each name.
pub const TARGETS: [(&str, Check); 12] = [
    ("semq", semq::state),
    ("floor", semq::floor),
    ("embeddings", semq::embeddings),
    ("sec", cloud::sec),
    ("las", cloud::las),
    ("clouds", cloud::other_formats),
    ("items", secs::item),
    ("sml", secs::sml),
    ("json", secs::json),
    ("hex", secs::hex),
    ("frames", hsms::frames),
    ("captures", hsms::capture_or_log),
];

/// The format that the first line names, and the rest.
fn split_format<F: std::str::FromStr>(input: &[u8]) -> Option<(F, &[u8])> {
    let end = memchr::memchr(b'\n', input)?;
    let format = str::from_utf8(&input[..end]).ok()?.parse().ok()?;
    Some((format, &input[end + 1..]))
}
