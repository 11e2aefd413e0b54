"""Times tercet.cloud beside laspy with lazrs: points in memory to bytes and back."""

import io
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import laspy
import numpy as np

import tercet
from tercet import cloud

REPOSITORY = Path(__file__).resolve().parents[2]
BACKENDS = {1: laspy.LazBackend.Lazrs, 2: laspy.LazBackend.LazrsParallel}
COLUMNS = ["size", "encode", "encode, arrays", "decode, arrays", "decode, LasData"]


def seconds(call: Callable[[], object]) -> float:
    """The best of at least three runs and a twentieth of a second."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.05:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def ratios(las: laspy.LasData, threads: int) -> list[float]:
    def write_laz() -> bytes:
        las.write(file := io.BytesIO(), do_compress=True, laz_backend=BACKENDS[threads])
        return file.getvalue()

    tercet.set_threads(threads)
    laz, sec = write_laz(), cloud.encode(cloud.from_laspy(las))
    arrays = cloud.decode(sec)
    assert cloud.to_laspy(arrays).points.array.tobytes() == las.points.array.tobytes()
    their_encode = seconds(write_laz)
    their_decode = seconds(lambda: laspy.read(laz, laz_backend=BACKENDS[threads]))
    return [
        len(sec) / len(laz),
        their_encode / seconds(lambda: cloud.encode(cloud.from_laspy(las))),
        their_encode / seconds(lambda: cloud.encode(arrays)),
        their_decode / seconds(lambda: cloud.decode(sec)),
        their_decode / seconds(lambda: cloud.to_laspy(cloud.decode(sec))),
    ]


def load(path: Path) -> laspy.LasData:
    # Through Tercet, since laspy cannot write a COPC file's records again.
    return cloud.to_laspy(cloud.read(path))


def show(name: str, values: list[float]) -> None:
    print(f"{name:34}" + "".join(f"{value:16.2f}x" for value in values), flush=True)


def main() -> None:
    public = sorted((REPOSITORY.parent / "shared/cloud/data/big").glob("*.laz"))
    paths = (
        [Path(name) for name in sys.argv[1:]] or public or [REPOSITORY / "samples/cloud/scan.laz"]
    )
    clouds = {path.name: load(path) for path in paths}
    first = next(iter(clouds.values()))
    for threads in BACKENDS:
        print(f"\n{threads} thread(s); size over LAZ, speed over laspy's")
        print(" " * 34 + "".join(f"{column:>17}" for column in COLUMNS))
        table = [ratios(las, threads) for las in clouds.values()]
        for name, row in zip(clouds, table, strict=True):
            show(name, row)
        show("geometric mean", [statistics.geometric_mean(c) for c in zip(*table, strict=True)])
        for count in (1000, 10_000):
            show(f"{count} points of the first", ratios(first[np.arange(count)], threads))


if __name__ == "__main__":
    main()
