//! The Arrow and Parquet libraries assert things that a damaged file can break.

use super::damaged;
use crate::Result;

/// Turns a panic in `read` into an error.
pub(super) fn guarded<T>(format: &str, read: impl FnOnce() -> Result<T>) -> Result<T> {
    tercet_files::catch_panic(read)
        .unwrap_or_else(|| Err(damaged(format, "its parts contradict each other")))
}
