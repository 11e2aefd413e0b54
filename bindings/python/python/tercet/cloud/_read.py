"""Clouds into arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from tercet._native import cloud as native
from tercet.cloud._cloud import Array, Cloud, Layout
from tercet.cloud._options import ReadOptions, Source

if TYPE_CHECKING:
    from typing_extensions import Unpack


def read(source: Source, **options: Unpack[ReadOptions]) -> Cloud:
    """Read a cloud of any format from a path, an HTTP(S) URL, bytes or a binary stream.

    From `.sec`, `columns`, `box`, `radius`, `frustum` and `time` (see `ReadOptions`) choose what
    to read, and nothing else is decoded. Points come in their original order.
    """
    whole = native.Reader(source, options).read("end")
    assert whole is not None
    return Cloud._of(*whole)


def decode(data: bytes | bytearray | memoryview, **options: Unpack[ReadOptions]) -> Cloud:
    """`read` for the bytes that `encode` gave."""
    return read(memoryview(data) if not isinstance(data, bytes) else data, **options)


def batches(source: Source, **options: Unpack[ReadOptions]) -> Iterator[Cloud]:
    """`read` in pieces of bounded size, in the original order."""
    reader = native.Reader(source, options)
    return _pieces(lambda: reader.read("batch"))


def chunks(source: Source, **options: Unpack[ReadOptions]) -> Iterator[Cloud]:
    """The points of a `.sec` file a chunk at a time: compact regions of about 16,000 points."""
    return _pieces(native.ChunkReader(source, options).read)


def frames(source: Source, **options: Unpack[ReadOptions]) -> Iterator[Cloud]:
    """Each frame that `write_frames` sent, as soon as it has arrived."""
    reader = native.Reader(source, options)
    return _pieces(lambda: reader.read("frame"), keep_width=True)


def describe(source: Source) -> dict[str, Any]:
    """The totals, bounds and columns of a `.sec` file, without decoding its points."""
    return native.describe(source)


def verify(source: Source) -> int:
    """Check every byte of a `.sec` file, and return its number of points."""
    return native.verify(source)


def _pieces(
    read_next: Callable[[], tuple[Layout, list[Array] | Array] | None], *, keep_width: bool = False
) -> Iterator[Cloud]:
    while piece := read_next():
        cloud = Cloud._of(*piece)
        if not keep_width:
            cloud.width = None
        yield cloud
