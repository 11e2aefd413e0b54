//! `tercet cloud`.

mod verbs;
