"""LAS, with laspy as the judge."""

import laspy
import numpy as np
import pytest

from tercet import cloud


@pytest.fixture
def scan(repository):
    return repository / "samples/cloud/scan.laz"


def assert_same_las(found, expected):
    assert found.points.array.tobytes() == expected.points.array.tobytes()
    assert found.header.point_format == expected.header.point_format
    assert (found.header.scales == expected.header.scales).all()
    assert (found.header.offsets == expected.header.offsets).all()
    for kind in ["vlrs", "evlrs"]:
        records = [
            [
                vlr.record_data_bytes()
                for vlr in getattr(las, kind) or []
                if vlr.user_id not in ("copc", "laszip encoded")
            ]
            for las in (found, expected)
        ]
        assert records[0] == records[1]


def test_a_file_reads_as_in_laspy(scan):
    points, las = cloud.read(scan), laspy.read(scan)
    assert np.array_equal(points.xyz, las.xyz)
    for name in list(las.point_format.dimension_names)[3:]:
        assert name in points and np.array_equal(points[name], las[name]), name


def test_a_file_goes_straight_to_las_data(scan):
    assert_same_las(cloud.to_laspy(cloud.encode(cloud.read(scan))), laspy.read(scan))
    assert_same_las(cloud.to_laspy(scan), laspy.read(scan))


def test_las_data_round_trips_with_its_records():
    las = laspy.create(point_format=7, file_version="1.4")
    las.add_extra_dim(laspy.ExtraBytesParams("depth", "i2", scales=[0.5], offsets=[1]))
    las.x, las.y, las.z, las.depth = [1, 2, 3], [4, 5, 6], [7, 8, 9], [1.5, 2, 9]
    las.vlrs.append(laspy.VLR("own", 1, "", b"before"))
    las.evlrs = laspy.vlrs.vlrlist.VLRList([laspy.VLR("own", 2, "", b"after")])
    points = cloud.from_laspy(las)
    assert np.shares_memory(points.axes[0], las.points.array)
    assert points["depth"].tolist() == [1.5, 2, 9]
    back = cloud.to_laspy(cloud.decode(cloud.encode(points)))
    assert back.points.array.tobytes() == las.points.array.tobytes()
    assert back.depth[2] == 9 and back.vlrs.get_by_id("own")[0].record_data == b"before"
    assert back.evlrs[0].record_data == b"after"
    assert cloud.to_laspy(points[1:]).evlrs[0].record_data == b"after"


def test_changed_points_get_a_true_header(scan, tmp_path):
    points = cloud.read(scan)
    points = points[points["classification"] == 2]
    points.axes[2][:] += 1000
    points.columns["height"] = np.arange(len(points), dtype="f4")
    cloud.write(tmp_path / "ground.laz", points)
    las = laspy.read(tmp_path / "ground.laz")
    assert 0 < las.header.point_count == len(points)
    assert las.header.z_max == pytest.approx(points.z.max())
    assert np.array_equal(las.xyz, points.xyz) and np.array_equal(las.height, points["height"])


def test_floats_go_to_las_only_if_they_fit_or_the_loss_is_accepted():
    points = cloud.Cloud(np.random.default_rng(1).uniform(0, 9, (50, 3)))
    with pytest.raises(cloud.CloudError) as raised:
        cloud.to_laspy(points)
    assert raised.value.kind == "Lossy"
    with pytest.warns(UserWarning, match="rounded"):
        assert np.allclose(cloud.to_laspy(points, accept_loss=True).xyz, points.xyz, atol=1e-3)


def test_convert_gives_las_back_byte_for_byte(scan, tmp_path):
    first, stored, second = (tmp_path / name for name in ["a.las", "b.sec", "c.las"])
    for source, target in [(scan, first), (first, stored), (stored, second)]:
        assert cloud.convert(source, target) == laspy.read(scan).header.point_count
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize(
    "name",
    [
        "1.2-with-color.las",
        "1_4_w_evlr.las",
        "extrabytes.las",
        "no-points.las",
        "1.2-with-color.copc.laz",
    ],
)
def test_public_files_round_trip(shared, name):
    las = laspy.read(shared / "cloud/data/small" / name)
    assert_same_las(cloud.to_laspy(cloud.decode(cloud.encode(cloud.from_laspy(las)))), las)
