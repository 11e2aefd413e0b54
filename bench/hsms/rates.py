"""Messages a second between two processes on loopback, beside the peers.

usage: rates.py rust PROGRAM [WORKLOAD...]  |  rates.py python [WORKLOAD...]
"""

import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SECONDS = float(os.environ.get("BENCH_SECONDS", 0.5))
ROUNDS = int(os.environ.get("BENCH_ROUNDS", 5))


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
WORKLOADS = {
    "ping": Workload("S1F1, one at a time", *PING, 1),
    "ping-together": Workload("S1F1, both ends on one core", *PING, 1, (0, 0)),
    "ping-apart": Workload("S1F1, each end on its own core", *PING, 1, (0, -1)),
    "event": Workload("S6F11 of 10 values, 64 open", event(10), "S6F12\n<B 0x00>\n.", 64),
    "report": Workload("S6F11 of 100 values, 64 open", event(100), "S6F12\n<B 0x00>\n.", 64),
    "recipe": Workload("S7F3 of 4 MB, one at a time", RECIPE, "S7F4\n<B 0x00>\n.", 1),
}


@dataclass(frozen=True)
class Contender:
    name: str
    program: tuple[str, ...]
    style: str
    cores: str = "2"
    only: tuple[str, ...] = tuple(WORKLOADS)

    def rate(self, folder: Path, workload: Workload) -> float:
        environment = os.environ | {"GOMAXPROCS": self.cores}
        serve = [*workload.prefix(0), *self.program, "serve", self.style, folder / "reply"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, env=environment) as server:
            try:
                assert server.stdout
                port = server.stdout.readline().strip()
                drive = ["drive", self.style, port, folder / "request", str(workload.window)]
                command = [*workload.prefix(1), *self.program, *drive, str(SECONDS)]
                return float(subprocess.check_output(command, env=environment))
            finally:
                server.kill()


def contenders(arguments: list[str]) -> tuple[str, list[Contender]]:
    """The name of the peer to compare with, and everything to time."""
    if arguments.pop(0) == "python":
        ends = (sys.executable, str(Path(__file__).with_name("ends.py")))
        return "secsgem", [
            Contender(style, ends, style) for style in ("secsgem", "blocking", "asyncio")
        ]
    ours, go = (arguments.pop(0),), (os.environ["GO_SECS_LINK"],)
    return "go-secs", [
        Contender("bare TCP", ours, "tcp", only=("ping", "ping-together", "ping-apart", "recipe")),
        Contender("go-secs, 1 thread", go, "go", cores="1"),
        Contender("go-secs, 2 threads", go, "go"),
        Contender("tercet, tokio", ours, "tokio"),
        Contender("tercet, blocking", ours, "blocking"),
        Contender("tercet, GEM host", ours, "gem", only=("event", "report")),
    ]


def main(arguments: list[str]) -> None:
    peer, everyone = contenders(arguments)
    for key in arguments or WORKLOADS:
        workload = WORKLOADS[key]
        rates: dict[Contender, list[float]] = {one: [] for one in everyone if key in one.only}
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "request").write_text(workload.request)
            (folder / "reply").write_text(workload.reply)
            for _ in range(ROUNDS):
                for one, taken in rates.items():
                    taken.append(one.rate(folder, workload))
        medians = {one.name: statistics.median(taken) for one, taken in rates.items()}
        best_peer = max(rate for name, rate in medians.items() if name.startswith(peer))
        print(f"\n{workload.title}")
        for one, taken in rates.items():
            rate = medians[one.name]
            line = f"  {one.name:20}{rate:12,.0f}/s {rate / best_peer:7.2f}x {peer}"
            if "bare TCP" in medians:
                line += f"{rate / medians['bare TCP']:6.0%} of bare TCP"
            print(f"{line}   ({min(taken):,.0f} to {max(taken):,.0f})", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
