"""`tercet secs` beside a go-secs program and tshark."""

import os
import random
from collections.abc import Iterator
from pathlib import Path

from bench import measure
from bench.measure import Row
from bench.secs.captures import Connection, dialogue, tshark, write_pcap
from bench.secs.messages import messages
from tercet import secs

SECS = [measure.TERCET, "secs"]
# Our options and tshark's: its HSMS tree, JSON, and its summary lines.
TRACE_FORMS = {
    "trace": ([], ["-O", "hsms"]),
    "trace --json": (["--json"], ["-T", "ek", "-J", "hsms"]),
    "trace --brief": (["--brief"], []),
}
# tshark would take many minutes over a larger capture.
MAX_TSHARK_MEGABYTES = 10


def conversions() -> Iterator[Row]:
    bodies, peer = messages(), os.environ["GO_SECS_PEER"]
    for name, count in [
        ("100 values", 1),
        ("S1F2", 200_000),
        ("100 values", 10_000),
        ("1M values", 1),
    ]:
        Path("items.hex").write_text(f"{bodies[name].hex()}\n" * count)
        Path("items.sml").write_text(f"S6F11 W\n{secs.decode(bodies[name]).to_sml()}\n.\n" * count)
        title = f"{count:,} x {name}"
        for verb, path, mode in [
            ("decode", "items.hex", "print"),
            ("encode", "items.sml", "parse"),
        ]:
            ours = measure.run([*SECS, verb, "--hex", path])
            theirs, limit = measure.run([peer, mode], stdin=path), measure.reading(path)
            yield Row(f"secs {verb} --hex", "command", title, ours, "go-secs", theirs, limit)


def traces() -> Iterator[Row]:
    path = Path("busy.pcap")
    for values, megabytes in [(1, 10), (20, 10), (20, 1000)]:
        packets = Connection(40000).packets(dialogue(random.Random(1), values))
        write_pcap(path, packets, megabytes * 1e6)
        title, limit = f"{megabytes:,} MB, {5 * values} values an event", measure.reading(path)
        for form, (options, their_options) in TRACE_FORMS.items():
            ours, peer, theirs = measure.run([*SECS, "trace", path, *options]), "", None
            if megabytes <= MAX_TSHARK_MEGABYTES:
                peer, theirs = "tshark", measure.run(tshark(path, *their_options))
            yield Row(f"secs {form}", "command", title, ours, peer, theirs, limit)


def rows() -> Iterator[Row]:
    yield from conversions()
    yield from traces()
