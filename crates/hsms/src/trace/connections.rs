//! From packets to frames: every TCP connection of a capture is followed, whatever its ports.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::net::{IpAddr, SocketAddr};

use etherparse::{EtherType, LaxNetSlice, LaxSlicedPacket, TcpSlice, TransportSlice};
use pcap_parser::Linktype;

use super::capture::Packet;
use super::conversation::Conversation;
use super::framing::{Found, Framer};
use super::tcp::{Piece, Reassembly, Seen, Sink};
use super::{Event, Link, Place, Time, What};

/// Beyond this many connections, half are forgotten: first those that are closed or not HSMS.
const MAX_CONNECTIONS: usize = 1 << 15;
/// Beyond this many bytes of unfinished frames and waiting segments, the largest are given up.
const MAX_BUFFERED: usize = 256 << 20;

/// A connection's two ends, the lesser first.
type Key = (SocketAddr, SocketAddr);

#[derive(Default)]
pub(super) struct Connections {
    table: HashMap<Key, Connection>,
    /// When connections with waiting segments need another look.
    alarms: BinaryHeap<Reverse<(i64, Key)>>,
    bytes_since_audit: usize,
    unknown_link_type: Option<Linktype>,
}

struct Connection {
    reassembly: Reassembly,
    frames: Frames,
    /// The sequence number of the SYN that opened it.
    opening: Option<u32>,
    /// Where each side's FIN lies.
    ends: [Option<u32>; 2],
    /// A closed connection stays in the table, so that repeats of its segments are known as such.
    closed: bool,
    alarm: Option<i64>,
    last: Seen,
}

struct Frames {
    /// Its number is 0 until HSMS is found.
    link: Link,
    framers: [Framer; 2],
}

/// `Err` for a link layer that is not known here.
fn slice<'a>(link_type: Linktype, data: &'a [u8]) -> Result<Option<LaxSlicedPacket<'a>>, Linktype> {
    let cooked = |type_at: usize, size: usize| {
        let ether_type = EtherType(u16::from_be_bytes(*data.get(type_at..)?.first_chunk()?));
        Some(LaxSlicedPacket::from_ether_type(
            ether_type,
            data.get(size..)?,
        ))
    };
    Ok(match link_type {
        Linktype::ETHERNET => LaxSlicedPacket::from_ethernet(data).ok(),
        Linktype::NULL | Linktype::LOOP => data
            .get(4..)
            .and_then(|ip| LaxSlicedPacket::from_ip(ip).ok()),
        Linktype::RAW | Linktype::IPV4 | Linktype::IPV6 | Linktype(12) => {
            LaxSlicedPacket::from_ip(data).ok()
        }
        Linktype::LINUX_SLL => cooked(14, 16),
        Linktype::LINUX_SLL2 => cooked(0, 20),
        _ => return Err(link_type),
    })
}

/// The TCP payload of an Ethernet packet, such as one whose bytes were copied from Wireshark.
pub fn tcp_payload(packet: &[u8]) -> Option<&[u8]> {
    match LaxSlicedPacket::from_ethernet(packet).ok()?.transport? {
        TransportSlice::Tcp(tcp) => Some(tcp.payload()),
        _ => None,
    }
}

impl Connections {
    pub fn packet(&mut self, packet: &Packet<'_>, talk: &mut Conversation<'_>) {
        match slice(packet.link_type, packet.data) {
            Ok(Some(LaxSlicedPacket {
                net: Some(net),
                transport: Some(TransportSlice::Tcp(tcp)),
                ..
            })) => {
                let (from, to): (IpAddr, IpAddr) = match net {
                    LaxNetSlice::Ipv4(ip) => (
                        ip.header().source_addr().into(),
                        ip.header().destination_addr().into(),
                    ),
                    LaxNetSlice::Ipv6(ip) => (
                        ip.header().source_addr().into(),
                        ip.header().destination_addr().into(),
                    ),
                    LaxNetSlice::Arp(_) => return,
                };
                let seen = Seen {
                    packet: packet.number,
                    time: packet.time,
                };
                self.segment(
                    (from, tcp.source_port()).into(),
                    (to, tcp.destination_port()).into(),
                    &tcp,
                    seen,
                    talk,
                );
            }
            Ok(_) => {}
            Err(link_type) => self.unknown_link_type = Some(link_type),
        }
        while let Some(&Reverse((time, key))) =
            self.alarms.peek().filter(|first| first.0.0 <= packet.time)
        {
            self.alarms.pop();
            if let Some(connection) = self
                .table
                .get_mut(&key)
                .filter(|known| known.alarm == Some(time))
            {
                connection.alarm = None;
                connection
                    .reassembly
                    .release(packet.time, &mut connection.frames.sink(talk));
                self.alarms
                    .extend(connection.settle(talk).map(|time| Reverse((time, key))));
            }
        }
        self.bytes_since_audit += packet.data.len();
        if self.bytes_since_audit > MAX_BUFFERED / 8 || self.table.len() > MAX_CONNECTIONS {
            self.audit(talk);
        }
    }

    fn segment(
        &mut self,
        from: SocketAddr,
        to: SocketAddr,
        tcp: &TcpSlice<'_>,
        seen: Seen,
        talk: &mut Conversation<'_>,
    ) {
        let key = (from.min(to), from.max(to));
        let opening = (tcp.syn() && !tcp.ack()).then(|| tcp.sequence_number());
        let from_client = if tcp.syn() {
            !tcp.ack()
        } else {
            from.port() > to.port()
        };
        let fresh = || {
            if from_client {
                Connection::new(from, to, opening)
            } else {
                Connection::new(to, from, opening)
            }
        };
        let connection = self.table.entry(key).or_insert_with(fresh);
        if opening.is_some() && connection.opening != opening {
            // Frames may have come after a reset, so a closed connection has an end too.
            match connection.closed {
                true => connection.finish(talk),
                false => connection.close(talk),
            }
            *connection = fresh();
        }
        connection.last = seen;
        let side = usize::from(from != connection.frames.link.client);
        if tcp.rst() {
            return connection.close(talk);
        }
        let sequence = tcp.sequence_number().wrapping_add(tcp.syn().into());
        if tcp.syn() {
            connection.reassembly.synchronize(side, sequence);
        }
        if tcp.fin() {
            connection.ends[side] = Some(sequence.wrapping_add(tcp.payload().len() as u32));
        }
        let acknowledges = tcp.ack().then(|| tcp.acknowledgment_number());
        connection.reassembly.segment(
            side,
            seen,
            sequence,
            acknowledges,
            tcp.payload(),
            &mut connection.frames.sink(talk),
        );
        self.alarms
            .extend(connection.settle(talk).map(|time| Reverse((time, key))));
    }

    /// Keeps memory within its limits.
    fn audit(&mut self, talk: &mut Conversation<'_>) {
        self.bytes_since_audit = 0;
        if self.table.len() > MAX_CONNECTIONS {
            for key in self
                .sorted_by(|known| (known.frames.link.number > 0 && !known.closed, known.last))
                .into_iter()
                .take(MAX_CONNECTIONS / 2)
            {
                self.forget(key, talk);
            }
        }
        let mut buffered: usize = self.table.values().map(Connection::buffered).sum();
        if buffered > MAX_BUFFERED {
            for key in self.sorted_by(|known| (Reverse(known.buffered()), known.last)) {
                if let Some(known) = self
                    .table
                    .get_mut(&key)
                    .filter(|_| buffered > MAX_BUFFERED / 2)
                {
                    buffered -= known.buffered();
                    known.flush(talk);
                }
            }
        }
        self.alarms = self
            .table
            .iter()
            .filter_map(|(&key, known)| Some(Reverse((known.alarm?, key))))
            .collect();
    }

    fn sorted_by<T: Ord>(&self, rank: impl Fn(&Connection) -> T) -> Vec<Key> {
        let mut ranked: Vec<_> = self
            .table
            .iter()
            .map(|(&key, known)| (rank(known), key))
            .collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, key)| key).collect()
    }

    fn forget(&mut self, key: Key, talk: &mut Conversation<'_>) {
        if let Some(mut connection) = self.table.remove(&key) {
            connection.finish(talk);
        }
    }

    /// Ends every connection. If no HSMS was found and packets were unreadable, says so.
    pub fn finish(mut self, talk: &mut Conversation<'_>) -> Option<String> {
        for key in self.sorted_by(|known| known.last) {
            self.forget(key, talk);
        }
        let link_type = self.unknown_link_type.filter(|_| talk.links_found() == 0)?;
        Some(format!(
            "link type {} is not read: capture on Ethernet, loopback or `any`",
            link_type.0
        ))
    }
}

impl Connection {
    fn new(client: SocketAddr, server: SocketAddr, opening: Option<u32>) -> Self {
        let frames = Frames {
            link: Link {
                number: 0,
                client,
                server,
            },
            framers: Default::default(),
        };
        Self {
            reassembly: Reassembly::default(),
            frames,
            opening,
            ends: [None; 2],
            closed: false,
            alarm: None,
            last: Seen::default(),
        }
    }

    fn buffered(&self) -> usize {
        self.reassembly.held_bytes()
            + self
                .frames
                .framers
                .iter()
                .map(Framer::buffered)
                .sum::<usize>()
    }

    /// Closes if both sides have ended, and gives the time of a new alarm if one is needed.
    fn settle(&mut self, talk: &mut Conversation<'_>) -> Option<i64> {
        if self.reassembly.held_bytes() > 0 {
            let deadline = self
                .reassembly
                .deadline()
                .filter(|&time| self.alarm.is_none_or(|set| time < set))?;
            return Some(*self.alarm.insert(deadline));
        }
        if (0..2)
            .all(|side| self.ends[side].is_some_and(|end| self.reassembly.has_reached(side, end)))
        {
            self.close(talk);
        }
        None
    }

    fn flush(&mut self, talk: &mut Conversation<'_>) {
        self.reassembly.finish(&mut self.frames.sink(talk));
        for side in 0..2 {
            self.frames.sink(talk)(side, self.last, Piece::Missing(0));
        }
        for side in 0..2 {
            let lost = self.frames.framers[side].take_lost();
            if lost > 0 && self.frames.link.number > 0 {
                talk.push(event(
                    self.frames.link,
                    Some(side),
                    self.last,
                    What::Lost(lost),
                ));
            }
        }
    }

    fn finish(&mut self, talk: &mut Conversation<'_>) {
        self.flush(talk);
        if self.frames.link.number > 0 {
            talk.end_link(self.frames.link.number);
        }
    }

    fn close(&mut self, talk: &mut Conversation<'_>) {
        if !std::mem::replace(&mut self.closed, true) {
            self.finish(talk);
            if self.frames.link.number > 0 {
                talk.push(event(self.frames.link, None, self.last, What::Closed));
            }
        }
    }
}

fn event(link: Link, side: Option<usize>, seen: Seen, what: What) -> Event {
    Event {
        link: Some(link),
        side,
        ..Event::new(Some(Time::Utc(seen.time)), Place::Packet(seen.packet), what)
    }
}

impl Frames {
    fn sink(&mut self, talk: &mut Conversation<'_>) -> impl Sink {
        |side: usize, seen: Seen, piece: Piece<'_>| {
            let (link, known) = (&mut self.link, &mut self.framers[side]);
            let carries_hsms = link.number > 0;
            let mut each = |found: Found<'_>| {
                if link.number == 0 {
                    link.number = talk.new_link();
                    talk.push(event(*link, None, seen, What::Opened));
                }
                let what = match found {
                    Found::Lost(count) => What::Lost(count),
                    Found::Frame(frame) if !frame.header.is_data() => What::Control(frame.header),
                    Found::Frame(frame) => match frame.message() {
                        Ok(message) => What::Message {
                            header: frame.header,
                            message,
                            labels: Default::default(),
                        },
                        Err(error) => What::Malformed {
                            header: Some(frame.header),
                            cause: format!("body {error}"),
                        },
                    },
                };
                talk.push(event(*link, Some(side), seen, what));
            };
            match piece {
                Piece::Bytes(bytes) => known.push(bytes, carries_hsms, &mut each),
                Piece::Missing(count) => known.interrupt(count, carries_hsms, &mut each),
            }
        }
    }
}
