//! The built command, run as users run it.

// A build with only some groups leaves part of `support` unused.
#![cfg_attr(
    not(all(feature = "semq", feature = "cloud", feature = "secs")),
    allow(dead_code)
)]

#[cfg(feature = "cloud")]
mod cloud;
#[cfg(all(
    target_os = "linux",
    feature = "semq",
    feature = "cloud",
    feature = "secs"
))]
mod failed_writes;
mod habits;
#[cfg(feature = "secs")]
mod secs;
#[cfg(feature = "semq")]
mod semq;
mod support;
