import copy
import enum
import pickle

import numpy as np
import pytest

from tercet import secs
from tercet.secs import F4, U1, U2, U4, A, B, Item, L, Message


class Event(enum.IntEnum):
    START = 4050


@pytest.mark.parametrize(
    ("value", "sml"),
    [
        (255, "<U1 255>"),
        (256, "<U2 256>"),
        (2**64 - 1, "<U8 18446744073709551615>"),
        (-129, "<I2 -129>"),
        (Event.START, "<U2 4050>"),
        (True, "<BOOLEAN T>"),
        (0.5, "<F8 0.5>"),
        ("中", "<A 0xE4 0xB8 0xAD>"),
        (b"\x01", "<B 1>"),
        (memoryview(b"abc")[::2], "<B 97 99>"),
        ((1, ["a"]), "<L <U1 1> <L <A 'a'>>>"),
        ({"PPID": "OX"}, "<L <L <A 'PPID'> <A 'OX'>>>"),
        (np.uint32(7), "<U4 7>"),
        (np.float32(0.1), "<F4 0.1>"),
        (np.True_, "<BOOLEAN T>"),
        (np.arange(6, dtype=">i2")[::2], "<I2 0 2 4>"),
        (np.zeros(0, "u8"), "<U8>"),
    ],
)
def test_a_value_takes_its_natural_format(value, sml):
    assert Item(value) == Item.from_sml(sml)
    assert secs.encode(value) == bytes(Item.from_sml(sml))


def test_a_format_takes_arguments_a_sequence_or_an_array():
    same = {
        U2(1, 2),
        U2([1, 2]),
        U2(range(1, 3)),
        U2(np.array([1, 2])),
        U2(np.int8(1), 2),
        Item((1, 2), "u2"),
    }
    assert same == {Item.from_sml("<U2 1 2>")}
    assert B(1, 2) == B(b"\1\2") == B(np.array([1, 2])) != U1(b"\1\2")
    assert F4(np.array([0.1])) == F4(0.1) == F4(np.float64(0.1))
    assert secs.BOOLEAN(np.True_, False).value == [True, False]
    assert [len(empty()) for empty in (L, A, B, U4, secs.J, secs.C)] == [0] * 6
    assert Item([1, [300]], int_format="U4") == L(U4(1), L(U4(300)))


@pytest.mark.parametrize(
    ("build", "error", "words"),
    [
        (
            lambda: U1(256),
            ValueError,
            "256 does not fit U1, which holds whole numbers from 0 to 255",
        ),
        (lambda: U2(np.array([1, -1])), ValueError, "-1 does not fit U2"),
        (lambda: U4(np.array([1.5])), ValueError, "1.5 does not fit U4"),
        (lambda: U4(1.5), TypeError, "float"),
        (lambda: U4("12"), TypeError, "does not take a str"),
        (lambda: F4(1e39), ValueError, "does not fit F4"),
        (lambda: Item([1, [2**64]]), ValueError, r"item \$\[1\]\[0\]: 18446744073709551616"),
        (lambda: Item([None]), TypeError, r"item \$\[0\]: NoneType"),
        (lambda: Item(np.zeros((2, 2))), ValueError, "one dimension"),
        (lambda: Item(np.zeros(2, "c8")), TypeError, "complex64"),
        (lambda: A("中", encoding="latin1"), ValueError, "windows-1252"),
        (lambda: A("x", encoding="klingon"), LookupError, "klingon"),
        (lambda: Message(128, 1), ValueError, "stream 128"),
        (lambda: B(bytes(1 << 24)).encode(), secs.WireError, "16777215"),
        (lambda: Message.from_frame(b"\0\0\0\x0a"), secs.WireError, "ends inside a frame"),
        (lambda: U4(1)[0], TypeError, "no children"),
        (lambda: secs.decode("4100"), TypeError, "bytes-like"),
    ],
)
def test_what_does_not_fit_is_refused(build, error, words):
    with pytest.raises(error, match=words):
        build()


def test_nesting_has_a_limit():
    endless = []
    endless.append(endless)
    with pytest.raises(secs.WireError, match="nested more than 256"):
        Item(endless)
    item = L()
    with pytest.raises(secs.WireError, match="nested more than 256"):
        for _ in range(256):
            item = L(item)


def test_values_come_back_naturally():
    item = L(U4(7), U4(), U2(1, 2), "x", B(0), True, F4(0.5), secs.W("ハ"), A(b"\xd6\xd0"))
    assert item.value == [7, [], [1, 2], "x", b"\0", True, 0.5, "ハ", b"\xd6\xd0"]
    assert item.to_value(encoding="gbk")[-1] == "中"
    assert [child.format for child in item][:4] == ["U4", "U4", "U2", "A"]
    assert (item[-1].raw, item[0].to_numpy().dtype) == (b"\xd6\xd0", np.uint32)
    assert secs.decode_at(b"\x01\x00" + bytes(item), 2) == (item, 2 + len(bytes(item)))


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f4", "f8", "?"])
def test_a_large_array_is_numpy_both_ways(dtype):
    array = (np.arange(256) % 100).astype(dtype)
    back = secs.decode_value(secs.encode(array))
    assert back.dtype == array.dtype and (back == array).all()
    assert Item(array[:255]).value == array[:255].tolist()


def test_messages():
    request = Message(1, 3, [U4(301)], wait=True, system_bytes=9)
    assert (request.name, repr(request)) == ("Status request", "S1F3 W <L [1] <U4 [1] 301>>.")
    assert request.reply([1.5]) == Message(1, 4, [1.5], system_bytes=9)
    assert request.abort().body is None and Message(1, 2, []).value == []
    assert "/* SVID */" in request.to_sml(catalog=secs.Catalog())


def test_wrong_counts_warn_but_a_wrong_list_count_stops_a_message():
    with pytest.warns(secs.SmlWarning, match="declares 2 but holds 0"):
        assert Item.from_sml("<L [2]>") == L()
    with pytest.raises(secs.TextError, match="declares 2"):
        Message.from_sml("S1F3 W <L [2]>.")


def test_objects_and_errors_pickle():
    for value in (L(U4(1), [F4(float("nan"))])[1], Message(6, 11, "x", wait=True, system_bytes=5)):
        assert pickle.loads(pickle.dumps(value)) == copy.deepcopy(value) == value
    with pytest.raises(secs.WireError) as caught:
        secs.decode(b"\x01\x01\x40\x00")
    assert pickle.loads(pickle.dumps(caught.value)).path == (0,)


def test_the_catalogue(repository):
    site = secs.Catalog(repository / "samples/secs/site.toml")
    [finding] = site.check(Message(6, 15, 7, wait=True))
    assert (finding.path, finding.message) == ((), "expected CEID as U4, found <U1 [1]>")
    assert secs.Catalog().check(Message(6, 15, 7, wait=True)) == []
    assert (site.get(64, 1).sender, site.meaning("HCACK", 64)) == ("host", "interlock is open")
    assert len(list(site)) == len(list(secs.Catalog())) + 2


@pytest.mark.filterwarnings("ignore::tercet.secs.SmlWarning")
def test_public_files_parse(shared):
    files = (shared / "secs/public").rglob("*.sml")
    assert sum(len(secs.parse_sml(path.read_bytes())) for path in files) == 227


def test_large_leaves_are_encoded_in_their_places():
    body = bytes(range(251)) * 1200
    leaf = b"\x23" + len(body).to_bytes(3, "big") + body
    wire = b"\x01\x03" + leaf + b"\x41\x01R" + leaf
    assert secs.encode([body, "R", bytearray(body)]) == wire
    frame = secs.Message(7, 3, secs.decode(wire)).to_frame()
    assert frame == (len(wire) + 10).to_bytes(4, "big") + b"\0\0\x07\x03" + bytes(6) + wire
