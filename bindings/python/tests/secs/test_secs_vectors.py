"""The conformance vectors, through Python."""

import json
from pathlib import Path

import pytest

from tercet import secs

VECTORS = Path(__file__).resolve().parents[4] / "conformance" / "secs"


def each(name):
    lines = (VECTORS / f"{name}.jsonl").read_bytes().splitlines()
    return pytest.mark.parametrize(
        "case", [json.loads(line) for line in lines], ids=lambda case: case["name"]
    )


@each("items")
def test_item(case):
    item = secs.decode(bytes.fromhex(case["hex"]))
    assert (item.to_sml(), item.to_json()) == (case["sml"], case["json"])
    for same in (
        item,
        secs.Item.from_sml(case["sml"], strict=True),
        secs.Item.from_json(case["json"]),
    ):
        assert same.encode().hex() == case["shortest"]
    assert repr(secs.decode_value(bytes.fromhex(case["hex"]))) == repr(item.value)


@each("frames")
def test_frame(case):
    message = secs.Message.from_frame(bytes.fromhex(case["hex"]))
    assert (message.to_sml(), message.to_json()) == (case["sml"], case["json"])
    assert message.system_bytes == case["system_bytes"]
    assert secs.Message.from_json(case["json"]).to_frame(case["device_id"]).hex() == case["hex"]


@each("byte-errors")
@pytest.mark.parametrize("decode", [secs.decode, secs.decode_value])
def test_byte_error(case, decode):
    with pytest.raises(secs.WireError) as caught:
        decode(bytes.fromhex(case["hex"]))
    error = caught.value
    assert (error.kind, error.offset, list(error.path)) == (
        case["kind"],
        case["offset"],
        case["path"],
    )


@each("dialects")
def test_dialect(case):
    [read] = secs.parse_sml(case["sml"], strict=True)
    if case["stream"] is not None:
        assert (read.stream, read.function, read.wait) == (
            case["stream"],
            case["function"],
            case["wait"],
        )
        read = read.body
    assert ("" if read is None else read.encode().hex()) == case["hex"]


@each("sml-errors")
def test_sml_error(case):
    with pytest.raises(secs.TextError) as caught:
        secs.parse_sml(case["sml"], strict=True)
    error = caught.value
    assert (error.kind, error.line, error.column) == (case["kind"], case["line"], case["column"])
    assert all(word in str(error) for word in case["words"])


@each("hex")
def test_hex(case):
    if "hex" in case:
        assert secs.parse_hex(case["text"]).hex() == case["hex"]
    else:
        with pytest.raises(secs.TextError) as caught:
            secs.parse_hex(case["text"])
        assert (caught.value.line, caught.value.column) == (case["line"], case["column"])
