//! The mix of repeated and bit-packed runs in which Parquet keeps levels and dictionary indices.

/// Calls `visit` with each value and the number of times it repeats, for `count` values of `width`
/// bits. `None` means that the bytes are malformed, or that `visit` returned it.
#[inline]
pub(super) fn for_each_run(
    mut bytes: &[u8],
    width: usize,
    mut count: usize,
    mut visit: impl FnMut(u32, usize) -> Option<()>,
) -> Option<()> {
    let mask = 1u64.checked_shl(width as u32).filter(|_| width <= 32)? - 1;
    while count > 0 {
        let header = varint(&mut bytes)?;
        if header & 1 == 0 {
            let repeats = (header >> 1).min(count as u64) as usize;
            let value = bytes.split_off(..width.div_ceil(8))?;
            visit(word_at(value, 0) as u32, repeats)?;
            count -= repeats;
            continue;
        }
        let length = ((header >> 1) * 8).min(count as u64) as usize;
        let packed = bytes;
        bytes = bytes.get((length * width).div_ceil(8)..)?;
        let mut index = 0;
        while index < length {
            let (bit, left) = (index * width, length - index);
            let word = word_at(packed, bit / 8) >> (bit % 8);
            // Writers that pack every level leave long stretches in which all bits are set.
            let (value, repeats) = match width {
                1 | 2 if word & mask == mask => {
                    (mask, (word.trailing_ones() as usize / width).min(left))
                }
                _ => (word & mask, 1),
            };
            visit(value as u32, repeats)?;
            index += repeats;
        }
        count -= length;
    }
    Some(())
}

/// The eight bytes from `at`, with zeros past the end.
#[inline]
fn word_at(bytes: &[u8], at: usize) -> u64 {
    let rest = &bytes[at..];
    match rest.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => rest
            .iter()
            .rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

#[inline]
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..35).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}
