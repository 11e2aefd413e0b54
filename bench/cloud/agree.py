"""Checks `tercet cloud` against independent readers and writers of each format."""

import subprocess
import sys
import tempfile
from pathlib import Path

import laspy
import numpy as np
import pye57
from numpy.typing import NDArray
from plyfile import PlyData, PlyElement
from pypcd4 import Encoding, PointCloud

ROOT = Path(__file__).resolve().parents[2]
Columns = dict[str, NDArray[np.generic]]


def convert(source: Path, target: Path, *options: str) -> Path:
    sec = target.with_name("between.sec")
    for verb in (["encode", source, "-o", sec], ["decode", sec, "-o", target, *options]):
        done = subprocess.run(["tercet", "cloud", *verb], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{source.name}: {done.stderr}")
    return target


def by_name(records: NDArray[np.void]) -> Columns:
    return {name: records[name] for name in records.dtype.names or ()}


def read(path: Path) -> Columns:
    """Every value of a file, as a library other than ours reads it."""
    match path.suffix:
        case ".ply":
            columns = {}
            for element in PlyData.read(path):
                prefix = "" if element.name == "vertex" else element.name
                for name, values in by_name(element.data).items():
                    is_list = values.dtype == object and len(values)
                    columns[prefix + name] = np.concatenate(list(values)) if is_list else values
            return columns
        case ".pcd":
            return by_name(PointCloud.from_path(path).pc_data)
        case ".npy":
            return by_name(np.load(path))
        case ".csv" | ".txt":
            return by_name(np.genfromtxt(path, delimiter=",", names=True))
        case ".e57":
            file = pye57.E57(str(path))
            counted = [n for n in range(file.scan_count) if file.get_header(n).point_count]
            scans = [file.read_scan(n, ignore_missing_fields=True) for n in counted]
            return {
                axis: np.concatenate([[], *(scan[f"cartesian{axis.upper()}"] for scan in scans)])
                for axis in "xyz"
            }
        case _:
            return {"table": np.loadtxt(path, skiprows=int(path.suffix == ".pts"))}


def check(label: str, expected: Columns, found: Columns, within: float = 0) -> None:
    for name, values in expected.items():
        if values.size == 0 == found[name].size:
            continue
        if within:
            np.testing.assert_allclose(found[name], values, 0, within, err_msg=f"{label}: {name}")
        else:
            np.testing.assert_array_equal(found[name], values, f"{label}: {name}")
    print("agrees:", label)


def check_return(path: Path, folder: Path) -> None:
    """A file comes back from `.sec` with its names, their order, its types and its values."""
    expected = read(path)
    if path.suffix == ".e57":
        check(path.name, expected, read(convert(path, folder / "back.ply")), within=1e-6)
        return
    found = read(convert(path, folder / f"back{path.suffix}"))
    if [(n, v.dtype) for n, v in expected.items()] != [(n, v.dtype) for n, v in found.items()]:
        sys.exit(f"{path.name}: the names or types changed")
    check(path.name, expected, found)


def check_exports(folder: Path) -> None:
    sample = ROOT / "samples/cloud/scan.laz"
    las = laspy.read(sample)
    names = ["x", "y", "z", "intensity", "classification", "return_number", "gps_time"]
    expected = {name: np.asarray(las[name]) for name in names}
    for to in [
        "ply",
        "ply-ascii",
        "ply-big-endian",
        "pcd",
        "pcd-ascii",
        "pcd-compressed",
        "npy",
        "csv",
    ]:
        found = read(convert(sample, folder / f"export.{to[:3]}", "--to", to))
        check(f"LAZ to {to}", expected, found, 1e-9 if to.endswith(("ascii", "csv")) else 0)


def written_by_others(folder: Path) -> list[Path]:
    random = np.random.default_rng(1)
    fields = {"x": "f4", "y": "f4", "z": "f4", "ring": "u2", "label": "i1", "time": "f8"}
    records = np.zeros(3000, list(fields.items()))
    for name in fields:
        records[name] = random.uniform(0, 100, len(records))
    faces = np.zeros(50, [("vertex_indices", "i4", 3)])
    faces["vertex_indices"] = random.integers(len(records), size=(50, 3))
    mesh = [PlyElement.describe(records, "vertex"), PlyElement.describe(faces, "face")]
    PlyData(mesh, text=True).write(folder / "text.ply")
    PlyData(mesh, byte_order=">").write(folder / "big.ply")
    PlyData(mesh[::-1]).write(folder / "faces-first.ply")
    types = [records.dtype[name] for name in fields]
    cloud = PointCloud.from_points([records[name] for name in fields], list(fields), types)
    for encoding in (Encoding.ASCII, Encoding.BINARY, Encoding.BINARY_COMPRESSED):
        cloud.save(folder / f"{encoding.value}.pcd", encoding)
    np.save(folder / "aligned.npy", records.astype(np.dtype(list(fields.items()), align=True)))
    np.savetxt(folder / "savetxt.xyz", random.normal(size=(500, 6)))
    return sorted(folder.iterdir())


def main() -> None:
    public = sorted((ROOT.parent / "shared/cloud/data").glob("*/*"))
    print("using" if public else "without", "../shared/cloud/data")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path in written_by_others(folder) + public:
            if path.suffix not in (".las", ".laz"):
                check_return(path, folder)
        check_exports(folder)


if __name__ == "__main__":
    main()
