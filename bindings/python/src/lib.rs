//! `tercet._native`: conversions between Python values and the Rust libraries. No rule lives here.

// A build with only some codecs leaves part of the shared plumbing unused.
#![cfg_attr(
    not(all(feature = "semq", feature = "cloud", feature = "secs")),
    allow(dead_code)
)]

mod arrays;
#[cfg(feature = "cloud")]
mod cloud;
mod files;
mod interrupt;
#[cfg(feature = "secs")]
mod secs;
#[cfg(feature = "semq")]
mod semq;
mod threads;
mod values;

use std::ffi::OsString;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: tercet_files::HugePages = tercet_files::HugePages;

/// Runs the `tercet` command and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| tercet_cli::run(arguments))
}

/// Adds `tercet._native.<name>`, so that it can be imported like a module on disk.
fn add_submodule(
    parent: &Bound<'_, PyModule>,
    name: &str,
    register: fn(&Bound<'_, PyModule>) -> PyResult<()>,
) -> PyResult<()> {
    let py = parent.py();
    let full_name = format!("tercet._native.{name}");
    let module = PyModule::new(py, &full_name)?;
    register(&module)?;
    parent.add(name, &module)?;
    py.import("sys")?
        .getattr("modules")?
        .set_item(full_name, module)
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_function(wrap_pyfunction!(threads::set_threads, module)?)?;
    #[cfg(feature = "cloud")]
    add_submodule(module, "cloud", cloud::register)?;
    #[cfg(feature = "semq")]
    add_submodule(module, "semq", semq::register)?;
    #[cfg(feature = "secs")]
    add_submodule(module, "secs", secs::register)?;
    #[cfg(feature = "secs")]
    add_submodule(module, "hsms", secs::link::register)?;
    Ok(())
}
