use std::alloc::{GlobalAlloc, Layout, System};

/// The system's allocator, which asks Linux for huge pages behind large buffers.
///
/// With 4 KiB pages, the faults of filling a fresh window of points take a quarter of an encode.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: tercet_files::HugePages = tercet_files::HugePages;
///
/// let mut buffer = vec![0u8; 8 << 20];
/// buffer.resize(24 << 20, 1);
/// assert_eq!(buffer.iter().filter(|&&byte| byte == 0).count(), 8 << 20);
/// ```
#[derive(Debug)]
pub struct HugePages;

#[inline]
fn advised(start: *mut u8, bytes: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if bytes >= 4 << 20 && !start.is_null() {
        // SAFETY: `sysconf` has no preconditions. This advice leaves the contents and protection
        // of the pages as they are, and each page in the range holds part of the buffer.
        unsafe {
            let lead = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise(
                start.wrapping_sub(lead).cast(),
                lead + bytes,
                libc::MADV_HUGEPAGE,
            );
        }
    }
    let _ = bytes;
    start
}

// SAFETY: every call goes to `System` with its arguments and its result unchanged.
unsafe impl GlobalAlloc for HugePages {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, start: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        advised(unsafe { System.realloc(start, layout, bytes) }, bytes)
    }

    #[inline]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(start, layout) }
    }
}
