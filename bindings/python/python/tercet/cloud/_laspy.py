"""To and from laspy, which is needed only here."""

from __future__ import annotations

import copy
import io
from typing import TYPE_CHECKING

import numpy as np

from tercet._native import cloud as native
from tercet.cloud._cloud import Cloud
from tercet.cloud._options import Source
from tercet.cloud._write import write_clouds

if TYPE_CHECKING:
    import laspy

# These describe a compressed file's layout, not its points.
_LAYOUT_RECORDS = ("copc", "laszip encoded")
# The field of a LAS header that says where the points start.
_POINTS_START = slice(96, 100)


def from_laspy(las: laspy.LasData) -> Cloud:
    """A cloud whose arrays are views of `las`'s records, with its header, VLRs and EVLRs."""
    empty = native.Reader(_without_points(las), {}).read("end")
    assert empty is not None
    return Cloud._of(empty[0], np.ascontiguousarray(las.points.array))


def _without_points(las: laspy.LasData) -> bytes:
    """The LAS file of `las`'s header and records. laspy's writer would reset their statistics."""
    from laspy.vlrs.vlrlist import VLRList

    def kept(records: VLRList | None) -> VLRList:
        return VLRList(vlr for vlr in records or [] if vlr.user_id not in _LAYOUT_RECORDS)

    # A shallow copy shares its list of VLRs, but is far quicker.
    header, extended = copy.copy(las.header), kept(las.evlrs)
    if len(kept(header.vlrs)) < len(header.vlrs):
        header = copy.deepcopy(header)
        header.vlrs[:] = kept(header.vlrs)
    header.are_points_compressed, header.point_count = False, 0
    header.number_of_evlrs, header.start_of_first_evlr = len(extended), 0
    header.write_to(file := io.BytesIO())
    if extended:
        header.start_of_first_evlr = file.tell()
        header.write_to(file := io.BytesIO())
    extended.write_to(file, as_extended=True)
    return file.getvalue()


def to_laspy(cloud: Cloud | Source, *, accept_loss: bool = False) -> laspy.LasData:
    """The cloud as laspy would read it from the LAS file that `write` makes.

    Given what `read` takes instead of a `Cloud`, it goes straight there, in less time and memory.
    """
    import laspy
    from laspy.vlrs.vlrlist import VLRList

    options = {"format": "las", "accept_loss": accept_loss}
    if isinstance(cloud, Cloud):
        _, file = write_clouds(None, cloud, options)
    else:
        _, file = native.convert([cloud], None, options)
    # The reader is given the two ends of the file, since `io.BytesIO` would copy every point.
    start = int.from_bytes(file.data[_POINTS_START], "little")
    header = laspy.LasHeader.read_from(io.BytesIO(file.data[:start]))
    if header.version.minor >= 4:
        tail = io.BytesIO(file.data[header.start_of_first_evlr or len(file) :])
        header.evlrs = VLRList.read_from(tail, header.number_of_evlrs, extended=True)
    records = np.frombuffer(file.data, header.point_format.dtype(), header.point_count, start)
    return laspy.LasData(header, laspy.PackedPointRecord(records, header.point_format))
