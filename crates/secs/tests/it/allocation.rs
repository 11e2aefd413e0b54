use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tercet_secs::{Item, ItemRef, Leaf, list};

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });
thread_local!(static FREED: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        FREED.set(FREED.get() + layout.size());
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocated_by(work: impl FnOnce()) -> usize {
    let before = ALLOCATED.get();
    work();
    ALLOCATED.get() - before
}

#[test]
fn a_huge_claim_allocates_nothing() {
    for claim in [b"\x03\xFF\xFF\xFF", b"\x23\xFF\xFF\xFF"] {
        assert_eq!(allocated_by(|| assert!(Item::decode(claim).is_err())), 0);
    }
    assert!(
        allocated_by(|| assert!("<L [16777215] <B [16777215]".parse::<Item>().is_err())) < 4096
    );
}

#[test]
fn a_wrong_count_holds_no_memory() {
    let long = format!("<U8 [999999] {}>", "0 ".repeat(9000));
    for child in ["<L [9999] <L>>".repeat(2000), long.repeat(20)] {
        let (text, freed) = (format!("<L {child}>"), FREED.get());
        let mut item = None;
        let allocated = allocated_by(|| item = text.parse::<Item>().ok());
        let held = allocated - (FREED.get() - freed);
        assert!(item.is_some() && held < 16 * text.len(), "{held}");
    }
}

#[test]
fn the_view_allocates_nothing() {
    let wire = list![1_u32, list!["a text too long to be held inline", 2.5_f32]]
        .encode()
        .unwrap();
    assert!(allocated_by(|| drop(Item::decode(&wire))) > 0);
    let walk = || {
        let mut leaves = 0;
        tercet_secs::visit(&wire, &mut |_: Leaf| leaves += 1).unwrap();
        let last = ItemRef::decode(&wire).unwrap().at(&[1, 1]).unwrap();
        assert_eq!((leaves, last.as_f64()), (3, Some(2.5)));
    };
    assert_eq!(allocated_by(walk), 0);
}
