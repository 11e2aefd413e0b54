//! JSON on one line, with the separators that SEMQ's own command prints.

use std::io::{self, Write};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::files::{self, Output};

struct Spaced;

impl Formatter for Spaced {
    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        if first { Ok(()) } else { out.write_all(b", ") }
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.begin_array_value(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}

/// Streams `value` to standard output. A closed pipe is ignored, so that a verdict outlives it.
pub fn print(value: &impl Serialize) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(128 << 10, Output::standard());
    let written = value.serialize(&mut Serializer::with_formatter(&mut out, Spaced));
    match written
        .map_err(io::Error::from)
        .and_then(|()| writeln!(out))
        .and_then(|()| out.flush())
    {
        Err(_) if files::reader_has_left() => Ok(()),
        written => written.context("standard output"),
    }
}
