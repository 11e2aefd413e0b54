"""SEMQ and point cloud jobs on a Ray cluster. Install the extra: `tercet[ray]`.

Every path must lead to the same file on every node, as on a shared file system. Each task writes a
whole file under a name that its input decides, so a task that is run again duplicates nothing.
"""

from tercet.ray._compare import DiffReport, diff, gate
from tercet.ray._encode import StateFile, encode
from tercet.ray._tiles import convert_tiles, query_tiles, read_tiles

__all__ = [
    "DiffReport",
    "StateFile",
    "convert_tiles",
    "diff",
    "encode",
    "gate",
    "query_tiles",
    "read_tiles",
]
