"""The `.sec` vectors, through Python."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from tercet import cloud

VECTORS = Path(__file__).resolve().parents[4] / "conformance" / "cloud"
CASES = [json.loads(line) for line in (VECTORS / "cases.jsonl").read_bytes().splitlines()]


def each_with(key):
    cases = [case for case in CASES if key in case]
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["id"])


def assert_holds(points, expected):
    records = np.rec.fromarrays([*points.axes, *points.columns.values()]).tobytes()
    assert len(points) == expected["points"]
    assert hashlib.sha256(records).hexdigest() == expected["records_sha256"]


@each_with("file")
def test_a_file_decodes_and_regenerates(case):
    file = (VECTORS / case["file"]).read_bytes()
    points = cloud.decode(file)
    assert_holds(points, case)
    for query in case["queries"]:
        assert_holds(cloud.decode(file, box=query["min"] + query["max"]), query)
    if case["options"] is not None:
        options = {name.removesuffix("_points"): value for name, value in case["options"].items()}
        assert cloud.encode(points, **options) == file


@each_with("error")
def test_damage_is_named_and_placed(case):
    with pytest.raises(cloud.CloudError) as raised:
        cloud.verify(bytes.fromhex(case["hex"]))
    assert {"kind": raised.value.kind, "offset": raised.value.offset} == case["error"]
