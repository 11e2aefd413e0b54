//! Bracketed lists of decimal numbers, each rounded once to float32.

use crate::batch::Gap;

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// A list that was read.
pub(super) struct List {
    /// Its bytes, with both brackets.
    pub length: usize,
    pub gap: Option<Gap>,
}

/// Appends the numbers of the list that `text` starts with, in brackets or braces, parted by commas
/// or blanks. An error says what is wrong.
pub(super) fn read_list(text: &[u8], out: &mut Vec<f32>) -> Result<List, String> {
    let close = match text.first() {
        Some(b'[') => b']',
        Some(b'{') => b'}',
        _ => return Err(format!("{} is not a vector like [0.6, 0.8]", excerpt(text))),
    };
    let (first, mut gap, mut rest) = (out.len(), None, text[1..].trim_ascii_start());
    while rest.first() != Some(&close) {
        let item = rest;
        let bad_item = |out: &[f32]| match item {
            [] => "the vector is cut short".to_owned(),
            _ => format!(
                "coordinate {} is not a number: {}",
                out.len() - first,
                excerpt(item)
            ),
        };
        let (value, length) = match fraction(item).or_else(|| fast_float2::parse_partial(item).ok())
        {
            Some(number) => number,
            None if is_null(item) => (gap.get_or_insert(Gap::At(out.len() - first)), (0.0, 4)).1,
            None => quoted(item).ok_or_else(|| bad_item(out))?,
        };
        rest = match &item[length..] {
            [b',', b' ', next @ ..] | [b',', next @ ..]
                if !next.first().is_some_and(u8::is_ascii_whitespace) =>
            {
                next
            }
            after => match after.trim_ascii_start() {
                [b',', next @ ..] => next.trim_ascii_start(),
                next if next.len() < after.len()
                    || next.first().is_none_or(|&byte| byte == close) =>
                {
                    next
                }
                _ => return Err(bad_item(out)),
            },
        };
        out.push(value);
    }
    let length = text.len() - rest.len() + 1;
    Ok(List { length, gap })
}

/// Appends the numbers of `text`, which must be one list and nothing more.
pub(super) fn read_only_list(text: &[u8], out: &mut Vec<f32>) -> Result<Option<Gap>, String> {
    let text = text.trim_ascii();
    match read_list(text, out)? {
        list if list.length == text.len() => Ok(list.gap),
        list => Err(format!(
            "{} follows the vector",
            excerpt(&text[list.length..])
        )),
    }
}

/// Some exporters write every number as a string.
fn quoted(text: &[u8]) -> Option<(f32, usize)> {
    let (value, length) = fast_float2::parse_partial(text.strip_prefix(b"\"")?).ok()?;
    (text.get(length + 1) == Some(&b'"')).then_some((value, length + 2))
}

fn is_null(text: &[u8]) -> bool {
    let word = text.get(..4).unwrap_or_default();
    word.eq_ignore_ascii_case(b"null") || word == b"None"
}

pub(super) fn excerpt(text: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&text[..text.len().min(24)]))
}

/// The value and length of the number that `text` starts with, if it is like `-0.0123` with at most
/// 23 decimals, as nearly all coordinates of unit vectors are. No branch depends on the digits.
#[inline]
fn fraction(text: &[u8]) -> Option<(f32, usize)> {
    let text = text.first_chunk::<28>()?;
    let sign = usize::from(text[0] == b'-');
    if text[sign..sign + 2] != *b"0." {
        return None;
    }
    let words: [u64; 3] = bytemuck::pod_read_unaligned(&text[sign + 2..sign + 26]);
    let words = words.map(|word| word ^ (0x30 * EACH_BYTE));
    // The lowest set bit of each is in the first byte that is not a digit.
    let stops = words.map(|word| (word.wrapping_add(0x76 * EACH_BYTE) | word) & (0x80 * EACH_BYTE));
    let early = u128::from(stops[1]) << 64 | u128::from(stops[0]);
    let late = if early == 0 {
        stops[2].trailing_zeros()
    } else {
        0
    };
    let length = sign + 2 + (early.trailing_zeros() + late) as usize / 8;
    if late == 64 || text[length] | 0x20 == b'e' {
        return None;
    }
    let keep = ((early & early.wrapping_neg()) >> 7).wrapping_sub(1);
    let high = eight_digits(words[0] & keep as u64);
    let first_16 = (high * 100_000_000 + eight_digits(words[1] & (keep >> 64) as u64)) as i64;
    // The number lies between these bounds, whose margins cover their own rounding. If both round
    // to one float32, so does the number.
    let below = (first_16 as f64 * 0.999_999_999_999_999e-16) as f32;
    let above = ((first_16 + 1) as f64 * 1.000_000_000_000_001e-16) as f32;
    (below == above).then(|| {
        (
            f32::from_bits(below.to_bits() | (sign as u32) << 31),
            length,
        )
    })
}

/// The number whose digits are the bytes of `word`, the most significant in the lowest.
#[inline]
fn eight_digits(word: u64) -> u64 {
    let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Midpoints between neighbouring floats are where rounding twice would go wrong.
    #[test]
    fn numbers_at_and_around_ties_round_as_the_standard_library_does() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut fast = 0;
        for _ in 0..100_000 {
            let low = random.f32() * 0.1f32.powi(random.i32(0..7));
            let tie = f64::from(low).midpoint(f64::from(low.next_up()));
            let value = [tie, tie.next_up(), tie.next_down(), f64::from(low)][random.usize(..4)];
            let (sign, decimals) = (["", "-"][random.usize(..2)], random.usize(1..30));
            let number = format!(
                "{sign}{value:.decimals$}{}",
                ["", "", "e-2"][random.usize(..3)]
            );
            let (text, mut out) = (format!("[{number},{:30}]", ""), Vec::new());
            read_only_list(text.as_bytes(), &mut out).unwrap();
            assert_eq!(
                out[0].to_bits(),
                number.parse::<f32>().unwrap().to_bits(),
                "{number}"
            );
            fast += usize::from(fraction(&text.as_bytes()[1..]).is_some());
        }
        assert!(fast > 20_000, "{fast}");
    }
}
