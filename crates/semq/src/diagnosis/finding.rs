use std::fmt;

use serde::{Serialize, Serializer};

/// A kind of change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// Pairs of ids hold each other's vectors.
    RowsSwapped,
    /// Vectors sit a fixed number of ids away from their own.
    RowsShifted,
    /// Ids hold the vectors of other ids, in no simple pattern.
    RowsMoved,
    /// A few rows hold new vectors.
    RowsReplaced,
    /// Many rows changed, and the rest did not.
    PartOfCorpus,
    /// A change everywhere, small beside the distance between rows.
    Precision,
    /// A change everywhere that is large, or uneven from row to row.
    ModelOrPooling,
    /// A few columns change far more often than the rest.
    FewColumns,
    /// The states share no id.
    NoCommonRows,
    /// The candidate lacks ids of the reference.
    RowsRemoved,
    /// The candidate has new ids.
    RowsAdded,
    /// The manifest names another encoder.
    EncoderChanged,
}

impl Change {
    /// Its name in JSON, such as `rows_swapped`.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::RowsSwapped => ("rows_swapped", "Rows swapped between ids"),
            Self::RowsShifted => ("rows_shifted", "Rows shifted between ids"),
            Self::RowsMoved => ("rows_moved", "Rows moved between ids"),
            Self::RowsReplaced => ("rows_replaced", "A few rows replaced"),
            Self::PartOfCorpus => ("part_of_corpus", "Part of the corpus changed"),
            Self::Precision => ("precision", "A slight change everywhere (precision)"),
            Self::ModelOrPooling => ("model_or_pooling", "A different model or pooling"),
            Self::FewColumns => ("few_columns", "A few columns moved"),
            Self::NoCommonRows => ("no_common_rows", "No ids in common"),
            Self::RowsRemoved => ("rows_removed", "Rows removed"),
            Self::RowsAdded => ("rows_added", "Rows added"),
            Self::EncoderChanged => ("encoder_changed", "The manifest names another encoder"),
        }
    }
}

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// One kind of change that the evidence shows. Ids are given as text, as in JSON reports.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// What kind it is.
    pub kind: Change,
    /// That kind in words.
    pub title: &'static str,
    /// What was measured, one sentence to an item. Text from the states is quoted and escaped.
    pub evidence: Vec<String>,
    /// How many rows it was seen in.
    pub rows: u64,
    /// The first or the worst of those rows, where they can be told apart.
    pub ids: Vec<String>,
    /// Whose vector each of `ids` holds, if it is another id's.
    pub moves: Vec<Move>,
    /// The coordinates concerned, from 0.
    pub columns: Vec<u32>,
}

/// A row that holds what was another id's vector.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Move {
    /// The row in the candidate.
    pub id: String,
    /// The row of the reference that it matches.
    pub holds: String,
    /// Its distance from that row.
    pub hamming: u32,
    /// Its distance from its own row in the reference.
    pub own_hamming: u32,
}

impl Finding {
    pub(super) fn new(kind: Change, rows: u64, evidence: impl IntoIterator<Item = String>) -> Self {
        Self {
            kind,
            title: kind.words().1,
            evidence: evidence.into_iter().collect(),
            rows,
            ids: Vec::new(),
            moves: Vec::new(),
            columns: Vec::new(),
        }
    }
}

/// The title, then each sentence on an indented line.
impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.title)?;
        self.evidence
            .iter()
            .try_for_each(|sentence| write!(out, "\n  {sentence}"))
    }
}
