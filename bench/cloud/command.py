"""`tercet cloud` on LAS files, beside the same jobs done with the `laz` crate on every core."""

from collections.abc import Iterator

import laspy
import numpy as np
from scipy.spatial import KDTree

from bench import measure
from bench.cloud import inputs
from bench.cloud.inputs import Input
from bench.measure import Cost, Row
from tercet import cloud

NEIGHBOURS = 16


def tercet(line: str) -> Cost:
    return measure.run([measure.TERCET, "cloud", *line.split()])


def laz_crate(source: str, target: str) -> Cost:
    return measure.run([measure.RELEASE / "tercet-bench-cloud", "convert", source, target])


def rows_of(source: Input) -> Iterator[Row]:
    cloud.convert(source.path, "in.las")
    compressing, decompressing = laz_crate("in.las", "in.laz"), laz_crate("in.laz", "out.las")
    xyz = laspy.read("in.las").xyz
    box = ",".join(map(str, np.quantile(xyz[:, :2], [0.45, 0.55], axis=0).ravel()))
    copying = measure.run(["cp", "in.las", "out.las"])
    # LAZ has no index and no checksums, so a query or a check must decompress all of it.
    jobs = {
        "cloud encode": ("encode in.las -o in.sec", compressing, copying),
        "cloud decode": ("decode in.sec -o out.las", decompressing, copying),
        "cloud query, 1%": (f"query in.sec --box {box} -o out.las", decompressing, None),
        "cloud verify": ("verify in.sec", decompressing, None),
    }
    for feature, (line, theirs, limit) in jobs.items():
        costs = tercet(line), "laz", theirs, limit
        yield Row(feature, "command", source.title, *costs, group=source.group)
    if 10_000 < len(xyz) < 400_000:
        yield Row("cloud preview", "command", source.title, tercet("preview in.sec -o out.png"))
        # SciPy only finds the neighbours, of points that are already in memory.
        search = measure.call(lambda: KDTree(xyz).query(xyz, NEIGHBOURS, workers=-1))
        ours = tercet(f"encode in.las --curvature {NEIGHBOURS} -o out.sec")
        yield Row("cloud encode --curvature", "command", source.title, ours, "SciPy", search)


def rows() -> Iterator[Row]:
    yield from rows_of(inputs.first_points(1000))
    for source in inputs.usual_laz():
        yield from rows_of(source)
    yield from rows_of(inputs.synthetic_scan(20_000_000))
