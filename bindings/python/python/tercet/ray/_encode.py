"""A dataset of vectors into one state."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import ray.data
from numpy.typing import NDArray

from tercet._native import semq as native
from tercet.ray._tasks import StrPath, one_thread, run_all, scratch_beside
from tercet.semq import Codec, InvalidInput

# Well under the usual limit of 1024 open files.
FAN_IN = 256


@dataclass(frozen=True)
class StateFile:
    """A `.semq` file. It can be used as a path."""

    path: Path
    state_id: bytes
    rows: int

    def __fspath__(self) -> str:
        return str(self.path)


def encode(
    dataset: ray.data.Dataset,
    codec: Codec,
    output: StrPath,
    *,
    id_column: str = "id",
    vector_column: str = "embedding",
    manifest: dict[str, str] | None = None,
    id_kind: str | None = None,
) -> StateFile:
    """Encode a dataset into the very `.semq` file that `Codec.encode` would give on one machine.

    Each block becomes a sorted shard in a scratch folder beside `output`, and the shards are
    merged, streaming. Ids are integers or strings; vectors are float32 lists or tensors. `id_kind`
    is needed only if the dataset may be empty.
    """
    output = Path(output).absolute()
    # Refuses a bad manifest or id kind before any work.
    codec.encode(None, ids=[], manifest=manifest, id_kind=id_kind or "u64")
    with scratch_beside(output) as scratch:

        def encode_block(block: pa.Table) -> dict[str, list[str]]:
            if not block.num_rows:
                return {"shard": [], "fault": []}
            try:
                ids, vectors = _columns(block, id_column, vector_column, codec.config.dim)
                with one_thread():
                    shard = codec.encode(vectors, ids=ids, manifest=manifest, id_kind=id_kind)
            except InvalidInput as fault:
                # Ray Data would replace the exception with one of its own, and lose the message.
                return {"shard": [""], "fault": [str(fault)]}
            path = scratch / f"{shard.state_id.hex()}.semq"
            shard.save(path)
            return {"shard": [str(path)], "fault": [""]}

        # Only the shards that Ray reports are merged, never whatever a lost attempt left behind.
        encoded = dataset.map_batches(encode_block, batch_size=None, batch_format="pyarrow")
        shards = []
        for row in encoded.take_all():
            if row["fault"]:
                raise InvalidInput(row["fault"])
            shards.append(Path(row["shard"]))
        if not shards:
            shards = [scratch / "empty.semq"]
            codec.encode(None, ids=[], manifest=manifest, id_kind=id_kind).save(shards[0])
        while len(shards) > FAN_IN:
            shards = _merge_groups(shards, scratch)
        [(state_id, rows)] = run_all(native.merge_files, [(shards, output)])
    return StateFile(output, state_id, rows)


def _merge_groups(shards: list[Path], scratch: Path) -> list[Path]:
    groups = [shards[start : start + FAN_IN] for start in range(0, len(shards), FAN_IN)]
    merged = [scratch / f"{number}-of-{len(groups)}.semq" for number in range(len(groups))]
    run_all(native.merge_files, zip(groups, merged, strict=True))
    for shard in shards:
        shard.unlink(missing_ok=True)
    return merged


def _columns(
    block: pa.Table, id_column: str, vector_column: str, dim: int
) -> tuple[list[str] | NDArray[np.int64], NDArray[np.float32]]:
    for name in (id_column, vector_column):
        if name not in block.column_names:
            raise InvalidInput(f"the dataset has no column {name!r}, only {block.column_names}")
    keys, lists = block[id_column], block[vector_column].combine_chunks()
    is_numeric = pa.types.is_integer(keys.type) and not keys.null_count
    ids = keys.to_numpy() if is_numeric else keys.to_pylist()
    if isinstance(lists, pa.ExtensionArray):
        lists = lists.storage
    if not hasattr(lists, "value_lengths"):
        raise InvalidInput(f"the column {vector_column!r} holds {lists.type}, not vectors")
    lengths = lists.value_lengths().fill_null(0).to_numpy()
    for row in np.flatnonzero(lengths != dim)[:1].tolist():
        found = f"has {lengths[row]} values, not {dim}" if lists[row].is_valid else "is null"
        raise InvalidInput(f"id {keys[row].as_py()!r}: the vector {found}")
    return ids, lists.flatten().to_numpy(zero_copy_only=False).reshape(-1, dim)
