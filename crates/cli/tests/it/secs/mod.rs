//! `tercet secs`, as users call it.
