//! The C interface. It converts values and holds no rules; `include/tercet.h` is generated from it.
//!
//! # Safety
//!
//! All unsafe code here rests on the one contract that opens the header: a pointer is null or valid
//! for its stated length, and a handle came from this library and has not been freed.
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]
#![allow(non_camel_case_types, clippy::too_many_arguments)]

mod call;
mod cloud;
mod error;
mod memory;
mod secs;
mod semq;
mod threads;
/// cbindgen:ignore
#[cfg(target_arch = "wasm32")]
mod wasm;

use std::ffi::c_char;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn tercet_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
