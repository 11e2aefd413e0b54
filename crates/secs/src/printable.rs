//! Telling whether text can be printed as it is.

/// Whether every byte is printable ASCII, and none is among `but`.
///
/// Most texts are too short for a vectorised loop, and are judged as two overlapping words.
#[inline(always)]
pub(crate) fn is_printable<const N: usize>(bytes: &[u8], but: [u8; N]) -> bool {
    const ONES: u64 = u64::MAX / 0xFF;
    // Each test sets the top bit of some byte if any byte fails it.
    let faults = |word: u64| {
        let outside = word | word.wrapping_add(ONES) | word.wrapping_sub(ONES * u64::from(b' '));
        let equal = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
        but.into_iter()
            .fold(outside, |faults, byte| faults | equal(byte))
            & (ONES << 7)
    };
    if bytes.len() <= 16 {
        if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            return faults(u64::from_le_bytes(first)) | faults(u64::from_le_bytes(last)) == 0;
        }
        if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            let half = |bytes| u64::from(u32::from_le_bytes(bytes));
            return faults(half(first) | half(last) << 32) == 0;
        }
    }
    bytes.iter().fold(true, |all, byte| {
        let allowed = but
            .iter()
            .fold(true, |allowed, other| allowed & (other != byte));
        all & matches!(byte, b' '..=b'~') & allowed
    })
}

#[cfg(test)]
mod tests {
    use super::is_printable;

    #[test]
    fn each_byte_is_judged_at_each_place() {
        for length in 1..20 {
            for (at, byte) in (0..length).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
                for filler in *b" ~!" {
                    let mut text = vec![filler; length];
                    text[at] = byte;
                    let expected = (b' '..=b'~').contains(&byte) && !b"\"\\".contains(&byte);
                    assert_eq!(is_printable(&text, *b"\"\\"), expected, "{text:?}");
                }
            }
        }
    }
}
