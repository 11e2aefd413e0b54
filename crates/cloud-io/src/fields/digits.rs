//! Finds the digits of many numbers at once, in loops without branches that the compiler vectorises.
//!
//! A number is spelled here if it is below 10^8 and needs at most 15 decimals. The work is cut
//! into several loops, since in one each number's chain of steps is too long for the next to overlap.

use fearless_simd::{Level, dispatch};
use tercet_files::float::{exact_product, power_of_ten};

/// The most numbers that are spelled at once. A power of two would crowd a few sets of the cache.
pub(super) const TILE: usize = 96;
/// The room that [`Spelled::copy`] needs.
pub(super) const ROOM: usize = 48;
const MAX_DECIMALS: u8 = 15;
const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);
/// Adding this rounds a number to an integer, which is then in the sum's low bits.
const TWO_52: f64 = (1u64 << 52) as f64;

/// How to spell numbers.
#[derive(Clone, Copy)]
pub(super) enum Spelling {
    Integer,
    /// With this many decimals, if that gives the number back.
    Decimals(u8),
    /// With the fewest digits that give the `f32` back.
    Single,
    /// With the fewest digits that give the `f64` back.
    Double,
}

/// The text of some numbers, in words of eight bytes.
#[derive(Clone)]
pub(super) struct Spelled {
    /// The whole part, the decimal mark with seven decimals, and eight more.
    words: [[u64; TILE]; 3],
    /// A byte each for the lengths of the sign, the whole and the fraction; 0 if not spelled.
    lengths: [u64; TILE],
}

impl Spelled {
    pub const NONE: Self = Self {
        words: [[0; TILE]; 3],
        lengths: [0; TILE],
    };

    pub fn spell(&mut self, level: Level, numbers: &[f64; TILE], spelling: Spelling, mark: u8) {
        let least = match spelling {
            Spelling::Integer => return dispatch!(level, _simd => self.integers(numbers)),
            Spelling::Decimals(count @ ..=MAX_DECIMALS) => u64::from(count),
            Spelling::Decimals(_) => return self.lengths.fill(0),
            Spelling::Single | Spelling::Double => 0,
        };
        dispatch!(level, _simd => match spelling {
            Spelling::Single => self.find(numbers, Spelling::Single),
            Spelling::Double => self.find(numbers, Spelling::Double),
            _ => self.find(numbers, Spelling::Decimals(least as u8)),
        });
        if self.lengths != [0; TILE] {
            dispatch!(level, _simd => self.reals(numbers, least, mark));
        }
    }

    /// Puts number `index` at the start of `text` and returns its length, if it was spelled.
    #[inline(always)]
    pub fn copy(&self, index: usize, text: &mut [u8; ROOM]) -> Option<usize> {
        let lengths = Some(self.lengths[index] as usize).filter(|&lengths| lengths != 0)?;
        let sign = lengths & 1;
        let whole = sign + (lengths >> 8 & 15);
        text[0] = b'-';
        text[sign..][..8].copy_from_slice(&self.words[0][index].to_le_bytes());
        text[whole..][..8].copy_from_slice(&self.words[1][index].to_le_bytes());
        text[whole + 8..][..8].copy_from_slice(&self.words[2][index].to_le_bytes());
        Some(whole + (lengths >> 16 & 31))
    }

    #[inline(always)]
    fn integers(&mut self, numbers: &[f64; TILE]) {
        for (index, &number) in numbers.iter().enumerate() {
            let (text, lengths) = whole_part(number, eight_digits(number.abs()));
            self.words[0][index] = text;
            self.lengths[index] = if number.abs() < 1e8 { lengths } else { 0 };
        }
    }

    /// Leaves each number's fraction in the words, and a length that is not 0 if it is right.
    /// Each call has a constant kind of `spelling`, and so becomes a loop without branches.
    #[inline(always)]
    fn find(&mut self, numbers: &[f64; TILE], spelling: Spelling) {
        for (index, &number) in numbers.iter().enumerate() {
            let fraction = match spelling {
                Spelling::Single => single(number.abs()),
                Spelling::Double => double(number.abs()),
                Spelling::Decimals(count) => in_steps(number.abs(), power_of_ten(count.into())),
                Spelling::Integer => in_steps(number.abs(), 1.0),
            };
            self.words[1][index] = fraction.steps.to_bits();
            self.words[2][index] = fraction.unit.to_bits();
            self.lengths[index] = (fraction.is_right & (number.abs() < 1e8)).into();
        }
    }

    /// Spells what was found. Zeros at the end are left out, as far as `least` decimals.
    #[inline(always)]
    fn reals(&mut self, numbers: &[f64; TILE], least: u64, mark: u8) {
        let [wholes, fronts, backs] = &mut self.words;
        for (index, &number) in numbers.iter().enumerate() {
            let decimals = f64::from_bits(fronts[index]) * (1e15 / f64::from_bits(backs[index]));
            let front = (decimals / 1e8).floor();
            wholes[index] = number.abs().floor().to_bits();
            (fronts[index], backs[index]) = (front.to_bits(), (decimals - front * 1e8).to_bits());
        }
        for word in self.words.as_flattened_mut() {
            *word = eight_digits(f64::from_bits(*word));
        }
        let ([wholes, fronts, backs], least) = (&mut self.words, least + u64::from(least > 0));
        for (index, &number) in numbers.iter().enumerate() {
            let length = match backs[index] {
                0 => 8 - u64::from(fronts[index].leading_zeros()) / 8,
                back => 16 - u64::from(back.leading_zeros()) / 8,
            };
            // The first of the sixteen digits is a zero, which makes way for the mark.
            fronts[index] |= ZEROS << 8 | u64::from(mark);
            backs[index] |= ZEROS;
            let lengths;
            (wholes[index], lengths) = whole_part(number, wholes[index]);
            let lengths = lengths | length.max(least) << 16;
            self.lengths[index] = if self.lengths[index] == 0 { 0 } else { lengths };
        }
    }
}

/// `steps / unit`, and whether that is the wanted spelling of what follows a number's whole part.
struct Fraction {
    steps: f64,
    unit: f64,
    is_right: bool,
}

#[inline(always)]
fn round(number: f64) -> f64 {
    (number + TWO_52) - TWO_52
}

/// No two decimals of 15 digits are the same `f64`, so one that fits is also the shortest.
#[inline(always)]
fn in_steps(size: f64, unit: f64) -> Fraction {
    let steps = round(size * unit);
    Fraction {
        steps: steps - size.floor() * unit,
        unit,
        is_right: (steps < 1e15) & (steps / unit == size),
    }
}

#[inline(always)]
fn single(size: f64) -> Fraction {
    shortest(size, f32::MANTISSA_DIGITS, 39)
}

#[inline(always)]
fn double(size: f64) -> Fraction {
    // Below 8 a double may need over 15 decimals, and below 1e-5 it is shorter with an exponent.
    let mut small = in_steps(size, if size < 1.0 { 1e15 } else { 1e14 });
    small.is_right &= (size >= 1e-5) | (size == 0.0);
    let large = shortest(size, f64::MANTISSA_DIGITS, 49);
    if size < 8.0 { small } else { large }
}

/// The shortest fraction of a float of `bits` bits, if those near it are 2^-1 to 2^-`finest` apart.
///
/// The step is made finer than that spacing, but not ten times finer. Of the multiples of ten steps
/// at most one is then this float; failing that, the nearest step is.
#[inline(always)]
fn shortest(size: f64, bits: u32, finest: u64) -> Fraction {
    let exponent = size.to_bits() >> 52;
    let fineness = (1022 + u64::from(bits)).wrapping_sub(exponent);
    // 1233 / 4096 is the logarithm of 2.
    let unit = power_of_ten(((((fineness & 63) * 1233) >> 12) + 1) & 15);
    let (rough, error) = match size - size.floor() {
        // As far as 2^-39, 24 bits times a unit fit in an `f64`.
        part if bits == f32::MANTISSA_DIGITS => (part * unit, 0.0),
        part => exact_product(part, unit),
    };
    let above = f64::from_bits(exponent.wrapping_sub(bits.into()) << 52) * unit;
    let is_power_of_two = size.to_bits() << 12 == 0;
    let below = if is_power_of_two { above / 2.0 } else { above };
    let excess = |steps: f64| (steps - rough) - error;
    let fits = |steps: f64| (excess(steps) < above) & (-excess(steps) < below);
    let (tens, near) = (round(rough * 0.1) * 10.0, round(rough));
    let miss = excess(near);
    let nearest = near
        - if miss.abs() > 0.5 {
            1f64.copysign(miss)
        } else {
            0.0
        };
    let steps = if fits(tens) { tens } else { nearest };
    Fraction {
        steps,
        unit,
        is_right: (fineness.wrapping_sub(1) < finest) & fits(steps) | (size == 0.0),
    }
}

/// The text of eight `digits` without leading zeros, and the lengths of that and of `number`'s sign.
#[inline(always)]
fn whole_part(number: f64, digits: u64) -> (u64, u64) {
    let zeros = u64::from((digits | 1 << 56).trailing_zeros()) / 8;
    let lengths = number.to_bits() >> 63 | (8 - zeros) << 8;
    ((digits | ZEROS) >> (8 * zeros), lengths)
}

/// The digits of an integer below 10^8, a byte each, with the first in the lowest.
#[inline(always)]
fn eight_digits(integer: f64) -> u64 {
    let number = (integer + TWO_52).to_bits() & 0x7ff_ffff;
    let front = (number * 109_951_163) >> 40;
    let fours = front | number.wrapping_sub(front * 10_000) << 32;
    let hundreds = fours.wrapping_mul(10_486) >> 20 & 0x0000_007f_0000_007f;
    let pairs = hundreds | fours.wrapping_sub(100 * hundreds) << 16;
    let tens = pairs.wrapping_mul(103) >> 10 & 0x000f_000f_000f_000f;
    tens | pairs.wrapping_sub(10 * tens) << 8
}
