"""Folders of point cloud tiles."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ray.data

from tercet import cloud
from tercet._native.cloud import list_folder
from tercet.ray._tasks import StrPath, one_thread, run_all, scratch_beside

if TYPE_CHECKING:
    from typing_extensions import Unpack


def convert_tiles(
    folder: StrPath, output_folder: StrPath, **options: Unpack[cloud.WriteOptions]
) -> dict[Path, int]:
    """Store each LAS, LAZ or other cloud of `folder` as `.sec`; return the points of each file."""
    sources: dict[Path, Path] = {}
    for tile in list_folder(Path(folder).absolute(), sec=False):
        output = Path(output_folder, tile.name).absolute().with_suffix(".sec")
        if sources.setdefault(output, tile) != tile:
            raise cloud.CloudError(f"{sources[output]} and {tile} would both become {output}")
    Path(output_folder).mkdir(parents=True, exist_ok=True)
    calls = [(tile, output) for output, tile in sources.items()]
    counts = run_all(functools.partial(cloud.convert, **options), calls)
    return dict(zip(sources, counts, strict=True))


def query_tiles(
    folder: StrPath,
    output: StrPath,
    **options: Unpack[cloud.ReadOptions],
) -> int:
    """Write what `options` select from the `.sec` files of `folder` to one file of any format.

    It is the file that `cloud.convert` would write. Returns its number of points.
    """
    tiles, output = list_folder(Path(folder).absolute(), sec=True), Path(output).absolute()
    if output.exists() and any(map(output.samefile, tiles)):
        raise cloud.CloudError(f"{output} is also an input; choose another name for it")
    output_format, accept_loss = options.pop("format", None), options.pop("accept_loss", None)
    with scratch_beside(output) as scratch:
        parts = [scratch / tile.name for tile in tiles]
        select = functools.partial(cloud.convert, **options, fast=True)
        run_all(select, zip(tiles, parts, strict=True))
        return cloud.convert([*parts], output, format=output_format, accept_loss=accept_loss)


def read_tiles(folder: StrPath, **options: Unpack[cloud.ReadOptions]) -> ray.data.Dataset:
    """What `options` select from the `.sec` files of `folder`, as x, y, z and the columns."""

    def read(batch: dict[str, Any]) -> Iterator[dict[str, Any]]:
        with one_thread():
            for tile in batch["item"]:
                for part in cloud.batches(tile, **options):
                    names = options.get("columns") or part.columns
                    yield {"x": part.x, "y": part.y, "z": part.z, **{n: part[n] for n in names}}

    tiles = [str(tile) for tile in list_folder(Path(folder).absolute(), sec=True)]
    blocks = ray.data.from_items(tiles, override_num_blocks=len(tiles))
    return blocks.map_batches(read, batch_size=None)
