//! How many threads a call may use.

use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use pyo3::prelude::*;

/// Zero stands for every core.
static CHOSEN: AtomicUsize = AtomicUsize::new(0);

/// Counting the cores reads files, which takes longer than a small call.
static CORES: LazyLock<NonZeroUsize> =
    LazyLock::new(|| std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));

/// Limit each call to `count` threads; `None` restores the default, every core.
///
/// No result depends on it. Threads live for one call, so forking is safe.
#[pyfunction]
pub fn set_threads(count: Option<NonZeroUsize>) {
    CHOSEN.store(count.map_or(0, NonZeroUsize::get), Ordering::Relaxed);
}

pub fn count() -> NonZeroUsize {
    NonZeroUsize::new(CHOSEN.load(Ordering::Relaxed)).unwrap_or_else(|| *CORES)
}
