use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::Share;
use super::join::{Join, Run, Step};
use crate::{Counts, Engine, Error, Id, IdKind, Ids, Result, State, Summary};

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
    pub(super) lists: Lists,
}

#[derive(Clone, Debug)]
pub(super) struct Lists {
    pub added: Ids,
    pub removed: Ids,
    pub changed: Ids,
    pub hammings: Vec<u32>,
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
    let (before, after) = (reference.header(), candidate.header());
    let mut summary = Summary::new(before, after, Counts::default())?;
    selection.check(summary.id_kind)?;
    let mut lists = Lists::new(before.id_kind);
    if before.content_digest == after.content_digest && selection.skip.is_none() {
        let rows = share.of(before.rows);
        let unchanged = Some(rows.end - rows.start).filter(|&rows| rows > 0);
        summary.counts.histogram.extend(unchanged);
        return Ok(Report { summary, lists });
    }
    let join = Join {
        reference,
        candidate,
        skip: selection.skip,
        engine,
    };
    join.run_share(
        share,
        || (Counts::default(), Lists::new(before.id_kind)),
        |(counts, lists), step| {
            counts.record(&step);
            lists.record(&step, selection);
        },
        |(counts, more)| {
            summary.counts.add(&counts);
            lists.append(more, selection.limit);
        },
    )?;
    Ok(Report { summary, lists })
}

impl Counts {
    pub(crate) fn record(&mut self, step: &Step<'_>) {
        match step {
            Step::Added(_) => self.added += 1,
            Step::Removed(_) => self.removed += 1,
            Step::Skipped { unchanged } => {
                self.skipped += 1;
                self.skipped_unchanged += u64::from(*unchanged);
            }
            Step::Common(run) => self.tally(run.hammings),
        }
    }
}

impl Lists {
    pub fn new(kind: IdKind) -> Self {
        Self {
            added: Ids::new(kind),
            removed: Ids::new(kind),
            changed: Ids::new(kind),
            hammings: Vec::new(),
        }
    }

    fn record(&mut self, step: &Step<'_>, selection: Selection<'_>) {
        match step {
            Step::Added(id) if self.added.len() < selection.limit => self.added.push(*id),
            Step::Removed(id) if self.removed.len() < selection.limit => self.removed.push(*id),
            Step::Common(run) if self.changed.len() < selection.limit => {
                self.record_changed(run, selection.above);
            }
            _ => {}
        }
    }

    fn record_changed(&mut self, run: &Run<'_>, above: u32) {
        let listed = run
            .hammings
            .iter()
            .filter(|&&hamming| hamming > above)
            .count();
        if listed == run.hammings.len() {
            self.changed.append(run.ids);
            self.hammings.extend_from_slice(run.hammings);
        } else if listed > 0 {
            // Which rows changed is unpredictable, so they are picked without a branch.
            let (mut picked, mut count) = (vec![0; listed + 1], 0);
            for (index, &hamming) in run.hammings.iter().enumerate() {
                picked[count] = index;
                count += usize::from(hamming > above);
            }
            self.changed.gather(run.ids, &picked[..listed]);
            self.hammings
                .extend(picked[..listed].iter().map(|&index| run.hammings[index]));
        }
    }

    pub fn append(&mut self, more: Self, limit: usize) {
        let extend = |list: &mut Ids, more: Ids| {
            let taken = more.len().min(limit - list.len());
            if list.is_empty() && taken == more.len() {
                *list = more;
            } else {
                list.append(more.as_slice().slice(0..taken));
            }
            taken
        };
        extend(&mut self.added, more.added);
        extend(&mut self.removed, more.removed);
        let taken = extend(&mut self.changed, more.changed);
        self.hammings.extend_from_slice(&more.hammings[..taken]);
    }
}

impl Report {
    /// The identities, the manifest changes and the counts.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Ids only in the candidate.
    pub fn added(&self) -> &Ids {
        &self.lists.added
    }

    /// Ids only in the reference.
    pub fn removed(&self) -> &Ids {
        &self.lists.removed
    }

    /// Ids whose rows differ, each with the number of units that do.
    pub fn changed(&self) -> impl ExactSizeIterator<Item = (Id<'_>, u32)> + Clone {
        self.lists
            .changed
            .iter()
            .zip(self.lists.hammings.iter().copied())
    }

    /// [`changed`](Self::changed) as two columns.
    pub fn changed_columns(&self) -> (&Ids, &[u32]) {
        (&self.lists.changed, &self.lists.hammings)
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
