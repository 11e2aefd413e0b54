//! Finds the repeats in an array of numbers.

use std::hint::select_unpredictable as select;

use super::{MAX_COPY, MAX_DISTANCE, MAX_LITERALS, SLACK};

/// Overwrites `output` with `input`, which is numbers of `size` bytes, compressed. The results for
/// consecutive inputs can be joined.
pub(in crate::pcd) fn compress(input: &[u8], size: usize, output: &mut Vec<u8>) {
    output.resize(input.len() + input.len() / MAX_LITERALS + SLACK, 0);
    let mut packed = Packed {
        bytes: output,
        end: 0,
    };
    let done = match size {
        4 => pack_words(input, &mut packed),
        _ => pack_bytes(input, &mut packed),
    };
    packed.put_literals(&input[done..]);
    let end = packed.end;
    output.truncate(end);
}

/// The low bits of where four bytes with each hash were last seen.
struct Seen([u16; 1 << 13]);

impl Seen {
    const NOTHING: Self = Self([0; _]);

    /// How far back the first four of the bytes at `at` may have been seen, and which bits of all
    /// eight differ there. Some always do if that is out of reach.
    #[inline(always)]
    fn look_up(&mut self, input: &[u8], at: usize) -> Option<(usize, u64)> {
        let eight = |at: usize| Some(u64::from_le_bytes(*input.get(at..)?.first_chunk()?));
        let here = eight(at)?;
        let hash = (here as u32).wrapping_mul(0x9e37_79b1) >> 19;
        let last = std::mem::replace(&mut self.0[hash as usize], at as u16);
        let distance = usize::from((at as u16).wrapping_sub(last));
        let is_out_of_reach = distance.wrapping_sub(1) >= MAX_DISTANCE;
        Some((
            distance,
            here ^ eight(at - distance)? | u64::from(is_out_of_reach),
        ))
    }
}

/// The length of the repeat at `at`, in whole groups of `N` bytes.
#[inline(always)]
fn repeat_length<const N: usize>(input: &[u8], at: usize, distance: usize) -> usize {
    let [old, new] = [at - distance, at].map(|from| input[from..].as_chunks::<N>().0);
    let pairs = old.iter().zip(new).take(MAX_COPY / N);
    N * pairs.take_while(|(old, new)| old == new).count()
}

/// Packs repeats that start anywhere, and returns where the last one ends.
fn pack_bytes(input: &[u8], packed: &mut Packed) -> usize {
    let (mut seen, mut at, mut done) = (Seen::NOTHING, 0, 0);
    while let Some((distance, difference)) = seen.look_up(input, at) {
        if difference as u32 != 0 {
            // Noise is crossed in ever longer strides, which are odd to meet every alignment.
            at += ((at - done) >> 6).min(14) | 1;
            continue;
        }
        let rough = repeat_length::<4>(input, at, distance);
        let len = MAX_COPY.min(rough + repeat_length::<1>(input, at + rough, distance));
        packed.put_literals(&input[done..at]);
        packed.put_copy(distance, len);
        (at, done) = (at + len, at + len);
    }
    done
}

/// Packs words of four bytes, and returns how far it got. Nearly every field of a PCD file has such
/// numbers, which seldom repeat except as a whole.
fn pack_words(input: &[u8], packed: &mut Packed) -> usize {
    /// After so many bytes without a repeat, most are passed over.
    const NOISE: usize = 1024;
    let (mut seen, mut at, mut give_up) = (Seen::NOTHING, 0, NOISE);
    // The number of literal bytes in the last command, if it has room for more.
    let mut run = 0;
    while let Some((distance, difference)) = seen.look_up(input, at) {
        if difference == 0 {
            let len = repeat_length::<4>(input, at, distance);
            packed.put_copy(distance, len);
            (at, give_up, run) = (at + len, at + NOISE, 0);
            continue;
        }
        // Single words repeat or not without a pattern, so both cases take one path.
        let is_copy = difference as u32 == 0;
        let start = packed.end + usize::from(!is_copy & (run == 0));
        packed.bytes[select(is_copy, start, start.wrapping_sub(run + 1))] = run as u8 + 3;
        let [high, low] = (distance as u16).wrapping_sub(1).to_be_bytes();
        let copy = u32::from_le_bytes([2 << 5 | high, low, 0, 0]);
        let word = select(
            is_copy,
            copy,
            bytemuck::pod_read_unaligned(&input[at..][..4]),
        );
        packed.bytes[start..][..4].copy_from_slice(&word.to_le_bytes());
        packed.end = start + select(is_copy, 2, 4);
        run = select(is_copy, 0, (run + 4) % MAX_LITERALS);
        (at, give_up) = (at + 4, select(is_copy, at + NOISE, give_up));
        if at >= give_up
            && let Some(noise) = input[at..].first_chunk::<{ 3 * MAX_LITERALS }>()
        {
            packed.put_literals(noise);
            (at, run) = (at + noise.len(), 0);
            give_up = at + MAX_LITERALS;
        }
    }
    at
}

struct Packed<'a> {
    bytes: &'a mut [u8],
    end: usize,
}

impl Packed<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.bytes[self.end..][..bytes.len()].copy_from_slice(bytes);
        self.end += bytes.len();
    }

    #[inline(always)]
    fn put_literals(&mut self, literals: &[u8]) {
        for run in literals.chunks(MAX_LITERALS) {
            self.put(&[run.len() as u8 - 1]);
            self.put(run);
        }
    }

    #[inline(always)]
    fn put_copy(&mut self, distance: usize, len: usize) {
        let [high, low] = (distance as u16 - 1).to_be_bytes();
        match len - 2 {
            short @ ..7 => self.put(&[(short as u8) << 5 | high, low]),
            long => self.put(&[7 << 5 | high, (long - 7) as u8, low]),
        }
    }
}
