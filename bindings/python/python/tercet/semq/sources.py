"""Encoding embeddings where they are kept: files, shards, databases and arrays."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tercet._native import semq as _native
from tercet._native.semq import CodecConfig, Encoding
from tercet.semq.errors import InvalidInput

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["EncodeOptions", "Query", "SavedState", "encode", "encode_to", "normalize"]


@dataclass(frozen=True)
class Query:
    """The ids and vectors that `sql` selects, read-only, from the PostgreSQL server at `url`."""

    url: str = field(repr=False)
    sql: str


FilePath: TypeAlias = str | os.PathLike[str]
Ids: TypeAlias = FilePath | Iterable[SupportsIndex] | Iterable[str]
Source: TypeAlias = FilePath | Query | ArrayLike | Sequence[FilePath | Query]


class EncodeOptions(TypedDict, total=False):
    """The keywords of `encode`, `encode_to` and `gate`, which `encode` describes."""

    quant: int | None
    phase: int | None
    orbit: int | None
    format: str | None
    vector_column: str | None
    id_column: str | None
    ids: Ids | None
    row_numbers: bool
    id_kind: Literal["u64", "utf8"] | None
    normalize: bool
    manifest: dict[str, str] | None
    memory_limit_mib: int | None


@dataclass(frozen=True)
class SavedState:
    """What `encode_to` wrote."""

    rows: int
    config: CodecConfig
    id_kind: str
    content_digest: bytes
    state_id: bytes


def encode(source: Source, **options: Unpack[EncodeOptions]) -> Encoding:
    """Stream the vectors of `source` into an `Encoding`.

    `source` is a 2-D array, a `Query`, or a file: npy, npz, Parquet, Arrow, safetensors, JSON,
    CSV, fvecs or fbin. A folder, a pattern such as `"part-*.parquet"` and a list are shards.

    Keywords:
        quant, phase, orbit: The operator, with its parameter. The default is `quant=4`.
        format: The format's extension, if the file's own does not tell.
        vector_column, id_column: The column, key or tensor to read, if several could be it.
        ids: Ids for vectors that come without, or a file with one a line.
        row_numbers: Number the rows from 0, as is done when there are no ids at all.
        id_kind: `"u64"` or `"utf8"`, if it is not to be inferred.
        normalize: Convert each vector to float32 of unit length, and record that in the manifest.
        manifest: Pairs of text to record in the state.
        memory_limit_mib: The memory for ids and packed rows, above which sorted runs go to disk.

    Vectors that are null, ragged, not finite or (without `normalize`) not float32 of unit length
    raise one `InvalidInput`, which counts them and names the first few.
    """
    return _native.encode(_source(source, "the array"), _options(options))


def encode_to(source: Source, path: FilePath, **options: Unpack[EncodeOptions]) -> SavedState:
    """Like `encode`, but write the `.semq` file at `path` without holding the state in memory.

    A file that is already there is replaced only when the new one is whole.
    """
    return SavedState(*_native.encode_to(_source(source, "the array"), path, _options(options)))


def normalize(vectors: ArrayLike) -> NDArray[np.float32]:
    """The rows of a float array `[n, dim]` at unit length, by the rule of `normalize=True`.

    Squares are summed in float64 in index order, and each value is divided by the root of the sum
    and rounded once. A row that is zero or not finite raises `InvalidInput`.
    """
    return _native.normalize(_matrix(vectors, "the array"))


@dataclass(frozen=True)
class _Matrix:
    name: str
    original: object
    data: NDArray[np.uint8]
    dtype: str
    shape: tuple[int, ...]


def _matrix(vectors: Any, name: str) -> _Matrix:
    # A table would turn into a matrix with its ids as one more coordinate.
    if hasattr(vectors, "columns"):
        raise InvalidInput("give a table's vectors as a 2-D array with ids=, or save it as Parquet")
    try:
        array = np.asarray(vectors)
        if array.dtype == object and array.ndim == 1:
            array = np.stack(list(array))
    except ValueError as error:
        raise InvalidInput(f"{name} is not a matrix: {error}") from None
    if array.ndim != 2 or array.dtype.hasobject:
        found = f"{array.dtype} {list(array.shape)}" if array.ndim else type(vectors).__name__
        raise InvalidInput(f"{name} must hold floats and have shape [n, dim], but is {found}")
    native = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
    array = np.ascontiguousarray(array, native)
    return _Matrix(name, vectors, array.reshape(-1).view(np.uint8), array.dtype.name, array.shape)


def _source(source: Any, name: str) -> object:
    if isinstance(source, str | os.PathLike | Query | Encoding):
        return source
    if isinstance(source, Iterable) and not hasattr(source, "shape"):
        parts = source if isinstance(source, list | tuple) else list(source)
        if all(isinstance(part, str | os.PathLike | Query) or np.ndim(part) == 2 for part in parts):
            return [_source(part, f"part {index} of {name}") for index, part in enumerate(parts)]
        return _matrix(parts, name)
    return _matrix(source, name)


def _options(options: EncodeOptions) -> dict[str, object]:
    known = dict.fromkeys(EncodeOptions.__annotations__)
    for name in options.keys() - known.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    return {**known, **options}
