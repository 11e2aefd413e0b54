"""Reading and writing the other cloud formats from Python, beside each format's usual library."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import laspy
import numpy as np
import polars
from numpy.typing import NDArray
from plyfile import PlyData, PlyElement
from pypcd4 import Encoding, PointCloud

from bench import measure
from bench.cloud import inputs
from bench.measure import Row
from tercet import cloud

Action = Callable[[Path], object]
# A library's name, and how it reads and writes.
Peer = tuple[str, Action, Action]
# plyfile and pypcd4 take seconds for each 100,000 points of text.
MAX_SLOW_VALUES = 1_000_000


def walk(count: int) -> NDArray[np.void]:
    random = np.random.default_rng(1)
    xyz = random.normal(0, 0.05, (3, count)).cumsum(axis=1).round(3)
    fields = [(name, "f4") for name in ("x", "y", "z", "intensity")]
    return np.rec.fromarrays([*xyz, random.integers(256, size=count)], fields)


def peers(records: NDArray[np.void]) -> dict[str, Peer]:
    names = records.dtype.names or ()
    vertices, frame = [PlyElement.describe(records, "vertex")], polars.from_numpy(records)
    columns = [records[name] for name in names]
    pcd = PointCloud.from_points(columns, names, [np.float32] * len(names))

    def plyfile(text: bool) -> Peer:
        def read(path: Path) -> object:
            return np.array(PlyData.read(path)["vertex"].data)

        return "plyfile", read, PlyData(vertices, text=text).write

    def pypcd(encoding: Encoding) -> Peer:
        return "pypcd4", PointCloud.from_path, partial(pcd.save, encoding=encoding)

    chosen = {
        "csv": ("Polars", polars.read_csv, frame.write_csv),
        "npy": ("NumPy", np.load, partial(np.save, arr=records)),
        "ply-binary": plyfile(text=False),
        "pcd-binary": pypcd(Encoding.BINARY),
        "pcd-compressed": pypcd(Encoding.BINARY_COMPRESSED),
    }
    if len(records) * len(names) <= MAX_SLOW_VALUES:
        chosen |= {"ply-ascii": plyfile(text=True), "pcd-ascii": pypcd(Encoding.ASCII)}
    return chosen


def compare(title: str, points: cloud.Cloud, name: str, peer: Peer) -> Iterator[Row]:
    """Both sides read the file that the peer wrote."""
    (library, read, write), path = peer, Path(f"cloud.{name[:3]}")
    ours = measure.call(lambda: cloud.write(path, points, format=name))
    theirs = measure.call(lambda: write(path))
    content = path.read_bytes()
    limit = measure.call(lambda: path.write_bytes(content))
    yield Row(f"write {name}", "Python", title, ours, library, theirs, limit)
    ours, theirs = measure.call(lambda: cloud.read(path)), measure.call(lambda: read(path))
    limit = measure.call(lambda: np.fromfile(path, np.uint8))
    yield Row(f"read {name}", "Python", title, ours, library, theirs, limit)


def rows() -> Iterator[Row]:
    clouds = {f"{count:,} points of 4 floats": walk(count) for count in (1000, 200_000, 2_000_000)}
    for title, records in (clouds | {"100,000 splats": inputs.splats(100_000)}).items():
        np.save("records.npy", records)
        points = cloud.read("records.npy")
        for name, peer in peers(records).items():
            yield from compare(title, points, name, peer)
    scan = inputs.synthetic_scan(2_000_000)
    peer = "laspy", laspy.read, laspy.read(scan.path).write
    for name in ("las", "laz"):
        yield from compare(scan.title, cloud.read(scan.path), name, peer)
