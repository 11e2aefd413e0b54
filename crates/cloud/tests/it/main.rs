//! The public API, used as a caller would.

mod curvature;
mod damage;
mod large;
mod precision;
mod queries;
mod round_trip;
mod streams;
mod support;
