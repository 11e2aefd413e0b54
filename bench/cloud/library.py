"""The Rust library beside the `laz` crate, pcodec and Draco: records to bytes and back."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bench import measure
from bench.cloud import draco, inputs
from bench.cloud.inputs import Input
from bench.measure import Row

HAS_AVX2 = "avx2" in Path("/proc/cpuinfo").read_text().split()
WAYS = ("encode", "decode")
Trips = dict[str, Any]


def trips(path: Path, *codecs: str, simd: str = "best") -> Trips:
    return measure.rust("cloud", "trips", simd, path, *codecs)


def compare(source: Input, taken: Trips, codec: str, peer: str) -> Iterator[Row]:
    ours, theirs = taken[codec], taken[peer]
    has_variants = codec == "sec"
    narrow = trips(source.path, codec, simd="avx2")[codec] if has_variants and HAS_AVX2 else None
    for way in WAYS:
        feature = f".sec {way}" if has_variants else f".sec {way} {codec}"
        row = Row(feature, "Rust", source.title, ours[way], peer, theirs[way], taken["copy"])
        row = replace(row, size=ours["bytes"] / theirs["bytes"], group=source.group)
        if narrow:
            row = replace(row, avx2=narrow[way].speedup_over(theirs[way]))
        if has_variants and (parallel := taken.get(f"{peer}, two threads")):
            speedup = taken["sec, two threads"][way].speedup_over(parallel[way])
            row = replace(row, two_threads=speedup)
        yield row


def beside_laz(source: Input, *more: str) -> Trips:
    taken = trips(source.path, "laz", "sec", "laz, two threads", "sec, two threads", *more)
    # The file as it came may be smaller than what the crate writes.
    if source.path.suffix == ".laz":
        taken["laz"]["bytes"] = min(taken["laz"]["bytes"], source.path.stat().st_size)
    return taken


def las_rows() -> Iterator[Row]:
    usual = inputs.usual_laz()
    for source in inputs.las_clouds():
        if source not in usual:
            yield from compare(source, beside_laz(source), "sec", "laz")
    for source in usual:
        taken = beside_laz(source, "--any-order", "--fast", "pcodec")
        for codec in ("sec", "--any-order", "--fast"):
            yield from compare(source, taken, codec, "laz")
        yield from compare(source, taken, "sec", "pcodec")
        shuffled = inputs.shuffled(source)
        yield from compare(shuffled, beside_laz(shuffled), "sec", "laz")


def float_rows() -> Iterator[Row]:
    for source in inputs.float_clouds():
        taken = trips(source.path, "sec", "pcodec", "zstd")
        taken["pcodec"]["bytes"] = min(taken["pcodec"]["bytes"], taken["zstd"]["bytes"])
        yield from compare(source, taken, "sec", "pcodec")
        if source.group:
            cells = draco.distinct_cells(source.path)
            np.save("cells.npy", (cells / 1000).astype("f4"))
            taken = trips(Path("cells.npy"), "--precision") | {"Draco": draco.trip(cells)}
            yield from compare(source, taken, "--precision", "Draco")


def rows() -> Iterator[Row]:
    yield from las_rows()
    yield from float_rows()
