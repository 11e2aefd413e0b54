//! The two byte streams of a TCP connection, put back in order.
//!
//! A segment waits while bytes before it are missing. It also waits while it acknowledges bytes of
//! the other direction that have not been seen, so that a reply never comes before its request.

use std::collections::BTreeMap;

use super::time::SECOND;

/// How long bytes may be missing before they count as lost: those that the peer has acknowledged,
/// which only the capture missed, and others, which the sender will repeat.
const ACKNOWLEDGED_PATIENCE: i64 = SECOND;
const PATIENCE: i64 = 60 * SECOND;
/// How long a connection that was joined midway waits for earlier segments that were overtaken.
const SETTLING: i64 = SECOND / 50;
/// The most that one connection holds back. Each segment counts `OVERHEAD` more than its length.
const MAX_HELD: usize = 16 << 20;
const OVERHEAD: usize = 128;

/// The packet in which something was seen.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seen {
    pub packet: u64,
    pub time: i64,
}

/// What comes out of a stream, in order.
pub(super) enum Piece<'a> {
    Bytes(&'a [u8]),
    Missing(u64),
}

struct Held {
    seen: Seen,
    acknowledges: Option<u32>,
    bytes: Vec<u8>,
}

#[derive(Default)]
struct Stream {
    /// The sequence number of the next byte, continued past 32 bits.
    next: Option<i64>,
    /// Whether `next` is only the first number seen, and earlier bytes may yet come.
    settling: bool,
    acknowledged: Option<u32>,
    held: BTreeMap<i64, Held>,
    /// The latest packet that has contributed.
    seen: Seen,
}

impl Stream {
    /// How far `number` lies after the next byte.
    fn ahead(&self, number: u32) -> i64 {
        self.next.map_or(0, |next| {
            number.wrapping_sub(next as u32).cast_signed().into()
        })
    }

    /// Whether `acknowledges` covers bytes that are yet to come out. A FIN takes one number, and a
    /// number far ahead is not believed.
    fn owes(&self, acknowledges: Option<u32>) -> bool {
        let first = 2 - i64::from(!self.held.is_empty());
        acknowledges.is_some_and(|number| (first..MAX_HELD as i64).contains(&self.ahead(number)))
    }

    fn has_gap(&self) -> bool {
        self.held
            .first_key_value()
            .is_some_and(|(&start, _)| Some(start) > self.next)
    }
}

#[derive(Default)]
pub(super) struct Reassembly {
    streams: [Stream; 2],
    held_bytes: usize,
}

pub(super) trait Sink: FnMut(usize, Seen, Piece<'_>) {}
impl<F: FnMut(usize, Seen, Piece<'_>)> Sink for F {}

impl Reassembly {
    /// Notes the number of `side`'s first byte, unless its stream has begun.
    pub fn synchronize(&mut self, side: usize, first: u32) {
        self.streams[side].next.get_or_insert(first.into());
    }

    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    /// Whether `side`'s stream has come out as far as `number`.
    pub fn has_reached(&self, side: usize, number: u32) -> bool {
        self.streams[side].ahead(number) <= 0
    }

    pub fn segment(
        &mut self,
        side: usize,
        seen: Seen,
        sequence: u32,
        acknowledges: Option<u32>,
        bytes: &[u8],
        sink: &mut impl Sink,
    ) {
        let other = &mut self.streams[1 - side];
        other.acknowledged = acknowledges.or(other.acknowledged);
        let early = other.owes(acknowledges) || other.settling;
        if bytes.is_empty() {
            return;
        }
        let stream = &mut self.streams[side];
        stream.settling |= stream.next.is_none();
        let ahead = stream.ahead(sequence);
        let start = *stream.next.get_or_insert(sequence.into()) + ahead;
        if !stream.settling && ahead + bytes.len() as i64 <= 0 {
            return;
        }
        if ahead <= 0 && !early && !stream.settling && self.held_bytes == 0 {
            return self.deliver(side, start, seen, bytes, sink);
        }
        if stream
            .held
            .get(&start)
            .is_none_or(|known| known.bytes.len() < bytes.len())
        {
            let replaced = stream.held.insert(
                start,
                Held {
                    seen,
                    acknowledges,
                    bytes: bytes.to_vec(),
                },
            );
            self.held_bytes += bytes.len() + OVERHEAD;
            self.held_bytes -= replaced.map_or(0, |old| old.bytes.len() + OVERHEAD);
        }
        self.release(seen.time, sink);
    }

    /// When the earliest wait ends.
    pub fn deadline(&self) -> Option<i64> {
        self.first_waiting().map(|(deadline, _)| deadline)
    }

    fn first_waiting(&self) -> Option<(i64, usize)> {
        let settling = self.is_settling();
        let waits = self
            .streams
            .iter()
            .enumerate()
            .filter_map(|(side, stream)| {
                let (_, head) = stream.held.first_key_value()?;
                let patience = match stream.has_gap() {
                    _ if settling => SETTLING,
                    true if !stream.owes(stream.acknowledged) => PATIENCE,
                    _ => ACKNOWLEDGED_PATIENCE,
                };
                Some((
                    head.seen.time.saturating_add(patience),
                    head.seen.packet,
                    side,
                ))
            });
        waits.min().map(|(deadline, _, side)| (deadline, side))
    }

    fn is_settling(&self) -> bool {
        self.streams.iter().any(|stream| stream.settling)
    }

    /// Lets out every segment that need not wait beyond `now`.
    pub fn release(&mut self, now: i64, sink: &mut impl Sink) {
        while let Some((deadline, waiting)) = self.first_waiting() {
            let impatient = deadline <= now || self.held_bytes > MAX_HELD;
            if self.is_settling() {
                if !impatient {
                    return;
                }
                for stream in self.streams.iter_mut().filter(|stream| stream.settling) {
                    (stream.next, stream.settling) = (stream.held.keys().next().copied(), false);
                }
                continue;
            }
            let head = |side: usize| self.streams[side].held.values().next();
            let in_turn = |side: usize| {
                head(side).is_some_and(|head| !self.streams[1 - side].owes(head.acknowledges))
            };
            let ready = (0..2).filter(|&side| in_turn(side) && !self.streams[side].has_gap());
            let side = match ready.min_by_key(|&side| head(side).map(|head| head.seen)) {
                Some(side) => side,
                None if !impatient => return,
                None if !in_turn(waiting) && in_turn(1 - waiting) => 1 - waiting,
                None => waiting,
            };
            if let Some((start, held)) = self.streams[side].held.pop_first() {
                self.held_bytes -= held.bytes.len() + OVERHEAD;
                self.deliver(side, start, held.seen, &held.bytes, sink);
            }
        }
    }

    fn deliver(&mut self, side: usize, start: i64, seen: Seen, bytes: &[u8], sink: &mut impl Sink) {
        let stream = &mut self.streams[side];
        let next = stream.next.unwrap_or(start);
        let Some(fresh) = bytes
            .get((next - start).max(0) as usize..)
            .filter(|fresh| !fresh.is_empty())
        else {
            return;
        };
        stream.seen = stream.seen.max(seen);
        stream.next = Some(start + bytes.len() as i64);
        if start > next {
            sink(side, stream.seen, Piece::Missing((start - next) as u64));
        }
        sink(side, stream.seen, Piece::Bytes(fresh));
    }

    /// Lets everything out, and reports bytes at the end that were acknowledged and never seen.
    pub fn finish(&mut self, sink: &mut impl Sink) {
        self.release(i64::MAX, sink);
        for (side, stream) in self.streams.iter_mut().enumerate() {
            if let Some(number) = stream
                .acknowledged
                .take()
                .filter(|&number| stream.owes(Some(number)))
            {
                sink(
                    side,
                    stream.seen,
                    Piece::Missing(stream.ahead(number) as u64),
                );
            }
        }
    }
}
