//! Columns of any type as `u64` numbers that sort as the column does.

use fearless_simd::Level;

use super::simd::{map, update, vectorised};
use crate::{
    Type, Values,
    values::{Bits, BitsMut},
};

/// Scattered rows move this many at a time, so that their conversion vectorises.
const BLOCK: usize = 512;

/// The order-preserving map between a type's bit patterns and unsigned numbers.
#[derive(Clone, Copy, Debug)]
struct Ordering {
    sign: u64,
    /// The other bits that flip in a negative number.
    magnitude: u64,
}

impl Ordering {
    const fn of(kind: Type) -> Self {
        let sign = if kind.is_float() || kind.is_signed() {
            1 << (8 * kind.size() - 1)
        } else {
            0
        };
        Self {
            sign,
            magnitude: if kind.is_float() { sign - 1 } else { 0 },
        }
    }

    #[inline(always)]
    fn number(self, bits: u64) -> u64 {
        bits ^ self.sign
            ^ if bits & self.sign != 0 {
                self.magnitude
            } else {
                0
            }
    }

    #[inline(always)]
    fn bits(self, number: u64) -> u64 {
        number
            ^ self.sign
            ^ if number & self.sign == 0 {
                self.magnitude
            } else {
                0
            }
    }
}

/// The value of a number of a float column.
#[inline(always)]
pub(super) fn float_of(kind: Type, number: u64) -> f64 {
    match kind {
        Type::F32 => f32::from_bits(Ordering::of(Type::F32).bits(number) as u32).into(),
        _ => f64::from_bits(Ordering::of(Type::F64).bits(number)),
    }
}

/// The number of the float nearest to `value`, in a float column.
#[inline(always)]
pub(super) fn number_of(kind: Type, value: f64) -> u64 {
    match kind {
        Type::F32 => Ordering::of(Type::F32).number((value as f32).to_bits().into()),
        _ => Ordering::of(Type::F64).number(value.to_bits()),
    }
}

/// Evaluates an expression on the words of a [`Bits`] or [`BitsMut`], with `$word` as their type.
macro_rules! with_words {
    ($enum:ident, $bits:expr, $words:ident: $word:ident => $body:expr) => {
        match $bits {
            $enum::W8($words) => {
                type $word = u8;
                $body
            }
            $enum::W16($words) => {
                type $word = u16;
                $body
            }
            $enum::W32($words) => {
                type $word = u32;
                $body
            }
            $enum::W64($words) => {
                type $word = u64;
                $body
            }
        }
    };
}

/// A column, or one byte of each of its values.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub(super) values: &'a Values,
    pub(super) byte: Option<usize>,
}

/// The type of the numbers in `byte` of a column of `kind`.
pub(super) fn field_kind(kind: Type, byte: Option<usize>) -> Type {
    if byte.is_some() { Type::U8 } else { kind }
}

impl<'a> Field<'a> {
    pub(super) fn whole(values: &'a Values) -> Self {
        Self { values, byte: None }
    }

    pub(super) fn kind(self) -> Type {
        field_kind(self.values.kind(), self.byte)
    }

    /// The number in row 0.
    pub(super) fn first(self, level: Level) -> u64 {
        let mut numbers = Vec::new();
        self.load(level, Some(&[0]), &mut numbers);
        numbers[0]
    }

    /// Replaces the contents of `numbers` with those in `rows`, or in every row.
    pub(super) fn load(self, level: Level, rows: Option<&[u32]>, numbers: &mut Vec<u64>) {
        let ordering = Ordering::of(self.kind());
        let (shift, mask) = self.byte.map_or((0, u64::MAX), |byte| (8 * byte, 0xFF));
        numbers.resize(rows.map_or(self.values.len(), <[u32]>::len), 0);
        with_words!(Bits, self.values.bits(), words: Word => {
            let number = move |_, word: Word| ordering.number(Into::<u64>::into(word) >> shift & mask);
            let Some(rows) = rows else {
                return map(level, words, numbers, number);
            };
            let mut block = [0; BLOCK];
            for (rows, numbers) in rows.chunks(BLOCK).zip(numbers.chunks_mut(BLOCK)) {
                block.iter_mut().zip(rows).for_each(|(word, &row)| *word = words[row as usize]);
                map(level, &block, numbers, number);
            }
        });
    }
}

/// Stores number `i` in row `rows[i]` of `values`, or in row `i`. Bits that do not fit are dropped.
pub(super) fn store(
    level: Level,
    numbers: &[u64],
    rows: Option<&[u32]>,
    values: &mut Values,
    byte: Option<usize>,
) {
    let ordering = Ordering::of(values.kind());
    with_words!(BitsMut, values.bits_mut(), words: Word => {
        let whole = move |number: u64| ordering.bits(number) as Word;
        let part = move |word: Word, number| with_byte(Into::<u64>::into(word), byte.unwrap_or(0), number) as Word;
        match (rows, byte) {
            (None, None) => map(level, numbers, words, move |_, number| whole(number)),
            (None, Some(_)) => map(level, numbers, words, part),
            (Some(rows), None) => {
                let mut block = [0; BLOCK];
                for (rows, numbers) in rows.chunks(BLOCK).zip(numbers.chunks(BLOCK)) {
                    map(level, numbers, &mut block, move |_, number| whole(number));
                    rows.iter().zip(&block).for_each(|(&row, &word)| words[row as usize] = word);
                }
            }
            (Some(rows), Some(_)) => {
                for (&row, &number) in rows.iter().zip(numbers) {
                    words[row as usize] = part(words[row as usize], number);
                }
            }
        }
    });
}

/// Stores `number` in every row.
pub(super) fn fill(level: Level, number: u64, values: &mut Values, byte: Option<usize>) {
    let bits = Ordering::of(values.kind()).bits(number);
    with_words!(BitsMut, values.bits_mut(), words: Word => match byte {
        Some(byte) => update(level, words, move |word| with_byte(Into::<u64>::into(word), byte, number) as Word),
        None => words.fill(bits as Word),
    });
}

/// `word` with `byte` replaced by the lowest of `number`.
#[inline(always)]
fn with_byte(word: u64, byte: usize, number: u64) -> u64 {
    word & !(0xFF << (8 * byte)) | (number % 256) << (8 * byte)
}

/// The least and the greatest of `numbers`.
pub(super) fn bounds(level: Level, numbers: &[u64]) -> (u64, u64) {
    vectorised!(level, {
        let (mut least, mut greatest) = (u64::MAX, 0);
        for &number in numbers {
            (least, greatest) = (least.min(number), greatest.max(number));
        }
        (least, greatest)
    })
}

/// Subtracts `least` from `numbers`, which are not all equal to it, and takes out their common divisor.
pub(super) fn take_out_step(level: Level, numbers: &mut [u64], least: u64) -> u64 {
    let gcd = |mut a: u64, mut b: u64| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    };
    let mut step = 0;
    let mut rest = &numbers[..];
    while step != 1 {
        let divisor = ExactDivisor::new(step);
        let breaks = |block: &[u64]| {
            vectorised!(
                level,
                block
                    .iter()
                    .fold(false, |any, &n| any | !divisor.divides(n - least))
            )
        };
        let Some(block) = rest.chunks(64).position(breaks) else {
            break;
        };
        rest = &rest[block * 64..];
        step = rest
            .iter()
            .take(64)
            .fold(step, |step, &n| gcd(n - least, step));
    }
    let divisor = ExactDivisor::new(step);
    match step {
        1 => update(level, numbers, move |number| number - least),
        _ => update(level, numbers, move |number| {
            divisor.quotient(number - least)
        }),
    }
    step
}

/// Division of exact multiples, by a multiplication with the inverse modulo 2^64.
#[derive(Clone, Copy)]
struct ExactDivisor {
    twos: u32,
    inverse: u64,
    greatest_quotient: u64,
}

impl ExactDivisor {
    /// Only 0 is a multiple of 0.
    fn new(divisor: u64) -> Self {
        let twos = divisor.trailing_zeros() % 64;
        let odd = divisor >> twos | 1;
        // Each of Newton's steps doubles the number of correct bits.
        let inverse = (0..5).fold(odd, |x, _| {
            x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x)))
        });
        Self {
            twos,
            inverse,
            greatest_quotient: u64::MAX.checked_div(divisor).unwrap_or(0),
        }
    }

    #[inline(always)]
    fn quotient(self, multiple: u64) -> u64 {
        multiple.wrapping_mul(self.inverse).rotate_right(self.twos)
    }

    #[inline(always)]
    fn divides(self, number: u64) -> bool {
        self.quotient(number) <= self.greatest_quotient
    }
}
