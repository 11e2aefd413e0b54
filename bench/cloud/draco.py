"""Geometry on a millimetre grid, in any order, beside Draco: `draco.py BENCH_BINARY FILE...`."""

import math
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import DracoPy
import numpy as np
from numpy.typing import NDArray

# Draco's default level; higher ones give the same bytes on point clouds.
DRACO_LEVEL = 7
HEADS = ["Points", "Draco bits/point", ".sec", "Size", "Encode", "Decode", "Encode, ms"]


def distinct_cells(binary: str, path: str) -> NDArray[np.float64]:
    """The file's millimetre cells in order of first appearance: DracoPy drops duplicates."""
    raw = subprocess.run([binary, "positions", path], check=True, stdout=subprocess.PIPE).stdout
    xyz = np.frombuffer(raw, "<f8").reshape(-1, 3)
    cells = np.rint(xyz[np.isfinite(xyz).all(axis=1)] * 1000)
    _, first = np.unique(cells, axis=0, return_index=True)
    return cells[np.sort(first)]


def draco(cells: NDArray[np.float64]) -> tuple[float, float, float]:
    grid = (cells - cells.min(axis=0)).astype(np.float32)
    bits = int(grid.max()).bit_length()

    def encode() -> bytes:
        return DracoPy.encode(
            grid,
            quantization_bits=bits,
            quantization_range=2**bits - 1,
            quantization_origin=[0, 0, 0],
            compression_level=DRACO_LEVEL,
        )

    encoded = encode()
    decoded = np.rint(DracoPy.decode(encoded).points)
    assert np.array_equal(np.unique(decoded, axis=0), np.unique(grid, axis=0))
    encode_time = min(timeit.repeat(encode, number=1, repeat=3))
    decode_time = min(timeit.repeat(lambda: DracoPy.decode(encoded), number=1, repeat=5))
    return len(encoded), encode_time, decode_time


def sec(binary: str, cells: NDArray[np.float64]) -> list[float]:
    with tempfile.NamedTemporaryFile() as file:
        (cells / 1000).astype("<f4").tofile(file.name)
        output = subprocess.run([binary, "millimetres", file.name], check=True, capture_output=True)
    return [float(figure) for figure in output.stdout.split()]


def print_row(name: str, figures: list[float]) -> None:
    print(f"| {name} | {figures[0]:,.0f} |", " | ".join(f"{f:.2f}" for f in figures[1:]), "|")


def main(binary: str, *paths: str) -> None:
    print(f"| File | {' | '.join(HEADS)} |\n|---|{'--:|' * len(HEADS)}")
    rows = []
    for path in paths:
        cells = distinct_cells(binary, path)
        peer, ours = draco(cells), sec(binary, cells)
        bits = [8 * size / len(cells) for size in (peer[0], ours[0])]
        ratios = [ours[0] / peer[0], peer[1] / ours[1], peer[2] / ours[2]]
        rows.append([len(cells), *bits, *ratios, ours[1] * 1000])
        print_row(Path(path).stem, rows[-1])
    means = [math.prod(column) ** (1 / len(rows)) for column in zip(*rows, strict=True)]
    print_row("**Geometric mean**", means)


if __name__ == "__main__":
    main(*sys.argv[1:])
