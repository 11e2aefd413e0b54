"""The time that a request adds, between two processes on loopback, beside go-secs and secsgem."""

import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.measure import RELEASE, Cost, Row

SECONDS, ROUNDS = 0.3, 3


@dataclass(frozen=True)
class Workload:
    title: str
    request: str
    reply: str
    window: int
    pinned: tuple[int, int] | None = None
    """The cores of the two ends. Where the scheduler puts them decides most of a round trip."""

    def prefix(self, end: int) -> list[str]:
        cores = sorted(os.sched_getaffinity(0))
        return ["taskset", "-c", str(cores[self.pinned[end]])] if self.pinned else []


def event(count: int) -> str:
    kinds = ["<U4 {}>", "<F4 {}.5>", '<A "LOT{}">', "<I2 -{}>"]
    values = "\n".join(kinds[n % 4].format(n) for n in range(count))
    return f"S6F11 W\n<L <U4 1> <U4 50> <L <L <U4 7> <L {values}>>>>\n."


PING = "S1F1 W\n.", 'S1F2\n<L <A "ETCH-9"> <A "1.4">>\n.'
RECIPE = f'S7F3 W\n<L <A "R"> <A "{"x" * 4_000_000}">>\n.'
ACCEPTED = "S6F12\n<B 0x00>\n."
WORKLOADS = [
    Workload("S1F1, both ends on one core", *PING, 1, (0, 0)),
    Workload("S1F1, each end on its own core", *PING, 1, (0, -1)),
    Workload("S1F1, placed by the scheduler", *PING, 1),
    Workload("S6F11 of 10 values, 64 open", event(10), ACCEPTED, 64),
    Workload("S6F11 of 100 values, 64 open", event(100), ACCEPTED, 64),
    Workload("S7F3 of 4 MB", RECIPE, "S7F4\n<B 0x00>\n.", 1),
]
RUST = (str(RELEASE / "tercet-bench-hsms"),)
PYTHON = (sys.executable, str(Path(__file__).with_name("ends.py")))


@dataclass(frozen=True)
class Ends:
    program: tuple[str, ...]
    style: str
    go_threads: int = 1

    def cost(self, workload: Workload) -> Cost:
        """The time between replies, and the peak memory of the end that asks."""
        environment = os.environ | {"GOMAXPROCS": str(self.go_threads)}
        serve = [*workload.prefix(0), *self.program, "serve", self.style, "reply"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, env=environment) as server:
            try:
                assert server.stdout
                port = server.stdout.readline().strip()
                drive = ["drive", self.style, port, "request", str(workload.window), str(SECONDS)]
                watched = ["time", "-f", "%M", "-o", "peak", *workload.prefix(1), *self.program]
                rate = float(subprocess.check_output(watched + drive, env=environment))
            finally:
                server.kill()
        return Cost(1 / rate, 1024 * int(Path("peak").read_text()))


def medians(workload: Workload, everyone: dict[str, Ends]) -> dict[str, Cost]:
    """They take turns. The best round would only show where the scheduler once put them."""
    Path("request").write_text(workload.request)
    Path("reply").write_text(workload.reply)
    rounds = [[ends.cost(workload) for ends in everyone.values()] for _ in range(ROUNDS)]
    return dict(zip(everyone, map(statistics.median_low, zip(*rounds, strict=True)), strict=True))


def rows_of(workload: Workload) -> Iterator[Row]:
    go = (os.environ["GO_SECS_LINK"],)
    ours = {"Rust, tokio": Ends(RUST, "tokio"), "Rust, blocking": Ends(RUST, "blocking")}
    ours |= {"Python": Ends(PYTHON, "blocking"), "Python, asyncio": Ends(PYTHON, "asyncio")}
    others = {"go 1": Ends(go, "go", 1), "go 2": Ends(go, "go", 2)}
    others["secsgem"] = Ends(PYTHON, "secsgem")
    if workload.window == 1:
        others["bare TCP"] = Ends(RUST, "tcp")
    else:
        ours["Rust, GEM host"] = Ends(RUST, "gem")
    costs = medians(workload, ours | others)
    costs["go-secs"] = min(costs["go 1"], costs["go 2"])
    for interface in ours:
        peer = "go-secs" if interface.startswith("Rust") else "secsgem"
        compared = costs[interface], peer, costs[peer], costs.get("bare TCP")
        yield Row("HSMS request", interface, workload.title, *compared)


def rows() -> Iterator[Row]:
    for workload in WORKLOADS:
        yield from rows_of(workload)
