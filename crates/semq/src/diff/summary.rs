use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{Config, Digest, Header, IdKind, ManifestChange, Result};

/// The manifest keys that name the model.
const ENCODER_KEYS: [&str; 2] = ["encoder", "encoder_revision"];

/// How many rows differ, and by how much. Counts over disjoint sets of ids [add up](Self::add).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Ids only in the candidate.
    pub added: u64,
    /// Ids only in the reference.
    pub removed: u64,
    /// For each hamming distance from 0 to the largest seen, the common rows at that distance.
    pub histogram: Vec<u64>,
    /// Ids of either state that were [set aside](crate::Selection::skip) and count nowhere else.
    pub skipped: u64,
    /// Those of `skipped` whose row is in both states and the same.
    pub skipped_unchanged: u64,
}

impl Counts {
    /// Ids in both states.
    pub fn common(&self) -> u64 {
        self.histogram.iter().sum()
    }

    /// Common ids with the same row.
    pub fn unchanged(&self) -> u64 {
        self.histogram.first().copied().unwrap_or(0)
    }

    /// Common ids with different rows.
    pub fn changed(&self) -> u64 {
        self.above(0)
    }

    /// Common rows whose hamming distance is above `hamming`.
    pub fn above(&self, hamming: u32) -> u64 {
        self.histogram.iter().skip(hamming as usize).skip(1).sum()
    }

    /// The largest hamming distance, or 0.
    pub fn max_hamming(&self) -> u32 {
        self.histogram
            .iter()
            .rposition(|&rows| rows > 0)
            .unwrap_or(0) as u32
    }

    /// The 99th percentile, by nearest rank, of the changed rows' hamming distances, or 0.
    pub fn p99_hamming(&self) -> u32 {
        self.changed_percentile(99)
    }

    /// A percentile, by nearest rank, of the changed rows' distances.
    pub(crate) fn changed_percentile(&self, percent: u64) -> u32 {
        self.hamming_of_rank(nearest_rank(self.changed(), percent))
    }

    /// A percentile, by nearest rank, of all the common rows' distances.
    pub(crate) fn percentile(&self, percent: u64) -> u32 {
        self.hamming_of_rank(nearest_rank(self.common(), percent).saturating_sub(self.unchanged()))
    }

    /// The common rows at distances up to `hamming`.
    pub(crate) fn up_to(&self, hamming: u32) -> Self {
        Self {
            histogram: self
                .histogram
                .iter()
                .copied()
                .take(hamming as usize + 1)
                .collect(),
            ..Self::default()
        }
    }

    /// The moments of the distances within `range`.
    pub(crate) fn moments(&self, range: RangeInclusive<u32>) -> Moments {
        let bars = || {
            (0..)
                .zip(&self.histogram)
                .filter(|(hamming, _)| range.contains(hamming))
        };
        let rows: u64 = bars().map(|(_, rows)| rows).sum();
        let average = |value: &dyn Fn(f64) -> f64| {
            bars()
                .map(|(hamming, &rows)| value(hamming.into()) * rows as f64)
                .sum::<f64>()
                / rows.max(1) as f64
        };
        let mean = average(&|hamming| hamming);
        let variance = average(&|hamming| (hamming - mean) * (hamming - mean));
        Moments {
            rows,
            mean,
            variance,
        }
    }

    /// The `rank`-th smallest distance among the changed rows, counting from 1.
    pub(crate) fn hamming_of_rank(&self, rank: u64) -> u32 {
        let (mut hamming, mut seen) = (0, 0);
        while seen < rank {
            hamming += 1;
            seen += self.histogram[hamming];
        }
        hamming as u32
    }

    /// Adds the counts of other ids.
    pub fn add(&mut self, other: &Self) {
        self.added += other.added;
        self.removed += other.removed;
        self.skipped += other.skipped;
        self.skipped_unchanged += other.skipped_unchanged;
        self.histogram
            .resize(self.histogram.len().max(other.histogram.len()), 0);
        for (total, rows) in self.histogram.iter_mut().zip(&other.histogram) {
            *total += rows;
        }
    }
}

pub(crate) struct Moments {
    pub rows: u64,
    pub mean: f64,
    pub variance: f64,
}

fn nearest_rank(count: u64, percent: u64) -> u64 {
    (u128::from(count) * u128::from(percent)).div_ceil(100) as u64
}

/// All that a floor or a verdict needs to know of a diff. Its size does not grow with the states.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The config of both states.
    pub config: Config,
    /// The id kind of both states.
    pub id_kind: IdKind,
    /// The reference's `state_id`.
    pub reference_id: Digest,
    /// The candidate's `state_id`.
    pub candidate_id: Digest,
    /// The candidate's `content_digest`.
    pub candidate_content: Digest,
    /// Each manifest key whose value differs.
    pub manifest_changes: BTreeMap<String, ManifestChange>,
    /// How the rows differ.
    pub counts: Counts,
}

impl Summary {
    /// The summary of two compatible states whose rows differ by `counts`.
    pub fn new(reference: &Header, candidate: &Header, counts: Counts) -> Result<Self> {
        reference.check_compatible(candidate)?;
        Ok(Self {
            config: reference.config,
            id_kind: reference.id_kind,
            reference_id: reference.state_id,
            candidate_id: candidate.state_id,
            candidate_content: candidate.content_digest,
            manifest_changes: reference.manifest.changes_to(&candidate.manifest),
            counts,
        })
    }

    /// Those of `encoder` and `encoder_revision` in which the manifests differ.
    pub fn changed_encoder_keys(&self) -> impl Iterator<Item = &'static str> {
        ENCODER_KEYS
            .into_iter()
            .filter(|&key| self.manifest_changes.contains_key(key))
    }
}

impl AsRef<Summary> for Summary {
    fn as_ref(&self) -> &Self {
        self
    }
}
