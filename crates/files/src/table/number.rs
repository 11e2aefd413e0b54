//! Reads a number where it stands, without first finding the end of its cell.

/// Every power of ten that a `u64` holds; each is also exact as an `f64`.
const POWERS: [u64; 20] = {
    let mut powers = [1; 20];
    let mut exponent = 1;
    while exponent < 20 {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};
const EACH_BYTE: u64 = u64::MAX / 255;

/// A number, and how it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Digits alone, such as `-12`.
    Integer(i64),
    /// Digits alone, above the range of `i64`.
    Large(u64),
    /// The nearest `f64` to a number with this many decimals, such as `-12.50`.
    Fixed(f64, u8),
    /// The nearest `f64` to any other number, such as `1e-3` or `nan`.
    Other(f64),
}

impl Number {
    /// The number that `text` starts with, and its length. With a decimal `mark` other than a
    /// point, only numbers of up to 19 digits are found.
    #[inline(always)]
    pub fn scan(text: &[u8], mark: u8) -> Option<(Self, usize)> {
        let is_negative = text.first() == Some(&b'-');
        let start = usize::from(is_negative);
        let (mut digits, mut end) = scan_digits(text, start, 0);
        let (whole, mut decimals) = (end - start, 0);
        let has_mark = text.get(end) == Some(&mark);
        if has_mark {
            let first = end + 1;
            (digits, end) = scan_digits(text, first, digits);
            decimals = end - first;
        }
        if whole == 0 || whole + decimals >= POWERS.len() {
            return Self::scan_any(text, mark);
        }
        let signed = |size: f64| f64::from_bits(size.to_bits() | u64::from(is_negative) << 63);
        if text.get(end).is_some_and(|byte| byte | 0x20 == b'e') {
            let power = short_exponent(&text[end + 1..])
                .and_then(|exponent| POWERS.get(decimals.checked_add_signed(-exponent)?));
            return match power {
                Some(&power) => Some((Self::Other(signed(quotient(digits, power))), end + 4)),
                None => Self::scan_any(text, mark),
            };
        }
        if has_mark || is_negative && digits == 0 {
            let value = signed(quotient(digits, POWERS[decimals]));
            return Some((Self::Fixed(value, decimals as u8), end));
        }
        match i64::try_from(digits) {
            Ok(size) => Some((Self::Integer(if is_negative { -size } else { size }), end)),
            Err(_) => Self::scan_any(text, mark),
        }
    }

    /// The number that is all of `cell`.
    pub fn parse(cell: &[u8], mark: u8) -> Option<Self> {
        let (number, length) = Self::scan(cell, mark)?;
        (length == cell.len()).then_some(number)
    }

    fn scan_any(text: &[u8], mark: u8) -> Option<(Self, usize)> {
        if mark != b'.' {
            return None;
        }
        let (value, length) = fast_float2::parse_partial(text).ok()?;
        let written = &text[..length];
        let integer = || {
            let written = str::from_utf8(written).ok()?;
            let signed = written.parse().map(Self::Integer);
            signed.or_else(|_| written.parse().map(Self::Large)).ok()
        };
        let is_whole = written.iter().skip(1).all(u8::is_ascii_digit);
        let number = is_whole.then(integer).flatten();
        Some((number.unwrap_or(Self::Other(value)), length))
    }

    /// The nearest `f64`.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Large(integer) => integer as f64,
            Self::Fixed(value, _) | Self::Other(value) => value,
        }
    }
}

/// The exponent that `text` starts with, if it is a sign and two digits, as C writes it.
#[inline(always)]
fn short_exponent(text: &[u8]) -> Option<isize> {
    let [
        sign @ (b'+' | b'-'),
        tens @ b'0'..=b'9',
        units @ b'0'..=b'9',
        rest @ ..,
    ] = text
    else {
        return None;
    };
    let size = isize::from(10 * (tens - b'0') + (units - b'0'));
    let has_ended = !rest.first().is_some_and(u8::is_ascii_digit);
    has_ended.then_some(if *sign == b'-' { -size } else { size })
}

/// The nearest `f64` to `digits / power`, where `power` is one of [`POWERS`].
#[inline(always)]
fn quotient(digits: u64, power: u64) -> f64 {
    if digits <= 1 << f64::MANTISSA_DIGITS {
        // Both numbers are exact, so their quotient is rounded once.
        return digits as i64 as f64 / power as f64;
    }
    // This gives over 60 bits, of which the last also stands for any remainder.
    let shift = 63 + digits.leading_zeros() - power.leading_zeros();
    let (scaled, power) = (u128::from(digits) << shift, u128::from(power));
    let whole = scaled / power;
    let bits = whole as u64 | u64::from(whole * power != scaled);
    bits as f64 * f64::from_bits(u64::from(1023 - shift) << 52)
}

/// Appends the digits from `at` on to `value`, eight at a time, and finds where they end.
#[inline(always)]
fn scan_digits(text: &[u8], mut at: usize, mut value: u64) -> (u64, usize) {
    loop {
        let word = word_at(text, at) ^ (EACH_BYTE * u64::from(b'0'));
        let others = (word.wrapping_add(EACH_BYTE * 0x76) | word) & (EACH_BYTE * 0x80);
        let count = others.trailing_zeros() / 8;
        let digits = word.unbounded_shl(64 - 8 * count);
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        let eight = fours.wrapping_mul(10_000 << 32 | 1) >> 32;
        value = value
            .wrapping_mul(POWERS[count as usize])
            .wrapping_add(eight);
        at += count as usize;
        if count < 8 {
            return (value, at);
        }
    }
}

#[inline(always)]
fn word_at(text: &[u8], at: usize) -> u64 {
    #[cold]
    fn padded(rest: &[u8]) -> [u8; 8] {
        std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0))
    }
    let rest = &text[at..];
    u64::from_le_bytes(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_parser() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200_000 {
            let mut digits = |most| -> String {
                (0..random.usize(..most))
                    .map(|_| random.digit(10))
                    .collect()
            };
            let (whole, fraction) = (digits(22), digits(14));
            let [sign, mark, exponent] = [
                &["", "-", "+"][..],
                &["", ".", "."],
                &["", "", "", "e-7", "e-07", "E+02", "e+011"],
            ]
            .map(|choices| random.choice(choices).unwrap());
            let text = format!("{sign}{whole}{mark}{fraction}{exponent}");
            let scanned = Number::scan(format!("{text},1").as_bytes(), b'.');
            let found = scanned.map(|(number, length)| (number.to_f64(), length));
            assert_eq!(
                found,
                text.parse().ok().map(|value| (value, text.len())),
                "{text}"
            );
        }
    }

    #[test]
    fn keeps_what_a_float_would_lose() {
        let scan = |text: &str| Number::scan(text.as_bytes(), b'.').unwrap().0;
        assert_eq!(scan("9007199254740993"), Number::Integer((1 << 53) + 1));
        assert_eq!(scan("18446744073709551615"), Number::Large(u64::MAX));
        assert_eq!(scan("2.50"), Number::Fixed(2.5, 2));
        assert!(scan("-0").to_f64().is_sign_negative());
    }
}
