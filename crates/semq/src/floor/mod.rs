//! The envelope of rebuild noise, and verdicts against it.

mod json;
mod predict;
mod quantiles;
mod verdict;

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;

pub use predict::Confidence;
use serde::Serialize;
pub use verdict::{Checks, Reason, Statistic, Verdict};

use crate::state::check_same_shape;
use crate::{Config, Digest, Error, IdKind, Result, Summary};

/// How far rebuilds that changed nothing on purpose ("nulls") strayed from one reference.
///
/// It is always valid, and serialises as SEMQ's floor schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "version", rename = "semq-floor/1")]
pub struct Floor {
    config: Config,
    id_kind: IdKind,
    reference_id: Digest,
    #[serde(flatten)]
    limits: Limits,
}

/// The numbers in a [`Floor`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Limits {
    /// How many nulls were measured.
    pub nulls: u64,
    /// With `total_rows`, the largest share of rows that may change.
    pub changed_rows: u64,
    /// The denominator of that share.
    pub total_rows: u64,
    /// The limit on the 99th percentile of the changed rows' hamming distances.
    pub hamming: u64,
    /// The limit on any one row's distance, for the per-row check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_hamming: Option<u64>,
    /// How many different contents the nulls had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distinct_nulls: Option<u64>,
}

impl Floor {
    /// Checks that `limits` are consistent with each other and with `config`.
    pub fn new(
        config: Config,
        id_kind: IdKind,
        reference_id: Digest,
        limits: Limits,
    ) -> Result<Self> {
        let units = config.units_per_row() as u64;
        let fault = if limits.nulls == 0 {
            "nulls must be at least 1"
        } else if limits.total_rows == 0 {
            "total_rows must be at least 1"
        } else if limits.changed_rows > limits.total_rows {
            "changed_rows is above total_rows"
        } else if limits.hamming > units {
            "hamming is above the number of units in a row"
        } else if limits
            .max_hamming
            .is_some_and(|max| max < limits.hamming || max > units)
        {
            "max_hamming must be between hamming and the number of units in a row"
        } else if limits
            .distinct_nulls
            .is_some_and(|count| count == 0 || count > limits.nulls || count == u64::MAX)
        {
            "distinct_nulls must be between 1 and nulls"
        } else {
            return Ok(Self {
                config,
                id_kind,
                reference_id,
                limits,
            });
        };
        Err(Error::invalid(format!("invalid floor: {fault}")))
    }

    /// The largest value of each statistic among diffs from one reference to its nulls.
    ///
    /// A null has rows, all with the reference's ids, and the same encoder keys. An error's field
    /// is the null at fault. `checks` says which checks the floor must have the data for.
    pub fn measure(
        nulls: impl IntoIterator<Item = impl AsRef<Summary>>,
        checks: Checks,
    ) -> Result<Self> {
        let nulls: Vec<_> = nulls.into_iter().collect();
        Self::envelope(&nulls.iter().map(AsRef::as_ref).collect::<Vec<_>>(), checks)
    }

    fn envelope(nulls: &[&Summary], checks: Checks) -> Result<Self> {
        let Some(first) = nulls.first() else {
            return Err(Error::invalid("a floor needs at least one null"));
        };
        let mut share = (0, first.counts.common());
        let (mut hamming, mut max_hamming) = (0, 0);
        for (null, index) in nulls.iter().zip(0..) {
            check_null(null, first).map_err(|error| error.at_field(index))?;
            let seen = (null.counts.changed(), null.counts.common());
            if compare_shares(seen, share).is_gt() {
                share = seen;
            }
            hamming = hamming.max(null.counts.p99_hamming());
            max_hamming = max_hamming.max(null.counts.max_hamming());
        }
        let contents: BTreeSet<_> = nulls.iter().map(|null| null.candidate_content).collect();
        let limits = Limits {
            nulls: nulls.len() as u64,
            changed_rows: share.0,
            total_rows: share.1,
            hamming: hamming.into(),
            max_hamming: checks.per_row.then_some(max_hamming.into()),
            distinct_nulls: checks.per_row.then_some(contents.len() as u64),
        };
        Self::new(first.config, first.id_kind, first.reference_id, limits)
    }

    /// The config that it was measured with.
    pub fn config(&self) -> Config {
        self.config
    }

    /// The id kind that it was measured with.
    pub fn id_kind(&self) -> IdKind {
        self.id_kind
    }

    /// The `state_id` of the reference that it was measured against.
    pub fn reference_id(&self) -> Digest {
        self.reference_id
    }

    /// The limits.
    pub fn limits(&self) -> Limits {
        self.limits
    }
}

fn check_null(null: &Summary, first: &Summary) -> Result<()> {
    check_same_shape((first.config, first.id_kind), (null.config, null.id_kind))?;
    if null.reference_id != first.reference_id {
        return Err(Error::incompatible(
            "the nulls were compared with different references",
        ));
    }
    let (added, removed) = (null.counts.added, null.counts.removed);
    let fault = if null.counts.common() == 0 {
        "it has no row in common with the reference".into()
    } else if added > 0 || removed > 0 {
        format!("it adds {added} and removes {removed} of the reference's rows")
    } else if let Some(key) = null.changed_encoder_keys().next() {
        format!("its manifest key {key} differs from the reference's")
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("not a null rebuild: {fault}")))
}

/// Compares two `(part, whole)` fractions exactly.
fn compare_shares(a: (u64, u64), b: (u64, u64)) -> Ordering {
    (u128::from(a.0) * u128::from(b.1)).cmp(&(u128::from(b.0) * u128::from(a.1)))
}

impl fmt::Display for Floor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Limits {
            changed_rows,
            total_rows,
            hamming,
            nulls,
            ..
        } = self.limits;
        write!(
            out,
            "Floor({changed_rows} of {total_rows} rows, hamming {hamming}, from {nulls} nulls)"
        )
    }
}
