"""Point clouds as `.sec`: lossless, smaller than LAZ, many times faster, queryable by region.

>>> import numpy as np
>>> data = encode(np.eye(3), {"intensity": np.array([7, 8, 9], "u2")})
>>> decode(data, box=(0.5, -1, 2, 1))["intensity"]
array([7], dtype=uint16)
"""

from tercet.cloud._cloud import Cloud
from tercet.cloud._errors import CloudError
from tercet.cloud._laspy import from_laspy, to_laspy
from tercet.cloud._options import ConvertOptions, ReadOptions, WriteOptions
from tercet.cloud._preview import preview
from tercet.cloud._read import batches, chunks, decode, describe, frames, read, verify
from tercet.cloud._write import convert, encode, write, write_frames

__all__ = [
    "Cloud",
    "CloudError",
    "ConvertOptions",
    "ReadOptions",
    "WriteOptions",
    "batches",
    "chunks",
    "convert",
    "decode",
    "describe",
    "encode",
    "frames",
    "from_laspy",
    "preview",
    "read",
    "to_laspy",
    "verify",
    "write",
    "write_frames",
]
