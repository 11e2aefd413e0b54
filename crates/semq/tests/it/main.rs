//! The library through its public interface.

mod conformance;
mod damage;
mod environment;
mod states;
mod support;
