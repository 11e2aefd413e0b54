"""`tercet.cloud` beside laspy with lazrs: points in memory to bytes and back, on every core."""

import io
import sys
from collections.abc import Iterator

import laspy

from bench import measure
from bench.cloud import inputs
from bench.cloud.inputs import Input
from bench.measure import Row
from tercet import cloud

BACKENDS = [laspy.LazBackend.Lazrs, laspy.LazBackend.LazrsParallel]


def compress(las: laspy.LasData, backend: laspy.LazBackend) -> bytes:
    las.write(file := io.BytesIO(), do_compress=True, laz_backend=backend)
    return file.getvalue()


def rows_of(source: Input) -> Iterator[Row]:
    las = inputs.read_las(source.path)
    laz, sec = compress(las, BACKENDS[0]), cloud.encode(cloud.from_laspy(las))
    arrays, limit = cloud.decode(sec), measure.one_copy(las.points.array.nbytes)
    if cloud.to_laspy(arrays).points.array.tobytes() != las.points.array.tobytes():
        sys.exit(f"error: {source.title} came back changed")
    # The peer gets whichever of its backends is quicker on this cloud.
    encoding = min(measure.call(lambda b=b: compress(las, b)) for b in BACKENDS)
    decoding = min(measure.call(lambda b=b: laspy.read(laz, laz_backend=b)) for b in BACKENDS)
    for feature, call, theirs in [
        (".sec encode a LasData", lambda: cloud.encode(cloud.from_laspy(las)), encoding),
        (".sec decode to a LasData", lambda: cloud.to_laspy(sec), decoding),
        (".sec decode to arrays", lambda: cloud.decode(sec), decoding),
    ]:
        costs = measure.call(call), "laspy", theirs, limit
        yield Row(feature, "Python", source.title, *costs, group=source.group)


def rows() -> Iterator[Row]:
    for source in inputs.las_clouds():
        yield from rows_of(source)
