//! `tercet cloud`, as users call it.
