//! `tercet semq`, as users call it.
