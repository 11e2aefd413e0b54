//! Bytes that wait for the socket.

use std::collections::VecDeque;

use bytes::{Buf, Bytes};
use tercet_secs::{Error, Header, Item};

/// What the buffer keeps of its memory once the link has been quiet for a while. Giving it back
/// after every long frame would halve their rate.
const KEPT_CAPACITY: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Output {
    /// These go first: the bodies of large leaves, which are not copied, and what lies before each.
    pieces: VecDeque<Bytes>,
    piece_bytes: usize,
    buffer: Vec<u8>,
    /// How much of `buffer` has been written.
    written: usize,
}

impl Output {
    pub fn len(&self) -> usize {
        self.piece_bytes + self.buffer.len() - self.written
    }

    pub fn front(&self) -> &[u8] {
        self.pieces
            .front()
            .map_or(&self.buffer[self.written..], |piece| piece)
    }

    /// Drops `count` bytes of the front.
    pub fn advance(&mut self, count: usize) {
        let count = count.min(self.front().len());
        if let Some(piece) = self.pieces.front_mut() {
            piece.advance(count);
            self.piece_bytes -= count;
            self.pieces.pop_front_if(|piece| piece.is_empty());
            return;
        }
        self.written += count;
        // What has been written is dropped once it outweighs what must move to take its place.
        if self.written >= self.buffer.len() - self.written {
            self.buffer.drain(..std::mem::take(&mut self.written));
        }
    }

    /// Appends a frame whose `body` takes `size` bytes.
    pub fn push(&mut self, header: Header, body: Option<&Item>, size: usize) -> Result<(), Error> {
        header.encode_into(size, &mut self.buffer)?;
        let Some(body) = body else { return Ok(()) };
        body.encode_sharing(&mut self.buffer, |buffer, large| {
            let before = Bytes::copy_from_slice(&buffer[std::mem::take(&mut self.written)..]);
            buffer.clear();
            self.piece_bytes += before.len() + large.len();
            self.pieces.extend([before, large.clone()]);
        })
    }

    pub fn is_oversized(&self) -> bool {
        self.buffer.is_empty() && self.buffer.capacity() > KEPT_CAPACITY
    }

    pub fn trim(&mut self) {
        self.buffer.shrink_to_fit();
    }
}
