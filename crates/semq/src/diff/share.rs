//! One comparison spread over many machines, each taking a range of ids.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::listed::Listed;
use super::report::compare_within;
use crate::{
    Counts, Engine, Error, Header, IdKind, Ids, Report, Result, Selection, State, Summary,
};

/// One of several ranges of ids, each with as many of the reference's rows, that cover every id.
///
/// ```
/// use tercet_semq::{Codec, Config, Engine, Manifest, Report, Selection, Share, State};
///
/// let codec = Codec::new(Config::quant(2, 4)?)?;
/// let before = codec.encode(&[0.6, 0.8, 1.0, 0.0], &[1, 2], &Manifest::new())?;
/// let after = codec.encode(&[0.6, -0.8, 1.0, 0.0], &[1, 3], &Manifest::new())?;
/// let mut shares = Vec::new();
/// for index in 0..2 {
///     shares.push(Share::new(index, 2)?.compare(&before, &after, Selection::ALL, &Engine::new())?);
/// }
/// let report = Report::from_shares(before.header(), after.header(), shares, usize::MAX)?;
/// assert_eq!(report.to_string(), before.diff(&after)?.to_string());
/// # Ok::<(), tercet_semq::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    index: u32,
    count: u32,
}

/// What differs within one [`Share`], in a form that can travel between machines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShareReport {
    share: Share,
    counts: Counts,
    /// The added, removed and changed ids, as text.
    ids: [Vec<String>; 3],
    hammings: Vec<u32>,
}

impl Share {
    pub(crate) const WHOLE: Self = Self { index: 0, count: 1 };

    /// Share number `index`, from 0, of `count`.
    pub fn new(index: u32, count: u32) -> Result<Self> {
        match index < count {
            true => Ok(Self { index, count }),
            false => Err(Error::invalid(format!(
                "there is no share {index} of {count}"
            ))),
        }
    }

    pub(crate) fn of(self, rows: u64) -> Range<u64> {
        let edge =
            |index: u32| (u128::from(rows) * u128::from(index) / u128::from(self.count)) as u64;
        edge(self.index)..edge(self.index + 1)
    }

    /// [`compare`](crate::compare), reading only this share of the two states.
    pub fn compare(
        self,
        reference: &dyn State,
        candidate: &dyn State,
        selection: Selection<'_>,
        engine: &Engine,
    ) -> Result<ShareReport> {
        let report = compare_within(self, reference, candidate, selection, engine)?;
        let as_text = |list: Listed| list.ids().iter().map(|id| id.to_string()).collect();
        Ok(ShareReport {
            share: self,
            counts: report.summary.counts,
            ids: [report.added, report.removed, report.changed].map(as_text),
            hammings: report.hammings,
        })
    }
}

impl Report {
    /// Joins every share of one comparison, given in order. Each list keeps its first `limit` ids.
    pub fn from_shares(
        reference: &Header,
        candidate: &Header,
        shares: Vec<ShareReport>,
        limit: usize,
    ) -> Result<Self> {
        let mut summary = Summary::new(reference, candidate, Counts::default())?;
        let count = shares.len() as u32;
        let in_place = |(part, index): (&ShareReport, u32)| part.share == Share { index, count };
        if count == 0 || !shares.iter().zip(0..).all(in_place) {
            return Err(Error::invalid("each share must be given once, in order"));
        }
        if (shares.iter()).any(|part| part.ids[2].len() != part.hammings.len()) {
            return Err(Error::invalid(
                "a share must have a distance for each changed id",
            ));
        }
        shares
            .iter()
            .for_each(|part| summary.counts.add(&part.counts));
        let [added, removed, changed] = [0, 1, 2].map(|list| {
            let texts = shares.iter().flat_map(|part| &part.ids[list]);
            parse_ids(texts.take(limit), summary.id_kind).map(Listed::Copied)
        });
        let hammings = shares.iter().flat_map(|part| &part.hammings);
        Ok(Self {
            summary,
            added: added?,
            removed: removed?,
            changed: changed?,
            hammings: hammings.take(limit).copied().collect(),
        })
    }
}

fn parse_ids<'a>(texts: impl Iterator<Item = &'a String>, kind: IdKind) -> Result<Ids> {
    if kind == IdKind::Utf8 {
        return Ok(texts.collect());
    }
    let numbers: Result<Vec<u64>, _> = texts.map(|text| text.parse()).collect();
    numbers
        .map(Ids::from)
        .map_err(|_| Error::incompatible("a share has ids of another kind"))
}
