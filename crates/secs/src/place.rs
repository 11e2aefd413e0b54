//! Where a parser puts the items that it makes.

use std::mem::ManuallyDrop;

use crate::item::Repr;
use crate::list::{Extent, List};
use crate::short::Short;
use crate::{Format, Item, Leaf};

/// Nested lists may all claim the same input, so a count is trusted only this far.
const TRUSTED_COUNT: usize = 4096;

/// A list being filled, or the place of the outermost item.
///
/// An item goes from registers to where it will stay. Moving one that has just been stored word by
/// word stalls the CPU for longer than it took to parse.
pub(crate) trait Place {
    /// Stores an item that `count` has been told of, or will be.
    fn store(&mut self, item: Item) -> &mut Item;

    fn count(&mut self, item: &Item);

    /// Counts the item stored last, which is now complete.
    fn count_last(&mut self);

    #[inline(always)]
    fn put(&mut self, item: Item) {
        self.count(&item);
        self.store(item);
    }

    #[inline(always)]
    fn put_leaf(&mut self, leaf: Leaf<'_>) {
        match Short::new(leaf) {
            Some(short) => self.put_short(short),
            None => self.put_long(leaf.format, leaf.bytes),
        }
    }

    /// In a large caller, `Vec::push` stays a call that takes its item from the stack.
    #[inline(always)]
    fn put_short(&mut self, Short([a, b, c]): Short) {
        self.put_words(a, b, c);
    }

    #[inline(never)]
    fn put_words(&mut self, a: u64, b: u64, c: u64) {
        self.put(Item(Repr::Short(Short([a, b, c]))));
    }

    #[inline(never)]
    fn put_long(&mut self, format: Format, bytes: &[u8]) {
        self.put(Item(Repr::Long {
            format,
            bytes: bytes.to_vec().into(),
        }));
    }

    /// Puts a list that `fill` gives about `count` children. That keeps to the limit of depth.
    #[inline(always)]
    fn put_list<R>(&mut self, count: usize, fill: impl FnOnce(&mut List) -> R) -> R {
        let result = fill(self.store_list(count));
        self.count_last();
        result
    }

    #[inline(never)]
    fn store_list(&mut self, count: usize) -> &mut List {
        let items = Vec::with_capacity(count.min(TRUSTED_COUNT));
        match self.store(Item(Repr::List(List {
            items,
            extent: Extent::EMPTY,
        }))) {
            Item(Repr::List(list)) => list,
            _ => unreachable!("it was just made"),
        }
    }
}

impl Place for Option<Item> {
    #[inline(always)]
    fn store(&mut self, item: Item) -> &mut Item {
        self.insert(item)
    }

    fn count(&mut self, _: &Item) {}

    fn count_last(&mut self) {}
}

impl Place for List {
    #[inline(always)]
    fn store(&mut self, item: Item) -> &mut Item {
        // If a panic had to drop the item, it would be kept on the stack.
        let item = ManuallyDrop::new(item);
        self.items.reserve(1);
        let index = self.items.len();
        assert!(index != self.items.capacity(), "so `push` need not check");
        self.items.push(ManuallyDrop::into_inner(item));
        &mut self.items[index]
    }

    #[inline(always)]
    fn count(&mut self, item: &Item) {
        self.extent.add(item);
    }

    #[inline(always)]
    fn count_last(&mut self) {
        if let Some(last) = self.items.last() {
            self.extent.add(last);
        }
    }
}
