//! A list's children, and what it knows of them.

use crate::Item;
use crate::item::Repr;

#[derive(Clone)]
pub(crate) struct List {
    pub items: Vec<Item>,
    pub extent: Extent,
}

impl List {
    /// Gives back the room that a wrong count reserved.
    #[cold]
    pub fn trim(&mut self) {
        let mut exact = Vec::with_capacity(self.items.len());
        exact.append(&mut self.items);
        self.items = exact;
    }
}

impl Drop for List {
    #[inline(always)]
    fn drop(&mut self) {
        if self.extent.is_flat() {
            // This compiles to nothing, where dropping would look at each child.
            self.items.drain(..).for_each(std::mem::forget);
        }
    }
}

/// What a list knows about everything beneath it, so that encoding takes one pass.
///
/// From the low bits up: its depth, whether any child has memory of its own, and the children's
/// encoded bytes. They are one word, since reading a word that was stored in pieces stalls the CPU.
#[derive(Clone, Copy)]
pub(crate) struct Extent(u64);

impl Extent {
    /// The size of what is too long to count or to encode.
    pub const UNKNOWN: u32 = u32::MAX;
    pub const EMPTY: Self = Self(1);
    const HAS_HEAP: u64 = 1 << 15;
    const SIZE_SHIFT: u32 = 16;

    #[inline(always)]
    pub fn size(self) -> u32 {
        u32::try_from(self.0 >> Self::SIZE_SHIFT).unwrap_or(Self::UNKNOWN)
    }

    #[inline(always)]
    pub fn depth(self) -> usize {
        (self.0 % Self::HAS_HEAP) as usize
    }

    #[inline(always)]
    fn is_flat(self) -> bool {
        self.0 & Self::HAS_HEAP == 0
    }

    #[inline(always)]
    pub fn add(&mut self, child: &Item) {
        if let Repr::Short(short) = &child.0 {
            // No memory holds enough of these to overflow the size's 48 bits.
            self.0 += (short.encoded_len() as u64) << Self::SIZE_SHIFT;
        } else {
            let size = self.size().saturating_add(child.encoded_size());
            let depth = self.depth().max(child.depth() + 1);
            self.0 = u64::from(size) << Self::SIZE_SHIFT | Self::HAS_HEAP | depth as u64;
        }
    }
}
