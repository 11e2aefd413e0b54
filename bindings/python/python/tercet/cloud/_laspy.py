"""To and from laspy, which is needed only here."""

from __future__ import annotations

import copy
import io
from typing import TYPE_CHECKING

import numpy as np

from tercet.cloud._cloud import Cloud
from tercet.cloud._read import read
from tercet.cloud._write import write_clouds

if TYPE_CHECKING:
    import laspy

# These describe a compressed file's layout, not its points.
_LAYOUT_RECORDS = ("copc", "laszip encoded")


def from_laspy(las: laspy.LasData) -> Cloud:
    """A cloud whose arrays are views of `las`'s records, with its header, VLRs and EVLRs."""
    empty = read(_without_points(las))
    columns = [*empty.axes, *empty.columns.values()]
    record = np.dtype([(str(index), column.dtype) for index, column in enumerate(columns)])
    records = np.ascontiguousarray(las.points.array).view(record)
    return Cloud._of(empty._layout(), [records[str(index)] for index in range(len(columns))])


def _without_points(las: laspy.LasData) -> bytes:
    """The LAS file of `las`'s header and records. laspy's writer would reset their statistics."""
    from laspy.vlrs.vlrlist import VLRList

    def kept(records: VLRList | None) -> VLRList:
        return VLRList(vlr for vlr in records or [] if vlr.user_id not in _LAYOUT_RECORDS)

    header, extended = copy.deepcopy(las.header), kept(las.evlrs)
    header.vlrs[:] = kept(header.vlrs)
    header.are_points_compressed, header.point_count = False, 0
    header.number_of_evlrs = len(extended)
    header.write_to(file := io.BytesIO())
    header.start_of_first_evlr = file.tell() if extended else 0
    header.write_to(file := io.BytesIO())
    extended.write_to(file, as_extended=True)
    return file.getvalue()


def to_laspy(cloud: Cloud, *, accept_loss: bool = False) -> laspy.LasData:
    """The cloud as laspy would read it from the LAS file that `write` makes."""
    import laspy

    _, file = write_clouds(None, iter([cloud]), {"format": "las", "accept_loss": accept_loss})
    header = laspy.LasHeader.read_from(io.BufferedReader(_View(file.data)), read_evlrs=True)
    start, count = header.offset_to_point_data, header.point_count
    records = np.frombuffer(file.data, header.point_format.dtype(), count, start)
    return laspy.LasData(header, laspy.PackedPointRecord(records, header.point_format))


class _View(io.RawIOBase):
    """Reads memory in place, where `io.BytesIO` would copy every point."""

    def __init__(self, data: memoryview) -> None:
        self._data = data
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, len(self._data))[whence]
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        piece = self._data[self._position :][: len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)
