"""Writes small valid inputs for each fuzz target: seeds.py FOLDER. Needs `tercet` on the PATH."""

import gzip
import hashlib
import io
import itertools
import json
import struct
import subprocess
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import laspy
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import safetensors.numpy

ROOT = Path(__file__).parents[1]
PUBLIC_CLOUDS = ROOT.parent / "shared/cloud/data/small"
MAX_BYTES = 16_000
RANDOM = np.random.default_rng(1)
Seeds = Iterator[bytes]


def field(name: str, key: str) -> Iterator[Any]:
    """The values of `key` in a file of conformance cases, given or expected."""
    for line in (ROOT / "conformance" / name).read_text().splitlines():
        case = json.loads(line)
        yield from (part[key] for part in (case, case.get("expect") or {}) if part.get(key))


def written(write: Callable[[io.BytesIO], object]) -> bytes:
    write(file := io.BytesIO())
    return file.getvalue()


def tercet(arguments: str, given: bytes) -> bytes:
    return subprocess.check_output(
        ["tercet", *arguments.split(), "-", "-o", "-"], input=given, stderr=subprocess.DEVNULL
    )


def semq() -> Seeds:
    for file in map(bytes.fromhex, field("semq/cases.jsonl", "file")):
        sections, digest = file[:-64], file[-64:-32]
        for size in range(4, min(len(sections), 500)):
            if hashlib.sha256(sections[6:-size]).digest() == digest:
                yield sections + struct.pack("<H", size)


def floor() -> Seeds:
    for key in ("floor", "text"):
        yield from (text.encode() for text in field("semq/cases.jsonl", key))


def embeddings() -> Seeds:
    vectors = RANDOM.normal(size=(5, 4)).round(3).astype("f4")
    numbers = np.array([3, 1, 4, 15, 9])
    for matrix in (vectors, vectors.astype(">f8"), np.asfortranarray(vectors, "f2")):
        yield b"npy\n" + written(lambda file, matrix=matrix: np.save(file, matrix))
    yield b"safetensors\n" + safetensors.numpy.save({"vectors": vectors, "ids": numbers})
    yield b"fvecs\n" + b"".join(struct.pack("<I", 4) + row.tobytes() for row in vectors)
    yield b"fbin\n" + struct.pack("<II", 5, 4) + vectors.tobytes()
    for ids in (numbers.tolist(), ["a", "b c", "é", "d,e", "f"]):
        for save in (np.savez, np.savez_compressed):
            yield b"npz\n" + written(lambda file, s=save, i=ids: s(file, ids=i, vectors=vectors))
        rows = list(zip(ids, vectors.tolist(), strict=True))
        lines = "\n".join(json.dumps({"id": id_, "embedding": row}) for id_, row in rows).encode()
        yield from (b"jsonl\n" + lines, b"jsonl\n" + gzip.compress(lines))
        yield b"csv\nid,embedding\n" + "".join(f'"{i}","{row}"\n' for i, row in rows).encode()
        table = "".join(f"{i};{';'.join(map(str, row))}\r\n" for i, row in rows)
        yield b"csv\ntitle\n\nid;a;b;c;d\n" + table.encode()
        for kind, version, dictionary in itertools.product(
            (pa.list_(pa.float32()), pa.list_(pa.float64(), 4)), ("1.0", "2.0"), (False, True)
        ):
            columns = pa.table({"id": ids, "embedding": pa.array(vectors.tolist(), kind)})
            options = {"data_page_version": version, "use_dictionary": dictionary}
            file = io.BytesIO()
            pyarrow.parquet.write_table(
                columns, file, compression="none", store_schema=False, **options
            )
            yield b"parquet\n" + file.getvalue()


def small_las(point_format: int) -> laspy.LasData:
    cloud = laspy.create(point_format=point_format)
    if point_format % 3 == 0:
        cloud.add_extra_dim(laspy.ExtraBytesParams("range", "u2", scales=[0.5], offsets=[1]))
    cloud.X, cloud.Y, cloud.Z = RANDOM.integers(0, 90, (3, 12)).cumsum(axis=1)
    cloud.intensity = RANDOM.integers(0, 300, 12)
    if point_format >= 6:
        cloud.evlrs = laspy.vlrs.vlrlist.VLRList([laspy.VLR("notes", 1, "", b"calibrated")])
    return cloud


def public_clouds(*extensions: str) -> list[Path]:
    return [path for extension in extensions for path in PUBLIC_CLOUDS.glob(f"*.{extension}")]


def las() -> Seeds:
    for point_format, compress in itertools.product(range(11), (False, True)):
        cloud = small_las(point_format)
        yield written(lambda file, c=cloud, z=compress: c.write(file, do_compress=z))
    yield from (path.read_bytes() for path in public_clouds("las", "laz"))


MESH = b"""ply
format ascii 1.0
element vertex 3
property float x
property float y
property float z
property uchar red
element face 1
property list uchar int vertex_indices
end_header
0 0 0 1
1 0 0.5 2
0 1 0 3
3 0 1 2
"""
FORMATS = "ply-ascii ply-binary ply-big-endian pcd-ascii pcd-binary pcd-compressed xyz csv pts npy"


def clouds() -> Seeds:
    yield b"ply\n" + MESH
    yield b"csv\nSurvey\r\n\r\nEasting;Northing;Elevation;n\r\n1,5;2,25;3;7\r\n4;5;6;\r\n"
    yield b"kitti\n" + RANDOM.normal(size=(6, 4)).astype("f4").tobytes()
    yield b"npy\n" + written(lambda file: np.save(file, RANDOM.normal(size=(2, 3, 4)).T))
    for source in (MESH, written(small_las(2).write)):
        sec = tercet("cloud encode", source)
        for name in FORMATS.split():
            yield f"{name}\n".encode() + tercet(f"cloud decode --accept-loss --to {name}", sec)
    for path in public_clouds("ply", "pcd", "xyz", "pts", "e57"):
        yield f"{path.suffix[1:]}\n".encode() + path.read_bytes()


def with_plain_schema(file: bytes) -> bytes:
    """The same file with its schema not deflated, so that mutations reach the schema's fields."""
    has_schema, end = file[8] & 0x20, 88 + int.from_bytes(file[84:88], "little")
    if not has_schema or file[88] == 0:
        return file
    start = 90 if file[89] < 0x80 else 91
    schema = zlib.decompress(file[start:end], wbits=-15)
    packed = bytes([0, len(schema) & 0x7F | 0x80, len(schema) >> 7]) + schema
    return file[:84] + struct.pack("<I", len(packed)) + packed + file[end:]


def sec() -> Seeds:
    files = [path.read_bytes() for path in (ROOT / "conformance/cloud").glob("*.sec")]
    for source in (MESH, written(small_las(3).write), written(small_las(8).write)):
        for options in ("", "--fast", "--precision 0.1", "--chunk 5 --window 10"):
            files.append(tercet(f"cloud encode {options}", source))
    for file in files:
        yield from (file, with_plain_schema(file))


def items() -> Seeds:
    for name in ("items", "dialects", "byte-errors"):
        yield from map(bytes.fromhex, field(f"secs/{name}.jsonl", "hex"))


def texts(key: str, *names: str) -> Seeds:
    for name in names:
        yield from (text.encode() for text in field(f"secs/{name}.jsonl", key))


def sml() -> Seeds:
    yield from texts("sml", "items", "dialects", "sml-errors")
    yield (ROOT / "samples/secs/dialogue.sml").read_bytes()


def frames() -> Seeds:
    data = list(map(bytes.fromhex, field("secs/frames.jsonl", "hex")))
    control = [struct.pack(">IHBBBBI", 10, 0xFFFF, 0, 0, 0, stype, 1) for stype in range(1, 10)]
    reply = struct.pack(">IHBBBBI", 12, 0, 1, 2, 0, 0, 2) + b"\x01\x00"
    for choices, frame in itertools.product(range(4), data + control):
        yield bytes([choices]) + control[0] + frame + reply


def as_pcapng(pcap: bytes) -> bytes:
    def block(kind: int, body: bytes) -> bytes:
        body += bytes(-len(body) % 4)
        return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)

    file = block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1))
    file += block(1, pcap[20:24] + struct.pack("<IHHI", 0, 9, 1, 6))
    at = 24
    while at < len(pcap):
        end = at + 16 + int.from_bytes(pcap[at + 8 : at + 12], "little")
        file += block(6, struct.pack("<III", 0, 400_000, at) + pcap[at + 8 : end])
        at = end
    return file


def captures() -> Seeds:
    pcap = (ROOT / "samples/secs/etcher.pcap").read_bytes()
    yield from (pcap, as_pcapng(pcap), (ROOT / "samples/secs/host.log").read_bytes())
    for options in ([], ["--json"], ["--brief"]):
        yield subprocess.check_output(["tercet", "secs", "trace", "-", *options], input=pcap)


TARGETS = {
    **{seeds.__name__: seeds for seeds in (semq, floor, embeddings, sec, las, clouds)},
    **{seeds.__name__: seeds for seeds in (items, sml, frames, captures)},
    "json": lambda: texts("json", "items", "frames"),
    "hex": lambda: texts("text", "hex"),
}

if __name__ == "__main__":
    print(f"public clouds: {'used' if PUBLIC_CLOUDS.is_dir() else 'absent'}", file=sys.stderr)
    for target, seeds in TARGETS.items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for seed in seeds():
            if len(seed) <= MAX_BYTES or target == "sec":
                (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
