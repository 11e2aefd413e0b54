//! Cutting the received bytes into frames.

use std::time::Instant;

use tercet_secs::{Bytes, Frame, Header, LARGE};

use super::{Fault, HIGH_WATER, Machine, State};
use crate::Direction;
use crate::error::error;

/// A frame up to this many times the limit is discarded and reported. A longer one means that the
/// bytes are not frames at all.
const DISCARDED_UP_TO: usize = 4;

/// From this size a frame is read straight into its own buffer.
const IN_PLACE: usize = 64 << 10;

/// The room that is reserved on a frame's word, so that its bytes never move. It takes no memory
/// until they come. Beyond this, the room doubles as it fills.
const TRUSTED: usize = 32 << 20;

impl<T> Machine<T> {
    /// Takes bytes from the socket, cut anywhere.
    pub fn receive(&mut self, mut bytes: &[u8], now: Instant) {
        if !bytes.is_empty() {
            self.note_life(now);
        }
        // Only the frame that straddles two reads is copied.
        while !self.partial.is_empty() && !bytes.is_empty() {
            let (more, rest) = bytes.split_at(bytes.len().min(self.make_room()));
            self.partial.extend_from_slice(more);
            self.take_partial();
            bytes = rest;
        }
        let rest = self.take_frames(bytes, None);
        self.partial.extend_from_slice(rest);

        // Senders wait at the high-water mark, so only our automatic answers can pile up so far.
        let unsent = self.output.len();
        let longest = match self.state {
            State::NotSelected => 0,
            _ => self.config.max_frame,
        };
        if unsent > longest.saturating_add(2 * HIGH_WATER) {
            self.abandon(error!(
                Limit,
                "the peer keeps sending but does not read: {unsent} bytes wait for it"
            ));
        }
    }

    /// Lets `read` append to a long frame in the machine's own buffer, which saves a copy. It may
    /// append as many bytes as it is told. Gives `None` if no long frame is arriving.
    pub(crate) fn receive_in_place<R>(
        &mut self,
        now: Instant,
        read: impl FnOnce(&mut Vec<u8>, usize) -> R,
    ) -> Option<R> {
        if self.partial_size() < IN_PLACE {
            return None;
        }
        let (held, room) = (self.partial.len(), self.make_room());
        let result = read(&mut self.partial, room);
        if self.partial.len() > held {
            self.note_life(now);
            self.take_partial();
        }
        Some(result)
    }

    /// The length at which `partial` is worth another look: that of a prefix, then of its frame.
    fn partial_size(&self) -> usize {
        match prefix(&self.partial) {
            Some((length, Some(_))) => length.saturating_add(Frame::PREFIX - Header::SIZE),
            _ => Frame::PREFIX,
        }
    }

    /// Reserves room for bytes that `partial` lacks, and gives how many.
    fn make_room(&mut self) -> usize {
        let held = self.partial.len();
        let trusted = (held + 1).next_power_of_two().max(TRUSTED);
        let room = self.partial_size().min(trusted) - held;
        self.partial.reserve_exact(room);
        room
    }

    fn take_partial(&mut self) {
        if self.partial.len() < self.partial_size() && self.partial.len() > Frame::PREFIX {
            return;
        }
        let mut partial = std::mem::take(&mut self.partial);
        if partial.len() >= LARGE {
            let frame = Bytes::from(partial);
            self.take_frames(&frame, Some(&frame));
            return;
        }
        if self.take_frames(&partial, None).is_empty() {
            partial.clear();
        }
        self.partial = partial;
    }

    pub(super) fn mid_frame(&self) -> bool {
        self.skip > 0 || !self.partial.is_empty()
    }

    /// Handles the whole frames that start `bytes`, and gives the start of the next. A message may
    /// keep part of `owner`, which holds the bytes.
    fn take_frames<'a>(&mut self, mut bytes: &'a [u8], owner: Option<&Bytes>) -> &'a [u8] {
        while self.state != State::Closed {
            let skipped = self.skip.min(bytes.len());
            self.skip -= skipped;
            bytes = &bytes[skipped..];

            let Some((length, header)) = prefix(bytes) else {
                return bytes;
            };
            let limit = self.config.max_frame;
            if length < Header::SIZE || length / DISCARDED_UP_TO > limit {
                self.close_on_length(length, bytes);
                break;
            }
            let Some(header) = header else { return bytes };
            bytes = if !header.is_data() || self.state != State::Selected {
                self.skip = length - Header::SIZE;
                self.tap(Direction::Received, Frame { header, body: &[] });
                self.on_control(header);
                &bytes[Frame::PREFIX..]
            } else if length > limit {
                self.skip = length - Header::SIZE;
                let error = error!(
                    Limit,
                    "the peer's {header} has {length} bytes; the frame limit is {limit}"
                );
                self.on_unreadable(header, Fault::TooLong, error);
                &bytes[Frame::PREFIX..]
            } else if let Ok(Some(frame)) = Frame::decode(bytes, limit) {
                self.tap(Direction::Received, frame);
                self.on_data(frame, owner);
                &bytes[frame.encoded_len()..]
            } else {
                return bytes;
            };
        }
        &[]
    }

    fn close_on_length(&mut self, length: usize, bytes: &[u8]) {
        let limit = self.config.max_frame;
        let start = bytes[..bytes.len().min(Frame::PREFIX)].escape_ascii();
        let cause = if self.heard_frame {
            "an earlier frame may have had a wrong length"
        } else {
            "the peer may not speak HSMS"
        };
        self.close(error!(
            Protocol,
            "frame length {length} is outside 10 to {limit}, in the bytes \"{start}\": {cause}"
        ));
    }
}

/// The length that starts `bytes`, and the header if it has come too.
fn prefix(bytes: &[u8]) -> Option<(usize, Option<Header>)> {
    let (length, rest) = bytes.split_first_chunk()?;
    let header = rest.first_chunk().copied().map(Header::from_bytes);
    Some((u32::from_be_bytes(*length) as usize, header))
}
