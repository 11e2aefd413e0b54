//! What differs between two states.

pub(crate) mod join;
mod listed;
mod pairing;
mod report;
mod share;
mod summary;

use std::fmt;
use std::ops::Deref;

pub use report::{Report, Selection, compare};
pub use share::{Share, ShareReport};
pub use summary::{Counts, Summary};

use crate::rules::symbol_at;
use crate::{Diagnosis, Encoding, Engine, Error, Floor, Id, Result, explain};

/// The complete [`Report`] on two states in memory, to which it dereferences, and their rows.
///
/// ```
/// use tercet_semq::{Codec, Config, Manifest};
///
/// let codec = Codec::new(Config::quant(2, 4)?)?;
/// let before = codec.encode(&[0.6, 0.8, 1.0, 0.0], &[1, 2], &Manifest::new())?;
/// let after = codec.encode(&[0.6, -0.8, 1.0, 0.0], &[1, 3], &Manifest::new())?;
/// let diff = before.diff(&after)?;
/// drop((before, after));
/// assert_eq!(diff.to_string(), "1 of 1 rows changed: 1 (hamming 1). 1 added, 1 removed.");
/// assert_eq!(diff.units(1)?[0].unit, 1);
/// # Ok::<(), tercet_semq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Diff {
    report: Report,
    reference: Encoding,
    candidate: Encoding,
}

/// A unit whose symbol differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnitChange {
    /// Its index in the row.
    pub unit: u32,
    /// Its symbol in the reference.
    pub reference: u8,
    /// Its symbol in the candidate.
    pub candidate: u8,
}

impl Diff {
    pub(crate) fn new(reference: &Encoding, candidate: &Encoding, engine: &Engine) -> Result<Self> {
        Ok(Self {
            report: Report::of_encodings(reference, candidate, engine)?,
            reference: reference.clone(),
            candidate: candidate.clone(),
        })
    }

    /// The state that was compared against.
    pub fn reference(&self) -> &Encoding {
        &self.reference
    }

    /// The state that was compared.
    pub fn candidate(&self) -> &Encoding {
        &self.candidate
    }

    /// What kind of change this is, beyond the noise of `floor` if there is one. See [`explain`].
    pub fn explain(&self, floor: Option<&Floor>) -> Result<Diagnosis> {
        let (reference, candidate) = (&self.reference, &self.candidate);
        explain(
            reference,
            candidate,
            self.summary(),
            floor,
            Selection::first(20),
            &Engine::new(),
        )
    }

    /// The units that moved in the row of `id`, which both states must have.
    pub fn units<'a>(&self, id: impl Into<Id<'a>>) -> Result<Vec<UnitChange>> {
        let id = id.into();
        let absent = |side| Error::invalid(format!("not in the {side}")).with_id(id);
        let before = self.reference.get(id).ok_or_else(|| absent("reference"))?;
        let after = self.candidate.get(id).ok_or_else(|| absent("candidate"))?;
        let config = self.reference.config();
        let bits = config.bits_per_unit();
        let units = (0..config.units_per_row()).map(|unit| UnitChange {
            unit: unit as u32,
            reference: symbol_at(before, bits, unit),
            candidate: symbol_at(after, bits, unit),
        });
        Ok(units
            .filter(|unit| unit.reference != unit.candidate)
            .collect())
    }
}

impl Deref for Diff {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.report
    }
}

impl AsRef<Summary> for Diff {
    fn as_ref(&self) -> &Summary {
        self.summary()
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(out)
    }
}
