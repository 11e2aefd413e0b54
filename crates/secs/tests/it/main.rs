//! The library through its public interface.

mod allocation;
mod bytes;
mod catalog;
mod conformance;
mod damage;
mod hex_dumps;
mod identifiers;
mod json;
mod round_trips;
mod sml;
mod structs;
mod support;
