//! Reads many short numbers at once, in a loop without branches that the compiler vectorises.

use fearless_simd::{Level, dispatch};

/// The most numbers that are read at once.
pub(super) const TILE: usize = 256;
/// The most bytes of a number that is read here, besides its sign.
const WINDOW: usize = 16;
const EACH_BYTE: u64 = u64::MAX / 255;
const SIGN: u64 = 1 << 63;

/// In a form, bit `n` stands for `n` decimals; this one for a number that is no integer.
pub(super) const REAL: u64 = 1 << 32;
/// The form of a cell that was not read, such as a long number or one with an exponent.
pub(super) const UNREAD: u64 = 1 << 33;

/// Ten to the power of 0 to 15. Unlike a table, this vectorises.
#[inline(always)]
pub fn power_of_ten(exponent: u64) -> f64 {
    let factor = |bit: u64, power: f64| if exponent & bit == 0 { 1.0 } else { power };
    (factor(1, 1e1) * factor(2, 1e2)) * (factor(4, 1e4) * factor(8, 1e8))
}

/// Cells waiting to be read, and then how each was written.
pub(super) struct Tile {
    /// The window that ends with the cell, as two words.
    front: [u64; TILE],
    back: [u64; TILE],
    /// The cell's length without its sign, and the sign.
    sizes: [u64; TILE],
    pub forms: [u64; TILE],
}

impl Default for Tile {
    fn default() -> Self {
        Self {
            front: [0; TILE],
            back: [0; TILE],
            sizes: [0; TILE],
            forms: [0; TILE],
        }
    }
}

impl Tile {
    /// Reads the `cells` of `text`, none empty, into as many `values`.
    #[inline]
    pub fn read(
        &mut self,
        level: Level,
        text: &[u8],
        cells: impl Iterator<Item = [u32; 2]>,
        mark: u8,
        values: &mut [f64],
    ) {
        for (index, cell) in (0..TILE).zip(cells) {
            let [start, end] = cell.map(|offset| offset as usize);
            let is_negative = u64::from(text[start] == b'-');
            self.sizes[index] = ((end - start) as u64 - is_negative) | is_negative << 63;
            // Near the start of the text there is no window, and zeros are no digits.
            let window = text[..end].last_chunk().unwrap_or(&[0; WINDOW]);
            let window = u128::from_le_bytes(*window);
            (self.front[index], self.back[index]) = (window as u64, (window >> 64) as u64);
        }
        self.convert(level, mark, values);
    }

    fn convert(&mut self, level: Level, mark: u8, values: &mut [f64]) {
        // As arguments and not captures, the tile and the values are known not to overlap.
        #[inline(always)]
        fn run(tile: &mut Tile, marks: u64, values: &mut [f64]) {
            // In one loop, each number's chain of steps would be too long for the next to overlap.
            for index in 0..values.len().min(TILE) {
                let words = [tile.front[index], tile.back[index]];
                ([tile.front[index], tile.back[index]], tile.forms[index]) =
                    remove_mark(words, tile.sizes[index], marks);
            }
            for (index, value) in (0..TILE).zip(values.iter_mut()) {
                *value = eight_digits(tile.front[index]) * 1e8 + eight_digits(tile.back[index]);
            }
            for (index, value) in (0..TILE).zip(values) {
                (*value, tile.forms[index]) = scale(*value, tile.forms[index], tile.sizes[index]);
            }
        }
        let marks = EACH_BYTE * u64::from(mark ^ b'0');
        dispatch!(level, _simd => run(self, marks, values));
    }
}

/// The digits of the number that ends two words of text, and its decimals with [`REAL`] or [`UNREAD`].
#[inline(always)]
fn remove_mark([front, back]: [u64; 2], size: u64, marks: u64) -> ([u64; 2], u64) {
    let length = size & !SIGN;
    let front = last_digits(front, length.saturating_sub(8));
    let back = last_digits(back, length);
    // The one byte that is no digit must be the decimal mark.
    let (front_mark, back_mark) = (non_digits(front), non_digits(back));
    let (front_mask, back_mask) = (front_mark * 0xff, back_mark * 0xff);
    let any_mark = front_mark | back_mark << 1;
    let strays = (front ^ marks) & front_mask
        | (back ^ marks) & back_mask
        | any_mark & any_mark.wrapping_sub(1);

    // The digits before the mark move up into its place.
    let back_moves = back_mark.saturating_sub(1);
    let (front_moves, carry) = match back_mark {
        0 => (front_mark.saturating_sub(1), 0),
        _ => (u64::MAX, front >> 56),
    };
    let front = front & !(front_moves | front_mask) | (front & front_moves) << 8;
    let back = back & !(back_moves | back_mask) | (back & back_moves) << 8 | carry;
    let moved = u64::from(front_moves.count_ones()) + u64::from(back_moves.count_ones());
    let decimals = if any_mark == 0 {
        0
    } else {
        (15 - moved / 8) | REAL
    };
    let has_digits = length > u64::from(any_mark != 0);
    let is_read = (strays == 0) & has_digits & (length <= WINDOW as u64);
    ([front, back], if is_read { decimals } else { UNREAD })
}

/// The value and the form of a number, from what [`remove_mark`] found.
#[inline(always)]
fn scale(steps: f64, decimals: u64, size: u64) -> (f64, u64) {
    // Below 2^53 both numbers are exact, so their quotient is rounded once.
    let value = f64::from_bits((steps / power_of_ten(decimals)).to_bits() | size & SIGN);
    let is_minus_zero = (steps == 0.0) & (size & SIGN != 0);
    let form = 1 << (decimals & 15) | if is_minus_zero { REAL } else { decimals & REAL };
    let is_read = (decimals != UNREAD) & (steps < 9e15);
    (value, if is_read { form } else { UNREAD })
}

/// The last `count` bytes of `word`, with digits as their values, after zeros.
#[inline(always)]
fn last_digits(word: u64, count: u64) -> u64 {
    let before = if count < 8 {
        u64::MAX >> (8 * count)
    } else {
        0
    };
    (word ^ (EACH_BYTE * u64::from(b'0'))) & !before
}

/// A one in each byte that is over 9.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (((word & (EACH_BYTE * 0x7f)) + EACH_BYTE * 0x76) | word) >> 7 & EACH_BYTE
}

/// The number whose digits are the bytes of `word`, the lowest byte first.
#[inline(always)]
fn eight_digits(word: u64) -> f64 {
    const TWO_52: f64 = (1u64 << 52) as f64;
    let pairs = word.wrapping_mul(10).wrapping_add(word >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let eight = (fours & 0xffff) * 10_000 + (fours >> 32);
    // AVX2 has no instruction that converts 64-bit integers.
    f64::from_bits(TWO_52.to_bits() | eight) - TWO_52
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_parser_and_reads_every_short_number() {
        let (mut random, mut tile) = (fastrand::Rng::with_seed(1), Tile::default());
        for level in [Level::baseline(), Level::new()].repeat(400) {
            let (mut text, mut cells) = (vec![b'7'; WINDOW], Vec::new());
            for _ in 0..TILE {
                let (start, length) = (text.len(), random.usize(1..20));
                text.extend((0..length).map(|_| random.u8(b'0'..=b'9')));
                for _ in 0..random.usize(..3) {
                    text[start + random.usize(..length)] = *random.choice(b"....-e:/\xae").unwrap();
                }
                if random.bool() {
                    text[start] = b'-';
                }
                cells.push([start as u32, text.len() as u32]);
            }
            let mut values = [0.0; TILE];
            tile.read(level, &text, cells.iter().copied(), b'.', &mut values);
            for (index, &[start, end]) in cells.iter().enumerate() {
                let cell = String::from_utf8_lossy(&text[start as usize..end as usize]);
                let expected = cell.parse::<f64>().ok().filter(|_| !cell.contains('e'));
                if tile.forms[index] == UNREAD {
                    assert!(expected.is_none() || cell.len() >= WINDOW, "{cell}");
                    continue;
                }
                let decimals = cell.split_once('.').map_or(0, |(_, digits)| digits.len());
                assert_eq!(Some(values[index].to_bits()), expected.map(f64::to_bits));
                assert_eq!(tile.forms[index] & !REAL, 1 << decimals, "{cell}");
            }
        }
    }
}
