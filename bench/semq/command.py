"""`tercet semq` beside `python -m semq`."""

import subprocess
import sys
from collections.abc import Iterator

import numpy as np

import tercet.semq
from bench import measure
from bench.measure import Row

PEER = [sys.executable, "-m", "semq"]
DIM = 384
NULLS = "null-1.semq null-2.semq null-3.semq"
FLOOR = f"floor reference.semq {NULLS} --per-row"
# The peer holds every state in memory, which at ten million rows would be 9 GiB.
MAX_PEER_ROWS = 1_000_000


def gate(candidate: str) -> list[str]:
    """The peer has no gate: it measures a floor and then judges."""
    judge = f"diff reference.semq {candidate} --floor floor.json --per-row"
    return [f"gate reference.semq {candidate} --null {NULLS}", FLOOR, judge]


# Our arguments, and then the peer's if they differ.
JOBS = {
    "show": ["show reference.semq"],
    "diff": ["diff reference.semq clean.semq"],
    "diff --json": ["diff reference.semq clean.semq --json"],
    "floor": [FLOOR],
    "gate that passes": gate("clean.semq"),
    "gate with diagnosis": gate("shifted.semq"),
}


def write_states(count: int, has_text_ids: bool) -> None:
    """Any bytes are valid quant(4) rows. A rebuild moves one unit in a tenth of them."""
    random, config = np.random.default_rng(1), tercet.semq.CodecConfig.quant(DIM, 4)
    ids = [f"doc-{row:020}" for row in range(count)] if has_text_ids else np.arange(count)
    packed = random.integers(0, 2**64, (count, config.bytes_per_vector // 8), "u8").view("u1")

    def save(name: str, values: np.ndarray) -> None:
        tercet.semq.Encoding(ids, values, config).save(f"{name}.semq")

    save("reference", packed)
    save("shifted", np.roll(packed, 1, 0))
    for name in ("null-1", "null-2", "null-3", "clean"):
        moved = random.random(count) < 0.1
        packed[moved, 0] ^= 1
        save(name, packed)
        packed[moved, 0] ^= 1


def rows() -> Iterator[Row]:
    for count, has_text_ids in [(1000, False), (300_000, True), (10**6, False), (10**7, False)]:
        write_states(count, has_text_ids)
        floor = [measure.TERCET, "semq", *FLOOR.split(), "-o", "floor.json"]
        subprocess.run(floor, stderr=subprocess.DEVNULL, check=True)
        shape = f"{count:,} x {DIM} quant(4){', text ids' * has_text_ids}"
        for job, (line, *their_lines) in JOBS.items():
            ours = measure.run([measure.TERCET, "semq", *line.split()])
            limit = measure.reading(*(word for word in line.split() if word.endswith(".semq")))
            peer, theirs = "", None
            if count <= MAX_PEER_ROWS:
                commands = (PEER + each.split() for each in their_lines or [line])
                peer, theirs = "semq", measure.run(*commands)
            yield Row(f"semq {job}", "command", shape, ours, peer, theirs, limit)
