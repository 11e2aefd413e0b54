"""The Rust library and `tercet.semq` beside semq 1.1.0."""

import io
import sys
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import semq

import tercet.semq
from bench import measure
from bench.measure import Cost, Row


@dataclass(frozen=True)
class Case:
    rows: int
    dim: int
    operator: str
    parameter: int
    ids: str = ""
    group: str = ""

    def __str__(self) -> str:
        shape = f"{self.rows:,} x {self.dim:,} {self.operator}({self.parameter})"
        return f"{shape}, {self.ids}" if self.ids else shape

    def make_ids(self, random: np.random.Generator) -> Any:
        if not self.ids:
            return np.arange(self.rows, dtype=np.uint64)
        prefix = "https://example.org/" + "library/" * 18 if self.ids == "200-byte ids" else ""
        return [f"{prefix}{uuid.UUID(bytes=random.bytes(16))}" for _ in range(self.rows)]


CASES = [
    Case(1, 1024, "quant", 4),
    Case(100, 512, "phase", 16, "UUIDs"),
    Case(200_000, 768, "quant", 4, group="200,000 x 768"),
    Case(200_000, 768, "phase", 16, group="200,000 x 768"),
    Case(200_000, 768, "orbit", 50, group="200,000 x 768"),
    Case(300_000, 75, "orbit", 1000),
    Case(50_000, 2560, "quant", 12, "UUIDs"),
    Case(100_000, 640, "phase", 100, "200-byte ids"),
    Case(2_000_000, 256, "quant", 2),
]
# The limit of an operation is the longest of these steps, on one core.
LIMITS = {
    **dict.fromkeys(["load", "concat"], ("sha256",)),
    **dict.fromkeys(["diff", "save"], ("copy",)),
    "encode": ("kernel", "sha256"),
    "decode": ("store floats",),
    "unpack": ("store symbols",),
}


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


def write_inputs(codec: Any, vectors: np.ndarray, ids: Any) -> None:
    """What every side works on. The peer encodes the states."""
    has_text = isinstance(ids, list)
    vectors.tofile("reference.f32")
    Path("ids.txt").unlink(missing_ok=True)
    if has_text:
        Path("ids.txt").write_text("\n".join(ids))
    # Noise of 1e-4 in each coordinate moves nearly every row.
    noisy = np.float32(1e-4 * vectors.shape[1] ** 0.5) * vectors[::-1, ::-1]
    noisy += vectors
    parts = {"reference": (vectors, ids), "candidate": (unit(noisy), ids)}
    parts |= {f"half-{start}": (vectors[start::2], ids[start::2]) for start in (0, 1)}
    for name, (part, its_ids) in parts.items():
        with open(f"{name}.semq", "wb") as out:
            codec.encode(part, ids=its_ids, id_kind="utf8" if has_text else "u64").save(out)


def calls(module: Any, codec: Any, vectors: np.ndarray, ids: Any) -> dict[str, Callable[[], Any]]:
    """The same program for `semq` and for `tercet.semq`."""
    names = ["reference", "candidate", "half-0", "half-1"]
    state, candidate, *halves = (module.Encoding.load(f"{name}.semq") for name in names)
    file, diff = Path("reference.semq").read_bytes(), state.diff(candidate)
    return {
        "encode": lambda: codec.encode(vectors, ids=ids),
        "load": lambda: module.Encoding.load(file),
        "diff": lambda: state.diff(candidate),
        "decode": lambda: codec.decode(state),
        "unpack": lambda: codec.unpack(state),
        "concat": lambda: halves[0].concat(halves[1]),
        "save": lambda: state.save(io.BytesIO()),
        "as_dict": diff.as_dict,
        "floor and verdict": lambda: diff.evaluate(
            module.Floor.measure([diff], per_row=True), per_row=True
        ),
    }


def rows_of(case: Case) -> Iterator[Row]:
    random = np.random.default_rng(1)
    vectors = unit(random.standard_normal((case.rows, case.dim), np.float32))
    ids = case.make_ids(random)
    codecs = {
        module: getattr(module.Codec, case.operator)(case.dim, case.parameter)
        for module in (semq, tercet.semq)
    }
    write_inputs(codecs[semq], vectors, ids)
    peer, python = (calls(module, codec, vectors, ids) for module, codec in codecs.items())
    if peer["as_dict"]() != python["as_dict"]():
        sys.exit(f"error: the diffs of {case} differ")
    costs = {name: (measure.call(peer[name]), measure.call(python[name])) for name in peer}
    rust = measure.rust("semq")
    for operation, (theirs, ours) in costs.items():
        steps: list[Cost] = [rust["limits"][step] for step in LIMITS.get(operation, ())]
        limit = max(steps, default=None)
        row = Row(f"semq {operation}", "Python", str(case), ours, "semq", theirs, limit)
        if operation in ("encode", "load", "diff", "decode"):
            row = replace(row, group=case.group)
        yield row
        if operation in rust["one thread"]:
            avx2, two_threads = (
                rust[engine][operation].speedup_over(theirs) if engine in rust else None
                for engine in ("avx2", "two threads")
            )
            ours = rust["one thread"][operation]
            yield replace(row, interface="Rust", ours=ours, avx2=avx2, two_threads=two_threads)


def rows() -> Iterator[Row]:
    for case in CASES:
        yield from rows_of(case)
