//! From the evidence to findings: their order, and those about single rows.

use std::cmp::Reverse;

use super::id_at;
use super::matching::Match;
use super::scale::{Sample, Split};
use super::survey::{Extent, Survey};
use crate::words::{count, list, quote};
use crate::{Change, Finding, Id, Move, Result, State, Summary};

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

    pub fn suspects(&self) -> u64 {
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
            rows = self.survey.worst_within(self.split.fence + 1..);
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

    pub fn is_few(&self, rows: u64) -> bool {
        rows <= (self.summary.counts.common() / 20).max(3)
    }

    pub fn some_rows(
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

    pub fn common_rows(&self) -> String {
        count(self.summary.counts.common(), "row")
    }

    pub fn beside_unrelated(&self, hamming: u32) -> String {
        let (units, unrelated) = (self.summary.config.units_per_row(), self.sample.unrelated);
        format!(
            "a median of {hamming} of {units} units, where unrelated rows differ by {unrelated}"
        )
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
