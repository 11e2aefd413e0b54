"""Times tercet.secs beside secsgem."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from items import duration
from messages import messages
from secsgem.secs.variables.dynamic import ANYVALUE

from tercet import secs


def nanoseconds(work: Callable[[], object]) -> float:
    """The best of three batches of at least 20 ms, or one call if that takes over 0.2 s."""
    times = []
    while len(times) < 3 and sum(times) < 2e8:
        count, start = 0, time.perf_counter_ns()
        while time.perf_counter_ns() - start < 2e7:
            for _ in range(count or 1):
                work()
            count += count or 1
        times.append((time.perf_counter_ns() - start) / count)
    return min(times)


def their_decode(body: bytes) -> Any:
    item = ANYVALUE()
    item.decode(body)
    return item


def plain(value: Any) -> Any:
    """One spelling of both sides' values: secsgem gives one byte of B as a number."""
    if isinstance(value, list | np.ndarray):
        return [plain(element) for element in value]
    return value[0] if isinstance(value, bytes) and len(value) == 1 else value


def row(name: str, body: bytes) -> None:
    ours, theirs = secs.decode(body), their_decode(body)
    if plain(secs.decode_value(body)) != plain(theirs.get()) or theirs.encode() != ours.encode():
        raise SystemExit(f"error: the two disagree on {name}")
    cells = []
    for mine, other in [
        (lambda: secs.decode_value(body), lambda: their_decode(body).get()),
        (lambda: secs.decode(body).value, lambda: their_decode(body).get()),
        (ours.encode, theirs.encode),
        (ours.to_sml, theirs.__repr__),
    ]:
        fast = nanoseconds(mine)
        cells.append(f"{duration(fast)}, {nanoseconds(other) / fast:.0f}x")
    print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    print("| message | decode_value | decode, then value | encode | to_sml |")
    print("|---|--:|--:|--:|--:|")
    for name, body in messages().items():
        row(name, body)
