"""Clouds between NumPy arrays, bytes, files and streams."""

import io
import itertools
import os
import pickle
import signal
import threading

import numpy as np
import pytest

from tercet import cloud

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]


def sample(count=5000, dtype="f8"):
    random = np.random.default_rng(count)
    xyz = random.uniform(0, 100, (count, 3)).astype(dtype)
    columns = {name: np.frombuffer(random.bytes(count * int(name[1])), name) for name in TYPES}
    return cloud.Cloud(xyz, {**columns, "gps_time": np.arange(count) / 8}, crs="EPSG:32610")


def assert_same(found, expected):
    assert list(found.columns) == list(expected.columns)
    assert (found.scale, found.offset, found.crs) == (expected.scale, expected.offset, expected.crs)
    arrays = [[*each.axes, *each.columns.values()] for each in (found, expected)]
    for ours, theirs in zip(*arrays, strict=True):
        assert ours.dtype == theirs.dtype and ours.tobytes() == theirs.tobytes()


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4"])
@pytest.mark.parametrize("count", [0, 1, 70_000])
def test_every_bit_comes_back(count, dtype):
    points = sample(count, dtype)
    assert_same(cloud.decode(cloud.encode(points)), points)


def test_every_layout_gives_the_same_file():
    xyz, intensity = sample().xyz, np.arange(5000, dtype="u2")
    records = np.rec.fromarrays([*xyz.T, intensity], names="x,y,z,intensity")
    expected = cloud.encode(xyz, {"intensity": intensity})
    for coordinates, column in [
        (np.asfortranarray(xyz), intensity.astype(">u2")),
        (tuple(xyz.T.copy()), intensity.repeat(2)[::2]),
        (xyz.astype(">f8"), intensity),
        ((records.x, records.y, records.z), records.intensity),
    ]:
        assert cloud.encode(coordinates, {"intensity": column}) == expected
    pieces = (
        cloud.Cloud(xyz[at:][:999], {"intensity": intensity[at:][:999]})
        for at in range(0, 5000, 999)
    )
    assert cloud.encode(pieces) == expected
    assert cloud.encode(xyz) == cloud.encode(xyz.tolist())


def test_a_grid_has_real_coordinates():
    points = cloud.decode(cloud.encode(cloud.Cloud([[1, 2, 3]], scale=0.5, offset=(10, 20, 30))))
    assert points.xyz.tolist() == [[10.5, 21, 31.5]] and points.axes[0].dtype == np.int32
    with pytest.raises(ValueError, match="read-only"):
        points.z[0] = 0


def test_queries_equal_a_filter(tmp_path):
    points, path = sample(), tmp_path / "points.sec"
    assert cloud.write(path, points, chunk=256) == 5000
    x, y, z = points.axes
    for options, mask in [
        ({"box": (10, 20, 30, 60)}, (x >= 10) & (x <= 30) & (y >= 20) & (y <= 60)),
        ({"box": [[0, 0, 0], [50, 50, 9]]}, (x <= 50) & (y <= 50) & (z <= 9)),
        ({"radius": (50, 50, 50, 20)}, np.linalg.norm(points.xyz - 50, axis=1) <= 20),
        ({"frustum": np.diag([1, 1, 1, 40])}, (points.xyz <= 40).all(axis=1)),
        ({"time": (10, 20)}, (points["gps_time"] >= 10) & (points["gps_time"] <= 20)),
    ]:
        assert mask.any()
        with path.open("rb") as stream:
            for source in [path, str(path), path.read_bytes(), stream]:
                assert_same(cloud.read(source, **options), points[mask])
        times = np.concatenate([chunk["gps_time"] for chunk in cloud.chunks(path, **options)])
        assert sorted(times) == points["gps_time"][mask].tolist()
    assert list(cloud.read(path, columns=["i2", "u1"]).columns) == ["i2", "u1"]
    assert cloud.describe(path)["points"] == cloud.verify(path) == 5000


def test_batches_come_in_order():
    pieces = list(cloud.batches(cloud.encode(sample(), window=2000)))
    assert [len(piece) for piece in pieces] == [2000, 2000, 1000]
    assert_same(pieces[1], sample()[2000:4000])


def test_a_frame_arrives_before_the_next_is_made():
    received = threading.Semaphore(0)

    def made():
        for count in [300, 0, 200]:
            yield sample(count)
            assert received.acquire(timeout=60)

    def send():
        with open(write_end, "wb") as pipe:
            cloud.write_frames(pipe, made())

    read_end, write_end = os.pipe()
    sender = threading.Thread(target=send)
    sender.start()
    with open(read_end, "rb") as pipe:
        for frame, count in zip(cloud.frames(pipe), [300, 0, 200], strict=True):
            assert_same(frame, sample(count))
            received.release()
    sender.join()


def test_loss_is_only_what_was_asked_for():
    points = sample()
    rounded = cloud.decode(cloud.encode(points, precision=0.01))
    assert 0 < abs(rounded.xyz - points.xyz).max() <= 0.005
    shuffled = cloud.decode(cloud.encode(points, any_order=True))
    assert_same(shuffled[np.argsort(shuffled["gps_time"])], points)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cloud.encode(np.zeros((4, 2))), r"\[n, 3\]"),
        (lambda: cloud.encode(np.zeros((4, 3), "f2")), "float16"),
        (lambda: cloud.encode([[2**31, 0, 0]]), "point 0"),
        (lambda: cloud.encode(np.eye(3), {"a": [1, 2]}), "'a' has the shape"),
        (lambda: cloud.encode(np.eye(3), {"a": ["x", "y", "z"]}), '"a" has dtype'),
        (lambda: cloud.encode(np.eye(3), precision=-1), "precision"),
        (lambda: cloud.encode(iter([np.eye(3), np.eye(3, dtype="f4")])), "piece 1"),
        (lambda: cloud.Cloud(np.eye(3), scale=0.1), "precision"),
        (lambda: cloud.decode(cloud.encode(np.eye(3)), columns=["absent"]), "absent"),
        (lambda: cloud.decode(b"", box=(0, 0, 1, 1), radius=(0, 0, 0, 1)), "only one"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="box"):
        cloud.encode(np.eye(3), box=(0, 0, 1, 1))


def test_damage_names_its_place(tmp_path):
    data = bytearray(cloud.encode(sample(), chunk=1000))
    data[len(data) // 2] ^= 1
    with pytest.raises(cloud.CloudError) as raised:
        cloud.decode(data)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.kind == "Checksum" and error.chunk > 0 and error.offset <= len(data) // 2
    with pytest.raises(FileNotFoundError, match=r"absent\.sec"):
        cloud.read(tmp_path / "absent.sec")


def test_normals_come_from_the_stored_curvature():
    plane = sample().xyz * [1, 1, 0]
    normals, curvature = cloud.decode(cloud.encode(plane, curvature=12)).normals()
    assert np.allclose(abs(normals), [0, 0, 1], atol=1e-3) and curvature.max() < 1e-3
    with pytest.raises(cloud.CloudError, match="curvature"):
        sample().normals()


def test_a_cloud_pickles():
    assert_same(pickle.loads(pickle.dumps(sample())), sample())


def test_a_streams_exception_comes_through():
    closed = io.BytesIO()
    closed.close()
    for call in [lambda: cloud.read(closed), lambda: cloud.write(closed, sample())]:
        with pytest.raises(ValueError, match="closed file"):
            call()


def test_ctrl_c_stops_endless_work_and_keeps_the_old_file(tmp_path):
    path = tmp_path / "points.sec"
    path.write_bytes(b"old")
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        cloud.write(path, itertools.repeat(np.zeros((1000, 3))), window=1000)
    assert path.read_bytes() == b"old" and os.listdir(tmp_path) == ["points.sec"]


@pytest.mark.parametrize("name", ["a.ply", "a.pcd", "a.npy"])
def test_packed_records_are_read_as_views_that_can_be_changed(tmp_path, name):
    xyz = np.random.default_rng(1).random((200_000, 3), "f4")
    cloud.write(tmp_path / name, xyz, {"ring": np.arange(len(xyz)).astype("u1")})
    points = cloud.read(tmp_path / name)
    assert np.array_equal(points.xyz, xyz) and np.may_share_memory(points.x, points["ring"])
    points.z[:] = 1
    points.columns["flipped"] = points.y[::-1]
    again = cloud.decode(cloud.encode(points))
    assert (again.z == 1).all() and np.array_equal(again["flipped"], xyz[::-1, 1])
    assert np.array_equal(np.concatenate([p.x for p in cloud.batches(tmp_path / name)]), xyz[:, 0])


def test_a_column_of_words_needs_consent():
    text = b"1,5000.5,4000.5,9.5,oak\n"
    with pytest.raises(cloud.CloudError, match='"description" with accept_loss=True'):
        cloud.read(text, format="pnezd")
    with pytest.warns(UserWarning, match='"description" was left out'):
        points = cloud.read(text, format="pnezd", accept_loss=True)
    assert points.xyz.tolist() == [[4000.5, 5000.5, 9.5]] and list(points.columns) == ["point"]
