//! Small pieces of the sentences in reports.

use crate::{Id, IdKind};

/// `1 row`, `2 rows`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b and 3 more`, for the first items of `total`.
pub(crate) fn list(items: impl Iterator<Item = String>, total: u64) -> String {
    let items: Vec<_> = items.collect();
    match total.saturating_sub(items.len() as u64) {
        0 => items.join(", "),
        more => format!("{} and {more} more", items.join(", ")),
    }
}

/// An id that is already text, as [`Id::quoted`] shows it.
pub(crate) fn quote(kind: IdKind, id: &str) -> String {
    match kind {
        IdKind::U64 => id.into(),
        IdKind::Utf8 => Id::Utf8(id).quoted(),
    }
}
