//! Widens a measured floor to where an unseen clean rebuild will fall. docs/semq/floor.md gives
//! the method and its assumptions.

use std::f64::consts::FRAC_PI_2;
use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::quantiles;
use crate::{Checks, Counts, Error, Floor, Limits, Result, Summary};

/// A tail is fitted to at least this many rows. With fewer, it is trusted as if it had this many:
/// an honest account of so little data would admit anything.
const TAIL_ROWS: u64 = 20;

/// The share of clean rebuilds that a [predicted](Floor::predict) floor is meant to pass.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Confidence(f64);

impl Confidence {
    /// 0.99.
    pub const DEFAULT: Self = Self(0.99);

    /// A share from 0.5 to 0.999999.
    pub fn new(share: f64) -> Result<Self> {
        if (0.5..=0.999_999).contains(&share) {
            return Ok(Self(share));
        }
        Err(Error::invalid(format!(
            "a confidence is from 0.5 to 0.999999, such as 0.99, not {share}"
        )))
    }

    /// The share.
    pub fn get(self) -> f64 {
        self.0
    }
}

impl FromStr for Confidence {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let share = text
            .parse()
            .map_err(|_| Error::invalid("a confidence is a number such as 0.99"))?;
        Self::new(share)
    }
}

impl fmt::Display for Confidence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl Floor {
    /// [`measure`](Self::measure), with each limit widened by the spread within and between the
    /// nulls so that a clean rebuild passes with about `confidence`. The result is an ordinary
    /// floor, and never tighter than the measured one.
    pub fn predict(
        nulls: impl IntoIterator<Item = impl AsRef<Summary>>,
        checks: Checks,
        confidence: Confidence,
    ) -> Result<Self> {
        let nulls: Vec<_> = nulls.into_iter().collect();
        let measured = Self::measure(&nulls, checks)?;
        let counts: Vec<_> = nulls.iter().map(|null| &null.as_ref().counts).collect();
        // Three statistics can each fail a clean rebuild.
        let risk = (1.0 - confidence.0) / 3.0;
        let units = measured.config.units_per_row() as u64;
        let limits = widen(measured.limits, &counts, units, risk);
        Self::new(
            measured.config,
            measured.id_kind,
            measured.reference_id,
            limits,
        )
    }
}

fn widen(measured: Limits, nulls: &[&Counts], units: u64, risk: f64) -> Limits {
    let mut pooled = Counts::default();
    nulls.iter().for_each(|null| pooled.add(null));
    let changed_rows = changed_limit(nulls, measured.total_rows, risk).max(measured.changed_rows);
    let drift = drift(nulls, &pooled, risk);
    // The distance that more than `ignored` of `rows` changed rows exceed with probability `risk`.
    let limit = |seen: u64, rows: u64, ignored: u64| {
        let share = quantiles::poisson_mean(risk, (ignored + 1) as f64) / rows.max(1) as f64;
        let within = tail_limit(&pooled, share, units).saturating_sub(seen);
        let margin = libm::hypot(within as f64, drift).round() as u64;
        // The cap keeps a guess from few, unlike nulls from admitting unrelated vectors.
        (seen + margin.clamp(1, seen + 1 + units / 128)).min(units)
    };

    // The 99th percentile ignores one row in each full hundred, so it is at its most exposed just
    // short of the next hundred above the fewest rows that may change.
    let fewest = nulls.iter().map(|null| null.changed()).min().unwrap_or(0);
    let fewest = if pooled.unchanged() == 0 {
        fewest
    } else {
        fewest - fewest / 10
    };
    let ignored = fewest / 100;
    let hamming = limit(
        measured.hamming,
        changed_rows.min(100 * ignored + 99),
        ignored,
    );
    Limits {
        changed_rows,
        hamming,
        max_hamming: measured
            .max_hamming
            .map(|seen| limit(seen, changed_rows, 0).max(hamming)),
        ..measured
    }
}

/// The most rows of `total` that may change. On the arcsine scale, chance alone gives a share of
/// changed rows the same variance whatever the share is, even at none.
fn changed_limit(nulls: &[&Counts], total: u64, risk: f64) -> u64 {
    let angle = |null: &&Counts| {
        libm::asin(((null.changed() as f64 + 0.375) / (null.common() as f64 + 0.75)).sqrt())
    };
    let angles: Vec<f64> = nulls.iter().map(angle).collect();
    let chance = 1.0 / (4.0 * total as f64 + 2.0);
    let within = quantiles::normal(risk) * (chance * (1.0 + 1.0 / angles.len() as f64)).sqrt();
    let highest = mean(&angles) + libm::hypot(within, between(&angles, chance, risk));
    let sine = libm::sin(highest.min(FRAC_PI_2));
    ((sine * sine * (total as f64 + 0.75)) as u64).min(total)
}

/// How far the mean distance of a whole rebuild may lie above that of the nulls.
fn drift(nulls: &[&Counts], pooled: &Counts, risk: f64) -> f64 {
    let moved: Vec<_> = nulls.iter().filter(|null| null.changed() > 0).collect();
    let means: Vec<f64> = moved
        .iter()
        .map(|null| null.moments(1..=u32::MAX).mean)
        .collect();
    let variance = pooled.moments(1..=u32::MAX).variance;
    let chances: Vec<f64> = moved
        .iter()
        .map(|null| variance / null.changed() as f64)
        .collect();
    between(&means, mean(&chances), risk)
}

/// The margin for one more of `values`, from their variance beyond the `chance` in each.
fn between(values: &[f64], chance: f64, risk: f64) -> f64 {
    if values.len() < 2 {
        return 0.0;
    }
    let (count, centre) = (values.len() as f64, mean(values));
    let variance = values
        .iter()
        .map(|value| (value - centre) * (value - centre))
        .sum::<f64>()
        / (count - 1.0);
    quantiles::student(risk, values.len() - 1)
        * ((variance - chance).max(0.0) * (1.0 + 1.0 / count)).sqrt()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The distance that at most `share` of changed rows exceed.
///
/// Where the nulls have rows that rare, one geometric tail is fitted just below them. Further out,
/// the heaviest counts among those fitted to the top tenth of the rows, the top hundredth, and so on.
fn tail_limit(pooled: &Counts, share: f64, units: u64) -> u64 {
    let changed = pooled.changed();
    let fit = |top: u64| {
        let start = pooled
            .hamming_of_rank((changed + 1).saturating_sub(top).min(changed))
            .max(1);
        let tail = pooled.moments(start..=u32::MAX);
        let weight = tail.rows.max(TAIL_ROWS) as f64;
        // Averaging over the uncertain rate of decay makes each further step a little likelier.
        let mut steps = 0.5 + weight * (tail.mean - f64::from(start)).max(0.0);
        let mut exceeding = if changed == 0 {
            1.0
        } else {
            tail.rows as f64 / changed as f64
        };
        let mut limit = u64::from(start) - 1;
        while exceeding > share && limit < units {
            exceeding *= steps / (steps + weight);
            steps += 1.0;
            limit += 1;
        }
        limit
    };
    let rare_rows = share * changed as f64;
    if rare_rows >= 1.0 {
        return fit(((4.0 * rare_rows) as u64).max(TAIL_ROWS));
    }
    let first = (changed / 10).max(TAIL_ROWS);
    let tops = std::iter::successors(Some(first), |top| {
        Some(top / 10).filter(|&top| top >= TAIL_ROWS)
    });
    tops.map(fit).max().unwrap_or(0)
}
