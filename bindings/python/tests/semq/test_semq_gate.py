import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tercet import semq

NULLS = ["null-1.npy", "null-2.npy", "null-3.npy"]


@pytest.fixture(autouse=True)
def in_samples(repository, monkeypatch):
    monkeypatch.chdir(repository / "samples/semq")


@pytest.fixture
def ids(repository):
    return (repository / "samples/semq/ids.txt").read_text().split()


def command(*arguments):
    line = [sys.executable, "-m", "tercet", "semq", "gate", *arguments]
    return subprocess.run(line, capture_output=True, text=True, check=False).stdout


@pytest.mark.parametrize("candidate", ["rebuild.npy", "swapped.npy"])
def test_it_says_what_the_command_says(candidate, tmp_path):
    result = semq.gate("reference.npy", candidate, NULLS, ids="ids.txt")
    line = ["reference.npy", candidate, "--ids", "ids.txt", "--null", *NULLS]
    assert f"{result}\n" == command(*line)
    assert result.as_dict() == json.loads(command(*line, "--json"))
    command(*line, "--html", tmp_path / "page.html")
    assert result.to_html() == (tmp_path / "page.html").read_text(encoding="utf-8")
    assert bool(result) == (candidate == "rebuild.npy") == (result.diagnosis is None)
    assert bool(result) == all(statistic.passed for statistic in result.statistics)
    assert pickle.loads(pickle.dumps(result)) == result


def test_builds_may_come_from_anywhere(ids, tmp_path):
    reference = semq.encode("reference.npy", ids=ids, phase=16)
    frame = pd.DataFrame({"doc_id": ids, "v": list(np.load("swapped.npy"))})
    frame[::-1].to_parquet(tmp_path / "new.parquet", index=False)
    semq.encode_to(NULLS[2], tmp_path / "null.semq", ids=ids, phase=16)
    nulls = [np.load(NULLS[0]), NULLS[1], tmp_path / "null.semq"]
    result = semq.gate(reference, tmp_path / "new.parquet", nulls, ids=ids, memory_limit_mib=0)
    (finding,) = result.diagnosis.findings
    assert (finding.kind, len(finding.ids)) == ("rows_swapped", 2)
    assert result.floor.config == reference.config
    assert semq.gate(reference, "swapped.npy", nulls, ids=ids, expect=finding.ids)
    assert semq.gate(
        reference, np.load("rebuild.npy")[::-1], nulls, ids=ids, candidate_ids=ids[::-1]
    )


def test_the_references_normalize_applies_to_every_input():
    scaled = [3 * np.load(name).astype("f8") for name in ["rebuild.npy", *NULLS]]
    reference = semq.encode("reference.npy", normalize=True)
    assert semq.gate(reference, scaled[0], scaled[1:])
    assert semq.gate("reference.npy", scaled[0], np.stack(scaled[1:]), normalize=True)
    with pytest.raises(semq.InvalidInput, match=r"(?s)the candidate: .*normalize=True"):
        semq.gate("reference.npy", scaled[0], NULLS)
    with pytest.raises(semq.Incompatible, match="encoded without normalize"):
        semq.gate(semq.encode("reference.npy"), scaled[0], NULLS, normalize=True)


def test_the_floor_is_as_asked():
    reference = semq.encode("reference.npy")
    diffs = [reference.diff(semq.encode(null)) for null in NULLS[:2]]
    for confidence in (None, 0.9):
        result = semq.gate(reference, "rebuild.npy", NULLS[:2], min_nulls=2, confidence=confidence)
        assert result.floor == semq.Floor.measure(diffs, per_row=True, confidence=confidence)


def test_nulls_must_be_enough_and_separate():
    array, state = np.asfortranarray(np.load(NULLS[0])), semq.encode(NULLS[0])
    for nulls, words in [
        (NULLS[:2], "min_nulls"),
        (NULLS[0], "a list"),
        *[([null] * 3, "a rebuild of its own") for null in (NULLS[0], array, state)],
    ]:
        with pytest.raises(semq.InvalidInput, match=words):
            semq.gate("reference.npy", "rebuild.npy", nulls)
