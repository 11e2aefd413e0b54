//! Hints to the kernel and the CPU. None of them changes a result.

use bytemuck::Pod;

/// A zeroed buffer whose pages are not yet touched.
pub(crate) fn zeroed<T: Pod>(length: usize) -> Vec<T> {
    let buffer = vec![T::zeroed(); length];
    prefer_huge_pages(&buffer);
    buffer
}

/// With 4 KiB pages, the faults of filling a fresh buffer cost several times the work that fills it.
/// The command and the Python package have an allocator that gives this advice, but a Rust or C
/// program that calls this crate has its own.
pub(crate) fn prefer_huge_pages<T>(buffer: &Vec<T>) {
    let bytes = buffer.capacity() * size_of::<T>();
    #[cfg(target_os = "linux")]
    if bytes >= 4 << 20 {
        // SAFETY: `sysconf` has no preconditions. This advice leaves the contents and protection
        // of the pages as they are, and each page in the range holds part of the buffer.
        unsafe {
            let start = buffer.as_ptr().cast::<u8>().cast_mut();
            let lead = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise(
                start.wrapping_sub(lead).cast(),
                lead + bytes,
                libc::MADV_HUGEPAGE,
            );
        }
    }
    let _ = bytes;
}

/// Starts loading the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    let _ = address;
}
