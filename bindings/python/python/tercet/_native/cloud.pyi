import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from tercet.cloud._cloud import Array, Layout
from tercet.cloud._options import Source, Target

@final
class Reader:
    def __new__(cls, source: Source, keywords: Mapping[str, object]) -> Reader: ...
    def read(
        self, until: Literal["batch", "frame", "end"]
    ) -> tuple[Layout, list[Array] | Array] | None: ...

@final
class ChunkReader:
    def __new__(cls, source: Source, keywords: Mapping[str, object]) -> ChunkReader: ...
    def read(self) -> tuple[Layout, list[Array] | Array] | None: ...

def describe(source: Source) -> dict[str, Any]: ...
def normals(layout: Layout, arrays: list[Array]) -> list[Array]: ...
def verify(source: Source) -> int: ...
def write(
    target: Target | None,
    layout: Layout,
    pieces: Iterator[list[Array] | None],
    expected: int | None,
    keywords: Mapping[str, object],
) -> tuple[int, NDArray[np.uint8]]: ...
def convert(
    sources: Sequence[Source], target: Target | None, keywords: Mapping[str, object]
) -> tuple[int, NDArray[np.uint8]]: ...
def list_folder(folder: str | os.PathLike[str], sec: bool) -> list[Path]: ...
def preview(
    source: Source,
    target: str | os.PathLike[str] | None,
    view: str | None,
    color: str | None,
    size: int,
) -> bytes: ...
