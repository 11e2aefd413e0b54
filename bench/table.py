"""Rows as Markdown, the smallest lead first."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import geometric_mean

from bench.measure import Cost, Row

RESULTS = """\
| Ratio | Feature | Through | Input | Time | MiB | Peer | Its MiB | Over limit | AVX2 | 2 threads | Size |
|--:|---|---|---|--:|--:|---|--:|--:|--:|--:|--:|"""  # noqa: E501
MEANS = """\
| Feature | Through | Inputs | Peer | Ratio | Worst | AVX2 | 2 threads | Size | Largest |
|---|---|---|---|--:|--:|--:|--:|--:|--:|"""


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.{2 if value < 2 else 1 if value < 20 else 0}f}"


def duration(seconds: float) -> str:
    units = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)]
    unit, size = next((each for each in units if seconds >= 0.9995 * each[1]), units[-1])
    return f"{seconds / size:.3g} {unit}"


def mebibytes(cost: Cost | None) -> str:
    return f"{cost.peak_bytes / 2**20:,.0f}" if cost and cost.peak_bytes >= 2**20 else ""


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def result(row: Row) -> str:
    over_limit = row.ours.seconds / row.limit.seconds if row.limit else None
    return line(
        *(figure(row.ratio), row.feature, row.interface, row.input),
        *(duration(row.ours.seconds), mebibytes(row.ours), row.peer, mebibytes(row.theirs)),
        *map(figure, (over_limit, row.avx2, row.two_threads, row.size)),
    )


def present(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def means(rows: list[Row]) -> Iterator[str]:
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        if row.group:
            groups[row.feature, row.interface, row.group, row.peer].append(row)
    for key, members in groups.items():
        ratios, avx2, two_threads, sizes = (
            present(getattr(row, name) for row in members)
            for name in ("ratio", "avx2", "two_threads", "size")
        )
        middle = (geometric_mean(each) if each else None for each in (avx2, two_threads, sizes))
        figures = (geometric_mean(ratios), min(ratios), *middle, max(sizes, default=None))
        yield line(*key, *map(figure, figures))


def page(rows: list[Row]) -> Iterator[str]:
    yield "# Benchmark results\n"
    yield "`scripts/bench` prints this page. The [method](README.md) explains the columns.\n"
    if any(row.group for row in rows):
        yield from ("## Geometric means\n", MEANS, *means(rows), "")
    yield from ("## Every measurement\n", RESULTS)
    yield from map(result, sorted(rows, key=lambda row: row.ratio or math.inf))
