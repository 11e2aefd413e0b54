"""The keyword arguments that the functions share. `None` stands for the default."""

import os
from collections.abc import Sequence
from typing import IO, Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]
Target: TypeAlias = str | os.PathLike[str] | IO[bytes]


class _Shared(TypedDict, total=False):
    format: str | None
    """Such as `"laz"`, where the extension or the first bytes do not tell."""
    accept_loss: bool | None
    """Leave out columns of words, or write a format that cannot hold a column or the precision."""


class ReadOptions(_Shared, total=False):
    """What to take from a `.sec` file. Bounds are inclusive, in the file's own coordinates."""

    columns: Sequence[str] | None
    """The columns to decode besides the coordinates; all by default."""
    box: ArrayLike | None
    """`(xmin, ymin, xmax, ymax)` or `(xmin, ymin, zmin, xmax, ymax, zmax)`."""
    radius: ArrayLike | None
    """`(x, y, z, radius)`."""
    frustum: ArrayLike | None
    """A 4 x 4 view-projection matrix, six planes, or a camera as the command takes it."""
    time: tuple[float, float] | None
    """The first and last time, by the cloud's time column."""


class WriteOptions(_Shared, total=False):
    """How to store a cloud. By default nothing is lost."""

    any_order: bool | None
    """Give up the order of the points for a smaller file."""
    precision: float | None
    """Keep each coordinate only to within half of this step."""
    fast: bool | None
    """Use simpler models: a larger file that is quicker to write and read."""
    curve: Literal["hilbert", "morton"] | None
    """The curve that groups points into chunks."""
    dimension: Literal[3, 4] | None
    """4 makes time part of the curve."""
    chunk: int | None
    """Points in a chunk, the unit that a query reads."""
    window: int | None
    """Points held in memory at once, when writing and when reading."""
    curvature: int | None
    """Store each point's curvature tensor, estimated from this many nearest neighbours."""
    normals: bool | None
    """Write the columns `nx`, `ny`, `nz` and `curvature`, derived from a stored tensor."""


class ConvertOptions(ReadOptions, WriteOptions, total=False):
    """Both kinds of options. `format` is that of the output."""
