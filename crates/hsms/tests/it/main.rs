//! The link and GEM, on a simulated clock and on loopback sockets.

mod field_reports;
mod gem;
mod link;
mod machine;
mod model;
mod support;
#[cfg(feature = "trace")]
mod trace_captures;
#[cfg(feature = "trace")]
mod trace_logs;
#[cfg(feature = "trace")]
mod trace_support;
