"""Files written by the usual libraries give the state that the array itself gives."""

import gzip
import json
import os
import random
import signal
import subprocess
import sys
import threading
import uuid

import ml_dtypes
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import save_file

from tercet import semq, set_threads

ROWS, DIM = 1200, 130  # several batches, and rows that straddle pages
RAW = np.random.default_rng(5).standard_normal((ROWS, DIM))
UNIT = (RAW / np.linalg.norm(RAW, axis=1, keepdims=True)).astype("f4")
NUMBERS = np.random.default_rng(6).permutation(ROWS) * 3
NAMES = [f'dök "{number}",\\' for number in NUMBERS]
# At this scale a symbol depends on the last bits of its float.
EXACT = {"orbit": 2**30}


def expected(ids=None, vectors=UNIT, manifest=None):
    ids = np.arange(len(vectors)) if ids is None else ids
    return semq.Codec.orbit(vectors.shape[1], 2**30).encode(vectors, ids=ids, manifest=manifest)


def lists(vectors, kind=pa.list_):
    fixed = pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel()), vectors.shape[1])
    return fixed if kind is None else fixed.cast(kind(fixed.type.value_type))


def table(ids=NAMES, vectors=UNIT, kind=pa.list_):
    tokens = [[1, 2]] * len(ids)
    return pa.table(
        {"text": ["a"] * len(ids), "id": ids, "tokens": tokens, "v": lists(vectors, kind)}
    )


def refusal(source, *words, **options):
    with pytest.raises(semq.InvalidInput) as caught:
        semq.encode(source, **options)
    assert all(word in str(caught.value) for word in words), caught.value
    return caught.value


def write_stream(path, data, **options):
    with pa.ipc.new_stream(path, data.schema, options=pa.ipc.IpcWriteOptions(**options)) as out:
        out.write_table(data, max_chunksize=500)


def write_jsonl(path, ids=NAMES, vectors=UNIT, **options):
    rows = vectors.tolist() if isinstance(vectors, np.ndarray) else vectors
    records = (
        {"text": '"[{', "id": id, "tokens": [1], "v": row}
        for id, row in zip(ids, rows, strict=True)
    )
    path.write_text("".join(json.dumps(record, **options) + "\n" for record in records), "utf-8")


def write_fvecs(path):
    np.hstack([np.full((ROWS, 1), DIM, "i4").view("f4"), UNIT]).tofile(path)


def wide(ids=NAMES):
    return pd.DataFrame(UNIT, index=pd.Index(ids, name="ID")).add_prefix("dim_")


def bracketed(brackets="[]", comma=","):
    cells = [brackets[0] + comma.join(map(str, row)) + brackets[1] for row in UNIT]
    return pd.DataFrame({"id": NAMES, "score": 0.5, "embedding": cells})


WITH_NAMES = {
    "list.parquet": lambda path: pq.write_table(table(), path),
    "fixed.parquet": lambda path: pq.write_table(table(kind=None), path, compression="zstd"),
    "large.parquet": lambda path: pq.write_table(
        table(kind=pa.large_list), path, compression="gzip"
    ),
    "pages.parquet": lambda path: pq.write_table(
        table(),
        path,
        row_group_size=700,
        data_page_size=999,
        write_batch_size=77,
        use_dictionary=False,
        write_page_index=False,
        compression="lz4",
    ),
    "v2.parquet": lambda path: pq.write_table(table(), path, data_page_version="2.0"),
    "split.parquet": lambda path: pq.write_table(
        table(), path, use_dictionary=False, use_byte_stream_split=["v.list.element"]
    ),
    "pandas.parquet": lambda path: pd.DataFrame({"id": NAMES, "v": list(UNIT)}).to_parquet(path),
    "nested.parquet": lambda path: pq.write_table(
        pa.table({"id": NAMES, "x": pa.StructArray.from_arrays([lists(UNIT)], ["v"])}), path
    ),
    "lz4.feather": lambda path: feather.write_feather(table(), path, chunksize=500),
    "view.arrow": lambda path: feather.write_feather(
        table(pa.array(NAMES, pa.string_view()), kind=pa.large_list), path, compression="zstd"
    ),
    "stream.arrows": lambda path: write_stream(
        path, table(pa.array(NAMES).dictionary_encode(), kind=None)
    ),
    "plain.npz": lambda path: np.savez(path, ids=NAMES, vectors=UNIT),
    "zipped.npz": lambda path: np.savez_compressed(path, np.char.encode(NAMES, "utf-8"), UNIT),
    "python.jsonl": write_jsonl,
    "tight.ndjson": lambda path: write_jsonl(path, separators=",:", ensure_ascii=False),
    "records.json": lambda path: (
        table().to_pandas().to_json(path, orient="records", double_precision=15, indent=1)
    ),
    "wide.csv": lambda path: wide().to_csv(path),
    "excel.csv": lambda path: wide().to_csv(
        path, sep=";", decimal=",", lineterminator="\r\n", encoding="utf-8-sig"
    ),
    "utf16.txt": lambda path: wide().to_csv(path, sep="\t", encoding="utf-16"),
    "sorted.csv.gz": lambda path: wide().sort_index(axis=1).assign(score=0.5).to_csv(path),
    "pgvector.csv": lambda path: bracketed().to_csv(path),
    "array.tsv": lambda path: bracketed("{}").to_csv(path, sep="\t", index=False, header=False),
    "numpy.csv": lambda path: bracketed(comma=" \n ").to_csv(path, index=False),
}
WITH_NUMBERS = {
    "int64.parquet": lambda path: pq.write_table(table(NUMBERS), path),
    "uint16.parquet": lambda path: pq.write_table(table(NUMBERS.astype("u2")), path),
    "int32.arrow": lambda path: feather.write_feather(table(NUMBERS.astype("i4")), path),
    "big.npz": lambda path: np.savez(
        path, ids=NUMBERS.astype(">i4"), v=np.asfortranarray(UNIT, ">f4")
    ),
    "ids.safetensors": lambda path: save_file({"ids": NUMBERS, "v": UNIT}, path, {"k": "v"}),
    "numbers.jsonl": lambda path: write_jsonl(path, NUMBERS.tolist()),
    "index.csv": lambda path: pd.DataFrame(UNIT, index=NUMBERS).to_csv(path),
    "floats.csv": lambda path: pd.DataFrame(np.column_stack([NUMBERS, UNIT])).to_csv(
        path, index=False
    ),
    "savetxt.txt": lambda path: np.savetxt(path, np.column_stack([NUMBERS, UNIT])),
    "bare.csv": lambda path: wide(NUMBERS).to_csv(path, header=False),
}
WITHOUT_IDS = {
    "v.npy": lambda path: np.save(path, UNIT),
    "v.safetensors": lambda path: save_file({"v": UNIT}, path),
    "v.fvecs": write_fvecs,
    "v.fbin": lambda path: path.write_bytes(np.array(UNIT.shape, "u4").tobytes() + UNIT.tobytes()),
    "v.jsonl": lambda path: path.write_text("\n".join(map(str, UNIT.tolist()))),
    "v.json": lambda path: path.write_text(json.dumps(UNIT.tolist())),
    "v.txt": lambda path: np.savetxt(path, UNIT),
    "v.csv": lambda path: pd.DataFrame(UNIT).to_csv(path, index=False),
}
FILES = {
    name: (write, ids)
    for writers, ids in [(WITH_NAMES, NAMES), (WITH_NUMBERS, NUMBERS), (WITHOUT_IDS, None)]
    for name, write in writers.items()
}


@pytest.mark.parametrize("name", FILES)
def test_the_same_values_give_the_same_state(name, tmp_path):
    write, ids = FILES[name]
    write(path := tmp_path / name)
    assert semq.encode(path, **EXACT) == expected(ids)

    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[path.read_bytes()], daemon=True).start()
    format = path.suffix[1:] if name in ("v.fvecs", "v.fbin") else None
    assert semq.encode(pipe, format=format, **EXACT) == expected(ids)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_large_compressed_files_give_the_same_state_on_any_threads(threads, tmp_path):
    vectors = np.concatenate([np.roll(UNIT, shift, 1) for shift in range(24)])
    ids = np.arange(len(vectors))[::-1]
    unused = {
        "view": pa.array(["longer than a view holds"] * len(ids), pa.string_view()),
        "kind": pa.array(["a"] * len(ids)).dictionary_encode(),
    }
    data, path = pa.table({**unused, "v": lists(vectors), "id": ids}), tmp_path / "t"
    set_threads(threads)
    try:
        for rows in (700, len(ids)):
            pq.write_table(data.drop_columns("view"), path, row_group_size=rows, compression="zstd")
            assert semq.encode(path, **EXACT) == expected(ids, vectors)
        feather.write_feather(data, path, chunksize=1000)
        assert semq.encode(path, **EXACT) == expected(ids, vectors)
    finally:
        set_threads(None)


def test_uuids_and_signed_ids_are_text(tmp_path):
    ids = [uuid.UUID(int=7919**9 + int(number)) for number in NUMBERS]
    for write in (pq.write_table, feather.write_feather):
        write(table(pa.array([id.bytes for id in ids], pa.uuid())), path := tmp_path / "t")
        assert semq.encode(path, **EXACT) == expected(list(map(str, ids)))
        signed = np.append(NUMBERS[1:], -1)
        write(table(signed), path)
        for limit in (0, 100):
            state = semq.encode(path, memory_limit_mib=limit, **EXACT)
            assert state == expected(signed.astype(str))
        refusal(path, "row 1199", '"-1"', "not a u64", id_kind="u64")


def by_the_rule(vectors):
    wide = vectors.astype("f8")
    return (wide / np.sqrt(np.cumsum(wide * wide, axis=1)[:, -1:])).astype("f4")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_other_types_and_lengths_need_normalize(dtype, tmp_path):
    vectors = RAW.astype(getattr(ml_dtypes, dtype, dtype))
    sources = [vectors, np.asfortranarray(vectors), tmp_path / "v.safetensors"]
    save_file({"v": vectors}, sources[-1])
    if dtype != "bfloat16":
        sources += [tmp_path / name for name in ("v.npy", "v.parquet", "v.arrow")]
        np.save(sources[-3], vectors)
        pq.write_table(pa.table({"v": lists(vectors)}), sources[-2])
        feather.write_feather(pa.table({"v": lists(vectors)}), sources[-1])
    unit = by_the_rule(vectors)
    assert np.array_equal(semq.normalize(vectors), unit)
    norm = f"{np.linalg.norm(vectors[1].astype('f8')):.6f}"[:5]
    for source in sources:
        refusal(source, "1200 of 1200", "row 1 (id 1)", norm, dtype, "normalize=True")
        state = semq.encode(source, normalize=True, **EXACT)
        assert state == expected(None, unit, {"tercet.normalize": "l2-binary64"})


def test_a_row_without_direction_cannot_be_normalised():
    for value, words in [(0, "the norm is 0.0"), (np.nan, "coordinate 0 is NaN"), (1e200, "inf")]:
        vectors = RAW.copy()
        vectors[1111] = value
        refusal(vectors, words, "1 of 1200", f"{NUMBERS[1111]}", ids=NUMBERS, normalize=True)
        with pytest.raises(semq.InvalidInput, match=words) as caught:
            semq.normalize(vectors)
        assert caught.value.row == 1111


@pytest.mark.parametrize("name", ["t.parquet", "t.arrow", "t.jsonl", "t.csv"])
def test_null_and_ragged_vectors_are_named(name, tmp_path):
    rows, ids, path = UNIT.tolist(), [f"d{row}" for row in range(ROWS)], tmp_path / name
    rows[0], rows[1], rows[500], rows[1199] = None, rows[1][1:], [], [0.5, None, *rows[2][2:]]
    data = pa.table({"id": ids, "v": pa.array(rows, pa.list_(pa.float32()))})
    {
        "t.parquet": lambda: pq.write_table(data, path),
        "t.arrow": lambda: feather.write_feather(data, path),
        "t.jsonl": lambda: write_jsonl(path, ids, rows),
        "t.csv": lambda: pd.DataFrame({"id": ids, "v": rows}).to_csv(path, index=False),
    }[name]()
    error = refusal(
        path,
        '"d0"): the vector is null',
        '"d1"): the vector has 129 values, not 130',
        '"d500"): the vector is empty',
        '"d1199"): coordinate 1 is null',
        "4 of 1200",
    )
    assert error.row == 0


def test_a_null_id_is_named_by_its_row(tmp_path):
    for write in (pq.write_table, feather.write_feather):
        write(table([*NAMES[:1100], None, *NAMES[1101:]]), path := tmp_path / "t")
        refusal(path, "row 1100", "id is null")


def test_a_choice_of_columns_is_listed(tmp_path):
    data = {"doc": NAMES, "chunk": NUMBERS, "old": lists(UNIT[::-1]), "New": lists(UNIT)}
    pq.write_table(pa.table(data), path := tmp_path / "t.parquet")
    refusal(path, "vector_column=", '"old", "New"')
    refusal(path, "id_column=", '"doc", "chunk"', vector_column="new")
    refusal(path, '"x"', '"old", "New"', vector_column="x")
    options = {"vector_column": "new", **EXACT}
    assert semq.encode(path, id_column="chunk", **options) == expected(NUMBERS)
    assert semq.encode(path, ids=NAMES, **options) == expected(NAMES)
    assert semq.encode(path, row_numbers=True, **options) == expected()


def test_a_nested_key_is_found(tmp_path):
    records = (
        {"id": "r", "custom_id": id, "body": {"data": [{"index": 0, "embedding": row}]}}
        for id, row in zip(NAMES, UNIT.tolist(), strict=True)
    )
    (path := tmp_path / "t.jsonl.gz").write_bytes(
        gzip.compress("\n".join(map(json.dumps, records)).encode(), 1)
    )
    assert semq.encode(path, id_column="custom_id", **EXACT) == expected(NAMES)


def test_shards_are_one_input(tmp_path):
    (folder := tmp_path / "out" / "day=1").mkdir(parents=True)
    (folder / "_SUCCESS").touch()
    (folder / "dataset_info.json").write_text("{}")
    (folder / "up").symlink_to(folder.parent)
    for part in range(13):  # the last is empty
        rows = slice(100 * part, 100 * part + 100)
        pq.write_table(table().slice(rows.start, 100), folder / f"part-{part}.parquet")
        np.save(tmp_path / f"part-{part}.npy", UNIT[rows])
    for source in (folder.parent, folder / "*.parquet", folder.glob("*.parquet")):
        assert semq.encode(source, **EXACT) == expected(NAMES)
    assert semq.encode(tmp_path / "*.npy", ids=NAMES, **EXACT) == expected(NAMES)
    assert semq.encode([UNIT[:5], UNIT[5:]], ids=NAMES, **EXACT) == expected(NAMES)
    refusal(tmp_path / "*.npy", "real ids")
    refusal(sorted(tmp_path.glob("*.npy")), "part-12.npy is listed before", ids=NAMES)
    refusal([folder, folder / "part-3.parquet"], "duplicate id")
    refusal(tmp_path / "*.csv", "no file")
    pq.write_table(table(["a", "b"], 2 * UNIT[:2]), folder / "part-13.parquet")
    refusal(folder, 'part-13.parquet: row 0 (id "a")', "2 of 1202")


def test_a_folder_of_json_arrays_may_have_an_empty_one(tmp_path):
    (tmp_path / "1.json").write_text("[]\n")
    (tmp_path / "2.json").write_text('[{"id": 7, "v": [0.6, 0.8]}]')
    assert semq.encode(tmp_path).ids.tolist() == [7]


def test_a_spilled_state_is_the_same_file(tmp_path):
    options = {"manifest": {"k": "v"}, "memory_limit_mib": 0, **EXACT}
    saved = semq.encode_to(UNIT, path := tmp_path / "s.semq", ids=NAMES, **options)
    whole = expected(NAMES, manifest={"k": "v"})
    assert path.read_bytes() == whole.to_bytes()
    assert (saved.rows, saved.state_id, saved.config) == (ROWS, whole.state_id, whole.config)
    with pytest.raises(semq.InvalidInput, match=f"id {NUMBERS[0]}: duplicate"):
        semq.encode_to(UNIT, path, ids=[*NUMBERS[:-1], NUMBERS[0]], **options)
    with pytest.raises(OSError, match="also an input"):
        semq.encode_to(path, path)
    assert path.read_bytes() == whole.to_bytes()


def test_wrong_arguments_are_explained(tmp_path):
    refusal(wide(), "table")
    refusal(UNIT[0], "[n, dim]")
    refusal([[1.0], [1.0, 0.0]], "not a matrix")
    refusal(np.ones((2, 2), int), "int64")
    refusal(UNIT, "1200 vectors", "2 ids", ids=[1, 2])
    refusal(UNIT, "only one", quant=4, phase=8)
    np.savez(path := tmp_path / "t.npz", ids=np.array(NAMES, object), v=UNIT)
    refusal(path, "astype(str)")
    with pytest.raises(TypeError, match="normalise"):
        semq.encode(UNIT, normalise=True)
    with pytest.raises(FileNotFoundError, match=r"absent\.npy"):
        semq.encode(tmp_path / "absent.npy")
    assert semq.encode(pd.Series(list(UNIT)), ids=pd.Series(NAMES), **EXACT) == expected(NAMES)


SMALL = {
    "parquet": lambda path, data: pq.write_table(
        data, path, compression="none", store_schema=False
    ),
    "arrow": lambda path, data: feather.write_feather(data, path, compression="uncompressed"),
    "arrows": write_stream,
    "npz": lambda path, _: np.savez_compressed(path, ids=NAMES[:4], v=np.eye(4, dtype="f4")),
    "safetensors": lambda path, _: save_file(
        {"ids": NUMBERS[:4], "v": np.eye(4, dtype="f4")}, path
    ),
    "jsonl": lambda path, _: write_jsonl(path, NAMES[:4], np.eye(4)),
    "json": lambda path, data: data.to_pandas().to_json(path, orient="records"),
    "csv": lambda path, data: data.to_pandas().to_csv(path),
    "fvecs": lambda path, _: np.array([[1, 1065353216]] * 4, "i4").tofile(path),
}


@pytest.mark.parametrize("format", SMALL)
def test_a_damaged_file_is_read_or_refused(format, tmp_path, capfd):
    data = table(NAMES[:4], np.eye(4, dtype="f4")).drop_columns("tokens")
    SMALL[format](path := tmp_path / f"t.{format}", data)
    good, chance, refused = path.read_bytes(), random.Random(1), 0
    assert len(semq.encode(path)) == 4
    for _ in range(300):
        bad = bytearray(good)
        for _ in range(chance.randint(1, 3)):
            bad[chance.randrange(len(bad))] = chance.choice(
                [*b'\0\1\xff\x7f"\\[{,\n', chance.randrange(256)]
            )
        path.unlink()
        path.write_bytes(bad[: chance.choice([None] * 9 + [chance.randrange(len(bad))])])
        try:
            semq.encode(path)
        except (semq.InvalidInput, OSError):
            refused += 1
    assert refused > 30
    assert capfd.readouterr().err == ""


def test_ctrl_c_stops_an_endless_input():
    code = "from tercet import semq\nprint(flush=True)\nsemq.encode('-', format='jsonl')"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], bufsize=0, **pipes) as child:
        child.stdout.readline()
        with pytest.raises(BrokenPipeError):
            for block in range(10_000):
                child.stdin.write(b"[0.6, 0.8]\n" * 10_000)
                if block == 20:
                    child.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in child.stderr.read()


def test_blanks_after_an_id_are_not_part_of_it(tmp_path):
    (tmp_path / "ids.txt").write_text("7 \n8\t\r\n")
    assert semq.encode(np.eye(2, dtype="f4"), ids=tmp_path / "ids.txt").ids.tolist() == [7, 8]
