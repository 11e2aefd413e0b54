"""tercet.ray on a real local cluster. Run it through scripts/legs/ray, which isolates it."""

import os
import signal
import socket
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import ray
from examples import examples

import tercet.ray
from tercet import cloud, semq

CODEC = semq.Codec.quant(64, 4)
ROWS = 3000


@pytest.fixture(scope="module", autouse=True)
def cluster():
    # Ray probes outside addresses as it starts.
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "needs a private network"
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        ray.init(
            address="local",
            num_cpus=2,
            num_gpus=0,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            object_store_memory=200 * 2**20,
            _temp_dir=folder,
        )
        yield
        ray.shutdown()


def vectors(seed=0, noise=0.0):
    values = np.random.default_rng(0).normal(size=(ROWS, 64))
    return semq.normalize(values + noise * np.random.default_rng(seed).normal(size=values.shape))


def dataset(ids, rows, blocks=7):
    table = pa.table({"id": ids, "embedding": pa.array(list(rows), pa.list_(pa.float32()))})
    step = -(-len(table) // blocks)
    return ray.data.from_arrow([table.slice(at, step) for at in range(0, len(table), step)])


@pytest.mark.parametrize("name", [int, "doc-{}".format])
def test_shards_merge_into_the_state_of_one_machine(tmp_path, monkeypatch, name):
    monkeypatch.setattr("tercet.ray._encode.FAN_IN", 2)
    ids = [name(number) for number in np.random.default_rng(1).permutation(ROWS)]
    manifest, path = {"encoder": "x"}, tmp_path / "state.semq"
    state = tercet.ray.encode(dataset(ids, vectors()), CODEC, path, manifest=manifest)
    expected = CODEC.encode(vectors(), ids=ids, manifest=manifest)
    assert (state.rows, state.state_id) == (ROWS, expected.state_id)
    assert path.read_bytes() == expected.to_bytes() and os.listdir(tmp_path) == [path.name]


def test_a_worker_killed_after_writing_its_shard_duplicates_nothing(tmp_path):
    rows, marker = vectors(), tmp_path / "killed"

    class DyingCodec:
        config = CODEC.config

        def encode(self, vectors, **options):
            shard = CODEC.encode(vectors, **options)
            if 1000 in shard and not marker.exists():
                marker.touch()
                [scratch] = tmp_path.glob(".state.semq.*")
                shard.save(scratch / f"{shard.state_id.hex()}.semq")
                os.kill(os.getpid(), signal.SIGKILL)
            return shard

    tensors = ray.data.range(ROWS, override_num_blocks=6).map_batches(
        lambda batch: {**batch, "embedding": rows[batch["id"]]}
    )
    state = tercet.ray.encode(tensors, DyingCodec(), tmp_path / "state.semq")
    assert marker.exists()
    assert semq.Encoding.load(state) == CODEC.encode(rows, ids=range(ROWS))


def test_bad_data_is_named_and_leaves_the_old_file(tmp_path):
    path, rows = tmp_path / "state.semq", vectors()[:4]
    path.write_bytes(b"old")
    for data, words in [
        (dataset([1, 2, 3, 2], rows, blocks=2), r"id 2\).*duplicate"),
        (dataset([1, 2, 3, 4], [*rows[:3], None], blocks=1), "id 4: the vector is null"),
        (dataset([1, 2, 3, 4], [*rows[:3], rows[3] * 2], blocks=1), r"id 4\)"),
        (ray.data.range(3), "no column 'embedding'"),
    ]:
        with pytest.raises(semq.InvalidInput, match=words):
            tercet.ray.encode(data, CODEC, path)
        assert path.read_bytes() == b"old"


def test_diff_and_gate_agree_with_one_machine(tmp_path):
    def save(name, rows, ids=range(ROWS)):
        CODEC.encode(rows, ids=ids).save(tmp_path / name)
        return tmp_path / name

    reference, clean = save("reference", vectors()), save("clean", vectors(9, 0.01))
    nulls = [save(f"null-{seed}", vectors(seed, 0.01)) for seed in (1, 2, 3)]
    changed = save("changed", vectors(9, 0.01), [5, 1, 2, 3, 4, 0, *range(6, ROWS - 1), 10**9])
    report = tercet.ray.diff(reference, changed, limit=50, shares=5)
    whole = semq.Encoding.load(reference).diff(semq.Encoding.load(changed))
    assert (report.added, report.removed) == ([10**9], [ROWS - 1])
    assert (report.changed, report.n_changed) == (whole.changed[:50], len(whole.changed))
    for candidate, expect, passes in [
        (clean, None, True),
        (changed, None, False),
        (changed, [0, 5, ROWS - 1], True),
    ]:
        result = tercet.ray.gate(reference, candidate, nulls, expect=expect, shares=4)
        assert result.passed == passes
        assert result.as_dict() == semq.gate(reference, candidate, nulls, expect=expect).as_dict()
    with pytest.raises(semq.InvalidInput, match="a rebuild of its own"):
        tercet.ray.gate(reference, clean, [*nulls, nulls[0]])
    changed.write_bytes(changed.read_bytes()[:-1] + b"?")
    with pytest.raises(semq.IntegrityError, match="changed"):
        tercet.ray.diff(reference, changed)


def test_tiles_convert_and_query_as_on_one_machine(tmp_path, repository):
    scan = cloud.read(repository / "samples/cloud/scan.laz")
    (tmp_path / "in").mkdir()
    for number, name in enumerate(["a.las", "b.LAZ", "c.laz"]):
        cloud.write(tmp_path / "in" / name, scan[number::3])
    counts = tercet.ray.convert_tiles(tmp_path / "in", tmp_path / "out")
    assert sum(counts.values()) == len(scan) and sorted(counts) == sorted(
        (tmp_path / "out").iterdir()
    )
    box = (scan.x.min(), scan.y.min(), np.median(scan.x), np.median(scan.y))
    count = tercet.ray.query_tiles(tmp_path / "out", tmp_path / "ray.las", box=box)
    assert 0 < count == cloud.convert([*counts], tmp_path / "local.las", box=box)
    assert (tmp_path / "ray.las").read_bytes() == (tmp_path / "local.las").read_bytes()
    table = tercet.ray.read_tiles(tmp_path / "out", box=box, columns=["return_number"])
    assert table.sum("return_number") == cloud.read(tmp_path / "ray.las")["return_number"].sum()


def test_the_manuals_examples_run(tmp_path, monkeypatch, repository):
    (tmp_path / "samples").symlink_to(repository / "samples")
    monkeypatch.chdir(tmp_path)
    exec("".join(code for _, code in examples(repository / "docs/python/ray.md")), {})
    assert Path("corner.laz").exists()
