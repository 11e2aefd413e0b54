"""Writes captures of a busy tool."""

import random
import struct
from collections.abc import Iterator
from pathlib import Path

from bench.secs.messages import event, items, numbers, raw, text

HOST, TOOL = 0, 1
SEGMENT = 1460


def frame(stream: int, function: int, system: int, body: bytes = b"", stype: int = 0) -> bytes:
    session, wait = (0xFFFF, 0) if stype else (0, function % 2 << 7)
    return (
        struct.pack(">IHBBBBI", len(body) + 10, session, wait | stream, function, 0, stype, system)
        + body
    )


def dialogue(rng: random.Random, values: int) -> Iterator[tuple[int, bytes]]:
    """Selection, five reports of `values` variables, then events, polls and recipes without end."""
    accepted = numbers("B", 0)
    yield HOST, frame(0, 0, 1, stype=1)
    yield TOOL, frame(0, 0, 1, stype=2)
    ids = [numbers("U4", 300 + index) for index in range(values)]
    reports = (items(numbers("U4", 100 + index), items(*ids)) for index in range(5))
    yield HOST, frame(2, 33, 2, items(numbers("U4", 1), items(*reports)))
    yield TOOL, frame(2, 34, 2, accepted)
    events = [event(rng, 5, values) for _ in range(50)]
    for system in range(3, 1 << 32):
        yield TOOL, frame(6, 11, system, rng.choice(events))
        yield HOST, frame(6, 12, system, accepted)
        if system % 10 == 0:
            yield HOST, frame(1, 3, system, items(*ids[:1]))
            yield TOOL, frame(1, 4, system, items(numbers("F4", rng.random())))
        if system % 1000 == 0:
            yield HOST, frame(7, 3, system, items(text("OX-7"), raw("B", rng.randbytes(20_000))))
            yield TOOL, frame(7, 4, system, accepted)


class Connection:
    """Ethernet packets between two addresses reserved for documentation."""

    def __init__(self, host_port: int) -> None:
        self.ports = (host_port, 5000)
        self.next = [0xFFFF_F000, 7000]

    def packet(self, side: int, payload: bytes = b"", flags: int = 0x18) -> bytes:
        addresses = bytes([192, 0, 2, 1 + side, 192, 0, 2, 2 - side])
        ip = struct.pack(">BBHIBBH", 0x45, 0, 40 + len(payload), 0x4000, 64, 6, 0) + addresses
        numbering = (self.next[side] % (1 << 32), self.next[1 - side] % (1 << 32))
        ports = (self.ports[side], self.ports[1 - side])
        tcp = struct.pack(">HHIIBBHI", *ports, *numbering, 0x50, flags, 0xFFFF, 0)
        self.next[side] += len(payload) + bool(flags & 3)
        return bytes(12) + b"\x08\x00" + ip + tcp + payload

    def packets(
        self, frames: Iterator[tuple[int, bytes]], segment: int = SEGMENT
    ) -> Iterator[bytes]:
        yield self.packet(HOST, flags=0x02)
        yield self.packet(TOOL, flags=0x12)
        for side, data in frames:
            for start in range(0, len(data), segment):
                yield self.packet(side, data[start : start + segment])


def write_pcap(path: Path, packets: Iterator[bytes], size: float = float("inf")) -> None:
    with path.open("wb") as file:
        written = file.write(struct.pack("<IHHQII", 0xA1B2C3D4, 2, 4, 0, 262144, 1))
        for index, packet in enumerate(packets):
            seconds, microseconds = divmod(index * 250, 10**6)
            header = struct.pack(
                "<4I", 1_800_000_000 + seconds, microseconds, len(packet), len(packet)
            )
            written += file.write(header + packet)
            if written >= size:
                break


def tshark(path: Path, *options: str) -> list[str]:
    return ["tshark", "-n", "-r", str(path), "-d", "tcp.port==5000,hsms", *options]
