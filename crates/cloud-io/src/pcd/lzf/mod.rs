//! LZF, the compression of `binary_compressed`.
//!
//! A control byte under 32 is followed by that many literal bytes and one more. Any other starts a
//! copy of earlier output: 3 bits of length (7 adds a byte), then 13 bits of distance. The `lzf`
//! crate is deprecated, and needs both sides whole in memory.

mod compress;

pub(super) use compress::compress;
use tercet_cloud::{Error, ErrorKind, Result};

use crate::fields::{Scanner, Spool};

const MAX_DISTANCE: usize = 1 << 13;
const MAX_LITERALS: usize = 32;
const MAX_COPY: usize = 264;
/// Output is added in steps that stay in cache.
const STEP_BYTES: usize = 128 << 10;
/// Room for the longest copy, in whole blocks of 32 bytes.
const SLACK: usize = MAX_COPY + 32;

/// Expands the next `packed` bytes, which must give `size`. `on_step` may cancel.
pub(super) fn expand(
    scanner: &mut Scanner,
    mut packed: usize,
    size: u64,
    mut on_step: impl FnMut() -> Result<()>,
) -> Result<Spool> {
    let mut spool = Spool::default();
    spool
        .newest
        .reserve((size as usize).min(Spool::MEMORY_BYTES) + 2 * STEP_BYTES);
    let mut last = [0; 128];
    while packed > 0 && spool.len() <= size {
        let (offset, wanted) = (scanner.offset(), packed.min(64));
        let mut input = scanner.peek(wanted)?;
        if input.len() < wanted {
            let message = format!(
                "the file lacks the last {} bytes of its compressed data",
                packed - input.len()
            );
            return Err(Error::new(ErrorKind::Truncated, message));
        }
        // Every control byte must be followed by 32 more, so the last ones are given zeros.
        let mut starts = input.len().min(packed).saturating_sub(MAX_LITERALS);
        if packed <= 64 {
            last[..packed].copy_from_slice(&input[..packed]);
            (input, starts) = (&last, packed);
        }
        let used = expand_some(input, starts, &mut spool.newest).filter(|&used| used <= packed);
        let used =
            used.ok_or_else(|| Error::corrupt("the compressed data is damaged").at(offset))?;
        scanner.take(used)?;
        packed -= used;
        spool.spill(MAX_DISTANCE)?;
        on_step()?;
    }
    if spool.len() != size {
        return Err(Error::corrupt(format!(
            "the compressed data does not expand to the {size} bytes it declares"
        )));
    }
    Ok(spool)
}

/// Runs commands that start before `starts` for a step of output, and returns the input used.
fn expand_some(input: &[u8], starts: usize, output: &mut Vec<u8>) -> Option<usize> {
    let (mut read, mut end) = (0, output.len());
    let full = end + STEP_BYTES.min(2 * starts);
    output.resize(full + SLACK, 0);
    let bytes = &mut output[..];
    while read < starts && end < full {
        let command: &[u8; 1 + MAX_LITERALS] = input[read..].first_chunk()?;
        let control = usize::from(command[0]);
        if control < MAX_LITERALS {
            bytes[end..][..MAX_LITERALS].copy_from_slice(&command[1..]);
            (read, end) = (read + control + 2, end + control + 1);
            continue;
        }
        let is_long = usize::from(control >> 5 == 7);
        let len = (control >> 5) + 2 + is_long * usize::from(command[1]);
        let distance = ((control & 31) << 8 | usize::from(command[1 + is_long])) + 1;
        let from = end.checked_sub(distance)?;
        if len <= distance.min(16) {
            bytes.copy_within(from..from + 16, end);
        } else {
            // What is copied repeats every `distance` bytes, so each round may take all so far.
            let mut done = 0;
            while done < len {
                let part = (distance + done).min(len - done);
                bytes.copy_within(from..from + part, end + done);
                done += part;
            }
        }
        (read, end) = (read + 2 + is_long, end + len);
    }
    output.truncate(end);
    Some(read)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    fn expanded(packed: &[u8], size: usize) -> Result<Vec<u8>> {
        let mut scanner = Scanner::new(Cursor::new(packed.to_vec()));
        Ok(expand(&mut scanner, packed.len(), size as u64, || Ok(()))?.newest)
    }

    #[test]
    fn follows_the_format() {
        let packed = [1, b'a', b'b', 3 << 5, 1, 7 << 5, 2, 0];
        assert_eq!(expanded(&packed, 18).unwrap(), b"abababaaaaaaaaaaaa");
        assert!(expanded(&packed, 17).is_err());
        assert!(expanded(&packed[..7], 18).is_err(), "cut inside a command");
        assert!(
            expanded(&packed[3..], 16).is_err(),
            "copies from before the start"
        );
    }

    #[test]
    fn copies_of_every_length_and_distance_are_expanded() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut bytes, mut packed) = (Vec::new(), Vec::new());
        while bytes.len() < 300_000 {
            let literals: Vec<u8> = (0..random.usize(1..=32)).map(|_| random.u8(..)).collect();
            packed.push(literals.len() as u8 - 1);
            packed.extend(&literals);
            bytes.extend(literals);
            let reach = bytes.len().min(1 << random.u32(..14));
            let (distance, len) = (random.usize(1..=reach), random.usize(3..=MAX_COPY));
            let [high, low] = (distance as u16 - 1).to_be_bytes();
            packed.push(((len - 2).min(7) as u8) << 5 | high);
            packed.extend(len.checked_sub(9).map(|more| more as u8));
            packed.push(low);
            (0..len).for_each(|_| bytes.push(bytes[bytes.len() - distance]));
        }
        assert_eq!(expanded(&packed, bytes.len()).unwrap(), bytes);
    }

    #[test]
    fn repeated_numbers_shrink_and_come_back() {
        let (mut random, mut packed) = (fastrand::Rng::with_seed(1), Vec::new());
        for size in (0..80).chain([300_000]) {
            let mut numbers = vec![0u32];
            while 4 * numbers.len() < size {
                numbers.extend((0..random.usize(..18)).map(|_| random.u32(..)));
                let reach = numbers.len().min(1 << random.u32(..13));
                let (distance, most) = (random.usize(1..=reach), random.choice([4, 150]).unwrap());
                (0..random.usize(..most))
                    .for_each(|_| numbers.push(numbers[numbers.len() - distance]));
            }
            let bytes = &bytemuck::cast_slice(&numbers)[..size];
            for width in [1, 4] {
                compress(bytes, width, &mut packed);
                assert_eq!(expanded(&packed, size).unwrap(), bytes);
                assert!(size < 100 || packed.len() < size * 3 / 4);
            }
        }
    }
}
