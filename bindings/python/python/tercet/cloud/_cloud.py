"""A point cloud in memory."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, TypeAlias, TypedDict, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tercet._native import cloud as native
from tercet.cloud._errors import CloudError

Array: TypeAlias = NDArray[Any]
Triple: TypeAlias = tuple[float, float, float]


class ColumnLayout(TypedDict):
    name: str
    kind: str
    role: int | None
    fields: list[tuple[str, int, int]]
    scaling: tuple[float, float] | None


class Layout(TypedDict):
    """All of a cloud but its numbers, as the native module takes and gives it."""

    axis_type: str
    grid: tuple[Triple, Triple] | None
    columns: list[ColumnLayout]
    width: int | None
    crs: str | None
    origin: tuple[str, bytes] | None
    blobs: list[tuple[str, bool, bytes]]


class Cloud:
    """Coordinates and named columns, as NumPy arrays that are not copied.

    `xyz` is an array `[n, 3]` or a tuple of three arrays `[n]`. Floats are coordinates. Integers
    are indices on a grid, as in LAS: the coordinate is `index * scale + offset`.

    `cloud["name"]` is a column, and `cloud[mask]` a new cloud of some points. A cloud that was read
    keeps its file's header and other records, and writes them back.
    """

    __module__ = "tercet.cloud"

    axes: tuple[Array, Array, Array]
    """x, y and z as they are stored: int32 indices, float32 or float64."""
    columns: dict[str, Array]
    """The other numbers of each point, as they are stored. Add, replace or delete them freely."""
    scale: Triple | None
    """The grid's steps, if the axes are indices."""
    offset: Triple | None
    """The coordinates of index 0, if the axes are indices."""
    crs: str | None
    """The coordinate reference system, as WKT or an `EPSG:` code."""
    width: int | None
    """Points per row, if the cloud is organised like an image."""

    def __init__(
        self,
        xyz: ArrayLike | tuple[ArrayLike, ArrayLike, ArrayLike],
        columns: Mapping[str, ArrayLike] | None = None,
        *,
        scale: float | Triple | None = None,
        offset: float | Triple | None = None,
        crs: str | None = None,
        width: int | None = None,
    ) -> None:
        self.axes = _axes(xyz)
        self.columns = {name: np.asarray(values) for name, values in (columns or {}).items()}
        self.scale = self.offset = None
        if self.axes[0].dtype.kind == "i":
            self.scale = _triple(1.0 if scale is None else scale)
            self.offset = _triple(0.0 if offset is None else offset)
        elif scale is not None or offset is not None:
            raise CloudError("scale and offset are for integers; round floats with precision")
        self.crs = crs
        self.width = width
        self._meanings: dict[str, ColumnLayout] = {}
        self._origin: tuple[str, bytes] | None = None
        self._blobs: list[tuple[str, bool, bytes]] = []

    @property
    def x(self) -> Array:
        """The x coordinates: the axis itself if it holds floats, or else new float64 values."""
        return self._real(0)

    @property
    def y(self) -> Array:
        """The y coordinates, like `x`."""
        return self._real(1)

    @property
    def z(self) -> Array:
        """The z coordinates, like `x`."""
        return self._real(2)

    @property
    def xyz(self) -> Array:
        """The coordinates as a new array `[n, 3]`."""
        return np.stack([self.x, self.y, self.z], axis=1)

    def normals(self) -> tuple[Array, Array]:
        """Unit normals `[n, 3]` and curvature `[n]` of a cloud that was stored with `curvature`."""
        *axes, curvature = native.normals(self._layout(), self._arrays())
        return np.stack(axes, axis=1), curvature

    def __len__(self) -> int:
        return len(self.axes[0])

    @overload
    def __getitem__(self, key: str) -> Array: ...
    @overload
    def __getitem__(self, key: slice | Array | list[int]) -> Cloud: ...
    def __getitem__(self, key: str | slice | Array | list[int]) -> Array | Cloud:
        """A column or bit field by name, scaled if the file says so; or the points at `key`."""
        if isinstance(key, str):
            return self._values(key)
        part = copy.copy(self)
        part.axes = _axes(tuple(axis[key] for axis in self.axes))
        part.columns = {name: values[key] for name, values in self.columns.items()}
        part.width = None
        # What refers to points by row, such as a mesh's faces, no longer holds.
        part._blobs = [blob for blob in self._blobs if not blob[1]]
        return part

    def __contains__(self, name: str) -> bool:
        fields = (field for column in self._column_layouts() for field, _, _ in column["fields"])
        return name in self.columns or name in fields

    def __repr__(self) -> str:
        grid = f", scale={self.scale}" if self.scale else ""
        axes = self.axes[0].dtype
        return f"Cloud({len(self)} points of {axes}{grid}, columns={list(self.columns)})"

    def _real(self, axis: int) -> Array:
        if self.scale is None or self.offset is None:
            return self.axes[axis]
        return _scaled(self.axes[axis], self.scale[axis], self.offset[axis])

    def _values(self, name: str) -> Array:
        for column in self._column_layouts():
            stored = self.columns[column["name"]]
            if column["name"] == name:
                return _scaled(stored, *column["scaling"]) if column["scaling"] else stored
            for field, shift, bits in column["fields"]:
                if field == name:
                    values: Array = (stored >> shift) & ((1 << bits) - 1)
                    # It is a copy, so writing to it would change nothing.
                    values.setflags(write=False)
                    return values
        raise KeyError(name)

    def _column_layouts(self) -> list[ColumnLayout]:
        """What each column means. One that was given another type means only what its name says."""
        layouts = []
        for name, values in self.columns.items():
            kind = np.asarray(values).dtype.str[1:].replace("b1", "u1")
            known = self._meanings.get(name)
            if known is None or known["kind"] != kind:
                known = ColumnLayout(name=name, kind=kind, role=None, fields=[], scaling=None)
            layouts.append(known)
        return layouts

    def _layout(self) -> Layout:
        return Layout(
            axis_type=self.axes[0].dtype.str[1:],
            grid=(self.scale, self.offset) if self.scale and self.offset else None,
            columns=self._column_layouts(),
            width=self.width,
            crs=self.crs,
            origin=self._origin,
            blobs=self._blobs,
        )

    def _arrays(self) -> list[Array]:
        """The axes and columns, in types that the native module takes."""
        arrays, shape = [], (len(self),)
        for name, values in [*zip("xyz", self.axes, strict=True), *self.columns.items()]:
            array = np.asarray(values)
            if array.shape != shape:
                found = list(array.shape)
                raise CloudError(f"{name!r} has the shape {found}, but there are {shape[0]} points")
            if not array.dtype.isnative:
                array = array.astype(array.dtype.newbyteorder("="))
            arrays.append(array.view(np.uint8) if array.dtype.kind == "b" else array)
        return arrays

    @classmethod
    def _of(cls, layout: Layout, arrays: list[Array] | Array) -> Cloud:
        """`arrays` are the axes and columns, or one array of packed records."""
        x, y, z, *values = arrays if isinstance(arrays, list) else _fields(layout, arrays)
        # The native module's arrays need none of the constructor's checks.
        cloud = cls.__new__(cls)
        cloud._meanings = {column["name"]: column for column in layout["columns"]}
        cloud.axes, cloud.columns = (x, y, z), dict(zip(cloud._meanings, values, strict=True))
        grid = layout["grid"]
        cloud.scale, cloud.offset = (_triple(grid[0]), _triple(grid[1])) if grid else (None, None)
        cloud.crs, cloud.width = layout["crs"], layout["width"]
        cloud._origin, cloud._blobs = layout["origin"], layout["blobs"]
        return cloud


def _fields(layout: Layout, records: Array) -> list[Array]:
    kinds = [layout["axis_type"]] * 3 + [column["kind"] for column in layout["columns"]]
    table = records.view([(f"f{index}", kind) for index, kind in enumerate(kinds)])
    return [table[name] for name in table.dtype.names or ()]


def _triple(value: float | Triple) -> Triple:
    x, y, z = np.full(3, value, float).tolist()
    return x, y, z


def _scaled(indices: Array, scale: float, offset: float) -> Array:
    values: Array = np.multiply(indices, scale, dtype=float)
    values += offset
    values.setflags(write=False)
    return values


def _axes(xyz: Any) -> tuple[Array, Array, Array]:
    if not isinstance(xyz, tuple):
        table = np.asarray(xyz)
        if table.shape[1:] != (3,):
            raise CloudError(f"xyz must have the shape [n, 3], not {list(table.shape)}")
        xyz = table.T
    axes = [np.asarray(axis) for axis in xyz]
    if len(axes) != 3 or any(axis.ndim != 1 or axis.shape != axes[0].shape for axis in axes):
        raise CloudError(f"x, y and z must be three arrays [n], not {[a.shape for a in axes]}")
    kinds = {axis.dtype.str[1:] for axis in axes}
    if all(kind[0] in "iu" for kind in kinds):
        x, y, z = map(_indices, axes)
    elif kinds in ({"f4"}, {"f8"}):
        x, y, z = axes
    else:
        found = ", ".join(str(axis.dtype) for axis in axes)
        raise CloudError(f"x, y and z must all be integers, float32 or float64, not {found}")
    return x, y, z


def _indices(axis: Array) -> Array:
    narrow = axis.astype(np.int32, copy=False)
    if narrow is not axis and (lost := np.flatnonzero(narrow != axis)).size:
        raise CloudError(f"point {lost[0]}: the index {axis[lost[0]]} does not fit in an int32")
    return narrow
