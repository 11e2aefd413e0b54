//! The library through its public interface.

mod bytes;
mod damage;
mod identifiers;
mod round_trips;
mod sml;
mod support;
