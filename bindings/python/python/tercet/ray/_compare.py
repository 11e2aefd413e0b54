"""Diffs and gates on state files, a range of ids to a task."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import ray

from tercet._native import semq as native
from tercet.ray._tasks import StrPath, run_all
from tercet.semq import GateResult

# About a second of work a task, which dwarfs Ray's cost of starting one.
SHARE_BYTES = 1 << 30


@dataclass(frozen=True)
class DiffReport:
    """What differs between two states. The counts are whole; the lists have the first ids."""

    n_added: int
    n_removed: int
    n_changed: int
    n_unchanged: int
    added: list[int | str]
    removed: list[int | str]
    changed: list[tuple[int | str, int]]
    """Ids with their hamming distances."""
    manifest_changes: dict[str, tuple[str | None, str | None]]


def diff(
    reference: StrPath, candidate: StrPath, *, limit: int = 1000, shares: int | None = None
) -> DiffReport:
    """Verify and compare two `.semq` files, in `shares` ranges of ids (by default, one a GiB)."""
    before, after = _verified([reference, candidate])
    [compared] = _compare(before, [after], shares, (limit, 0), None)
    counts, lists, manifest_changes = native.join_shares(before, compared, limit)
    return DiffReport(*counts, *lists, manifest_changes)


def gate(
    reference: StrPath,
    candidate: StrPath,
    nulls: Iterable[StrPath],
    *,
    confidence: float | None = 0.99,
    expect: Iterable[int] | Iterable[str] | None = None,
    min_nulls: int = 3,
    limit: int = 20,
    shares: int | None = None,
) -> GateResult:
    """`tercet.semq.gate` on `.semq` files, with the same result.

    The files are verified side by side and compared in `shares` ranges of ids. Only a failure's
    diagnosis reads the reference and the candidate on the calling machine.
    """
    nulls = list(nulls)
    native.check_nulls(reference, nulls, min_nulls)
    skip = None if expect is None else list(expect)
    before, after, *rebuilds = _verified([reference, candidate, *nulls])
    noise = _compare(before, rebuilds, shares, (0, 0), skip)
    judge = native.ClusterGate(before, noise, confidence, skip, limit)
    [compared] = _compare(before, [after], shares, (limit, judge.row_limit()), skip)
    return GateResult(*judge.conclude(str(before[0]), compared))


def _verified(states: list[StrPath]) -> list[tuple[Path, bytes]]:
    paths = [Path(state).absolute() for state in states]
    found = run_all(native.verify_file, [(path,) for path in paths])
    return [(path, state_id) for path, (state_id, _) in zip(paths, found, strict=True)]


def _compare(
    reference: tuple[Path, bytes],
    others: list[tuple[Path, bytes]],
    shares: int | None,
    listing: tuple[int, int],
    skip: list[object] | None,
) -> list[tuple[tuple[Path, bytes], list[str]]]:
    """Each of `others` with the shares of its comparison. `listing` is `(limit, above)`."""
    count = shares or math.ceil(reference[0].stat().st_size / SHARE_BYTES)
    shared_skip = ray.put(skip)
    calls = [
        ((reference, other), (index, count), listing, shared_skip)
        for other in others
        for index in range(count)
    ]
    reports = iter(run_all(native.compare_share, calls))
    return [(other, list(itertools.islice(reports, count))) for other in others]
