//! The reader that goes from front to back.

use std::io::Read;

use super::scan::{Scanned, Scanner};
use super::target::Discard;
use super::window::WindowDecoder;
use super::{Decode, Event, ReadOptions, Target};
use crate::{Error, Profile, Result, Schema, Summary};

/// Reads a file or a stream from front to back, holding one window of it at a time.
///
/// Every byte is checked, and the input must end where the cloud does. The reader never asks
/// for a byte beyond the frame that it is reading, so it suits a live socket. If the input is
/// cut or damaged, the points of the whole chunks before that place come first, then the error.
pub struct Reader<R> {
    scanner: Scanner<R>,
    decoder: WindowDecoder,
    state: State,
}

enum State {
    Reading,
    /// The error is yet to be reported.
    Failing(Error),
    Failed,
    Ended,
}

impl<R: Read> Reader<R> {
    /// Reads the header and the schema.
    pub fn new(input: R, options: &ReadOptions) -> Result<Self> {
        let scanner = Scanner::new(input, false)?;
        let decoder = WindowDecoder::new(scanner.profile.clone(), options)?;
        Ok(Self {
            scanner,
            decoder,
            state: State::Reading,
        })
    }

    /// The number of points that the header announces; a stream's does not. It is checked only
    /// at the end, so it suits a progress bar but not an allocation.
    pub fn announced_points(&self) -> Option<u64> {
        self.scanner.header.points()
    }

    /// Decodes all of `input`, checks everything that the file says about itself, and returns
    /// its totals. `progress` is told how many points each step covered, and may fail to cancel.
    pub fn verify(
        input: R,
        threads: usize,
        mut progress: impl FnMut(usize) -> Result<()>,
    ) -> Result<Summary> {
        let mut reader = Self::new(
            input,
            &ReadOptions {
                threads,
                ..ReadOptions::default()
            },
        )?;
        reader.decoder.check_extents();
        while let Some(event) = reader.read(&mut Discard)? {
            progress(if let Event::Points(count) = event {
                count
            } else {
                0
            })?;
        }
        Ok(reader.scanner.tally.summary)
    }

    fn step(&mut self, target: &mut dyn Target) -> Result<(Option<Event>, State)> {
        let mut chunks = Vec::new();
        let state = loop {
            match self.scanner.next() {
                Ok(Scanned::Points(chunk)) => {
                    let ends_window = chunk.ends_window();
                    if self.decoder.may_match_chunk(&chunk) {
                        chunks.push(*chunk);
                    }
                    if ends_window {
                        break State::Reading;
                    }
                }
                Ok(Scanned::Blob(blob)) if blob.by_row && self.decoder.is_filtered() => {}
                Ok(Scanned::Blob(blob)) => return Ok((Some(Event::Blob(blob)), State::Reading)),
                Ok(Scanned::FrameEnd) => return Ok((Some(Event::FrameEnd), State::Reading)),
                Ok(Scanned::End) => return Ok((None, State::Ended)),
                Err(error) if chunks.is_empty() => return Err(error),
                Err(error) => break State::Failing(error),
            }
        };
        Ok((
            Some(Event::Points(self.decoder.decode(&chunks, target)?)),
            state,
        ))
    }
}

impl<R: Read> Decode for Reader<R> {
    fn profile(&self) -> &Profile {
        self.decoder.profile()
    }

    fn schema(&self) -> &Schema {
        self.decoder.schema()
    }

    fn read(&mut self, target: &mut dyn Target) -> Result<Option<Event>> {
        let event;
        (event, self.state) = match std::mem::replace(&mut self.state, State::Failed) {
            State::Reading => self.step(target)?,
            State::Failing(error) => return Err(error),
            State::Failed => return Err(Error::invalid("the reader failed earlier")),
            State::Ended => (None, State::Ended),
        };
        Ok(event)
    }
}
