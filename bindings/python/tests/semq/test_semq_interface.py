"""What a program written for SEMQ 1.1 relies on, and what Tercet mends."""

import copy
import gc
import io
import pickle
import types

import numpy as np
import pytest

import tercet.semq as semq

CODEC = semq.Codec.quant(4, 4)
VECTORS = np.eye(4, dtype="f4")[:3]


def encode(vectors=VECTORS, ids=(9, 2, 5), **options):
    return CODEC.encode(vectors, ids=ids, **options)


def test_configs():
    config = semq.CodecConfig.quant(np.int64(4), np.uint8(4))
    assert config == CODEC.config and hash(config) == hash(config.to_bytes())
    assert str(config) == "quant(dim=4, bins=4)"
    assert repr(CODEC) == f"Codec(CodecConfig.quant(dim=4, bins=4), backend='{CODEC.backend}')"
    assert config.operator is semq.Operator.QUANT
    assert (config.bins, config.parameter_name, config.rule_revision) == (4, "bins", 0)
    assert semq.Codec.orbit(4).config.scale == 50 and not hasattr(config, "sectors")
    assert semq.build_info().as_dict()["backend"]["phase"] == CODEC.backend


@pytest.mark.parametrize("bad", [True, 4.0, "4", None, -1, 2**32])
def test_a_config_takes_only_integers(bad):
    for call in [lambda: semq.Codec.quant(bad, 4), lambda: semq.CodecConfig.orbit(4, bad)]:
        with pytest.raises(semq.InvalidInput) as raised:
            call()
        assert raised.value.field is None


def test_every_layout_of_vectors_and_ids_gives_one_state():
    unaligned = np.frombuffer(b"\0" + VECTORS.tobytes(), "f4", offset=1).reshape(3, 4)
    for vectors in [np.asfortranarray(VECTORS), VECTORS.repeat(2, 1)[:, ::2], unaligned]:
        assert encode(vectors) == encode()
    for dtype in ["u8", "i8", "i2", ">u8", object]:
        assert encode(ids=np.array([9, 0, 2, 0, 5], dtype)[::2]) == encode()
    assert encode(ids=iter([np.int32(9), 2, 5])) == encode()
    assert encode(ids=np.array(["a", "b", "c"])) == encode(ids="abc")


@pytest.mark.parametrize(
    "vectors",
    [
        *(VECTORS.astype(dtype) for dtype in ["f2", "f8", ">f4"]),
        *[VECTORS.tolist(), memoryview(VECTORS), VECTORS[0], VECTORS[:2], VECTORS[:, :3], None],
    ],
)
def test_vectors_are_never_cast_or_reshaped(vectors):
    with pytest.raises(semq.InvalidInput, match="vectors"):
        encode(vectors)


@pytest.mark.parametrize(
    "ids",
    [
        *([1, bad, 3] for bad in [True, 2.0, b"2", "2", -2, 2**64, None]),
        *(["a", bad, "c"] for bad in [2, "\ud800", "", "b\0"]),
        np.array([1, -2, 3]),
    ],
)
def test_a_bad_id_names_its_row(ids):
    with pytest.raises(semq.InvalidInput, match=r"^row 1\b") as raised:
        encode(ids=ids)
    assert raised.value.row == 1


def test_a_bad_vector_names_its_row_and_id():
    vectors = VECTORS.copy()
    vectors[2, 3] = np.nan
    with pytest.raises(semq.InvalidInput, match=r'row 2 \(id "c"\)') as raised:
        encode(vectors, "abc")
    restored = pickle.loads(pickle.dumps(raised.value))
    assert (restored.row, restored.field) == (2, 3) and not isinstance(restored, ValueError)


def test_an_empty_state_needs_its_id_kind():
    with pytest.raises(semq.InvalidInput, match="id_kind"):
        encode(None, np.array([], "u8"))
    empty = encode(None, [], id_kind="u64")
    assert not empty and list(empty) == [] and CODEC.decode(empty).shape == (0, 4)
    with pytest.raises(semq.InvalidInput) as raised:
        encode(ids=np.arange(3), id_kind="utf8")
    assert raised.value.row == 0


def test_arguments_of_another_class():
    state = encode()
    for call in [
        lambda: encode(manifest=types.MappingProxyType({})),
        lambda: encode(manifest={"a": 1}),
        lambda: semq.Codec("quant"),
        lambda: state.diff(None),
        lambda: state.concat(1),
        lambda: state.diff(state).within({}),
        lambda: semq.Floor.measure([state]),
        lambda: "9" in state,
        lambda: state.get(-1),
        lambda: state.save(b"path"),
        lambda: semq.Encoding.load(3),
        lambda: semq.Encoding.load(io.StringIO("text")),
        lambda: semq.Encoding.load(io.TextIOWrapper(io.BytesIO(b"\xff"), "utf-8")),
        lambda: semq.Floor.from_dict({"x": float("nan")}),
    ]:
        with pytest.raises(semq.InvalidInput):
            call()
    with pytest.raises(TypeError):
        semq.Diff()


def test_views_are_read_only_and_outlive_their_state():
    state = encode(manifest={"z": "1", "a": "2"})
    assert list(state.manifest) == ["a", "z"] and hash(state) == hash(state.state_id)
    assert [(key, type(key)) for key, _ in state] == [(2, int), (5, int), (9, int)]
    assert 9 in state and 8 not in state and encode(ids="cab").ids == ("a", "b", "c")
    with pytest.raises(KeyError):
        state.get(8)
    ids, rows, row = state.ids, state.rows, state.get(np.uint64(5))
    del state
    gc.collect()
    assert ids.dtype == np.uint64 and ids.tolist() == [2, 5, 9] and (rows[1] == row).all()
    for view in [ids, rows, row]:
        with pytest.raises(ValueError):
            view.setflags(write=True)


def test_text_forms():
    reference, candidate = encode(), encode(VECTORS[::-1], (9, 2, 7))
    diff, digest = reference.diff(candidate), reference.state_id.hex()
    floor = semq.Floor.measure([reference.diff(reference)], per_row=True)
    assert str(reference) == f"Encoding(3 rows, quant(dim=4, bins=4), state_id {digest[:12]}...)"
    assert repr(diff) == "Diff(added=1, removed=1, changed=1, n_unchanged=1)"
    assert (diff.added, diff.removed, diff.changed) == ([7], [5], [(9, 2)])
    assert repr(diff.evaluate(floor, per_row=True)) == (
        "Verdict(passed=False, reasons=['removed_rows', 'changed_ratio', 'hamming', "
        "'row_above_max'], rows=[9])"
    )
    assert repr(floor) == (
        "Floor(changed_rows=0, total_rows=3, hamming=0, max_hamming=0, distinct_nulls=1, nulls=1, "
        f"config=CodecConfig.quant(dim=4, bins=4), id_kind='u64', reference_id='{digest}')"
    )


def test_objects_pickle():
    state = encode(manifest={"encoder": "x"})
    diff = state.diff(encode(VECTORS[::-1], manifest={"encoder": "x"}))
    floor = semq.Floor.measure([diff], per_row=True)
    for value in [CODEC.config, state, floor, diff.evaluate(floor), semq.build_info()]:
        assert pickle.loads(pickle.dumps(value)) == copy.deepcopy(value) == value
    assert pickle.loads(pickle.dumps(diff)).units(9) == diff.units(9) != []
    assert pickle.loads(pickle.dumps(CODEC)).config == CODEC.config


def test_saves_follow_the_umask_and_load_from_anything(tmp_path):
    state = encode()
    floor = semq.Floor.measure([state.diff(state)])
    (tmp_path / "plain").touch()
    for value in [state, floor]:
        path = tmp_path / type(value).__name__
        value.save(path)
        assert path.stat().st_mode == (tmp_path / "plain").stat().st_mode
        data = path.read_bytes()
        for source in [path, str(path), data, bytearray(data), memoryview(data), io.BytesIO(data)]:
            assert type(value).load(source) == value
        with pytest.raises(FileNotFoundError) as raised:
            value.save(tmp_path / "absent/file")
        assert raised.value.filename == str(tmp_path / "absent/file")
    with pytest.raises(semq.FormatError, match="plain"):
        semq.Encoding.load(tmp_path / "plain")


def test_saving_to_a_stream_that_takes_little():
    taken = bytearray()
    encode().save(types.SimpleNamespace(write=lambda view: taken.append(view[0]) or 1))
    assert semq.Encoding.load(taken) == encode()
    with pytest.raises(BlockingIOError):
        encode().save(types.SimpleNamespace(write=lambda view: None))
    with pytest.raises(TypeError):
        encode().save(io.StringIO())


def test_the_encoder_takes_batches_and_survives_a_bad_one():
    encoder = semq.Encoder(CODEC, manifest={"a": "b"})
    encoder.add(VECTORS[:0], ids=[])
    encoder.add(VECTORS[:2], ids=["z", "x"])
    with pytest.raises(semq.InvalidInput, match=r'row 2 \(id "w"\)'):
        encoder.add(VECTORS[2:] * 2, ids=["w"])
    with pytest.raises(semq.InvalidInput, match="row 0"):
        encoder.add(VECTORS[2:], ids=[None])
    encoder.add(VECTORS[2:], ids=["y"])
    assert len(encoder) == 3
    assert encoder.finish() == encode(ids="zxy", manifest={"a": "b"})
    with pytest.raises(semq.InvalidInput, match="finished"):
        encoder.add(VECTORS, ids="abc")
