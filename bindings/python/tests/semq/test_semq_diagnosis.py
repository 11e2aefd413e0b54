import pickle
from pathlib import Path

import numpy as np
import pytest

import tercet.semq as semq

SAMPLES = Path(__file__).resolve().parents[4] / "samples/semq"


def diff(name):
    codec = semq.Codec.quant(384, 4)
    files = (SAMPLES / "reference.npy", SAMPLES / f"{name}.npy")
    reference, other = (codec.encode(np.load(file), ids=range(200)) for file in files)
    return reference.diff(other)


NULLS = [diff(f"null-{index}") for index in (1, 2, 3)]


def test_a_confidence_widens_the_floor():
    measured = semq.Floor.measure(NULLS, per_row=True)
    predicted = semq.Floor.measure(NULLS, per_row=True, confidence=0.99)
    assert predicted.max_hamming > measured.max_hamming and predicted.hamming > measured.hamming
    assert diff("rebuild").evaluate(predicted, per_row=True)
    with pytest.raises(semq.InvalidInput, match=r"such as 0\.99"):
        semq.Floor.measure(NULLS, confidence=99)


def test_explain_names_the_swapped_rows_by_their_own_ids():
    floor = semq.Floor.measure(NULLS, per_row=True, confidence=0.99)
    diagnosis = diff("swapped").explain(floor)
    (finding,) = diagnosis.findings
    assert (finding.kind, finding.holds) == ("rows_swapped", {100: 199, 199: 100})
    assert str(diagnosis).startswith("Rows swapped between ids\n  In 2 of 200 rows")
    assert diagnosis.as_dict()["worst_rows"][0]["id"] == "100"
    assert pickle.loads(pickle.dumps(diagnosis)) == diagnosis
    assert diff("rebuild").explain(floor).findings == []


def test_without_a_floor_noise_is_a_finding_too():
    findings = diff("swapped").explain(limit=1).findings
    assert [(each.kind, each.ids) for each in findings] == [
        ("rows_swapped", [100]),
        ("precision", []),
    ]
