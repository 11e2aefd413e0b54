"""Times reading and writing each format from Python, beside peers. Files stay in the page cache."""

import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars
from plyfile import PlyData, PlyElement
from pypcd4 import Encoding, PointCloud

from tercet import cloud

Action = Callable[[Path], object]


def best(action: Action, path: Path) -> float:
    """Milliseconds for the quickest of up to five runs, or of those that fit in half a second."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.5:
        times.append(timeit.timeit(partial(action, path), number=1))
    return 1000 * min(times)


def main(count: int) -> None:
    random = np.random.default_rng(1)
    xyz = random.normal(0, 0.05, (count, 3)).cumsum(axis=0).round(3).astype("f4")
    intensity = random.integers(256, size=count).astype("f4")
    columns = {"x": xyz[:, 0], "y": xyz[:, 1], "z": xyz[:, 2], "intensity": intensity}
    ours = cloud.decode(cloud.encode(xyz, {"intensity": intensity}))
    records = np.rec.fromarrays(list(columns.values()), names=list(columns))
    vertices = [PlyElement.describe(records, "vertex")]
    pcd = PointCloud.from_xyzi_points(np.column_stack([xyz, intensity]))

    def read_ply(path: Path) -> object:
        return np.array(PlyData.read(path)["vertex"].data)

    def pypcd(encoding: Encoding) -> tuple[str, Action, Action]:
        return "pypcd4", PointCloud.from_path, partial(pcd.save, encoding=encoding)

    peers: dict[str, tuple[str, Action, Action]] = {
        "csv": ("Polars", polars.read_csv, polars.DataFrame(columns).write_csv),
        "ply-ascii": ("plyfile", read_ply, PlyData(vertices, text=True).write),
        "ply-binary": ("plyfile", read_ply, PlyData(vertices).write),
        "pcd-ascii": pypcd(Encoding.ASCII),
        "pcd-binary": pypcd(Encoding.BINARY),
        "pcd-compressed": pypcd(Encoding.BINARY_COMPRESSED),
    }
    print("| Format | Peer | Read, ms | Speed-up | Write, ms | Speed-up |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, (peer, read, write) in peers.items():
            path = Path(folder) / f"cloud.{name[:3]}"
            peer_write = best(write, path)
            our_write = best(lambda path, name=name: cloud.write(path, ours, format=name), path)
            our_read = best(cloud.read, path)
            reading = f"{our_read:.1f} | {best(read, path) / our_read:.1f}x"
            print(
                f"| {name} | {peer} | {reading} | {our_write:.1f} | {peer_write / our_write:.1f}x |"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300_000)
