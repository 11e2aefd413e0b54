//! Rows as text, with the fewest digits that give each number back.

use std::io::Write;
use std::ops::Range;

use tercet_cloud::{Points, Result, Type, Values, parallel, with_values};

/// How a field's numbers are written.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Style {
    Shortest,
    /// With this many decimals where that is exact.
    Decimals(u8),
    /// An `f32` as the integer that has its bits.
    Bits,
}

/// Writes rows as lines.
pub(crate) struct Printer {
    pub styles: Vec<Style>,
    pub separator: u8,
    pub line_end: &'static str,
    pub decimal_comma: bool,
    /// The text of each thread's share.
    shares: Vec<Vec<u8>>,
}

impl Printer {
    /// A printer that parts numbers by a space.
    pub fn new(styles: Vec<Style>, threads: usize) -> Self {
        Self {
            styles,
            separator: b' ',
            line_end: "\n",
            decimal_comma: false,
            shares: vec![Vec::new(); threads.max(1)],
        }
    }

    pub fn threads(&self) -> usize {
        self.shares.len()
    }

    pub fn print(&mut self, rows: &Points, output: &mut dyn Write) -> Result<()> {
        let mut shares = std::mem::take(&mut self.shares);
        let step = rows.len().div_ceil(shares.len()).max(2048);
        let jobs = shares.iter_mut().zip((0..rows.len()).step_by(step));
        let done = parallel::map(
            &mut vec![(); jobs.len().max(1)],
            jobs,
            |(), (text, first)| {
                // A vector of its own keeps each thread's length off the others' cache line.
                *text = self.print_range(
                    rows,
                    first..rows.len().min(first + step),
                    std::mem::take(text),
                );
                Ok(())
            },
        )?;
        self.shares = shares;
        Ok(self.shares[..done.len()]
            .iter()
            .try_for_each(|text| output.write_all(text))?)
    }

    fn print_range(&self, rows: &Points, range: Range<usize>, mut text: Vec<u8>) -> Vec<u8> {
        text.clear();
        let fields: Vec<_> = rows.iter().zip(&self.styles).collect();
        for row in range {
            for &(values, style) in &fields {
                let start = text.len();
                match (values, style) {
                    (Values::F64(numbers), &Style::Decimals(decimals)) => {
                        print_decimals(numbers[row], decimals, &mut text)
                    }
                    (Values::F32(numbers), Style::Bits) => numbers[row].to_bits().print(&mut text),
                    _ => with_values!(values, numbers => numbers[row].print(&mut text)),
                }
                if self.decimal_comma && values.kind().is_float() {
                    text[start..]
                        .iter_mut()
                        .filter(|byte| **byte == b'.')
                        .for_each(|point| *point = b',');
                }
                text.push(self.separator);
            }
            text.pop();
            self.line_end.bytes().for_each(|byte| text.push(byte));
        }
        text
    }
}

trait Print {
    fn print(self, text: &mut Vec<u8>);
}

macro_rules! printing {
    (integers $($integer:ty),*; floats $($float:ty),*) => {
        $(impl Print for $integer {
            #[inline]
            fn print(self, text: &mut Vec<u8>) {
                match u64::try_from(i128::from(self).abs()) {
                    Ok(size @ ..EIGHT_DIGITS) => {
                        push_sign(i128::from(self) < 0, text);
                        push_digits(size, 1, text);
                    }
                    _ => text.extend_from_slice(itoa::Buffer::new().format(self).as_bytes()),
                }
            }
        })*
        $(impl Print for $float {
            #[inline]
            fn print(self, text: &mut Vec<u8>) {
                let mut buffer = zmij::Buffer::new();
                let digits = if self.is_nan() { "nan" } else { buffer.format(self) };
                text.extend_from_slice(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
            }
        })*
    };
}

printing!(integers u8, i8, u16, i16, u32, i32, u64, i64; floats f32, f64);

const EIGHT_DIGITS: u64 = 100_000_000;

#[inline(always)]
fn push_sign(is_negative: bool, text: &mut Vec<u8>) {
    text.push(b'-');
    text.truncate(text.len() - usize::from(!is_negative));
}

/// Appends a number of at most eight digits, padded with zeros to `least`, without branching.
#[inline(always)]
fn push_digits(number: u64, least: u32, text: &mut Vec<u8>) {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let pairs = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
    let digits = tens | (pairs - 10 * tens) << 8;
    let skipped = (digits.trailing_zeros() / 8).min(8 - least);
    text.extend_from_slice(
        &((digits | u64::from_ne_bytes([b'0'; 8])) >> (8 * skipped)).to_le_bytes(),
    );
    text.truncate(text.len() - skipped as usize);
}

#[inline]
fn print_decimals(number: f64, decimals: u8, text: &mut Vec<u8>) {
    const UNITS: [f64; 16] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
    ];
    let (size, unit) = (
        number.abs(),
        UNITS
            .get(usize::from(decimals))
            .copied()
            .unwrap_or(f64::NAN),
    );
    let steps = (size * unit + 0.5) as i64;
    if steps >= 1 << 52 || steps as f64 / unit != size {
        return number.print(text);
    }
    let whole = size as i64;
    let (fraction, decimals) = ((steps - whole * unit as i64) as u64, u32::from(decimals));
    push_sign(number.is_sign_negative(), text);
    (whole as u64).print(text);
    if decimals > 0 {
        text.push(b'.');
        if decimals > 8 {
            push_digits(fraction / EIGHT_DIGITS, decimals - 8, text);
        }
        push_digits(fraction % EIGHT_DIGITS, decimals.min(8), text);
    }
}

/// Appends the little-endian number of type `kind` that is `bytes`.
pub(crate) fn print_bytes(kind: Type, bytes: &[u8], text: &mut Vec<u8>) {
    fn print_as<T: Print + bytemuck::Pod>(_: &[T], bytes: &[u8], text: &mut Vec<u8>) {
        bytemuck::pod_read_unaligned::<T>(bytes).print(text);
    }
    with_values!(&Values::new(kind), none => print_as(none, bytes, text));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_agree_with_the_standard_formatter() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let (integer, decimals) = (random.i64(..) >> random.u32(14..64), random.u8(..16));
            let number = integer as f64 / 10f64.powi(decimals.into());
            let mut text = Vec::new();
            integer.print(&mut text);
            print_decimals(number, decimals, &mut text);
            let expected = format!("{integer}{number:.*}", usize::from(decimals));
            assert_eq!(String::from_utf8(text).unwrap(), expected);
        }
    }
}
