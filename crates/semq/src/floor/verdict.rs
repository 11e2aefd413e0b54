use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::state::check_same_shape;
use crate::{Error, Floor, Ids, Report, Result, Summary};

/// Checks beyond the five that always apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    /// No single row may move further than any row of a null did.
    pub per_row: bool,
}

impl Checks {
    /// Only the five standard checks.
    pub const STANDARD: Self = Self { per_row: false };
    /// The per-row check too.
    pub const PER_ROW: Self = Self { per_row: true };
}

/// A check that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    /// The states share no id.
    NoCommonRows,
    /// The candidate lacks ids of the reference.
    RemovedRows,
    /// Too large a share of the rows changed.
    ChangedRatio,
    /// The 99th percentile of the changed rows' distances is too high.
    Hamming,
    /// The manifest's `encoder` or `encoder_revision` changed.
    Encoder,
    /// A row moved further than `max_hamming`.
    RowAboveMax,
}

impl Reason {
    /// Every reason, in the order that a verdict lists them.
    pub const ALL: [Self; 6] = [
        Self::NoCommonRows,
        Self::RemovedRows,
        Self::ChangedRatio,
        Self::Hamming,
        Self::Encoder,
        Self::RowAboveMax,
    ];

    /// SEMQ's name for it, such as `changed_ratio`.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoCommonRows => "no_common_rows",
            Self::RemovedRows => "removed_rows",
            Self::ChangedRatio => "changed_ratio",
            Self::Hamming => "hamming",
            Self::Encoder => "encoder",
            Self::RowAboveMax => "row_above_max",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// One check's statistic beside its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Statistic {
    /// The reason that the check gives when it fails.
    pub check: Reason,
    /// The candidate's value: a number of rows or keys, or a hamming distance.
    pub value: u64,
    /// The largest value that passes; for [`Reason::NoCommonRows`], the least.
    pub limit: u64,
    /// Whether the check passed.
    pub passed: bool,
}

impl Statistic {
    pub(crate) fn label(&self) -> &'static str {
        match self.check {
            Reason::NoCommonRows => "rows in common",
            Reason::RemovedRows => "rows removed",
            Reason::ChangedRatio => "rows changed",
            Reason::Hamming => "hamming, 99th percentile",
            Reason::Encoder => "encoder keys changed",
            Reason::RowAboveMax => "hamming, furthest row",
        }
    }

    pub(crate) fn bound(&self) -> String {
        match self.check {
            Reason::NoCommonRows => format!("at least {}", self.limit),
            _ => self.limit.to_string(),
        }
    }
}

/// The outcome of judging a diff against a floor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Verdict {
    /// Every check that failed.
    pub reasons: Vec<Reason>,
    /// The rows above `max_hamming`, in id order, as far as the report lists them.
    pub rows: Ids,
}

impl Verdict {
    /// Whether every check passed.
    pub fn passed(&self) -> bool {
        self.reasons.is_empty()
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Verdict", 3)?;
        object.serialize_field("passed", &self.passed())?;
        object.serialize_field("reasons", &self.reasons)?;
        object.serialize_field("rows", &self.rows)?;
        object.end()
    }
}

impl Floor {
    /// The checks that a diff fails. The floor must have been measured against its reference.
    pub fn reasons(&self, summary: &Summary, checks: Checks) -> Result<Vec<Reason>> {
        let failed = self
            .statistics(summary, checks)?
            .into_iter()
            .filter(|check| !check.passed);
        Ok(failed.map(|check| check.check).collect())
    }

    /// Each check's statistic beside its limit, in the order of [`Reason::ALL`].
    pub fn statistics(&self, summary: &Summary, checks: Checks) -> Result<Vec<Statistic>> {
        check_same_shape(
            (self.config, self.id_kind),
            (summary.config, summary.id_kind),
        )?;
        if self.reference_id != summary.reference_id {
            return Err(Error::incompatible(format!(
                "the floor was measured against another reference: {:.12}..., not {:.12}...",
                self.reference_id, summary.reference_id
            )));
        }
        let row_limit = self.row_limit(checks)?;
        let counts = &summary.counts;
        let measure = |check| {
            let (value, limit) = match check {
                Reason::NoCommonRows => (counts.common(), 1),
                Reason::RemovedRows => (counts.removed, 0),
                Reason::ChangedRatio => (counts.changed(), self.changed_limit(counts.common())),
                Reason::Hamming => (counts.p99_hamming().into(), self.limits.hamming),
                Reason::Encoder => (summary.changed_encoder_keys().count() as u64, 0),
                Reason::RowAboveMax => (counts.max_hamming().into(), row_limit.into()),
            };
            let passed = if check == Reason::NoCommonRows {
                value >= limit
            } else {
                value <= limit
            };
            Statistic {
                check,
                value,
                limit,
                passed,
            }
        };
        let applied = Reason::ALL
            .into_iter()
            .filter(|&check| checks.per_row || check != Reason::RowAboveMax);
        Ok(applied.map(measure).collect())
    }

    /// The most of `common` rows that may change. Rounding down keeps the comparison exact.
    pub(crate) fn changed_limit(&self, common: u64) -> u64 {
        (u128::from(self.limits.changed_rows) * u128::from(common)
            / u128::from(self.limits.total_rows)) as u64
    }

    /// The largest hamming distance that `checks` allow one row.
    pub fn row_limit(&self, checks: Checks) -> Result<u32> {
        match (checks.per_row, self.limits.max_hamming) {
            (false, _) => Ok(u32::MAX),
            (true, Some(limit)) => Ok(limit as u32),
            (true, None) => Err(Error::incompatible(
                "the floor has no max_hamming: measure it again with the per-row check",
            )),
        }
    }
}

impl Report {
    /// Whether the diff passes the five standard checks.
    pub fn within(&self, floor: &Floor) -> Result<bool> {
        Ok(floor.reasons(self.summary(), Checks::STANDARD)?.is_empty())
    }

    /// Names every check that fails, and the rows that fail the per-row check.
    pub fn evaluate(&self, floor: &Floor, checks: Checks) -> Result<Verdict> {
        let reasons = floor.reasons(self.summary(), checks)?;
        let mut rows = Ids::new(floor.id_kind);
        if reasons.contains(&Reason::RowAboveMax) {
            let limit = floor.row_limit(checks)?;
            let above = self.changed().filter(|&(_, hamming)| hamming > limit);
            above.for_each(|(id, _)| rows.push(id));
        }
        Ok(Verdict { reasons, rows })
    }
}
