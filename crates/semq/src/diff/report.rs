use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::Share;
use super::join::{Join, Step};
use super::listed::{Listed, RowLists};
use crate::{Counts, Encoding, Engine, Error, Id, IdKind, Ids, Result, State, Summary};

/// Which ids [`compare`] lists, and which it leaves out altogether.
#[derive(Clone, Copy, Debug)]
pub struct Selection<'a> {
    /// The most ids in each of the added, removed and changed lists. The counts are always whole.
    pub limit: usize,
    /// Changed rows are listed only above this hamming distance.
    pub above: u32,
    /// Ids to set aside in both states, as given by [`Ids::to_sorted_set`].
    pub skip: Option<&'a Ids>,
}

impl Selection<'_> {
    /// Lists every id that differs.
    pub const ALL: Self = Self::first(usize::MAX);
    /// Only counts.
    pub const NONE: Self = Self::first(0);

    /// Lists the first `limit` ids of each kind of difference.
    pub const fn first(limit: usize) -> Self {
        Self {
            limit,
            above: 0,
            skip: None,
        }
    }

    pub(crate) fn check(self, kind: IdKind) -> Result<()> {
        match self.skip {
            Some(skip) if skip.kind() != kind || skip.as_slice().first_out_of_order().is_some() => {
                Err(Error::invalid(format!(
                    "the ids to skip must be {kind} and ascend"
                )))
            }
            _ => Ok(()),
        }
    }
}

/// A [`Summary`] and the ids behind it, in id order. It serialises as SEMQ's JSON report.
#[derive(Clone, Debug)]
pub struct Report {
    pub(super) summary: Summary,
    pub(super) added: Listed,
    pub(super) removed: Listed,
    pub(super) changed: Listed,
    pub(super) hammings: Vec<u32>,
}

/// Compares two states, in memory or in files, holding only the ids that `selection` lists.
pub fn compare(
    reference: &dyn State,
    candidate: &dyn State,
    selection: Selection<'_>,
    engine: &Engine,
) -> Result<Report> {
    compare_within(Share::WHOLE, reference, candidate, selection, engine)
}

pub(super) fn compare_within(
    share: Share,
    reference: &dyn State,
    candidate: &dyn State,
    selection: Selection<'_>,
    engine: &Engine,
) -> Result<Report> {
    let (summary, rows) = find_rows(share, reference, candidate, selection, engine)?;
    Ok(Report {
        summary,
        added: Listed::read(candidate, &rows.added)?,
        removed: Listed::read(reference, &rows.removed)?,
        changed: Listed::read(reference, &rows.changed)?,
        hammings: rows.hammings,
    })
}

fn find_rows(
    share: Share,
    reference: &dyn State,
    candidate: &dyn State,
    selection: Selection<'_>,
    engine: &Engine,
) -> Result<(Summary, RowLists)> {
    let (before, after) = (reference.header(), candidate.header());
    let mut summary = Summary::new(before, after, Counts::default())?;
    selection.check(summary.id_kind)?;
    let mut lists = RowLists::default();
    if before.content_digest == after.content_digest && selection.skip.is_none() {
        let rows = share.of(before.rows);
        let unchanged = Some(rows.end - rows.start).filter(|&rows| rows > 0);
        summary.counts.histogram.extend(unchanged);
        return Ok((summary, lists));
    }
    let join = Join {
        reference,
        candidate,
        skip: selection.skip,
        engine,
    };
    join.run_share(
        share,
        || (Counts::default(), RowLists::default()),
        |(counts, lists), step| {
            counts.record(&step);
            lists.record(&step, selection);
        },
        |(counts, more)| {
            summary.counts.add(&counts);
            lists.append(more, selection.limit);
        },
    )?;
    Ok((summary, lists))
}

impl Counts {
    fn record(&mut self, step: &Step<'_>) {
        self.added += step.pairing.added.len() as u64;
        self.removed += step.pairing.removed.len() as u64;
        self.skipped += step.pairing.skipped;
        self.skipped_unchanged += step.pairing.skipped_unchanged;
        let unchanged = step.pairing.common.len() - step.changed().len();
        if unchanged > 0 {
            *self.rows_at(0) += unchanged as u64;
        }
        for (_, hamming) in step.changed() {
            *self.rows_at(hamming as usize) += 1;
        }
    }

    #[inline]
    fn rows_at(&mut self, hamming: usize) -> &mut u64 {
        if hamming >= self.histogram.len() {
            self.histogram.resize(hamming + 1, 0);
        }
        &mut self.histogram[hamming]
    }
}

impl Report {
    /// Lists everything that differs, and leaves the ids in the states until they are asked for.
    pub(super) fn of_encodings(
        reference: &Encoding,
        candidate: &Encoding,
        engine: &Engine,
    ) -> Result<Self> {
        let (summary, rows) =
            find_rows(Share::WHOLE, reference, candidate, Selection::ALL, engine)?;
        Ok(Self {
            summary,
            added: Listed::in_state(candidate, rows.added),
            removed: Listed::in_state(reference, rows.removed),
            changed: Listed::in_state(reference, rows.changed),
            hammings: rows.hammings,
        })
    }

    /// The identities, the manifest changes and the counts.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Ids only in the candidate.
    pub fn added(&self) -> &Ids {
        self.added.ids()
    }

    /// Ids only in the reference.
    pub fn removed(&self) -> &Ids {
        self.removed.ids()
    }

    /// Ids whose rows differ, each with the number of units that do.
    pub fn changed(&self) -> impl ExactSizeIterator<Item = (Id<'_>, u32)> + Clone {
        let hammings = self.hammings.iter().enumerate();
        hammings.map(|(index, &hamming)| (self.changed.get(index), hamming))
    }

    /// [`changed`](Self::changed) as two columns.
    pub fn changed_columns(&self) -> (&Ids, &[u32]) {
        (self.changed.ids(), &self.hammings)
    }

    /// How many ids have the same row in both states.
    pub fn n_unchanged(&self) -> u64 {
        self.summary.counts.unchanged()
    }
}

impl AsRef<Summary> for Report {
    fn as_ref(&self) -> &Summary {
        &self.summary
    }
}

/// SEMQ's one-line summary. Ids are not escaped.
impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = &self.summary.counts;
        write!(
            out,
            "{} of {} rows changed",
            counts.changed(),
            counts.common()
        )?;
        let shown = self.changed().take(5);
        let more = counts.changed() - shown.len() as u64;
        for (index, (id, hamming)) in shown.enumerate() {
            write!(
                out,
                "{} {id} (hamming {hamming})",
                if index == 0 { ':' } else { ',' }
            )?;
        }
        if more > 0 && more < counts.changed() {
            write!(out, ", and {more} more")?;
        }
        write!(out, ". {} added, {} removed.", counts.added, counts.removed)?;
        let keys: Vec<&str> = self
            .summary
            .manifest_changes
            .keys()
            .map(String::as_str)
            .collect();
        if !keys.is_empty() {
            write!(out, " Manifest changed: {}.", keys.join(", "))?;
        }
        Ok(())
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Changed<'a>(&'a Report);

        impl Serialize for Changed<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0.changed())
            }
        }

        let mut object = serializer.serialize_struct("Report", 9)?;
        object.serialize_field("reference_id", &self.summary.reference_id)?;
        object.serialize_field("candidate_id", &self.summary.candidate_id)?;
        object.serialize_field("id_kind", &self.summary.id_kind)?;
        object.serialize_field("config", &self.summary.config)?;
        object.serialize_field("added", self.added())?;
        object.serialize_field("removed", self.removed())?;
        object.serialize_field("changed", &Changed(self))?;
        object.serialize_field("n_unchanged", &self.n_unchanged())?;
        object.serialize_field("manifest_changes", &self.summary.manifest_changes)?;
        object.end()
    }
}
