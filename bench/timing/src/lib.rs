//! Time and peak memory of one call, by the rule that `bench/measure.py` has for Python. Linux only.

use std::fs;
use std::hint::black_box;
use std::time::Instant;

const SAMPLES: usize = 5;
const SAMPLE_SECONDS: f64 = 0.005;
const BUDGET_SECONDS: f64 = 1.0;

/// What one call costs.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Cost {
    /// The least time among the samples.
    pub seconds: f64,
    /// How far the first call raised the resident memory.
    pub peak_bytes: u64,
}

/// Takes two to five samples. A quick call is repeated to fill a sample.
pub fn cost<T>(mut call: impl FnMut() -> T) -> Cost {
    let mut batch = |calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| drop(black_box(call())));
        start.elapsed().as_secs_f64()
    };
    let resident = reset_peak();
    let (mut calls, mut first) = (1, batch(1));
    let peak_bytes = peak().saturating_sub(resident);
    while first < SAMPLE_SECONDS {
        calls *= 2;
        first = batch(calls);
    }
    let mut samples = vec![first];
    // The first sample does not count against the budget, since it may have waited for memory.
    while samples.len() < SAMPLES && samples[1..].iter().sum::<f64>() < BUDGET_SECONDS {
        samples.push(batch(calls));
    }
    Cost {
        seconds: samples.into_iter().fold(f64::INFINITY, f64::min) / f64::from(calls),
        peak_bytes,
    }
}

/// One copy of `bytes` into memory that is already mapped.
pub fn one_copy(bytes: &[u8]) -> Cost {
    let mut copy = bytes.to_vec();
    cost(|| black_box(&mut copy).copy_from_slice(black_box(bytes)))
}

fn reset_peak() -> u64 {
    unsafe extern "C" {
        safe fn malloc_trim(keep: usize) -> i32;
    }
    // Otherwise the call would reuse freed memory unseen.
    malloc_trim(0);
    fs::write("/proc/self/clear_refs", "5").expect("Linux resets the peak");
    peak()
}

fn peak() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mut words = status
        .split_whitespace()
        .skip_while(|&word| word != "VmHWM:");
    let kibibytes = words.nth(1).and_then(|number| number.parse::<u64>().ok());
    1024 * kibibytes.expect("Linux reports the peak")
}
