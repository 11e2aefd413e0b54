"""Times `encode --curvature 16` beside SciPy's search for the same neighbours.

Usage: python3 bench/cloud/curvature.py FILE.laz..., with a release build, laspy and scipy.

Tercet's time is the whole command, from a LAS file to a stream. SciPy's is the tree and the search
alone, on coordinates that are already in memory.
"""

import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import laspy
from scale import CLOUD, QUIET
from scipy.spatial import KDTree


def compare(las: Path, threads: int) -> str:
    xyz = laspy.read(las).xyz
    command = [*CLOUD, "encode", str(las), "--curvature", "16", f"--threads={threads}", "-o", "-"]
    runs = [
        lambda: subprocess.run(command, stdout=QUIET, stderr=QUIET, check=True),
        lambda: KDTree(xyz).query(xyz, 16, workers=threads),
    ]
    ours, theirs = (min(timeit.repeat(run, number=1, repeat=2)) for run in runs)
    return f"{ours / len(xyz) * 1e6:.2f} µs, {theirs / ours:.1f}x"


def main() -> None:
    print("| File | One thread | Two threads |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        las = Path(folder, "cloud.las")
        for path in map(Path, sys.argv[1:]):
            subprocess.run([*CLOUD, "encode", path, "-o", f"{las}.sec"], stderr=QUIET, check=True)
            subprocess.run([*CLOUD, "decode", f"{las}.sec", "-o", las], stderr=QUIET, check=True)
            print(f"| {path.stem} | {compare(las, 1)} | {compare(las, 2)} |", flush=True)


if __name__ == "__main__":
    main()
