use std::num::NonZeroUsize;

use tercet_semq::{Engine, Ids, SimdLevel};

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
