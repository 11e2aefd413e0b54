"""The Rust library beside go-secs."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import measure
from bench.measure import Cost, Row
from bench.secs.messages import STANDARD, messages

FEATURES = {
    "view": "SECS-II view",
    "cursor": "SECS-II cursor",
    "owned": "SECS-II decode",
    "encode": "SECS-II encode",
    "parse": "SML parse",
    "print": "SML print",
}


def go_secs(operation: str) -> tuple[Cost, int]:
    seconds, checksum = subprocess.check_output(
        [os.environ["GO_SECS_PEER"], operation, "item"]
    ).split()
    return Cost(float(seconds)), int(checksum)


def rows() -> Iterator[Row]:
    for name, body in messages().items():
        Path("item").write_bytes(body)
        rust = measure.rust("secs", "item")
        for operation, feature in FEATURES.items():
            (ours, our_sum), (theirs, their_sum) = rust[operation], go_secs(operation)
            # The two printers lay their text out differently.
            if our_sum != their_sum and operation != "print":
                sys.exit(f"error: {operation} of {name} gives {our_sum}, and go-secs {their_sum}")
            limit = rust["copy of the text" if feature.startswith("SML") else "copy of the bytes"]
            group = "five standard messages" if name in STANDARD else ""
            yield Row(feature, "Rust", name, ours, "go-secs", theirs, limit, group=group)
