import numpy as np
import pytest

from tercet import cloud


def test_a_picture_is_returned_and_saved(tmp_path):
    data = cloud.encode(np.eye(3))
    png = cloud.preview(data, tmp_path / "cloud.png", view="top", size=64)
    assert png.startswith(b"\x89PNG")
    assert int.from_bytes(png[16:20], "big") == 64
    assert (tmp_path / "cloud.png").read_bytes() == png
    with pytest.raises(cloud.CloudError, match="no intensity"):
        cloud.preview(data, color="intensity")
