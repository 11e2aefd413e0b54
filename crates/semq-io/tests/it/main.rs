//! The crate through its public interface.

mod ids;
mod npy;
mod rebuilds;
mod support;
