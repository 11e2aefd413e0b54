//! The crate through its public interface.

mod database;
mod ids;
mod npy;
mod rebuilds;
mod support;
mod text;
