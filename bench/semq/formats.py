"""`tercet semq encode` from each format, beside a script with semq and pyarrow or NumPy."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet

from bench import measure
from bench.measure import Row

DIM = 384
BLOCK_ROWS = 10_000
ENCODE = [measure.TERCET, "semq", "encode", "-o", "ours.semq"]
PEER_ENCODE = """
import numpy as np, semq
{read}
semq.Codec.quant(vectors.shape[1], 4).encode(vectors, ids=ids.astype(np.uint64)).save("peer.semq")
"""
READ_NPY = 'vectors = np.load("vectors.npy"); ids = np.arange(len(vectors))'
FROM_LISTS = 'table["embedding"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)'
FROM_COLUMNS = "np.stack([column.to_numpy() for column in table.columns[1:]], axis=1)"
# Told the types, pyarrow parses straight to float32, which is its fastest way.
JSON_OPTIONS = """parse_options=pa.json.ParseOptions(explicit_schema=pa.schema(
    {"id": pa.int64(), "embedding": pa.list_(pa.float32())}))"""
CSV_OPTIONS = f"""convert_options=pa.csv.ConvertOptions(
    column_types={{f"d{{index}}": pa.float32() for index in range({DIM})}})"""


def with_pyarrow(module: str, call: str, vectors: str = FROM_LISTS) -> str:
    return f"""import pyarrow as pa, pyarrow.{module}
table = pa.{module}.{call}
ids, vectors = table["id"].to_numpy(), {vectors}"""


def unit_vectors(rows: int) -> np.ndarray:
    vectors = np.random.default_rng(1).standard_normal((rows, DIM), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def table(rows: int) -> pa.Table:
    offsets = np.arange(rows + 1, dtype=np.int32) * DIM
    lists = pa.ListArray.from_arrays(offsets, unit_vectors(rows).ravel())
    return pa.table({"id": np.arange(rows), "embedding": lists})


def write_lines(path: str, rows: int, head: str, line: str, spell: Callable) -> None:
    """Spelling numbers is slow, so one block of vectors is repeated."""
    block = [spell(vector) for vector in unit_vectors(min(rows, BLOCK_ROWS))]
    with open(path, "w") as out:
        out.write(head)
        out.writelines(line % (row, block[row % BLOCK_ROWS]) for row in range(rows))


def write_jsonl(path: str, rows: int) -> None:
    line = '{"id": %d, "embedding": %s}\n'
    write_lines(path, rows, "", line, lambda vector: json.dumps(vector.tolist()))


def write_csv(path: str, rows: int) -> None:
    head = "id," + ",".join(f"d{index}" for index in range(DIM)) + "\n"
    write_lines(path, rows, head, "%d,%s\n", lambda vector: ",".join(map(str, vector)))


def parquet(**options: object) -> Callable[[str, int], None]:
    return lambda path, rows: pa.parquet.write_table(table(rows), path, **options)


# How each file is written, and how the peer reads it.
FILES: dict[str, tuple[Callable[[str, int], None], str]] = {
    "vectors.npy": (lambda path, rows: np.save(path, unit_vectors(rows)), READ_NPY),
    "snappy.parquet": (parquet(), with_pyarrow("parquet", 'read_table("snappy.parquet")')),
    "zstd.parquet": (
        parquet(compression="zstd"),
        with_pyarrow("parquet", 'read_table("zstd.parquet")'),
    ),
    "lz4.feather": (
        lambda path, rows: pa.feather.write_feather(table(rows), path),
        with_pyarrow("feather", 'read_table("lz4.feather")'),
    ),
    "vectors.jsonl": (
        write_jsonl,
        with_pyarrow("json", f'read_json("vectors.jsonl", {JSON_OPTIONS})'),
    ),
    "vectors.csv": (
        write_csv,
        with_pyarrow("csv", f'read_csv("vectors.csv", {CSV_OPTIONS})', FROM_COLUMNS),
    ),
}


def compare(name: str, count: int) -> Row:
    write, read = FILES[name]
    write(name, count)
    ours = measure.run([*ENCODE, name])
    theirs = measure.run([sys.executable, "-c", PEER_ENCODE.format(read=read)])
    if Path("ours.semq").read_bytes() != Path("peer.semq").read_bytes():
        sys.exit(f"error: the states of {name} differ")
    limit = measure.reading(name)
    os.remove(name)
    peer = "semq, NumPy" if read == READ_NPY else "semq, pyarrow"
    return Row("semq encode", "command", f"{count:,} x {DIM}, {name}", ours, peer, theirs, limit)


def spill(count: int) -> Row:
    """Random 32-digit ids. The vectors are short so that the file is small: memory is the point."""
    random = np.random.default_rng(2)
    with open("ids.txt", "w") as ids:
        for first in range(0, count, BLOCK_ROWS):
            ids.write(random.bytes(16 * min(BLOCK_ROWS, count - first)).hex("\n", 16) + "\n")
    np.save("short.npy", np.broadcast_to(np.float32(0.25), (count, 16)))
    ours = measure.run([*ENCODE, "short.npy", "--ids", "ids.txt"])
    shape = f"{count:,} x 16, unsorted text ids"
    return Row("semq encode", "command", shape, ours, limit=measure.reading("short.npy", "ids.txt"))


def rows() -> Iterator[Row]:
    for count in (1000, 200_000):
        yield from (compare(name, count) for name in FILES)
    yield compare("vectors.npy", 2_000_000)
    yield spill(20_000_000)
