"""Arrays and files into files."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from tercet._native import cloud as native
from tercet.cloud._cloud import Array, Cloud, Layout
from tercet.cloud._errors import CloudError
from tercet.cloud._options import ConvertOptions, Source, Target, WriteOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Columns are copied this many points at a time, which stays in cache and lets Ctrl-C through.
_PIECE_POINTS = 1 << 16


def encode(
    points: Cloud | ArrayLike | Iterator[Cloud | ArrayLike],
    columns: Mapping[str, ArrayLike] | None = None,
    **options: Unpack[WriteOptions],
) -> bytes:
    """The bytes of the `.sec` file that `write` would write."""
    return write_clouds(None, _clouds(points, columns), options)[1].tobytes()


def write(
    target: Target,
    points: Cloud | ArrayLike | Iterator[Cloud | ArrayLike],
    columns: Mapping[str, ArrayLike] | None = None,
    **options: Unpack[WriteOptions],
) -> int:
    """Write a cloud to a path, atomically and in the format of its extension, or to a stream.

    `points` is a `Cloud`, or coordinates to go with `columns`, or an iterator of pieces that have
    the same columns, for a cloud that does not fit in memory. Nothing is lost unless an option (see
    `WriteOptions`) allows it. Returns the number of points.
    """
    return write_clouds(target, _clouds(points, columns), options)[0]


def write_frames(
    target: Target, frames: Iterable[Cloud | ArrayLike], **options: Unpack[WriteOptions]
) -> int:
    """`write` that flushes after each frame, so that `frames` at the other end gets it at once."""
    return write_clouds(target, _clouds(iter(frames), None), options, as_frames=True)[0]


def convert(
    sources: Source | list[Source], target: Target, **options: Unpack[ConvertOptions]
) -> int:
    """Convert, merge or query files without holding them in memory; return the number of points.

    This is what the command does, so LAS comes back from `.sec` byte for byte.
    """
    return native.convert(sources if isinstance(sources, list) else [sources], target, options)[0]


def write_clouds(
    target: Target | None,
    clouds: Iterator[Cloud],
    options: Mapping[str, object],
    *,
    as_frames: bool = False,
) -> tuple[int, Array]:
    """The number of points and, without a target, the file."""
    first = next(clouds, None)
    if first is None:
        raise CloudError("there is nothing to write: the iterator is empty")
    layout = first._layout()

    def pieces() -> Iterator[list[Array] | Array | None]:
        for number, cloud in enumerate(itertools.chain([first], clouds)):
            _check_alike(cloud._layout(), layout, number)
            yield from _pieces(cloud)
            if as_frames:
                yield None

    return native.write(target, layout, pieces(), options)


def _clouds(
    points: Cloud | ArrayLike | Iterator[Cloud | ArrayLike], columns: Mapping[str, ArrayLike] | None
) -> Iterator[Cloud]:
    if isinstance(points, Cloud | Iterator) and columns is not None:
        raise TypeError("columns go with an array of coordinates; a Cloud holds its own")
    for piece in points if isinstance(points, Iterator) else [points]:
        yield piece if isinstance(piece, Cloud) else Cloud(piece, columns)


def _check_alike(layout: Layout, first: Layout, number: int) -> None:
    def shape(layout: Layout) -> list[object]:
        columns = [(each["name"], each["kind"], each["scaling"]) for each in layout["columns"]]
        return [layout["axis_type"], layout["grid"], layout["crs"], columns]

    for found, expected in zip(shape(layout), shape(first), strict=True):
        if found != expected:
            raise CloudError(f"piece {number} has {found}, where the first has {expected}")


def _pieces(cloud: Cloud) -> Iterator[list[Array] | Array]:
    arrays = []
    for name, values in [*zip("xyz", cloud.axes, strict=True), *cloud.columns.items()]:
        array = np.asarray(values)
        if array.shape != (len(cloud),):
            shape = list(array.shape)
            raise CloudError(f"{name!r} has the shape {shape}, but there are {len(cloud)} points")
        arrays.append(array.view(np.uint8) if array.dtype == bool else array)
    records = _as_records(arrays)
    for start in range(0, len(cloud), _PIECE_POINTS):
        rows = slice(start, start + _PIECE_POINTS)
        if records is not None:
            yield records[rows].reshape(-1)
        else:
            yield [np.require(a[rows], a.dtype.newbyteorder("="), "A") for a in arrays]


def _as_records(arrays: list[Array]) -> Array | None:
    """The bytes `[n, size]` of the packed records that `arrays` are the fields of, if they are."""
    size, address = sum(array.itemsize for array in arrays), arrays[0].ctypes.data
    for array in arrays:
        if (array.ctypes.data, array.strides, array.dtype.isnative) != (address, (size,), True):
            return None
        address += array.itemsize
    first_bytes = arrays[0][:1].view(np.uint8)
    return np.lib.stride_tricks.as_strided(first_bytes, (len(arrays[0]), size), (size, 1))
