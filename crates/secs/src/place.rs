//! Where a parser puts the items that it makes.

use crate::item::{Extent, Repr};
use crate::short::Short;
use crate::{Item, Leaf};

/// A list being filled, or the place of the outermost item.
pub(crate) trait Place {
    /// The item is made only once there is room for it, so that it is written in place.
    fn put(&mut self, make: impl FnOnce() -> Item);

    #[inline(always)]
    fn put_leaf(&mut self, leaf: Leaf<'_>) {
        match Short::new(leaf) {
            Some(short) => self.put(|| Item(Repr::Short(short))),
            None => {
                let (format, bytes) = (leaf.format, leaf.bytes.to_vec());
                self.put(|| Item(Repr::Long { format, bytes }));
            }
        }
    }
}

impl Place for Option<Item> {
    #[inline(always)]
    fn put(&mut self, make: impl FnOnce() -> Item) {
        self.get_or_insert_with(make);
    }
}

/// The parser keeps to the limit of depth.
pub(crate) struct OpenList {
    items: Vec<Item>,
    extent: Extent,
}

impl OpenList {
    #[inline(always)]
    pub fn expecting(count: usize) -> Self {
        // Nested lists may all claim the same input, so a count is trusted only this far.
        Self {
            items: Vec::with_capacity(count.min(4096)),
            extent: Extent::EMPTY,
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Gives back the room that a wrong count reserved.
    #[cold]
    pub fn trim(&mut self) {
        let mut exact = Vec::with_capacity(self.items.len());
        exact.append(&mut self.items);
        self.items = exact;
    }

    #[inline(always)]
    pub fn close(self) -> Item {
        let Self { items, extent } = self;
        Item(Repr::List { items, extent })
    }
}

impl Place for OpenList {
    #[inline(always)]
    fn put(&mut self, make: impl FnOnce() -> Item) {
        self.items.extend(std::iter::once_with(|| {
            let item = make();
            self.extent.add(&item);
            item
        }));
    }
}
