//! Arrays and text that cross the boundary.

use std::ffi::c_char;
use std::mem::ManuallyDrop;

use crate::error::{Failure, Result};

/// Borrowed UTF-8. It need not end with a NUL.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tercet_text_t {
    pub data: *const c_char,
    pub len: usize,
}

// SAFETY: it is a shared reference to bytes that nothing changes.
unsafe impl Send for tercet_text_t {}
// SAFETY: as above.
unsafe impl Sync for tercet_text_t {}

impl tercet_text_t {
    pub unsafe fn bytes<'a>(self, name: &str) -> Result<&'a [u8]> {
        slice(self.data.cast(), self.len, name)
    }

    pub unsafe fn get<'a>(self, name: &str) -> Result<&'a str> {
        str::from_utf8(self.bytes(name)?)
            .map_err(|_| Failure::invalid(format!("{name} is not valid UTF-8")))
    }

    /// `None` for a null pointer.
    pub unsafe fn optional<'a>(self, name: &str) -> Result<Option<&'a str>> {
        (!self.data.is_null()).then(|| self.get(name)).transpose()
    }
}

impl From<&str> for tercet_text_t {
    fn from(text: &str) -> Self {
        // An empty string's pointer dangles, which neither C's `printf` nor Go's collector accepts.
        let data = if text.is_empty() {
            c"".as_ptr()
        } else {
            text.as_ptr().cast()
        };
        Self {
            data,
            len: text.len(),
        }
    }
}

/// Bytes that the caller owns, until `tercet_buffer_free`. Text is followed by a NUL that `len`
/// does not count.
#[repr(C)]
#[derive(Default)]
pub struct tercet_buffer_t {
    pub data: *mut u8,
    pub len: usize,
    /// For the library's use.
    pub capacity: usize,
}

impl tercet_buffer_t {
    pub fn text(text: impl Into<Vec<u8>>) -> Self {
        let mut bytes = text.into();
        let len = bytes.len();
        bytes.push(0);
        Self {
            len,
            ..bytes.into()
        }
    }
}

impl From<Vec<u8>> for tercet_buffer_t {
    fn from(bytes: Vec<u8>) -> Self {
        if bytes.capacity() == 0 {
            return Self::default();
        }
        let mut bytes = ManuallyDrop::new(bytes);
        Self {
            data: bytes.as_mut_ptr(),
            len: bytes.len(),
            capacity: bytes.capacity(),
        }
    }
}

/// Frees a buffer's bytes and leaves it empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_buffer_free(buffer: *mut tercet_buffer_t) {
    if let Some(buffer) = buffer.as_mut().map(std::mem::take)
        && !buffer.data.is_null()
    {
        drop(Vec::from_raw_parts(buffer.data, 0, buffer.capacity));
    }
}

fn check<T>(data: *const T, len: usize, name: &str) -> Result<()> {
    if data.is_null() {
        Err(Failure::null(name))
    } else if !data.is_aligned() {
        Err(Failure::invalid(format!(
            "{name} is not aligned for its type"
        )))
    } else if std::alloc::Layout::array::<T>(len).is_err() {
        Err(Failure::invalid(format!(
            "{name} cannot have a length of {len}"
        )))
    } else {
        Ok(())
    }
}

pub unsafe fn slice<'a, T>(data: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    check(data, len, name).map(|()| std::slice::from_raw_parts(data, len))
}

pub unsafe fn slice_mut<'a, T>(data: *mut T, len: usize, name: &str) -> Result<&'a mut [T]> {
    if len == 0 {
        return Ok(&mut []);
    }
    check(data, len, name).map(|()| std::slice::from_raw_parts_mut(data, len))
}

/// The start of a borrowed array, which is null if it is empty.
pub fn start<T>(array: &[T]) -> *const T {
    array.first().map_or(std::ptr::null(), |_| array.as_ptr())
}

/// Borrows a C string as text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_text(string: *const c_char) -> tercet_text_t {
    let len = if string.is_null() {
        0
    } else {
        std::ffi::CStr::from_ptr(string).count_bytes()
    };
    tercet_text_t { data: string, len }
}
