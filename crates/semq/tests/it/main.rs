//! The library through its public interface.

mod conformance;
mod damage;
mod diagnosis;
mod environment;
mod kept;
mod prediction;
mod shares;
mod states;
mod support;
