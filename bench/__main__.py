"""Times each feature beside its peer and its limit. Run it through scripts/bench."""

import argparse
import importlib
import os
import sys
import tempfile
from collections.abc import Iterator

from bench import table
from bench.measure import Row

SUITES = [
    *("semq.library", "semq.command", "semq.formats"),
    *("cloud.library", "cloud.python", "cloud.command", "cloud.formats"),
    *("secs.library", "secs.python", "secs.command", "hsms.rates"),
]


def measure(suite: str) -> Iterator[Row]:
    """Each suite works in an empty folder in memory, so that no figure depends on a disk."""
    module = importlib.import_module(f"bench.{suite}")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        os.chdir(folder)
        for row in module.rows():
            print(table.result(row), file=sys.stderr, flush=True)
            yield row
        os.chdir("/")


def main() -> None:
    names = sorted({*SUITES, *(suite.partition(".")[0] for suite in SUITES)})
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SUITE", help=", ".join(names))
    wanted = parser.parse_args().names or SUITES
    if unknown := set(wanted) - set(names):
        parser.error(f"there is no suite {min(unknown)!r}; choose from {', '.join(names)}")
    chosen = [suite for suite in SUITES if suite.startswith(tuple(wanted))]
    print(*table.page([row for suite in chosen for row in measure(suite)]), sep="\n")


if __name__ == "__main__":
    main()
