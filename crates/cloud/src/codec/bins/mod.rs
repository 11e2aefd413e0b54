//! Noise as the index of a bin and an offset in it, both in plain bits.
//!
//! The bins are about equally likely, so an index of fixed width wastes little, and no value waits
//! for the one before. This suits numbers that nothing predicts, such as a splat's floats.

mod read;
mod write;

pub(super) use read::read_bins;
pub(super) use write::BinsWriter;

const MAX_INDEX_BITS: u32 = 7;
/// This many indices fit in one word.
const GROUP: usize = 8;

/// The numbers from `start`, which is a multiple of 2^`width`, up to the next one.
#[derive(Clone, Copy, Default)]
struct Bin {
    start: u64,
    width: u32,
}

impl Bin {
    fn end(self) -> u64 {
        self.start.wrapping_add(1u64.unbounded_shl(self.width))
    }
}

/// The next multiple of 2^`width`.
fn round_up(number: u64, width: u32) -> u64 {
    let high = u64::MAX.unbounded_shl(width);
    number.wrapping_add(!high) & high
}

/// The bin of every index.
struct Table([Bin; 1 << MAX_INDEX_BITS]);

impl Table {
    fn new(full_width: u32) -> Self {
        Self(
            [Bin {
                start: 0,
                width: full_width,
            }; _],
        )
    }

    #[inline(always)]
    fn get(&self, index: u64) -> Bin {
        self.0[index as usize % self.0.len()]
    }
}
