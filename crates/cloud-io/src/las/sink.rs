//! Writes point records as LAS or LAZ.

use std::io::{Seek, Write};

use tercet_cloud::{Batch, Blob, Error, Result};

use super::TAIL;
use super::compress::Compressor;
use super::header::{COPC_INFO, Header, at, field};
use super::source::EVLR_HEAD;
use super::totals::Totals;
use crate::output::Destination;
use crate::stream::Sink;

#[derive(Clone, Copy, Debug)]
pub(super) struct Options {
    pub compressed: bool,
    pub threads: usize,
    /// Whether the header still describes the points, and so is kept as it is.
    pub intact: bool,
}

pub(super) struct LasSink<'a, 'o> {
    output: &'a mut Destination<'o>,
    header: Header,
    /// For a header that must be computed.
    totals: Option<Totals>,
    compressor: Option<Compressor>,
    count: u64,
    /// The header's pointers into the tail, as offsets within it.
    pointers: Vec<(usize, u64)>,
    /// Where the LAZ chunk table starts, and then the tail, once the points are over.
    ends: Option<(u64, u64)>,
    tail: TailWalk,
    scratch: Vec<u8>,
}

impl<'a, 'o> LasSink<'a, 'o> {
    pub fn start(
        output: &'a mut Destination<'o>,
        mut header: Header,
        options: Options,
    ) -> Result<Self> {
        let in_tail =
            |(field, target): (usize, u64)| Some((field, target.checked_sub(header.points_end())?));
        let pointers: Vec<_> = header
            .tail_pointers()
            .into_iter()
            .filter_map(in_tail)
            .collect();
        let first_evlr = pointers
            .iter()
            .find(|(field, _)| *field == at::EVLR_START)
            .map(|&(_, offset)| offset);
        if !options.intact {
            header.remove_vlrs(COPC_INFO);
        }
        let compressor = options
            .compressed
            .then(|| Compressor::new(&mut header, options.threads))
            .transpose()?;
        if options.compressed || !options.intact {
            output.make_seekable()?;
        }
        output.write_all(header.bytes())?;
        if options.compressed {
            // The chunk table's offset comes here.
            output.write_all(&[0; 8])?;
        }
        Ok(Self {
            output,
            header,
            totals: (!options.intact).then_some(Totals::NONE),
            compressor,
            count: 0,
            pointers,
            ends: None,
            tail: TailWalk {
                next_evlr: first_evlr.unwrap_or(u64::MAX),
                ..TailWalk::default()
            },
            scratch: Vec::new(),
        })
    }

    fn end_points(&mut self) -> Result<(u64, u64)> {
        let ends = match (self.ends, &mut self.compressor) {
            (Some(ends), _) => ends,
            (None, None) => (
                0,
                self.header.bytes().len() as u64 + self.count * self.header.record_size() as u64,
            ),
            (None, Some(compressor)) => {
                compressor.flush(self.output)?;
                let table_start = self.output.stream_position()?;
                compressor.write_table(self.output)?;
                (table_start, self.output.stream_position()?)
            }
        };
        Ok(*self.ends.insert(ends))
    }
}

impl Sink for LasSink<'_, '_> {
    fn write(&mut self, points: Batch) -> Result<()> {
        let records = points.to_records(&mut self.scratch);
        if self.ends.is_some() && !records.is_empty() {
            return Err(Error::invalid(format!("points come after {TAIL}")));
        }
        self.count += (records.len() / self.header.record_size()) as u64;
        if let Some(totals) = &mut self.totals {
            totals.add(records, &self.header);
        }
        match &mut self.compressor {
            Some(compressor) => compressor.write(records, self.output),
            None => Ok(self.output.write_all(records)?),
        }
    }

    fn write_blob(&mut self, blob: &Blob) -> Result<bool> {
        if blob.name == TAIL {
            self.end_points()?;
            self.tail.pass(&blob.bytes);
            self.output.write_all(&blob.bytes)?;
        }
        Ok(blob.name == TAIL)
    }

    fn end_frame(&mut self) -> Result<()> {
        Ok(self.output.flush()?)
    }

    fn prefers_records(&self) -> bool {
        true
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<String>> {
        let (table_start, tail_start) = self.end_points()?;
        let (header, count) = (&mut self.header, self.count);
        match &self.totals {
            Some(totals) => totals.store(header)?,
            None if count != header.point_count() => {
                let counted = header.point_count();
                return Err(Error::corrupt(format!(
                    "the cloud has {count} points, but its LAS header, marked intact, counts {counted}"
                )));
            }
            None if self.compressor.is_none() => return Ok(Vec::new()),
            None => {}
        }
        // A salvage or a caller may have given only part of the tail, or none.
        for &(field, offset) in &self.pointers {
            header.set(
                field,
                if offset < self.tail.len {
                    tail_start + offset
                } else {
                    0
                },
            );
        }
        if header.evlr_count() > self.tail.whole_evlrs {
            header.set(at::EVLR_COUNT, self.tail.whole_evlrs);
        }
        self.output.rewind()?;
        self.output.write_all(header.bytes())?;
        if self.compressor.is_some() {
            self.output.write_all(&table_start.to_le_bytes())?;
        }
        Ok(Vec::new())
    }
}

/// Counts the whole EVLRs in a tail as its pieces pass.
#[derive(Default)]
struct TailWalk {
    len: u64,
    whole_evlrs: u32,
    next_evlr: u64,
    /// As much of the next EVLR's head as has passed.
    head: Vec<u8>,
}

impl TailWalk {
    fn pass(&mut self, piece: &[u8]) {
        let start = self.len;
        self.len += piece.len() as u64;
        loop {
            let unread = self
                .next_evlr
                .saturating_add(self.head.len() as u64)
                .clamp(start, self.len)
                - start;
            self.head.extend(
                piece[unread as usize..]
                    .iter()
                    .take(EVLR_HEAD - self.head.len()),
            );
            if self.head.len() < EVLR_HEAD {
                return;
            }
            let end = (self.next_evlr + EVLR_HEAD as u64).saturating_add(field(&self.head, 20));
            if end > self.len {
                return;
            }
            (self.next_evlr, self.whole_evlrs) = (end, self.whole_evlrs.saturating_add(1));
            self.head.clear();
        }
    }
}
