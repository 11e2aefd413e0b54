use std::num::NonZeroUsize;

use tercet_semq::{Codec, Config, Encoding, Engine, Ids, Manifest, SimdLevel};

/// Every level on one thread, and the best on several.
pub fn engines() -> Vec<Engine> {
    let levels = SimdLevel::available()
        .into_iter()
        .map(|simd| Engine::new().with_simd(simd));
    levels.chain([2, 5].map(threaded)).collect()
}

pub fn threaded(threads: usize) -> Engine {
    Engine::new().with_threads(NonZeroUsize::new(threads).unwrap())
}

pub fn normalise(vectors: &mut [f32], dim: usize) {
    for row in vectors.chunks_mut(dim) {
        let norm = row.iter().map(|x| x * x).sum::<f32>().sqrt();
        row.iter_mut().for_each(|x| *x /= norm);
    }
}

/// Close enough to a normal distribution.
pub fn bell(random: &mut fastrand::Rng) -> f32 {
    2.0 * (random.f32() + random.f32() + random.f32() - 1.5)
}

pub fn unit_vectors(random: &mut fastrand::Rng, rows: usize, dim: usize) -> Vec<f32> {
    let mut vectors: Vec<f32> = (0..rows * dim).map(|_| bell(random)).collect();
    normalise(&mut vectors, dim);
    vectors
}

/// The same numbers as u64 ids, and as text with a long common prefix and many lengths.
pub fn both_kinds(numbers: &[u64]) -> [Ids; 2] {
    let texts = numbers
        .iter()
        .map(|number| format!("corpus/é/{}/{number}", number % 3));
    [numbers.to_vec().into(), texts.collect()]
}

pub const DIM: usize = 256;

pub fn configs() -> [Config; 3] {
    let dim = DIM as u32;
    [
        Config::quant(dim, 4),
        Config::phase(dim, 16),
        Config::orbit(dim, 50),
    ]
    .map(Result::unwrap)
}

/// A state whose ids are the row numbers.
pub fn numbered(config: Config, vectors: &[f32]) -> Encoding {
    let ids: Vec<u64> = (0..(vectors.len() / DIM) as u64).collect();
    Codec::new(config)
        .unwrap()
        .encode(vectors, &ids[..], &Manifest::new())
        .unwrap()
}

/// `vectors` plus noise whose norm is about `size`, normalised again.
pub fn noisy(random: &mut fastrand::Rng, vectors: &[f32], size: f32) -> Vec<f32> {
    let mut moved: Vec<f32> = vectors
        .iter()
        .map(|x| x + bell(random) * size / (DIM as f32).sqrt())
        .collect();
    normalise(&mut moved, DIM);
    moved
}

pub fn swap_rows(vectors: &mut [f32], a: usize, b: usize) {
    (0..DIM).for_each(|column| vectors.swap(a * DIM + column, b * DIM + column));
}
