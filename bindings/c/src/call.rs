//! The calling convention: a status, a result through `out`, and an error through `error`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{Failure, Result, tercet_error_t, tercet_status_t};

/// Runs `work`, turning a failure or a panic into a status.
pub unsafe fn guard(
    error: *mut *mut tercet_error_t,
    work: impl FnOnce() -> Result<()>,
) -> tercet_status_t {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = (panic.downcast_ref::<String>().map(String::as_str))
            .or(panic.downcast_ref::<&str>().copied());
        Err(Failure::internal(cause.unwrap_or("unknown cause")))
    });
    let status = (outcome.as_ref()).map_or_else(Failure::status, |()| tercet_status_t::TERCET_OK);
    if !error.is_null() {
        error.write(outcome.map_or_else(Failure::into_raw, |()| std::ptr::null_mut()));
    }
    status
}

/// [`guard`] for work with a result. A failure zeroes `out`, so that it is always safe to free.
pub unsafe fn produce<T: Default>(
    out: *mut T,
    error: *mut *mut tercet_error_t,
    work: impl FnOnce() -> Result<T>,
) -> tercet_status_t {
    if out.is_null() {
        return guard(error, || Err(Failure::null("out")));
    }
    let mut result = T::default();
    let status = guard(error, || work().map(|value| result = value));
    out.write(result);
    status
}

/// The value behind a pointer that may not be null.
pub unsafe fn required<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    pointer.as_ref().ok_or_else(|| Failure::null(name))
}

/// The values behind an array of handles.
pub unsafe fn all_required<'a, T>(
    handles: *const *const T,
    count: usize,
    name: &str,
) -> Result<Vec<&'a T>> {
    let handles = crate::memory::slice(handles, count, name)?.iter();
    handles.map(|&handle| required(handle, name)).collect()
}

pub fn into_handle<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

pub unsafe fn free_handle<T>(handle: *mut T) {
    if !handle.is_null() {
        drop(Box::from_raw(handle));
    }
}
