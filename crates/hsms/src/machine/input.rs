//! Cutting the received bytes into frames.

use std::time::Instant;

use tercet_secs::{Frame, Header};

use super::{Fault, HIGH_WATER, Machine, State};
use crate::Direction;
use crate::error::error;

/// A frame up to this many times the limit is discarded and reported. A longer one means that the
/// bytes are not frames at all.
const DISCARDED_UP_TO: usize = 4;

impl<T> Machine<T> {
    /// Takes bytes from the socket, cut anywhere.
    pub fn receive(&mut self, mut bytes: &[u8], now: Instant) {
        if !bytes.is_empty() {
            self.note_life(now);
        }
        // Only the frame that straddles two reads is copied.
        while !self.partial.is_empty() && !bytes.is_empty() {
            let mut partial = std::mem::take(&mut self.partial);
            let wanted = match prefix(&partial) {
                Some((length, Some(_))) => length + 4,
                _ => Frame::PREFIX,
            };
            let (more, rest) = bytes.split_at(bytes.len().min(wanted - partial.len()));
            partial.extend_from_slice(more);
            bytes = rest;
            if self.take_frames(&partial).is_empty() {
                partial.clear();
            }
            self.partial = partial;
        }
        let rest = self.take_frames(bytes);
        self.partial.extend_from_slice(rest);

        // Senders wait at the high-water mark, so only our automatic answers can pile up so far.
        let unsent = self.output().len();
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

    /// Lets `read` append the body of a long frame to the machine's own buffer, which saves a copy.
    /// It may append as many bytes as it is told. Gives `None` if no long frame is arriving.
    pub(crate) fn receive_in_place<R>(
        &mut self,
        now: Instant,
        read: impl FnOnce(&mut Vec<u8>, usize) -> R,
    ) -> Option<R> {
        const WORTHWHILE: usize = 64 << 10;
        let (length, _) = prefix(&self.partial).filter(|(_, header)| header.is_some())?;
        let held = self.partial.len();
        // The last byte takes the usual way. Memory follows what has come, not what is claimed.
        let wanted = (length + 4 - held - 1).min(held.max(WORTHWHILE));
        if wanted < WORTHWHILE {
            return None;
        }
        self.partial.reserve(wanted);
        let result = read(&mut self.partial, wanted);
        if self.partial.len() > held {
            self.note_life(now);
        }
        Some(result)
    }

    pub(super) fn mid_frame(&self) -> bool {
        self.skip > 0 || !self.partial.is_empty()
    }

    /// Handles the whole frames that start `bytes`, and gives the start of the next.
    fn take_frames<'a>(&mut self, mut bytes: &'a [u8]) -> &'a [u8] {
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
                self.on_data(frame);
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
