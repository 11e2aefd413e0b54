//! Findings about the bulk of the rows, and about columns.

use super::classify::Case;
use super::scale::slight;
use crate::words::{count, list};
use crate::{Change, Finding, Result};

impl Case<'_> {
    fn everywhere(&self, kind: Change, reading: String) -> Finding {
        let background = &self.split.background;
        let (changed, typical) = (
            background.changed(),
            self.beside_unrelated(background.changed_percentile(50)),
        );
        Finding::new(
            kind,
            changed,
            [
                format!("{changed} of {} moved by {typical}.", self.common_rows()),
                reading,
            ],
        )
    }

    pub fn far_everywhere(&self) -> Finding {
        let examined = self.matches.len();
        let at_home = self
            .matches
            .iter()
            .filter(|one| one.own_hamming < one.hamming)
            .count();
        let reading = if 2 * at_home > examined {
            "so the space is related, as with another pooling, prompt or fine-tuning of one model"
        } else {
            "so little is left of the old space, as with another model or a very different pooling"
        };
        self.everywhere(Change::ModelOrPooling, format!("{at_home} of {examined} rows examined are still nearest to their own old vector, {reading}."))
    }

    /// The findings about the rows under the fence, and about columns.
    pub fn background(&self) -> Result<Vec<Finding>> {
        let (split, noise, background) = (self.split, self.split.noise, &self.split.background);
        let by_unit = if split.is_noise {
            self.survey.outlier_units.clone()
        } else {
            self.survey.by_unit()
        };
        let rows = if split.is_noise {
            self.suspects()
        } else {
            self.summary.counts.common()
        };
        let busy = busy_units(&by_unit, rows);
        let mut findings = Vec::from_iter(self.columns(&busy, &by_unit));
        let in_busy: u64 = busy
            .iter()
            .map(|&unit| self.survey.background_units[unit])
            .sum();
        let elsewhere = self.survey.background_units.iter().sum::<u64>() - in_busy;
        let is_noise_elsewhere = elsewhere <= noise.changed_rows
            || (background.changed() <= noise.changed_rows
                && u64::from(background.changed_percentile(90))
                    <= u64::from(noise.p99) + in_busy / background.common());
        if split.is_noise || background.changed() == 0 || (!busy.is_empty() && is_noise_elsewhere) {
            return Ok(findings);
        }

        let typical = background.changed_percentile(50);
        let is_bunched = busy.is_empty() && self.is_bunched();
        let finding = if is_bunched || self.has_gap() {
            let evidence = format!(
                "{} of {} moved by {}.",
                background.changed(),
                self.common_rows(),
                self.beside_unrelated(typical)
            );
            self.some_rows(
                is_bunched && self.is_few(background.changed()),
                background.changed(),
                self.survey.worst_within(..=split.fence),
                Some(self.survey.changed_extent),
                vec![evidence],
            )?
        } else if self.is_uneven() {
            let (low, high) = (background.percentile(2), background.percentile(98));
            let reading = format!(
                "Rows moved unevenly, from {low} to {high}, as when pooling, padding or truncation depends on the text; precision moves all rows alike."
            );
            self.everywhere(Change::ModelOrPooling, reading)
        } else if typical > slight(self.sample.unrelated) {
            let reading = "Rows moved alike and stay close to their old vectors, as with int8 weights or other coarse arithmetic. A small change to the model would look the same.";
            self.everywhere(Change::Precision, reading.into())
        } else {
            let reading = "So few units move when floats are rounded, as in float16 or decimal text, or computed in another order.";
            self.everywhere(Change::Precision, reading.into())
        };
        // Rounding is what flips dead columns, so then it is the cause and they are the symptom.
        let is_cause = busy.iter().all(|&unit| self.sample.is_dead(unit));
        findings.insert(if is_cause { 0 } else { findings.len() }, finding);
        Ok(findings)
    }

    /// Whether the background's changes keep to some rows. A faint change everywhere also leaves
    /// most rows unchanged, but then it seldom strikes one row twice.
    fn is_bunched(&self) -> bool {
        let background = &self.split.background;
        let share = background.changed() as f64 / background.common() as f64;
        let by_chance = -libm::log1p(-share) / share;
        share < 0.9 && background.moments(1..=u32::MAX).mean > 1.5 * by_chance + 0.5
    }

    /// Whether the calmest rows moved far less than chance would leave them behind the typical one.
    fn is_uneven(&self) -> bool {
        let background = &self.split.background;
        let typical = background.changed_percentile(50);
        let (low, middle) = (f64::from(background.percentile(2)), f64::from(typical));
        let deviation =
            (middle * (1.0 - middle / self.summary.config.units_per_row() as f64)).sqrt();
        typical > 2 * slight(self.sample.unrelated)
            && low < 0.55 * middle
            && middle - low > 4.5 * deviation
    }

    /// Whether a long run of ids has no change at all, which scattered changes would not leave.
    fn has_gap(&self) -> bool {
        let counts = &self.summary.counts;
        let quiet_runs = self.survey.stretches.split(|stretch| stretch.changed > 0);
        let longest = quiet_runs
            .map(|run| run.iter().map(|stretch| stretch.rows).sum::<u64>())
            .max();
        let (gap, changed) = (
            longest.unwrap_or(0) as f64 / counts.common() as f64,
            counts.changed() as f64,
        );
        gap >= 0.1 && (changed + 1.0) * libm::pow(1.0 - gap, changed) < 1e-3
    }

    fn columns(&self, busy: &[usize], by_unit: &[u64]) -> Option<Finding> {
        let rows = busy.iter().map(|&unit| by_unit[unit]).max()?;
        let width = self.summary.config.coordinates_per_unit() as u32;
        let columns: Vec<u32> = busy
            .iter()
            .flat_map(|&unit| width * unit as u32..width * (unit as u32 + 1))
            .collect();
        let (held, all) = (
            busy.iter().map(|&unit| by_unit[unit]).sum::<u64>(),
            by_unit.iter().sum::<u64>(),
        );
        let named = list(
            columns.iter().take(self.limit.max(8)).map(u32::to_string),
            columns.len() as u64,
        );
        let mut evidence = vec![format!(
            "{held} of the {all} changed units are in {}: {named}.",
            count(columns.len() as u64, "column")
        )];
        if busy.iter().all(|&unit| self.sample.is_dead(unit)) {
            evidence.push("The reference is close to zero there, so any rounding can flip a sign without changing what a vector means.".into());
        }
        Some(Finding {
            columns,
            ..Finding::new(Change::FewColumns, rows, evidence)
        })
    }
}

/// Units that change several times as often as the median one in `rows`, if there are only a few.
fn busy_units(by_unit: &[u64], rows: u64) -> Vec<usize> {
    let mut sorted = by_unit.to_vec();
    sorted.sort_unstable();
    let median = sorted[sorted.len() / 2];
    // In a noisy pipeline, four times the median can be more than all the rows.
    let bar = 12 + (rows - rows / 5).clamp(2 * median, 4 * median);
    let busy: Vec<usize> = (0..by_unit.len())
        .filter(|&unit| by_unit[unit] >= bar)
        .collect();
    let held: u64 = busy.iter().map(|&unit| by_unit[unit]).sum();
    let is_few = busy.len() <= by_unit.len().div_ceil(8) && 10 * held >= by_unit.iter().sum();
    if is_few { busy } else { Vec::new() }
}
