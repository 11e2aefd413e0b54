"""The clouds that are timed: public files, and others that are written to the working folder."""

import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import laspy
import numpy as np
from numpy.typing import NDArray

from bench.measure import RELEASE, ROOT
from tercet import cloud

PUBLIC = Path(os.environ.get("TERCET_CLOUDS", ROOT.parent / "shared/cloud/data"))
SAMPLE = ROOT / "samples/cloud/scan.laz"
SMALL_LAS = ["1.2-with-color.las", "1_4_w_evlr.las", "extrabytes.las", "pdrf5-1.3.las"]


@dataclass(frozen=True)
class Input:
    title: str
    path: Path
    group: str = ""


def public(patterns: list[str], group: str) -> list[Input]:
    paths = sorted(path for pattern in patterns for path in PUBLIC.glob(pattern))
    print(f"{group}: {len(paths)} files in {PUBLIC}", file=sys.stderr)
    return [Input(path.name, path, group) for path in paths]


def usual_laz() -> list[Input]:
    return public(["big/*.laz"], "public LAZ files") or [Input(SAMPLE.name, SAMPLE)]


def small_las() -> list[Input]:
    return public([f"small/{name}" for name in SMALL_LAS], "LAS files of 1,000 points")


def read_las(path: Path) -> laspy.LasData:
    # Through Tercet, since laspy cannot write a COPC file's records again.
    return cloud.to_laspy(path)


def shuffled(source: Input) -> Input:
    las = read_las(source.path)
    las[np.random.default_rng(1).permutation(len(las))].write("shuffled.las")
    group = source.group and f"{source.group}, shuffled"
    return Input(f"{source.title}, shuffled", Path("shuffled.las"), group)


def first_points(count: int) -> Input:
    read_las(SAMPLE)[np.arange(count)].write("first.las")
    return Input(f"{count:,} points of {SAMPLE.name}", Path("first.las"))


def synthetic_scan(count: int) -> Input:
    with open("synthetic.las", "wb") as file:
        subprocess.run(
            [RELEASE / "examples/synthetic_las", str(count), "scan"], stdout=file, check=True
        )
    return Input(f"{count:,} generated LAS points", Path("synthetic.las"))


def las_clouds() -> Iterator[Input]:
    """A generated file lasts until the next is asked for."""
    yield first_points(100)
    yield from small_las()
    yield first_points(10_000)
    yield from usual_laz()
    yield synthetic_scan(5_000_000)


def splats(count: int) -> NDArray[np.void]:
    """Gaussian splats as training leaves them: clustered, in no order, and noisy in every bit."""
    random = np.random.default_rng(1)
    spreads = {f"f_dc_{n}": 1.0 for n in range(3)} | {f"f_rest_{n}": 0.05 for n in range(45)}
    spreads |= {"opacity": 3.0} | {f"scale_{n}": 1.2 for n in range(3)}
    spreads |= {f"rot_{n}": 0.3 for n in range(4)}
    centres = random.normal(0, 4, (200, 3))[random.integers(200, size=count)]
    columns = dict(zip("xyz", (centres + random.normal(0, 0.2, (count, 3))).T, strict=True))
    columns |= {name: np.zeros(count) for name in ("nx", "ny", "nz")}
    for name, spread in spreads.items():
        columns[name] = random.laplace(random.normal(0, spread), spread, count)
    return np.rec.fromarrays(list(columns.values()), [(name, "f4") for name in columns])


def float_clouds() -> Iterator[Input]:
    yield from public(["big/*.pcd"], "public float clouds")
    yield from (Input(each.title, each.path) for each in public(["small/train-1000.ply"], "splats"))
    np.save("splats.npy", splats(300_000))
    yield Input("300,000 generated splats of 62 floats", Path("splats.npy"))
