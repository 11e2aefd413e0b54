//! Writes a LAS file of any size to standard output, for measurements that keep no input on disk.
//!
//! `synthetic_las POINTS scan|shuffled|noise` covers a square at 10 points a square metre, from
//! (0, 0): in flight strips of zigzag lines, in random order, or with every other byte random.

use std::io::{self, Write};

const RECORD_BYTES: usize = 34;
/// Centimetres between points.
const SPACING: f64 = 31.6;
const LINE_POINTS: u64 = 1000;

fn header(count: u32) -> Vec<u8> {
    let mut header = vec![0; 227];
    let mut set = |at: usize, bytes: &[u8]| header[at..][..bytes.len()].copy_from_slice(bytes);
    set(0, b"LASF");
    set(24, &[1, 2]);
    set(94, &[227, 0, 227]);
    set(104, &[3, RECORD_BYTES as u8]);
    set(107, &count.to_le_bytes());
    set(131, bytemuck::cast_slice(&[0.01f64; 3]));
    header
}

fn record(pulse: u64, side: u64, random: &mut fastrand::Rng) -> [u8; RECORD_BYTES] {
    let (line, step) = (pulse / LINE_POINTS, pulse % LINE_POINTS);
    let across = if line.is_multiple_of(2) {
        step
    } else {
        LINE_POINTS - 1 - step
    };
    let [x, y] =
        [line / side * LINE_POINTS + across, line % side].map(|n| (n as f64 * SPACING) as i32);
    let ridge = |n: i32, period: i32| (n % (2 * period) - period).abs();
    let z = ridge(x, 9000) / 7 + ridge(y, 14_000) / 9 + random.i32(0..8);
    let shade = (ridge(x + y, 800) / 8) as u16 + random.u16(0..8);
    let mut record = [0; RECORD_BYTES];
    record[..12].copy_from_slice(bytemuck::cast_slice(&[
        x + random.i32(0..4),
        y + random.i32(0..4),
        z,
    ]));
    record[12..14].copy_from_slice(&(shade + random.u16(0..32)).to_le_bytes());
    record[14..17].copy_from_slice(&[0b1001, 2, (across / 32) as u8]);
    record[20..28].copy_from_slice(&(3e5 + pulse as f64 / 2e5).to_le_bytes());
    record[28..].copy_from_slice(bytemuck::cast_slice(&[shade, shade + 20, shade / 2]));
    record
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [count, kind] = &arguments[..] else {
        return Err("usage: synthetic_las POINTS scan|shuffled|noise".into());
    };
    let count: u32 = count.parse()?;
    let (side, mut random) = (u64::from(count.isqrt().max(1)), fastrand::Rng::with_seed(1));
    let (is_shuffled, is_noise) = (kind == "shuffled", kind == "noise");
    let mut output = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    output.write_all(&header(count))?;
    for row in 0..u64::from(count) {
        let pulse = if is_shuffled {
            random.u64(..u64::from(count))
        } else {
            row
        };
        let mut record = record(pulse, side, &mut random);
        if is_noise {
            random.fill(&mut record[8..]);
        }
        output.write_all(&record)?;
    }
    Ok(output.flush()?)
}
