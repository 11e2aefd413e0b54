"""Arrays and files into files."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from tercet._native import cloud as native
from tercet.cloud._cloud import Array, Cloud, Layout
from tercet.cloud._errors import CloudError
from tercet.cloud._options import ConvertOptions, Source, Target, WriteOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack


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
    clouds: Cloud | Iterator[Cloud],
    options: Mapping[str, object],
    *,
    as_frames: bool = False,
) -> tuple[int, Array]:
    """The number of points and, without a target, the file."""
    if isinstance(clouds, Cloud):
        pieces = iter([clouds._arrays()])
        return native.write(target, clouds._layout(), pieces, len(clouds), options)
    first = next(clouds, None)
    if first is None:
        raise CloudError("there is nothing to write: the iterator is empty")
    layout = first._layout()

    def checked() -> Iterator[list[Array] | None]:
        for number, cloud in enumerate(itertools.chain([first], clouds)):
            _check_alike(cloud._layout(), layout, number)
            yield cloud._arrays()
            if as_frames:
                yield None

    return native.write(target, layout, checked(), None, options)


def _clouds(
    points: Cloud | ArrayLike | Iterator[Cloud | ArrayLike], columns: Mapping[str, ArrayLike] | None
) -> Cloud | Iterator[Cloud]:
    def as_cloud(piece: Cloud | ArrayLike) -> Cloud:
        return piece if isinstance(piece, Cloud) else Cloud(piece, columns)

    if isinstance(points, Cloud | Iterator) and columns is not None:
        raise TypeError("columns go with an array of coordinates; a Cloud holds its own")
    return map(as_cloud, points) if isinstance(points, Iterator) else as_cloud(points)


def _check_alike(layout: Layout, first: Layout, number: int) -> None:
    def shape(layout: Layout) -> list[object]:
        columns = [(each["name"], each["kind"], each["scaling"]) for each in layout["columns"]]
        return [layout["axis_type"], layout["grid"], layout["crs"], columns]

    for found, expected in zip(shape(layout), shape(first), strict=True):
        if found != expected:
            raise CloudError(f"piece {number} has {found}, where the first has {expected}")
