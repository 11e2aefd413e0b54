//! JavaScript has no `malloc` to put arguments in the module's memory with.

use std::alloc::{self, Layout};

fn layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.max(1), 16).ok()
}

/// Null if there is no room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_allocate(size: usize) -> *mut u8 {
    layout(size).map_or(std::ptr::null_mut(), |layout| alloc::alloc(layout))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_deallocate(block: *mut u8, size: usize) {
    if let Some(layout) = layout(size) {
        alloc::dealloc(block, layout);
    }
}
