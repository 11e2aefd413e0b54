use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

static CHOSEN: AtomicUsize = AtomicUsize::new(0);

/// Counting the cores reads files, which takes longer than a small call.
static CORES: LazyLock<NonZeroUsize> =
    LazyLock::new(|| std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));

/// Limits each call to `count` threads, the caller's included; 0 restores the default, every core.
/// No result depends on it. Threads live for one call, and small inputs never start one.
#[unsafe(no_mangle)]
pub extern "C" fn tercet_set_threads(count: usize) {
    CHOSEN.store(count, Ordering::Relaxed);
}

pub fn count() -> NonZeroUsize {
    NonZeroUsize::new(CHOSEN.load(Ordering::Relaxed)).unwrap_or_else(|| *CORES)
}
