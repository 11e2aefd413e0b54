//! `tercet secs`, as users call it.
mod codec;
mod live;
mod trace;
