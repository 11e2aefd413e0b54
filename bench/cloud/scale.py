"""Memory, time and query cost of the command on a large generated cloud. Linux only.

Usage: scripts/bench scale [POINTS]

The LAS file is generated, piped and never stored. TMPDIR names a folder that does not exist, so
a step that wanted a temporary file would fail.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO

from bench.measure import RELEASE, TERCET

CLOUD = [str(TERCET), "cloud"]
GENERATE = str(RELEASE / "examples/synthetic_las")
CASES = [("scan", 1 << 22), ("scan", 1 << 20), ("shuffled", 1 << 22), ("shuffled", 1 << 20)]
QUERIES = 20
PIPE, QUIET = subprocess.PIPE, subprocess.DEVNULL


def cost(process: subprocess.Popen[bytes], points: int) -> str:
    """Peak memory and processor time, which a slow pipe does not inflate."""
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{process.args!r} failed")
    seconds = usage.ru_utime + usage.ru_stime
    return f"{usage.ru_maxrss / 1024:.0f} MiB, {seconds / points * 1e9:.0f} ns"


def checksum(stream: IO[bytes] | None) -> bytes:
    return subprocess.check_output(["cksum"], stdin=stream)


def bytes_read() -> int:
    """By this process and the children that it has waited for."""
    return int(Path("/proc/self/io").read_text().split()[1])


def query_share(sec: Path, points: int, rng: random.Random) -> float:
    side = points**0.5 * 0.316
    edge = side * 0.001**0.5
    x, y = rng.uniform(0, side - edge), rng.uniform(0, side - edge)
    box, before = f"{x},{y},{x + edge},{y + edge}", bytes_read()
    command = [*CLOUD, "query", str(sec), "--box", box, "-o", f"{sec}.las"]
    subprocess.run(command, stderr=QUIET, check=True)
    return (bytes_read() - before) / sec.stat().st_size


def measure(sec: Path, points: int, order: str, window: int) -> list[str]:
    generate = [GENERATE, str(points), order]
    with subprocess.Popen(generate, stdout=PIPE) as las:
        command = [*CLOUD, "encode", "-", "--window", str(window), "-o", str(sec)]
        encoding = cost(subprocess.Popen(command, stdin=las.stdout, stderr=QUIET), points)
    decoder = subprocess.Popen([*CLOUD, "decode", sec, "-o", "-"], stdout=PIPE, stderr=QUIET)
    decoded = checksum(decoder.stdout)
    decoding = cost(decoder, points)
    with subprocess.Popen(generate, stdout=PIPE) as las:
        if checksum(las.stdout) != decoded:
            sys.exit("the decoded file differs from the generated one")
    rng = random.Random(1)
    shares = [query_share(sec, points, rng) for _ in range(QUERIES)]
    reads = f"{sum(shares) / QUERIES:.2%}, {max(shares):.2%}"
    return [order, f"{window:,}", f"{sec.stat().st_size / 1e6:.0f} MB", encoding, decoding, reads]


def main() -> None:
    points = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000_000
    print("| Input | `--window` | Size | Encode | Decode | A 0.1% query reads (mean, worst) |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TMPDIR"] = f"{folder}/missing"
        for order, window in CASES:
            row = measure(Path(folder, "cloud.sec"), points, order, window)
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
