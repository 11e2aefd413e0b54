//! From the evidence to findings.

use std::cmp::Reverse;

use super::id_at;
use super::matching::Match;
use super::scale::{Sample, Split, slight};
use super::survey::{Extent, Survey};
use crate::words::{count, list, quote};
use crate::{Change, Finding, Id, Move, Operator, Result, State, Summary};

pub(super) struct Case<'a> {
    pub reference: &'a dyn State,
    pub summary: &'a Summary,
    pub sample: &'a Sample,
    pub split: &'a Split,
    pub survey: &'a Survey,
    pub matches: &'a [Match],
    pub limit: usize,
}

impl Case<'_> {
    pub fn findings(&self) -> Result<Vec<Finding>> {
        let (moved, unmatched): (Vec<Match>, Vec<Match>) =
            self.matches.iter().partition(|found| self.is_move(found));
        let mut findings = Vec::new();
        if self.split.is_far && !moved.is_empty() && moved.len() >= unmatched.len() {
            findings.push(self.moved(&moved)?);
        } else if self.split.is_far {
            findings.push(self.far_everywhere());
        } else {
            findings.extend(self.background()?);
            // Rows that stand out say more than the background does.
            if !unmatched.is_empty() {
                findings.insert(0, self.standing_out(unmatched, moved.is_empty())?);
            }
            if !moved.is_empty() {
                let place = usize::from(2 * moved.len() < self.matches.len());
                findings.insert(place, self.moved(&moved)?);
            }
        }
        findings.extend(self.ids_and_manifest());
        Ok(findings)
    }

    /// A vector came from another row if it is as near to that as the background is to its own.
    fn is_move(&self, found: &Match) -> bool {
        let (hamming, own) = (u64::from(found.hamming), u64::from(found.own_hamming));
        let is_within = |limit: u32| found.hamming <= limit && 4 * hamming <= 3 * own;
        if self.split.is_far {
            is_within(self.split.noise.max)
                || (2 * hamming <= own && 2 * hamming <= self.sample.unrelated.into())
        } else {
            is_within(self.split.fence)
        }
    }

    fn suspects(&self) -> u64 {
        self.summary.counts.above(self.split.suspect_above())
    }

    fn quote(&self, id: &str) -> String {
        quote(self.summary.id_kind, id)
    }

    fn quote_all(&self, ids: &[String], total: u64) -> String {
        list(ids.iter().map(|id| self.quote(id)), total)
    }

    fn moved(&self, moved: &[Match]) -> Result<Finding> {
        let (found, examined, suspects) = (moved.len(), self.matches.len(), self.suspects());
        let is_mutual = |one: &Match| {
            moved
                .iter()
                .any(|other| (other.row, other.nearest_row) == (one.nearest_row, one.row))
        };
        let mut offsets: Vec<i64> = moved.iter().map(|one| one.offset()).collect();
        offsets.sort_unstable();
        let offset = offsets[found / 2];
        let in_step = offsets.iter().filter(|&&other| other == offset).count();
        let kind = if moved.iter().all(is_mutual) {
            Change::RowsSwapped
        } else if in_step >= 2 && 3 * in_step >= 2 * found {
            Change::RowsShifted
        } else {
            Change::RowsMoved
        };

        let mut evidence = vec![if examined as u64 == suspects {
            format!(
                "In {} of {}, the vector is one that another id had.",
                found,
                self.common_rows()
            )
        } else {
            format!(
                "{suspects} of {} moved far. In {found} of a sample of {examined}, the vector is one that another id had.",
                self.common_rows()
            )
        }];
        if kind == Change::RowsShifted {
            let (places, way) = (
                count(offset.unsigned_abs(), "place"),
                if offset > 0 { "later" } else { "earlier" },
            );
            evidence.push(format!(
                "{in_step} of these vectors sit {places} {way} in id order."
            ));
            evidence.extend(self.extent(self.survey.suspect_extent)?);
        }
        let mut moves = Vec::new();
        for one in moved.iter().take(self.limit) {
            moves.push(Move {
                id: id_at(self.reference, one.row)?,
                holds: id_at(self.reference, one.nearest_row)?,
                hamming: one.hamming,
                own_hamming: one.own_hamming,
            });
        }
        let shown = if kind == Change::RowsShifted {
            3
        } else {
            self.limit
        };
        evidence.extend(moves.iter().take(shown).map(|one| {
            let (id, holds) = (self.quote(&one.id), self.quote(&one.holds));
            format!(
                "{id} holds the vector of {holds}: hamming {} from it, {} from its own.",
                one.hamming, one.own_hamming
            )
        }));
        Ok(Finding {
            ids: moves.iter().map(|one| one.id.clone()).collect(),
            moves,
            ..Finding::new(kind, found as u64, evidence)
        })
    }

    /// Rows above the background that match no other row. `are_all` if no suspect did.
    fn standing_out(&self, mut unmatched: Vec<Match>, are_all: bool) -> Result<Finding> {
        let (examined, suspects) = (self.matches.len() as u64, self.suspects());
        let estimate = suspects * unmatched.len() as u64 / examined;
        let about = if are_all || examined == suspects {
            ""
        } else {
            "About "
        };
        unmatched.sort_by_key(|one| (Reverse(one.own_hamming), one.row));
        let typical = unmatched[unmatched.len() / 2].own_hamming;
        let rest = match self.split.background.max_hamming() {
            0 => "The others are unchanged.".into(),
            most => format!("The others moved by {most} at most."),
        };
        let mut evidence = vec![format!(
            "{about}{estimate} of {} moved by {}.",
            self.common_rows(),
            self.beside_unrelated(typical)
        )];
        let mut rows: Vec<u64> = unmatched.iter().map(|one| one.row).collect();
        if are_all {
            evidence.push(rest);
            rows = self.worst_above(self.split.fence);
        }
        let scope = if examined == suspects {
            "None".into()
        } else {
            format!("None of a sample of {}", unmatched.len())
        };
        evidence.push(format!("{scope} holds the vector of another id."));
        self.some_rows(
            self.is_few(estimate),
            estimate,
            rows,
            are_all.then_some(self.survey.suspect_extent),
            evidence,
        )
    }

    fn worst_above(&self, hamming: u32) -> Vec<u64> {
        self.survey
            .worst
            .iter()
            .filter(|worst| worst.0.0 > hamming)
            .map(|worst| worst.1)
            .collect()
    }

    fn is_few(&self, rows: u64) -> bool {
        rows <= (self.summary.counts.common() / 20).max(3)
    }

    fn some_rows(
        &self,
        is_few: bool,
        total: u64,
        worst: Vec<u64>,
        extent: Option<Extent>,
        mut evidence: Vec<String>,
    ) -> Result<Finding> {
        if let Some(extent) = extent.filter(|_| !is_few) {
            evidence.extend(self.extent(extent)?);
            if extent.0.is_some_and(|(first, last)| {
                10 * (last - first) >= 9 * self.reference.header().rows
            }) {
                evidence.push("Look for what their texts share: truncation and pooling over padding depend on a text's length.".into());
            }
        }
        let ids = worst
            .iter()
            .take(self.limit)
            .map(|&row| id_at(self.reference, row))
            .collect::<Result<Vec<_>>>()?;
        if !ids.is_empty() {
            evidence.push(format!("Furthest first: {}.", self.quote_all(&ids, total)));
        }
        let kind = if is_few {
            Change::RowsReplaced
        } else {
            Change::PartOfCorpus
        };
        Ok(Finding {
            ids,
            ..Finding::new(kind, total, evidence)
        })
    }

    fn extent(&self, extent: Extent) -> Result<Option<String>> {
        let Some((first, last)) = extent.0 else {
            return Ok(None);
        };
        let [from, to] =
            [id_at(self.reference, first)?, id_at(self.reference, last)?].map(|id| self.quote(&id));
        Ok(Some(format!(
            "They lie among the {} ids from {from} to {to}.",
            last - first + 1
        )))
    }

    fn common_rows(&self) -> String {
        count(self.summary.counts.common(), "row")
    }

    fn beside_unrelated(&self, hamming: u32) -> String {
        let (units, unrelated) = (self.summary.config.units_per_row(), self.sample.unrelated);
        format!(
            "a median of {hamming} of {units} units, where unrelated rows differ by {unrelated}"
        )
    }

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

    fn far_everywhere(&self) -> Finding {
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
    fn background(&self) -> Result<Vec<Finding>> {
        let (split, noise, background) = (self.split, self.split.noise, &self.split.background);
        let by_unit = if split.is_noise {
            self.survey.units[1].clone()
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
        let in_busy: u64 = busy.iter().map(|&unit| self.survey.units[0][unit]).sum();
        let elsewhere = self.survey.units[0].iter().sum::<u64>() - in_busy;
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
            let worst = self
                .survey
                .worst
                .iter()
                .filter(|worst| worst.0.0 <= split.fence)
                .map(|worst| worst.1);
            self.some_rows(
                is_bunched && self.is_few(background.changed()),
                background.changed(),
                worst.collect(),
                Some(self.survey.changed_extent),
                vec![evidence],
            )?
        } else if typical > 2 * slight(self.sample.unrelated)
            && 3 * background.percentile(2) < typical
        {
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
        let width = if self.summary.config.operator() == Operator::Phase {
            2
        } else {
            1
        };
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

    fn ids_and_manifest(&self) -> Vec<Finding> {
        let counts = &self.summary.counts;
        let mut findings = Vec::new();
        if counts.common() == 0 {
            findings.push(Finding::new(
                Change::NoCommonRows,
                0,
                ["No row could be compared.".into()],
            ));
        }
        for (kind, rows, ids, side) in [
            (
                Change::RowsRemoved,
                counts.removed,
                &self.survey.first_removed,
                "reference",
            ),
            (
                Change::RowsAdded,
                counts.added,
                &self.survey.first_added,
                "candidate",
            ),
        ] {
            if rows > 0 {
                let evidence = format!(
                    "Only the {side} has {}.",
                    if ids.is_empty() {
                        count(rows, "id")
                    } else {
                        self.quote_all(ids, rows)
                    }
                );
                findings.push(Finding {
                    ids: ids.clone(),
                    ..Finding::new(kind, rows, [evidence])
                });
            }
        }
        let describe = |key: &str| {
            let change = &self.summary.manifest_changes[key];
            let [before, after] = [&change.0, &change.1].map(|value| {
                value
                    .as_deref()
                    .map_or("absent".into(), |text| Id::Utf8(text).quoted())
            });
            format!("{key} was {before} and is {after}.")
        };
        let changes: Vec<String> = self.summary.changed_encoder_keys().map(describe).collect();
        if !changes.is_empty() {
            findings.push(Finding::new(Change::EncoderChanged, 0, changes));
        }
        findings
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
