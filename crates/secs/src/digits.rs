//! Integers as decimal text.

use crate::{Array, Number};

/// The least magnitude that has more than eight digits.
const LONG: u128 = 100_000_000;

/// Each number below 10,000 as four digits from 0 to 9, the first in the lowest byte.
static FOUR_DIGITS: [u32; 10_000] = {
    let mut table = [0; 10_000];
    let mut n = 0;
    while n < 10_000 {
        table[n as usize] = (n / 1000) | (n / 100 % 10) << 8 | (n / 10 % 10) << 16 | (n % 10) << 24;
        n += 1;
    }
    table
};

/// Appends the first `length` bytes of `padded`: a copy of fixed size needs no call.
#[inline(always)]
pub(crate) fn put<const N: usize>(padded: &[u8; N], length: usize, out: &mut Vec<u8>) {
    let end = out.len() + length;
    out.extend_from_slice(padded);
    out.truncate(end);
}

/// The digits of a number below [`LONG`], the first in the lowest byte, and their count. A branch
/// on the count would mispredict in measured data.
#[inline(always)]
fn short(number: usize) -> (u64, usize) {
    let digits =
        u64::from(FOUR_DIGITS[number / 10_000]) | u64::from(FOUR_DIGITS[number % 10_000]) << 32;
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    (
        (digits | u64::from_le_bytes([b'0'; 8])) >> (8 * zeros),
        8 - zeros,
    )
}

/// Appends a number in decimal.
#[inline(always)]
pub fn write_integer(number: i64, out: &mut Vec<u8>) {
    write(number, out);
}

#[inline(always)]
fn write<T: itoa::Integer + Into<i128>>(number: T, out: &mut Vec<u8>) {
    let wide: i128 = number.into();
    if wide.unsigned_abs() < LONG {
        let (digits, count) = short(wide.unsigned_abs() as usize);
        put(b"-", usize::from(wide < 0), out);
        put(&digits.to_le_bytes(), count, out);
    } else {
        out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
}

/// Appends each number after a space.
#[inline(always)]
pub(crate) fn write_integers<T: Number + itoa::Integer + Into<i128>>(
    numbers: Array<'_, T>,
    out: &mut Vec<u8>,
) {
    match numbers.single() {
        Some(only) => {
            out.push(b' ');
            write(only, out);
        }
        None => write_many(numbers, out),
    }
}

/// Makes room for a batch at a time, so that the place to write at stays in a register.
#[inline(never)]
fn write_many<T: Number + itoa::Integer + Into<i128>>(
    mut numbers: Array<'_, T>,
    out: &mut Vec<u8>,
) {
    const BATCH: usize = 256;
    /// A space and the longest number.
    const WINDOW: usize = 21;
    while let count @ 1.. = numbers.len().min(BATCH) {
        let mut end = out.len();
        out.resize(end + count * (1 + T::MAX_STR_LEN) + WINDOW, 0);
        let room = &mut out[..];
        for number in numbers.by_ref().take(count) {
            let (wide, window): (i128, _) = (number.into(), &mut room[end..end + WINDOW]);
            window[..2].copy_from_slice(b" -");
            if wide.unsigned_abs() < LONG {
                let (digits, count) = short(wide.unsigned_abs() as usize);
                let start = 1 + usize::from(wide < 0);
                window[start..start + 8].copy_from_slice(&digits.to_le_bytes());
                end += start + count;
            } else {
                let mut buffer = itoa::Buffer::new();
                let text = buffer.format(number).as_bytes();
                window[1..=text.len()].copy_from_slice(text);
                end += 1 + text.len();
            }
        }
        out.truncate(end);
    }
}
