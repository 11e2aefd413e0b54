"""Holds `tercet secs trace` to tshark's reading of the same captures."""

import itertools
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.secs.captures import Connection, dialogue, tshark, write_pcap

FIELDS = ["stype", "system", "stream", "function", "wbit"]


def theirs(path: Path) -> list[tuple[int, ...]]:
    names = ["frame.number", "tcp.srcport", *(f"hsms.header.{name}" for name in FIELDS)]
    options = ["-o", "tcp.reassemble_out_of_order:TRUE", "-Y", "hsms", "-T", "fields"]
    command = tshark(path, *options, *(f"-e{name}" for name in names))
    frames = []
    for line in subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).splitlines():
        packet, port, stypes, systems, *data = (cell.split(",") for cell in line.split("\t"))
        # Only data messages have a stream, a function and a W bit.
        headers = zip(*data, strict=True)
        for stype, system in zip(stypes, systems, strict=True):
            cells = [*packet, *port, stype, system, *(next(headers) if stype == "0" else ())]
            frames.append(tuple(int({"True": "1", "False": "0"}.get(cell, cell)) for cell in cells))
    return frames


def ours(path: Path) -> list[tuple[int, ...]]:
    frames = []
    for line in subprocess.check_output(["tercet", "secs", "trace", "--json", path]).splitlines():
        event = json.loads(line)
        if event["event"] in ("message", "control"):
            port = int(event["source"].rsplit(":", 1)[1])
            data = (event[key] for key in ("stream", "function", "wait") if key in event)
            frames.append((event["packet"], port, event["stype"], event["system_bytes"], *data))
    return frames


def agree(name: str, path: Path) -> None:
    found, expected = ours(path), theirs(path)
    if found != expected or not expected:
        first = next(
            (pair for pair in itertools.zip_longest(found, expected) if pair[0] != pair[1]), None
        )
        sys.exit(f"error: trace and tshark differ on {name}, first at {first}")
    print(f"trace and tshark agree on {name}: {len(found)} frames")


def main(folder: Path) -> None:
    def packets(port: int, segment: int) -> list[bytes]:
        frames = itertools.islice(dialogue(random.Random(port), 20), 2500)
        return list(Connection(port).packets(frames, segment))

    repeated = [
        copy
        for index, packet in enumerate(packets(40000, 300))
        for copy in [packet] * (1 + (index % 7 == 3))
    ]
    swapped = packets(40000, 300)
    for index in range(9, len(swapped) - 1, 11):
        # tshark reads a reply that overtakes its request as it comes, so each keeps its direction.
        if swapped[index][26:34] == swapped[index + 1][26:34]:
            swapped[index : index + 2] = swapped[index + 1], swapped[index]
    two = itertools.chain.from_iterable(
        zip(packets(40000, 1460), packets(40001, 500), strict=False)
    )
    path = folder / "made.pcap"
    for name, made in [
        ("repeated segments", repeated),
        ("reordered segments", swapped),
        ("two links", two),
    ]:
        write_pcap(path, iter(made))
        agree(name, path)
    for layout in ("pcapng", "nsecpcap"):
        subprocess.run(["editcap", "-F", layout, path, folder / layout], check=True)
        agree(layout, folder / layout)
    agree("the sample", Path("samples/secs/etcher.pcap"))
    public = Path("../shared/secs/interop/secsgem_session.pcap")
    if public.exists():
        agree("a session of secsgem", public)
    else:
        print(f"without {public}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
