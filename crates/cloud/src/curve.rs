//! Hilbert and Morton keys in two, three and four dimensions.
//!
//! A Morton key interleaves the bits of a cell's coordinates, axis 0 lowest. A Hilbert key is that
//! key with each level's digit renumbered by a small state machine (C. Hamilton's formulation),
//! which the tables here run several levels at a time.

use crate::Curve;

/// A table entry holds the translated digits below this bit and the next state above it.
const STATE_SHIFT: u32 = 9;

/// Keys on a curve through `D` dimensions.
pub(crate) struct Keys<const D: usize>;

static HILBERT_2: [u16; 8 << STATE_SHIFT] = hilbert_table(2, false);
static HILBERT_3: [u16; 32 << STATE_SHIFT] = hilbert_table(3, false);
static HILBERT_4: [u16; 64 << STATE_SHIFT] = hilbert_table(4, false);
static INVERSE_3: [u16; 32 << STATE_SHIFT] = hilbert_table(3, true);

impl<const D: usize> Keys<D> {
    /// A key's depth must be a multiple of this many bits an axis.
    pub(crate) const STEP: u32 = STATE_SHIFT / D as u32;

    /// The Morton key of `cell`, whose coordinates have at most `64 / D` bits.
    #[inline(always)]
    pub(crate) fn interleave(cell: [u32; D]) -> u64 {
        (0..D).fold(0, |key, axis| key | Self::spread(cell[axis]) << axis)
    }

    /// The coordinate on `axis` of the cell with Morton key `key`.
    #[inline(always)]
    pub(crate) fn coordinate(key: u64, axis: usize) -> u32 {
        (1..6)
            .rev()
            .fold(key >> axis & Self::GROUPS[5], |bits, level| {
                (bits | bits >> ((32 >> level) * (D - 1))) & Self::GROUPS[level - 1]
            }) as u32
    }

    /// Turns Morton keys of `depth` bits an axis into keys on `curve`.
    pub(crate) fn from_morton(curve: Curve, keys: &mut [u64], depth: u32) {
        match (curve, D) {
            (Curve::Morton, _) => {}
            (Curve::Hilbert, 2) => Self::translate(&HILBERT_2, keys, depth),
            (Curve::Hilbert, 3) => Self::translate(&HILBERT_3, keys, depth),
            (Curve::Hilbert, _) => Self::translate(&HILBERT_4, keys, depth),
        }
    }

    /// Masks that select ever shorter groups of bits, each group followed by a gap for the other axes.
    const GROUPS: [u64; 6] = {
        let mut masks = [0; 6];
        let mut level = 0;
        while level < 6 {
            let (group, mut bit) = (32 >> level, 0);
            while bit < 64 / D {
                masks[level] |= 1 << (bit / group * group * D + bit % group);
                bit += 1;
            }
            level += 1;
        }
        masks
    };

    #[inline(always)]
    fn spread(coordinate: u32) -> u64 {
        (1..6).fold(u64::from(coordinate) & Self::GROUPS[0], |bits, level| {
            (bits | bits << ((32 >> level) * (D - 1))) & Self::GROUPS[level]
        })
    }

    fn translate<const N: usize>(table: &[u16; N], keys: &mut [u64], depth: u32) {
        /// Each look-up waits for the one before, so several keys go side by side.
        const GROUP: usize = 4;
        let width = Self::STEP * D as u32;
        let translate_group = |keys: &mut [u64; GROUP]| {
            let (mut states, mut results) = ([0; GROUP], [0; GROUP]);
            for step in (0..depth / Self::STEP).rev() {
                for ((key, state), result) in keys.iter().zip(&mut states).zip(&mut results) {
                    let digits = (key >> (step * width)) as usize % (1 << width);
                    let entry = usize::from(table[(*state | digits) % N]);
                    *state = entry >> STATE_SHIFT << STATE_SHIFT;
                    *result = *result << width | (entry % (1 << width)) as u64;
                }
            }
            *keys = results;
        };
        let (groups, rest) = keys.as_chunks_mut();
        groups.iter_mut().for_each(translate_group);
        let mut last = std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
        translate_group(&mut last);
        rest.copy_from_slice(&last[..rest.len()]);
    }
}

impl Keys<3> {
    /// Undoes [`Self::from_morton`].
    pub(crate) fn to_morton(curve: Curve, keys: &mut [u64], depth: u32) {
        if curve == Curve::Hilbert {
            Self::translate(&INVERSE_3, keys, depth);
        }
    }
}

/// One level of the curve: the Hilbert digit of Morton digit `corner`, and the next state.
///
/// A state is `direction << dims | entry corner`.
const fn descend(dims: u32, state: u32, corner: u32) -> (u32, u32) {
    let all = (1 << dims) - 1;
    let (entry, direction) = (state & all, state >> dims);
    let turn = (direction + 1) % dims;
    let relative = corner ^ entry;
    let gray = (relative >> turn | relative << (dims - turn)) & all;
    let digit = gray ^ gray >> 1 ^ gray >> 2 ^ gray >> 3;
    let (child_entry, child_direction) = if digit == 0 {
        (0, 0)
    } else {
        let even = (digit - 1) & !1;
        (even ^ even >> 1, ((digit - 1) | 1).trailing_ones())
    };
    let entry = entry ^ ((child_entry << turn | child_entry >> (dims - turn)) & all);
    let direction = (direction + child_direction + 1) % dims;
    (digit, direction << dims | entry)
}

const fn hilbert_table<const N: usize>(dims: u32, inverse: bool) -> [u16; N] {
    let levels = STATE_SHIFT / dims;
    let mut table = [0; N];
    let mut index = 0;
    while index < (dims << dims) << (levels * dims) {
        let (first, corners) = (index >> (levels * dims), index % (1 << (levels * dims)));
        let (mut state, mut digits, mut level) = (first, 0, levels);
        while level > 0 {
            level -= 1;
            let (digit, next) = descend(dims, state, (corners >> (level * dims)) % (1 << dims));
            (state, digits) = (next, digits << dims | digit);
        }
        let (from, to) = if inverse {
            (digits, corners)
        } else {
            (corners, digits)
        };
        table[(first << STATE_SHIFT | from) as usize] = (state << STATE_SHIFT | to) as u16;
        index += 1;
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every cell has its own key, and consecutive keys are neighbours.
    fn walks_every_cell<const D: usize>(depth: u32) {
        let mut path = vec![None; 1 << (depth * D as u32)];
        for index in 0..path.len() as u32 {
            let cell = std::array::from_fn(|axis| (index >> (axis as u32 * depth)) % (1 << depth));
            let mut key = [Keys::<D>::interleave(cell)];
            Keys::<D>::from_morton(Curve::Hilbert, &mut key, depth);
            path[key[0] as usize] = Some(cell);
        }
        for pair in path.windows(2) {
            let (from, to): ([u32; D], _) = (pair[0].unwrap(), pair[1].unwrap());
            assert_eq!((0..D).map(|a| from[a].abs_diff(to[a])).sum::<u32>(), 1);
        }
    }

    #[test]
    fn hilbert_steps_to_a_neighbour() {
        walks_every_cell::<2>(8);
        walks_every_cell::<3>(6);
        walks_every_cell::<4>(4);
    }

    #[test]
    fn morton_interleaves_with_x_lowest() {
        assert_eq!(Keys::interleave([0b11, 0b00, 0b10]), 0b101_001);
        assert_eq!(Keys::interleave([u32::MAX, 0]), u64::MAX / 3);
        assert_eq!(Keys::interleave([0xFFFF, 0, 0, 0]), u64::MAX / 15);
    }

    #[test]
    fn a_key_gives_its_cell_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for curve in [Curve::Hilbert, Curve::Morton] {
            for depth in (3..=21).step_by(3) {
                for _ in 0..200 {
                    let cell = [(); 3].map(|()| rng.u32(..1 << depth));
                    let mut key = [Keys::interleave(cell)];
                    Keys::<3>::from_morton(curve, &mut key, depth);
                    Keys::to_morton(curve, &mut key, depth);
                    assert_eq!(
                        [0, 1, 2].map(|axis| Keys::<3>::coordinate(key[0], axis)),
                        cell
                    );
                }
            }
        }
    }
}
