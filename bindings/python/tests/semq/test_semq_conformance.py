"""conformance/semq/cases.jsonl through Python."""

import hashlib
import io
import json
from pathlib import Path

import numpy as np
import pytest

import tercet.semq as semq

PATH = Path(__file__).resolve().parents[4] / "conformance/semq/cases.jsonl"
CASES = [json.loads(line) for line in PATH.read_text().splitlines()]


def config_of(case):
    operator, dim, parameter = case["config"]["operator"], case["config"]["dim"], case["config"]
    name = {"quant": "bins", "phase": "sectors", "orbit": "scale"}[operator]
    return getattr(semq.CodecConfig, operator)(dim, parameter[name])


def matrix(rows, dtype, width):
    values = np.frombuffer(bytes.fromhex("".join(rows)), np.dtype(dtype).newbyteorder(">"))
    return values.astype(dtype).reshape(len(rows), -1 if rows else width)


def keyed(case):
    ids = [int(text) for text in case["ids"]] if case["id_kind"] == "u64" else case["ids"]
    return {"ids": ids, "id_kind": case["id_kind"], "manifest": dict(case["manifest"])}


def load(file):
    return semq.Encoding.load(bytes.fromhex(file))


def describe(state):
    stream = io.BytesIO()
    state.save(stream)
    return {
        "n": len(state),
        "rows": [row.tobytes().hex() for _, row in state],
        "content_digest": state.content_digest.hex(),
        "state_id": state.state_id.hex(),
        "file_sha256": hashlib.sha256(stream.getvalue()).hexdigest(),
        "file": stream.getvalue().hex(),
    }


def floor_text(floor):
    stream = io.StringIO()
    floor.save(stream)
    return {"floor": stream.getvalue().removesuffix("\n")}


def run_config(case):
    config = semq.CodecConfig.from_bytes(bytes.fromhex(case["bytes"]))
    magnitude = getattr(config, "max_magnitude", None)
    return {
        "config": config.as_dict(),
        "units_per_row": config.units_per_row,
        "bytes_per_vector": config.bytes_per_vector,
        "max_magnitude": magnitude and np.array(magnitude, ">f4").tobytes().hex(),
    }


def run_encode(case):
    config = config_of(case)
    vectors = matrix(case["vectors"], "f4", config.dim)
    return describe(semq.Codec(config).encode(vectors, **keyed(case)))


def run_construct(case):
    config = config_of(case)
    rows = matrix(case["rows"], "u1", config.bytes_per_vector)
    return describe(semq.Encoding(rows=rows, config=config, **keyed(case)))


def run_decode(case):
    codec, rows = semq.Codec(config_of(case)), matrix(case["rows"], "u1", 0)
    state = semq.Encoding(range(len(rows)), rows, codec.config)
    expected = matrix(case["expect"]["vectors"], "f4", 0)
    ulps, dust = (4, 1e-15) if codec.config.operator is semq.Operator.PHASE else (1, 0)
    assert np.all(abs(codec.decode(state) - expected) <= ulps * np.spacing(abs(expected)) + dust)
    symbols = [row.tobytes().hex() for row in codec.unpack(state)]
    return {"symbols": symbols, "vectors": case["expect"]["vectors"]}


def run_load(case):
    return describe(load(case["file"]))


def run_concat(case):
    return describe(semq.Encoding.concat(*map(load, case["parts"])))


def run_diff(case):
    diff = load(case["reference"]).diff(load(case["candidate"]))
    units = {str(key): [list(unit) for unit in diff.units(key)] for key, _ in diff.changed}
    return {"report": diff.as_dict(), "summary": str(diff), "units": units}


def run_measure(case):
    states = [load(file) for file in case["states"]]
    nulls = [states[reference].diff(states[null]) for reference, null in case["nulls"]]
    return floor_text(semq.Floor.measure(nulls, per_row=case["per_row"]))


def run_gate(case):
    diff = load(case["reference"]).diff(load(case["candidate"]))
    floor = semq.Floor.load(case["floor"].encode())
    verdict = diff.evaluate(floor, per_row=case["per_row"])
    return {"verdict": verdict.as_dict(), "within": diff.within(floor)}


def run_floor_json(case):
    text = case["text"].encode() if "text" in case else bytes.fromhex(case["hex"])
    return floor_text(semq.Floor.load(text))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    expected = case.get("expect") or case["error"]
    try:
        found = globals()[f"run_{case['kind']}"](case)
    except semq.errors.SemqError as error:
        found = {"class": type(error).__name__, **vars(error)}
    # Which of two overlapping parts is blamed is left open.
    keys = ["class"] if case["id"] == "concat/overlap" else expected
    assert {key: found.get(key) for key in keys} == {key: expected[key] for key in keys}
