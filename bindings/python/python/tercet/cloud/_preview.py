"""A picture of a cloud."""

from __future__ import annotations

import os
from typing import Literal

from tercet._native import cloud as native
from tercet.cloud._options import Source


def preview(
    source: Source,
    target: str | os.PathLike[str] | None = None,
    *,
    view: Literal["oblique", "top", "camera"] | None = None,
    color: Literal["rgb", "height", "intensity", "class"] | None = None,
    size: int = 1200,
) -> bytes:
    """Draw a file of any format and return the PNG, also saving it at `target` if one is given.

    By default the view is oblique, or a depth frame's own, and the colour is RGB or else height.
    `size` is the longer side in pixels.
    """
    return native.preview(source, target, view, color, size)
