//! The built command, run as users run it.

#![allow(dead_code)]

#[cfg(feature = "cloud")]
mod cloud;
mod habits;
#[cfg(feature = "secs")]
mod secs;
#[cfg(feature = "semq")]
mod semq;
mod support;
