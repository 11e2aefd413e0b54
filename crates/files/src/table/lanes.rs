//! Reads many numbers at once, in loops without branches that the compiler vectorises.
//!
//! In one loop, each number's chain of steps would be too long for the next to overlap.

use fearless_simd::{Level, dispatch};

use crate::float::{exact_product, power_of_ten};

/// The most numbers that are read at once.
pub(super) const TILE: usize = 256;
/// The most bytes of a number that is read here, besides its sign.
const WINDOW: usize = 24;
/// Integers below this are exact in `f64`.
const EXACT: f64 = 9e15;
const EACH_BYTE: u64 = u64::MAX / 255;
const SIGN: u64 = 1 << 63;

/// In a form, bit `n` stands for `n` decimals; this one for a number that is no integer.
pub(super) const REAL: u64 = 1 << 32;
/// The form of a cell that was not read, such as a wide integer or a number with an exponent.
pub(super) const UNREAD: u64 = 1 << 33;

/// Cells waiting to be read, and then how each was written.
pub(super) struct Tile {
    /// The window that ends with the cell.
    words: [[u64; TILE]; WINDOW / 8],
    /// The cell's length without its sign, and the sign.
    sizes: [u64; TILE],
    pub forms: [u64; TILE],
}

impl Default for Tile {
    fn default() -> Self {
        Self {
            words: [[0; TILE]; _],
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
            for (words, word) in self.words.iter_mut().zip(window.as_chunks().0) {
                words[index] = u64::from_le_bytes(*word);
            }
        }
        self.convert(level, EACH_BYTE * u64::from(mark ^ b'0'), values);
    }

    fn convert(&mut self, level: Level, marks: u64, values: &mut [f64]) {
        let lengths = self.sizes[..values.len()].iter().map(|size| size & !SIGN);
        match lengths.fold(0, |all, length| all | length.saturating_sub(1)) {
            ..16 => dispatch!(level, _simd => self.convert_short(marks, values)),
            _ => dispatch!(level, _simd => self.convert_long(marks, values)),
        }
    }

    #[inline(always)]
    fn convert_short(&mut self, marks: u64, values: &mut [f64]) {
        self.remove_marks::<2>(values.len(), marks);
        for (index, value) in (0..TILE).zip(values.iter_mut()) {
            *value = eight_digits(self.words[1][index]) * 1e8 + eight_digits(self.words[2][index]);
        }
        for (index, value) in (0..TILE).zip(values) {
            // Both numbers are exact, so their quotient is rounded once.
            let size = *value / power_of_ten(self.forms[index] & 15);
            *value = self.finish(index, size, *value < EXACT);
        }
    }

    #[inline(always)]
    fn convert_long(&mut self, marks: u64, values: &mut [f64]) {
        self.remove_marks::<3>(values.len(), marks);
        for (index, value) in (0..TILE).zip(values.iter_mut()) {
            let front =
                eight_digits(self.words[0][index]) * 1e8 + eight_digits(self.words[1][index]);
            let (rough, error) = exact_product(front, 1e8);
            let back = error + eight_digits(self.words[2][index]);
            // The digits are exactly the value and this rest.
            *value = rough + back;
            self.words[0][index] = ((rough - *value) + back).to_bits();
        }
        for (index, value) in (0..TILE).zip(values) {
            let (rest, power) = (
                f64::from_bits(self.words[0][index]),
                power_of_ten(self.forms[index]),
            );
            let quotient = *value / power;
            let (rough, error) = exact_product(quotient, power);
            let correction = (((*value - rough) - error) + rest) / power;
            // The correction is itself rounded, which matters only next to a tie.
            let [low, high] = [1.0 - 1e-9, 1.0 + 1e-9].map(|slack| quotient + correction * slack);
            let most = if self.forms[index] & REAL == 0 {
                EXACT
            } else {
                EXACT * 1e8
            };
            *value = self.finish(
                index,
                low,
                (low == high) & (*value < most) & (power <= 1e22),
            );
        }
    }

    /// Leaves digits in the last `N` words, and as each form the decimals and [`REAL`], or [`UNREAD`].
    #[inline(always)]
    fn remove_marks<const N: usize>(&mut self, count: usize, marks: u64) {
        let words = &mut self.words[WINDOW / 8 - N..];
        for index in 0..count.min(TILE) {
            let length = self.sizes[index] & !SIGN;
            let (mut found, mut strays, mut moved, mut carries) = (0, 0, 0, 0);
            for (place, words) in words.iter_mut().rev().enumerate() {
                let word = last_digits(words[index], length.saturating_sub(8 * place as u64));
                let mark = non_digits(word);
                strays |= (word ^ marks) & (mark * 0xff);
                // The digits before the mark move up into its place.
                let moves = if found == 0 {
                    mark.saturating_sub(1)
                } else {
                    u64::MAX
                };
                words[index] = word & !(moves | (mark * 0xff)) | (word & moves) << 8;
                if place > 0 {
                    carries |= (word & moves) >> 56 << (8 * (place - 1));
                }
                moved += u64::from(moves.count_ones());
                found |= mark << place;
            }
            for (place, words) in words.iter_mut().rev().take(N - 1).enumerate() {
                words[index] |= carries >> (8 * place) & 0xff;
            }
            let has_one_mark_at_most = (strays | found & found.wrapping_sub(1)) == 0;
            let has_digits = length > u64::from(found != 0);
            let decimals = 8 * N as u64 - 1 - moved / 8;
            self.forms[index] = match has_one_mark_at_most & has_digits & (length <= 8 * N as u64) {
                true if found == 0 => 0,
                true => decimals | REAL,
                false => UNREAD,
            };
        }
    }

    /// Gives number `index` its sign and its final form.
    #[inline(always)]
    fn finish(&mut self, index: usize, size: f64, is_right: bool) -> f64 {
        let (decimals, value) = (self.forms[index], size.to_bits() | self.sizes[index] & SIGN);
        let is_minus_zero = value == SIGN;
        let form = 1 << (decimals & 31) | if is_minus_zero { REAL } else { decimals & REAL };
        self.forms[index] = if is_right & (decimals != UNREAD) {
            form
        } else {
            UNREAD
        };
        f64::from_bits(value)
    }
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
    fn agrees_with_the_standard_parser_and_reads_every_usual_number() {
        let (mut random, mut tile) = (fastrand::Rng::with_seed(1), Tile::default());
        for level in [Level::baseline(), Level::new()].repeat(600) {
            let longest = random.choice([16, 19, 27]).unwrap();
            let (mut text, mut cells) = (vec![b'7'; WINDOW], Vec::new());
            for _ in 0..TILE {
                let (start, length) = (text.len(), random.usize(1..=longest));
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
                    let is_wide = cell.len() >= 16 && expected.is_some_and(|n| n.abs() > 1e12);
                    assert!(
                        expected.is_none() || is_wide || cell.len() >= WINDOW,
                        "{cell}"
                    );
                    continue;
                }
                let decimals = cell.split_once('.').map_or(0, |(_, digits)| digits.len());
                assert_eq!(Some(values[index].to_bits()), expected.map(f64::to_bits));
                assert_eq!(tile.forms[index] & !REAL, 1 << decimals, "{cell}");
            }
        }
    }
}
