"""The command's LAS and LAZ, judged by laspy. Run by scripts/legs/cloud-las."""

import subprocess
from pathlib import Path

import laspy
import numpy as np
import pytest

ROOT = Path(__file__).parents[4]
SAMPLE = ROOT / "samples/cloud/scan.laz"
PUBLIC = sorted((ROOT / "../shared/cloud/data").glob("*/*.la[sz]"))
print(f"{'using' if PUBLIC else 'without'} ../shared/cloud/data")
# laspy's LAZ backend reads neither the pointwise files of LASzip 1 nor the items of LAS 1.5.
FILES = [SAMPLE] + [path for path in PUBLIC if not path.name.endswith(("1.2r0.laz", "1.5.laz"))]


def cloud(*arguments):
    subprocess.run(["tercet", "cloud", *map(str, arguments)], check=True)


def records(vlrs):
    own = [vlr for vlr in vlrs or [] if vlr.user_id not in ("copc", "laszip encoded")]
    return [(v.user_id, v.record_id, v.description, v.record_data_bytes()) for v in own]


def facts(header):
    names = "version file_source_id uuid system_identifier generating_software creation_date"
    arrays = "scales offsets mins maxs number_of_points_by_return"
    return (
        [getattr(header, name) for name in names.split()],
        [list(getattr(header, name)) for name in arrays.split()],
        header.global_encoding.value,
        records(header.vlrs),
        records(header.evlrs),
    )


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_records_headers_and_queries(path, tmp_path):
    original, sec = laspy.read(path), tmp_path / "a.sec"
    cloud("encode", path, "-o", sec)
    for name in ("a.las", "a.laz"):
        cloud("decode", sec, "-o", tmp_path / name)
        decoded = laspy.read(tmp_path / name)
        assert decoded.points.array.tobytes() == original.points.array.tobytes()
        if path.name != "bad_vlr_count.las" or name == "a.las":
            assert facts(decoded.header) == facts(original.header)
    if not len(original):
        return

    xyz = original.xyz
    low, high = np.quantile(xyz, [0.2, 0.7], axis=0, method="nearest")
    cloud("query", sec, "--box", ",".join(map(str, [*low, *high])), "-o", tmp_path / "q.laz")
    found = laspy.read(tmp_path / "q.laz")
    inside = ((low <= xyz) & (xyz <= high)).all(axis=1)
    assert found.points.array.tobytes() == original.points.array[inside].tobytes()
    if inside.any():
        assert list(found.header.mins) == list(found.xyz.min(axis=0))
        assert list(found.header.maxs) == list(found.xyz.max(axis=0))


def test_normals_are_those_of_numpy(tmp_path):
    sec, las = tmp_path / "a.sec", tmp_path / "a.las"
    cloud("encode", SAMPLE, "--curvature", 12, "-o", sec)
    cloud("decode", sec, "--normals", "-o", las)
    scan = laspy.read(las)
    xyz, compared = scan.xyz, 0
    for row in range(0, len(scan), 311):
        distances = ((xyz - xyz[row]) ** 2).sum(axis=1)
        order = np.argsort(distances)
        values, vectors = np.linalg.eigh(np.cov(xyz[order[:12]].T))
        is_tied = distances[order[12]] - distances[order[11]] < 1e-6
        if not is_tied and values[1] > 1.5 * values[0]:
            assert abs(vectors[:, 0] @ [scan.nx[row], scan.ny[row], scan.nz[row]]) > 0.9999
            assert scan.curvature[row] == pytest.approx(values[0] / values.sum(), abs=3e-4)
            compared += 1
    assert compared > 200
