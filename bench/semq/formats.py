"""`tercet semq encode` from each format, beside pyarrow plus semq, with the file cached."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
from command import DIM, TERCET, measure

BLOCK_ROWS = 10_000
ARROW = """
import pyarrow as pa, pyarrow.{module}
table = pa.{module}.{read}
"""
ARROW_ENCODE = """
import numpy as np, semq
vectors = table["embedding"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
ids = table["id"].to_numpy().astype(np.uint64)
semq.Codec.quant(vectors.shape[1], 4).encode(vectors, ids=ids).save("peer.semq")
"""
# Told the types, pyarrow parses straight to float32, which is its fastest way.
JSON_OPTIONS = """parse_options=pa.json.ParseOptions(explicit_schema=pa.schema(
    {"id": pa.int64(), "embedding": pa.list_(pa.float32())}))"""
CSV_ENCODE = """
import numpy as np, semq
vectors = np.stack([column.to_numpy() for column in table.columns[1:]], axis=1)
ids = table["id"].to_numpy().astype(np.uint64)
semq.Codec.quant(vectors.shape[1], 4).encode(vectors, ids=ids).save("peer.semq")
"""
CSV_OPTIONS = f"""convert_options=pa.csv.ConvertOptions(
    column_types={{f"d{{index}}": pa.float32() for index in range({DIM})}})"""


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


# How each file is written, and the peer's module, call and encoding.
FILES = {
    "snappy.parquet": (parquet(), "parquet", "read_table({!r})", ARROW_ENCODE),
    "zstd.parquet": (parquet(compression="zstd"), "parquet", "read_table({!r})", ARROW_ENCODE),
    "lz4.feather": (
        lambda path, rows: pa.feather.write_feather(table(rows), path),
        "feather",
        "read_table({!r})",
        ARROW_ENCODE,
    ),
    "vectors.jsonl": (write_jsonl, "json", "read_json({!r}, " + JSON_OPTIONS + ")", ARROW_ENCODE),
    "vectors.csv": (write_csv, "csv", "read_csv({!r}, " + CSV_OPTIONS + ")", CSV_ENCODE),
}


def compare(name: str, rows: int) -> None:
    write, module, call, encode = FILES[name]
    write(name, rows)
    os.sync()
    read = ARROW.format(module=module, read=call.replace("{!r}", repr(name)))
    ours = [*TERCET, "encode", name, "-o", "ours.semq"]
    theirs = [sys.executable, "-c", read + encode]
    seconds, peak = min(measure(ours) for _ in range(2))
    their_seconds, their_peak = min(measure(theirs) for _ in range(2))
    reading, _ = measure([sys.executable, "-c", read])
    if Path("ours.semq").read_bytes() != Path("peer.semq").read_bytes():
        sys.exit(f"{name}: the states differ")
    print(
        f"{name:16}{os.path.getsize(name) / 1e9:5.1f} GB{seconds:8.2f} s{peak:6.0f} MiB"
        f"{their_seconds:8.2f} s{their_peak:6.0f} MiB{their_seconds / seconds:7.1f}x"
        f"{reading:8.2f} s",
        flush=True,
    )
    os.remove(name)


def spill(rows: int) -> None:
    """Random 32-digit ids. The vectors are short so that the file is small: memory is the point."""
    random = np.random.default_rng(2)
    with open("ids.txt", "w") as ids:
        for first in range(0, rows, BLOCK_ROWS):
            ids.write(random.bytes(16 * min(BLOCK_ROWS, rows - first)).hex("\n", 16) + "\n")
    np.save("short.npy", np.broadcast_to(np.float32(0.25), (rows, 16)))
    seconds, peak = measure([*TERCET, "encode", "short.npy", "--ids", "ids.txt", "-o", "ours.semq"])
    print(f"{rows:,} unsorted text ids: {seconds:.1f} s, {peak:.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(FILES)} and spill")
    parser.add_argument("--rows", type=int, default=1_000_000, help="spill has 20 times as many")
    options = parser.parse_args()
    print(
        f"{options.rows:,} x {DIM}{'tercet':>26}{'pyarrow + semq':>20}{'ratio':>8}  pyarrow alone"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in options.names or [*FILES, "spill"]:
            if name == "spill":
                spill(20 * options.rows)
            else:
                compare(name, options.rows)


if __name__ == "__main__":
    main()
