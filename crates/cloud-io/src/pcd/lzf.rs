//! LZF, the compression of `binary_compressed`.
//!
//! A control byte under 32 is followed by that many literal bytes and one more. Any other starts a
//! copy of earlier output: 3 bits of length (7 adds a byte), then 13 bits of distance. The `lzf`
//! crate is deprecated, and needs both sides whole in memory.

use tercet_cloud::{Error, ErrorKind, Result};

use crate::fields::{Scanner, Spool};

const MAX_DISTANCE: usize = 1 << 13;
const MAX_LITERALS: usize = 32;
const MAX_COPY: usize = 264;
/// Output is added in steps that stay in cache.
const STEP_BYTES: usize = 128 << 10;
/// Room for the longest copy, in whole blocks of 32 bytes.
const SLACK: usize = MAX_COPY + 32;

/// Expands the next `packed` bytes, which must give `size`.
pub(super) fn expand(scanner: &mut Scanner, mut packed: usize, size: u64) -> Result<Spool> {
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

/// Compresses `input`. The results for consecutive inputs can be joined.
pub(super) fn compress(input: &[u8]) -> Vec<u8> {
    fn push_literals(literals: &[u8], output: &mut Vec<u8>) {
        for run in literals.chunks(MAX_LITERALS) {
            output.push(run.len() as u8 - 1);
            output.extend_from_slice(run);
        }
    }
    let word = |at: usize| {
        input
            .get(at..)?
            .first_chunk()
            .copied()
            .map(u32::from_le_bytes)
    };
    let mut output = Vec::with_capacity(input.len() + input.len() / MAX_LITERALS + 1);
    let mut seen = [0u32; 1 << 13];
    let (mut at, mut literals) = (0, 0);
    while let Some(here) = word(at) {
        let slot = &mut seen[(here.wrapping_mul(0x9e37_79b1) >> 19) as usize];
        let from = std::mem::replace(slot, at as u32) as usize;
        if word(from) != Some(here) || !(1..=MAX_DISTANCE).contains(&(at - from)) {
            // Noise is crossed in ever longer strides, which are odd to meet every alignment.
            at += ((at - literals) >> 6).min(14) | 1;
            continue;
        }
        let (most, mut len) = (MAX_COPY.min(input.len() - at), 4);
        while len + 4 <= most && word(from + len) == word(at + len) {
            len += 4;
        }
        while len < most && input[from + len] == input[at + len] {
            len += 1;
        }
        push_literals(&input[literals..at], &mut output);
        let [high, low] = ((at - from - 1) as u16).to_be_bytes();
        match len - 2 {
            short @ ..7 => output.extend_from_slice(&[(short as u8) << 5 | high, low]),
            long => output.extend_from_slice(&[7 << 5 | high, (long - 7) as u8, low]),
        }
        at += len;
        literals = at;
    }
    push_literals(&input[literals..], &mut output);
    output
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    fn expanded(packed: &[u8], size: usize) -> Result<Vec<u8>> {
        let mut scanner = Scanner::new(Cursor::new(packed.to_vec()));
        Ok(expand(&mut scanner, packed.len(), size as u64)?.newest)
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
    fn repeats_of_every_length_and_distance_come_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in (0..80).chain([300_000]) {
            let mut bytes = vec![0];
            while bytes.len() < size {
                bytes.extend((0..random.usize(..70)).map(|_| random.u8(..)));
                let reach = bytes.len().min(1 << random.u32(..15));
                let distance = random.usize(1..=reach);
                (0..random.usize(..300)).for_each(|_| bytes.push(bytes[bytes.len() - distance]));
            }
            bytes.truncate(size);
            let packed = compress(&bytes);
            assert_eq!(expanded(&packed, size).unwrap(), bytes);
            assert!(size < 100 || packed.len() < size * 3 / 4);
        }
    }
}
