"""`tercet.secs` beside secsgem."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from secsgem.secs.variables.dynamic import ANYVALUE

from bench import measure
from bench.measure import Row
from bench.secs.messages import messages
from tercet import secs

# secsgem takes minutes over these: it copies what is left of the message for each item.
TOO_SLOW = ["1M values"]


def their_decode(body: bytes) -> Any:
    item = ANYVALUE()
    item.decode(body)
    return item


def plain(value: Any) -> Any:
    """One spelling of both sides' values: secsgem gives one byte of B as a number."""
    if isinstance(value, list | np.ndarray):
        return [plain(element) for element in value]
    return value[0] if isinstance(value, bytes) and len(value) == 1 else value


def rows_of(name: str, body: bytes) -> Iterator[Row]:
    ours, limit = secs.decode(body), measure.one_copy(len(body))
    calls = {
        "SECS-II to values": lambda: secs.decode_value(body),
        "SECS-II encode": ours.encode,
        "SML print": ours.to_sml,
    }
    if name in TOO_SLOW:
        for feature, call in calls.items():
            yield Row(feature, "Python", name, measure.call(call), limit=limit)
        return
    theirs = their_decode(body)
    if plain(secs.decode_value(body)) != plain(theirs.get()) or theirs.encode() != ours.encode():
        sys.exit(f"error: secsgem disagrees on {name}")
    their_calls = [lambda: their_decode(body).get(), theirs.encode, theirs.__repr__]
    for (feature, call), their_call in zip(calls.items(), their_calls, strict=True):
        costs = measure.call(call), "secsgem", measure.call(their_call)
        yield Row(feature, "Python", name, *costs, limit)


def rows() -> Iterator[Row]:
    for name, body in messages().items():
        yield from rows_of(name, body)
