"""`tercet semq` beside `python -m semq`: wall time and peak memory, with the files cached."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tercet.semq

TERCET = [str(Path(__file__).parents[2] / "target/release/tercet"), "semq"]
PEER = [sys.executable, "-m", "semq"]
DIM = 384
PEER_ENCODE = f"""
import numpy as np, semq
vectors = np.load("vectors.npy")
ids = np.arange(len(vectors), dtype=np.uint64)
semq.Codec.quant({DIM}, 4).encode(vectors, ids=ids).save("out.semq")
"""
NULLS = "null-1.semq null-2.semq null-3.semq"
# The arguments, and for a gate the candidate that the peer judges with `floor` and then `diff`.
JOBS = {
    "show": ("show reference.semq", None),
    "diff": ("diff reference.semq clean.semq", None),
    "diff --json": ("diff reference.semq clean.semq --json", None),
    "floor": (f"floor reference.semq {NULLS} --per-row", None),
    "gate, clean": (f"gate reference.semq clean.semq --null {NULLS}", "clean.semq"),
    "gate, shifted": (f"gate reference.semq shifted.semq --null {NULLS}", "shifted.semq"),
}


def measure(*commands: list[str]) -> tuple[float, float]:
    """The seconds that the commands take one after another, and the largest peak in MiB."""
    start, peak = time.perf_counter(), 0.0
    for index, command in enumerate(commands):
        with open(f"output-{index}", "wb") as out:
            timed = ["time", "-q", "-f", "%M", "-o", "peak", *command]
            ran = subprocess.run(timed, stdout=out, stderr=subprocess.PIPE, check=False)
        if ran.returncode > 1:
            sys.exit(ran.stderr.decode())
        peak = max(peak, int(Path("peak").read_text()) / 1024)
    return time.perf_counter() - start, peak


def write_states(rows: int, text_ids: bool) -> None:
    """Any bytes are valid quant(4) rows. A rebuild moves one unit in a tenth of them."""
    random, config = np.random.default_rng(1), tercet.semq.CodecConfig.quant(DIM, 4)
    ids = [f"doc-{row:020}" for row in range(rows)] if text_ids else np.arange(rows)
    packed = random.integers(0, 2**64, (rows, config.bytes_per_vector // 8), "u8").view("u1")

    def save(name: str, values: np.ndarray) -> None:
        with open(f"{name}.semq", "wb") as out:
            tercet.semq.Encoding(ids, values, config).save(out)

    save("reference", packed)
    save("shifted", np.roll(packed, 1, 0))
    for name in ("null-1", "null-2", "null-3", "clean"):
        moved = random.random(rows) < 0.1
        packed[moved, 0] ^= 1
        save(name, packed)
        packed[moved, 0] ^= 1


def write_vectors(rows: int) -> None:
    block = np.random.default_rng(2).standard_normal((min(rows, 10_000), DIM), np.float32)
    block /= np.linalg.norm(block, axis=1, keepdims=True)
    np.save("vectors.npy", np.resize(block, (rows, DIM)))


def report(name: str, ours: list[str], theirs: list[list[str]]) -> None:
    seconds, peak = min(measure(ours) for _ in range(2 if theirs else 1))
    line = f"{name:16}{seconds:8.3f} s{peak:7.0f} MiB"
    if theirs:
        their_seconds, their_peak = min(measure(*theirs) for _ in range(2))
        line += f"{their_seconds:10.3f} s{their_peak:7.0f} MiB{their_seconds / seconds:8.1f}x"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--text-ids", action="store_true")
    parser.add_argument("--alone", action="store_true", help="only states, and without the peer")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_states(options.rows, options.text_ids)
        print(f"\n{options.rows:,} x {DIM}, quant(4)\n{'':16}{'tercet':>21}{'semq':>23}")
        for name, (line, candidate) in JOBS.items():
            lines = [line]
            if candidate:
                lines = [
                    JOBS["floor"][0],
                    f"diff reference.semq {candidate} --floor output-0 --per-row",
                ]
            theirs = [] if options.alone else [PEER + each.split() for each in lines]
            report(name, TERCET + line.split(), theirs)
        if not options.alone:
            write_vectors(options.rows)
            ours = [*TERCET, "encode", "vectors.npy", "-o", "out.semq"]
            report("encode .npy", ours, [[sys.executable, "-c", PEER_ENCODE]])


if __name__ == "__main__":
    main()
