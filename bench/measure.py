"""What every suite reports, and how a Python call or a command is measured. Linux only."""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parents[1]
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "release"
TERCET = RELEASE / "tercet"
SAMPLES, SAMPLE_SECONDS, BUDGET_SECONDS = 5, 0.005, 1.0

Command = Sequence[str | Path]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    peak_bytes: int = 0

    def speedup_over(self, peer: "Cost") -> float:
        return peer.seconds / self.seconds


@dataclass(frozen=True)
class Row:
    feature: str
    interface: str
    input: str
    ours: Cost
    peer: str = ""
    theirs: Cost | None = None
    limit: Cost | None = None
    """The work that no implementation avoids."""
    size: float | None = None
    """Our output's length as a fraction of the peer's."""
    avx2: float | None = None
    """The ratio with our kernels held to AVX2."""
    two_threads: float | None = None
    """The ratio on two threads, for a Rust row."""
    group: str = ""
    """Rows of one feature, interface, peer and group are also given as a geometric mean."""

    @property
    def ratio(self) -> float | None:
        return self.ours.speedup_over(self.theirs) if self.theirs else None


def has_time(samples: list[float]) -> bool:
    """The first sample is not counted: a virtual machine can take seconds to back fresh memory."""
    return len(samples) < SAMPLES and sum(samples[1:]) < BUDGET_SECONDS


def peak_bytes() -> int:
    words = Path("/proc/self/status").read_text().split()
    return 1024 * int(words[words.index("VmHWM:") + 1])


def call(work: Callable[[], object]) -> Cost:
    """The best of two to five samples. A quick call is repeated to fill a sample."""
    # Otherwise the call would reuse freed memory unseen.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    resident, timer, calls = peak_bytes(), timeit.Timer(work), 1
    samples = [timer.timeit(calls)]
    peak = peak_bytes() - resident
    while samples[0] < SAMPLE_SECONDS:
        calls *= 2
        samples = [timer.timeit(calls)]
    while has_time(samples):
        samples.append(timer.timeit(calls))
    return Cost(min(samples) / calls, max(peak, 0))


def one_copy(size: int) -> Cost:
    source, target = np.ones((2, size), np.uint8)
    return call(lambda: np.copyto(target, source))


def run(*commands: Command, stdin: str | Path = os.devnull) -> Cost:
    """The wall time of `commands` one after another, output discarded, and the largest peak."""

    def once(*prefix: str) -> None:
        for command in commands:
            with open(stdin, "rb") as given:
                ran = subprocess.run(
                    [*prefix, *command],
                    stdin=given,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                )
            # Status 1 is a verdict, unless Python says otherwise.
            if ran.returncode not in (0, 1) or b"Traceback" in ran.stderr:
                sys.exit(f"error: {command} failed: {ran.stderr.decode()}")

    # A child's own peak starts from ours, so a small program in between reads it.
    with tempfile.NamedTemporaryFile("r") as peaks:
        watched = ["time", "-q", "-a", "-f", "%M", "-o", peaks.name]
        samples = [timeit.timeit(lambda: once(*watched), number=1)]
        peak = 1024 * max(map(int, peaks.read().split()))
    while has_time(samples):
        samples.append(timeit.timeit(once, number=1))
    return Cost(min(samples), peak)


def reading(*paths: str | Path) -> Cost:
    """The limit of a command: starting a process that reads these files."""
    return run(["cat", *paths])


def rust(timer: str, *arguments: object) -> Any:
    """What one of the Rust timers prints, with each cost as a `Cost`."""
    printed = subprocess.check_output([RELEASE / f"tercet-bench-{timer}", *map(str, arguments)])
    return json.loads(printed, object_hook=lambda it: Cost(**it) if "seconds" in it else it)
