"""Draco on a millimetre grid: the peer of `--precision 0.001 --any-order` on bare geometry."""

from pathlib import Path
from typing import Any

import DracoPy
import numpy as np
from numpy.typing import NDArray

from bench import measure
from tercet import cloud

# Draco's default level; higher ones give the same bytes on point clouds.
DRACO_LEVEL = 7


def distinct_cells(path: Path) -> NDArray[np.float64]:
    """The file's millimetre cells in order of first appearance: DracoPy drops duplicates."""
    xyz = cloud.read(path).xyz.astype("f8")
    cells = np.rint(xyz[np.isfinite(xyz).all(axis=1)] * 1000)
    _, first = np.unique(cells, axis=0, return_index=True)
    return cells[np.sort(first)]


def trip(cells: NDArray[np.float64]) -> dict[str, Any]:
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
    return {
        "bytes": len(encoded),
        "encode": measure.call(encode),
        "decode": measure.call(lambda: DracoPy.decode(encoded)),
    }
