//! The packets of a pcap or pcapng file.

use std::io::{self, Read};

use pcap_parser::nom::Err;
use pcap_parser::traits::PcapNGPacketBlock;
use pcap_parser::{Block, Linktype, PcapHeader};

use super::time::SECOND;
use super::{Event, Input, Place, What, invalid};

/// Small enough that the messages of one read are still in the cache when they are written.
const READ_SIZE: usize = 32 << 10;
/// The largest packet or block. Wireshark's own limit for a packet is 256 KiB.
const MAX_BLOCK: usize = 16 << 20;
const MAX_INTERFACES: usize = 1 << 16;
const SECTION: &[u8] = b"\x0A\x0D\x0D\x0A";

pub(super) fn is_magic(bytes: &[u8]) -> bool {
    let magic = bytes.try_into().map_or(0, u32::from_le_bytes);
    // Microseconds, nanoseconds, and the longer records of some old Linux systems.
    let is_pcap = |magic| matches!(magic, 0xA1B2_C3D4 | 0xA1B2_3C4D | 0xA1B2_CD34);
    bytes == SECTION || is_pcap(magic) || is_pcap(magic.swap_bytes())
}

pub(super) struct Packet<'a> {
    pub number: u64,
    /// Nanoseconds since 1970.
    pub time: i64,
    pub link_type: Linktype,
    pub data: &'a [u8],
}

pub(super) struct Capture<'a> {
    input: Input<'a>,
    /// What has been read and is not yet a whole block.
    buffer: Vec<u8>,
    offset: u64,
    file: File,
}

#[derive(Default)]
struct File {
    layout: Option<Layout>,
    packets: u64,
    time: i64,
}

enum Layout {
    Pcap(PcapHeader),
    Pcapng {
        big_endian: bool,
        interfaces: Vec<Interface>,
    },
}

struct Interface {
    link_type: Linktype,
    ticks_per_second: u64,
    offset_seconds: i64,
}

impl<'a> Capture<'a> {
    pub fn new(input: Input<'a>) -> Self {
        Self {
            input,
            buffer: Vec::new(),
            offset: 0,
            file: File::default(),
        }
    }

    /// Gives `each` the packets that one read completes, and says whether more may follow.
    pub fn read(&mut self, mut each: impl FnMut(Packet<'_>)) -> io::Result<bool> {
        let kept = self.buffer.len();
        self.buffer.resize(kept + READ_SIZE, 0);
        let read = self.input.read(&mut self.buffer[kept..]);
        self.buffer.truncate(kept + read.as_ref().unwrap_or(&0));
        match read {
            Ok(0) => return Ok(false),
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
        let mut rest = &self.buffer[..];
        let sound = loop {
            match self.file.block(rest, &mut each) {
                Ok(after) => rest = after,
                Err(Err::Incomplete(pcap_parser::nom::Needed::Size(needed))) => {
                    break rest.len().saturating_add(needed.get()) <= MAX_BLOCK;
                }
                Err(error) => break error.is_incomplete() && rest.len() <= MAX_BLOCK,
            }
        };
        let used = self.buffer.len() - rest.len();
        self.buffer.drain(..used);
        self.offset += used as u64;
        if !sound {
            self.buffer.clear();
            let (offset, packets) = (self.offset, self.file.packets);
            return Err(invalid(format!(
                "byte {offset}: the capture is damaged after packet {packets}"
            )));
        }
        Ok(true)
    }

    /// Says so if the file ended inside a block, as it does when the capturing program is killed.
    pub fn cut_short(&self) -> Option<Event> {
        let cause = format!("the file ends inside the block at byte {}", self.offset);
        let what = What::Malformed {
            header: None,
            cause,
        };
        (!self.buffer.is_empty())
            .then(|| Event::new(None, Place::Packet(self.file.packets + 1), what))
    }
}

impl File {
    /// Takes one header, record or block, and gives the bytes after it.
    fn block<'b>(
        &mut self,
        bytes: &'b [u8],
        each: &mut impl FnMut(Packet<'_>),
    ) -> Result<&'b [u8], Err<()>> {
        let plain = |error: Err<_>| error.map(drop);
        let (rest, link_type, data) = match &mut self.layout {
            None if bytes.starts_with(SECTION) => {
                self.layout = Some(Layout::Pcapng {
                    big_endian: false,
                    interfaces: Vec::new(),
                });
                return Ok(bytes);
            }
            None => {
                let (rest, header) = pcap_parser::parse_pcap_header(bytes).map_err(plain)?;
                self.layout = Some(Layout::Pcap(header));
                return Ok(rest);
            }
            Some(Layout::Pcap(header)) => {
                let (rest, record) = match header {
                    _ if header.is_modified_format() => {
                        pcap_parser::parse_pcap_frame_modified(bytes)
                    }
                    _ if header.is_bigendian() => pcap_parser::parse_pcap_frame_be(bytes),
                    _ => pcap_parser::parse_pcap_frame(bytes),
                }
                .map_err(plain)?;
                let tick = if header.is_nanosecond_precision() {
                    1
                } else {
                    1000
                };
                self.time = i64::from(record.ts_sec) * SECOND + i64::from(record.ts_usec) * tick;
                // The high bits describe a checksum after each packet.
                (rest, Linktype(header.network.0 & 0xFFFF), record.data)
            }
            Some(Layout::Pcapng {
                big_endian,
                interfaces,
            }) => {
                let parse = if *big_endian {
                    pcap_parser::parse_block_be
                } else {
                    pcap_parser::parse_block_le
                };
                let (rest, block) = parse(bytes).map_err(plain)?;
                let interface = |id: u32| interfaces.get(id as usize).ok_or(Err::Error(()));
                match block {
                    Block::EnhancedPacket(packet) => {
                        let interface = interface(packet.if_id)?;
                        self.time = interface.nanoseconds(
                            u64::from(packet.ts_high) << 32 | u64::from(packet.ts_low),
                        );
                        (
                            rest,
                            interface.link_type,
                            &packet.data[..packet.packet_data().len()],
                        )
                    }
                    Block::SimplePacket(packet) => (
                        rest,
                        interface(0)?.link_type,
                        &packet.data[..packet.packet_data().len()],
                    ),
                    Block::SectionHeader(section) => {
                        (*big_endian, *interfaces) = (section.big_endian(), Vec::new());
                        return Ok(rest);
                    }
                    Block::InterfaceDescription(_) if interfaces.len() == MAX_INTERFACES => {
                        return Err(Err::Error(()));
                    }
                    Block::InterfaceDescription(described) => {
                        let (base, power) = (
                            if described.if_tsresol < 0x80 {
                                10_u64
                            } else {
                                2
                            },
                            described.if_tsresol & 0x7F,
                        );
                        let ticks_per_second =
                            base.checked_pow(power.into()).ok_or(Err::Error(()))?;
                        interfaces.push(Interface {
                            link_type: described.linktype,
                            ticks_per_second,
                            offset_seconds: described.if_tsoffset,
                        });
                        return Ok(rest);
                    }
                    _ => return Ok(rest),
                }
            }
        };
        self.packets += 1;
        each(Packet {
            number: self.packets,
            time: self.time,
            link_type,
            data,
        });
        Ok(rest)
    }
}

impl Interface {
    fn nanoseconds(&self, ticks: u64) -> i64 {
        let since_offset =
            i128::from(ticks) * i128::from(SECOND) / i128::from(self.ticks_per_second);
        (since_offset + i128::from(self.offset_seconds) * i128::from(SECOND))
            .clamp(0, i64::MAX.into()) as i64
    }
}
