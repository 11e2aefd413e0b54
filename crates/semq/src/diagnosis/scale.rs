//! What counts as near and far for this corpus, and which rows stand out from the rest.

use crate::kernels::Hamming;
use crate::{Config, Counts, Engine, Floor, Result, State, rules};

const SAMPLE_ROWS: u64 = 128;

/// Rows spread evenly over the reference.
pub(super) struct Sample {
    config: Config,
    rows: Vec<u8>,
    /// The median distance between two of them.
    pub unrelated: u32,
}

impl Sample {
    pub fn read(reference: &dyn State, engine: &Engine) -> Result<Self> {
        let (config, total) = (reference.header().config, reference.header().rows);
        let (count, width) = (total.min(SAMPLE_ROWS), config.bytes_per_vector());
        let (mut rows, mut buffer) = (Vec::new(), Vec::new());
        for row in (0..count).map(|index| index * total / count) {
            rows.extend(reference.read_rows(row..row + 1, &mut buffer)?);
        }
        let hamming = Hamming::new(engine.simd(), config);
        let mut distances = Vec::new();
        for index in 1..count as usize {
            let (earlier, row) = rows.split_at(index * width);
            distances.extend(hamming.distances_to(row, earlier));
        }
        distances.sort_unstable();
        let median = distances
            .get(distances.len() / 2)
            .copied()
            .filter(|&median| median > 0);
        Ok(Self {
            config,
            rows,
            unrelated: median.unwrap_or(config.units_per_row() as u32),
        })
    }

    /// Whether a coordinate of `unit` is as near zero as the operator can tell, in every row.
    pub fn is_dead(&self, unit: usize) -> bool {
        let (config, width) = (self.config, self.config.bytes_per_vector());
        let is_dead_along = |axis: usize| {
            let size = |symbol: u32| rules::representative(config, symbol)[axis].abs();
            let least = (0..config.alphabet())
                .map(size)
                .fold(f32::INFINITY, f32::min);
            let mut symbols = self
                .rows
                .chunks(width)
                .map(|row| rules::symbol_at(row, config.bits_per_unit(), unit));
            symbols.all(|symbol| size(symbol.into()) <= least * 1.01)
        };
        self.rows.len() >= 16 * width && (0..config.coordinates_per_unit()).any(is_dead_along)
    }
}

/// What a floor lets pass. Without one, nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Noise {
    pub changed_rows: u64,
    pub p99: u32,
    pub max: u32,
}

/// The common rows, parted into a background and the rows that stand out above it.
pub(super) struct Split {
    pub noise: Noise,
    /// The largest distance in the background.
    pub fence: u32,
    pub background: Counts,
    /// Whether the background is no more than the floor's noise.
    pub is_noise: bool,
    /// Whether the background itself is nearer to unrelated rows than to unchanged ones.
    pub is_far: bool,
}

impl Split {
    pub fn new(counts: &Counts, floor: Option<&Floor>, unrelated: u32) -> Self {
        let noise = floor.map_or(Noise::default(), |floor| {
            let limits = floor.limits();
            Noise {
                changed_rows: floor.changed_limit(counts.common()),
                p99: limits.hamming as u32,
                max: limits.max_hamming.unwrap_or(limits.hamming) as u32,
            }
        });
        let calm = counts.up_to(noise.max.max(slight(unrelated)));
        let is_calm = 10 * calm.common() >= counts.common();
        // Rows that stand out may leave a few of their kind among the calm ones, so then the
        // background is held to a lower percentile than the floor's.
        let percent = if counts.above(noise.max) > counts.common() / 100 {
            90
        } else {
            99
        };
        let is_noise = is_calm
            && calm.changed() <= noise.changed_rows
            && calm.changed_percentile(percent).min(noise.max) <= noise.p99;
        let fence = if is_noise {
            noise.max
        } else {
            grow(
                counts,
                counts.percentile(10).max(noise.max).max(slight(unrelated)),
            )
        };
        let background = counts.up_to(fence);
        Self {
            noise,
            fence,
            is_far: !is_noise && 100 * background.percentile(50) >= 55 * unrelated,
            background,
            is_noise,
        }
    }

    /// Rows above this distance may hold another id's vector.
    pub fn suspect_above(&self) -> u32 {
        if self.is_far {
            self.noise.max
        } else {
            self.fence
        }
    }
}

/// Rounding to float16 stays well under this distance, and a changed word well over it.
pub(super) fn slight(unrelated: u32) -> u32 {
    unrelated / 20
}

/// Raises `fence` until it is six standard deviations above the rows under it.
fn grow(counts: &Counts, mut fence: u32) -> u32 {
    loop {
        let under = counts.moments(0..=fence);
        let reach = (under.mean + 6.0 * under.variance.sqrt()) as u32;
        if reach <= fence {
            return fence;
        }
        fence = reach;
    }
}
