//! Writing captures packet by packet, and reading traces back.

use tercet_hsms::trace::{Event, Trace, What, Writer};
use tercet_secs::sml::Style;
use tercet_secs::{Catalog, Header, Message, SessionType};

pub const HOST: usize = 0;
pub const TOOL: usize = 1;
pub const SYN: u8 = 0x02;
pub const ACK: u8 = 0x10;
pub const FIN: u8 = 0x11;

/// Makes IPv4 packets. The host's numbers wrap around soon after the start.
pub struct Tcp {
    pub ports: [u16; 2],
    pub next: [u32; 2],
}

impl Tcp {
    pub fn new(host_port: u16) -> Self {
        Self {
            ports: [host_port, 61234],
            next: [u32::MAX - 40, 7000],
        }
    }

    pub fn packet(&mut self, side: usize, flags: u8, payload: &[u8]) -> Vec<u8> {
        let (from, to) = (1 + side as u8, 2 - side as u8);
        let mut packet = vec![
            0x45, 0, 0, 0, 0, 0, 0x40, 0, 64, 6, 0, 0, 192, 0, 2, from, 192, 0, 2, to,
        ];
        packet[2..4].copy_from_slice(&(40 + payload.len() as u16).to_be_bytes());
        packet.extend(
            [self.ports[side], self.ports[1 - side]]
                .map(u16::to_be_bytes)
                .concat(),
        );
        packet.extend(
            [self.next[side], self.next[1 - side]]
                .map(u32::to_be_bytes)
                .concat(),
        );
        packet.extend([0x50, flags, 0xFF, 0xFF, 0, 0, 0, 0]);
        packet.extend(payload);
        self.next[side] =
            self.next[side].wrapping_add(payload.len() as u32 + u32::from(flags & 3 != 0));
        packet
    }

    pub fn open(&mut self) -> Vec<Vec<u8>> {
        vec![
            self.packet(HOST, SYN, &[]),
            self.packet(TOOL, SYN | ACK, &[]),
        ]
    }

    /// A packet for each line: `H` or `E`, the system bytes, and SML.
    pub fn talk(&mut self, script: &str) -> Vec<Vec<u8>> {
        let line = |line: &str| {
            let [side, system_bytes, sml] = line.trim().splitn(3, ' ').collect::<Vec<_>>()[..]
            else {
                panic!("{line}")
            };
            let message = Message {
                system_bytes: system_bytes.parse().unwrap(),
                ..sml.parse().unwrap()
            };
            self.packet(usize::from(side == "E"), ACK, &frame(&message))
        };
        script.trim().lines().map(line).collect()
    }
}

pub fn frame(message: &Message) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.encode_frame_into(0, &mut bytes).unwrap();
    bytes
}

pub fn control(kind: SessionType) -> Vec<u8> {
    let mut bytes = Vec::new();
    Header::control(kind, 1).encode_into(0, &mut bytes).unwrap();
    bytes
}

/// One packet each millisecond.
pub fn pcap_of(link_type: u32, packets: &[Vec<u8>]) -> Vec<u8> {
    let mut file = [0xA1B2_C3D4, 0x0002_0004, 0, 0, 65535, link_type]
        .map(u32::to_be_bytes)
        .concat();
    for (index, packet) in (0..).zip(packets) {
        let length = packet.len() as u32;
        file.extend(
            [
                1_800_000_000 + index / 1000,
                index % 1000 * 1000,
                length,
                length,
            ]
            .map(u32::to_be_bytes)
            .concat(),
        );
        file.extend(packet);
    }
    file
}

pub fn pcap(packets: &[Vec<u8>]) -> Vec<u8> {
    pcap_of(101, packets)
}

/// The same times, counted in nanoseconds.
pub fn pcapng(packets: &[Vec<u8>]) -> Vec<u8> {
    let words = |words: &[u32]| {
        words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<_>>()
    };
    let block = |kind: u32, mut body: Vec<u8>| {
        body.resize(body.len().next_multiple_of(4), 0);
        let length = body.len() as u32 + 12;
        [words(&[kind, length]), body, words(&[length])].concat()
    };
    let mut file = block(0x0A0D_0D0A, words(&[0x1A2B_3C4D, 1, u32::MAX, u32::MAX]));
    file.extend(block(1, words(&[101, 0, 0x0001_0009, 9, 0])));
    for (index, packet) in (0..).zip(packets) {
        let (time, length) = (
            1_800_000_000_000_000_000_u64 + index * 1_000_000,
            packet.len() as u32,
        );
        file.extend(block(
            6,
            [
                words(&[0, (time >> 32) as u32, time as u32, length, length]),
                packet.clone(),
            ]
            .concat(),
        ));
    }
    file
}

pub fn events(file: &[u8]) -> Vec<Event> {
    Trace::new(file, Catalog::standard())
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

pub fn sml(file: &[u8]) -> String {
    let mut writer = Writer::new(
        Catalog::standard(),
        Style {
            one_line: true,
            encoding: None,
        },
    );
    let mut text = Vec::new();
    events(file)
        .iter()
        .for_each(|event| writer.sml(event, &mut text));
    String::from_utf8(text).unwrap()
}

/// Each event in a few words, with the place of the request that it answers.
pub fn outline(file: &[u8]) -> Vec<String> {
    let line = |event: &Event| {
        let answers = event
            .answers
            .map(|answer| format!(" for {}", answer.place.parts().1))
            .unwrap_or_default();
        match (&event.what, event.header()) {
            (What::Message { .. } | What::Control(_), Some(header)) => {
                format!("{} {header}{answers}", event.direction())
            }
            (What::Lost(count), _) => format!("lost {count}"),
            (what, Some(header)) => format!("{} {header}", what.name()),
            (what, None) => what.name().to_owned(),
        }
    };
    events(file).iter().map(line).collect()
}

pub fn messages(file: &[u8]) -> Vec<Message> {
    let message = |event: Event| match event.what {
        What::Message { message, .. } => Some(message),
        _ => None,
    };
    events(file).into_iter().filter_map(message).collect()
}
