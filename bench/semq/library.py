"""The Rust library and `tercet.semq` beside semq 1.1.0, on the same inputs in one run."""

import argparse
import io
import json
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import semq

import tercet.semq

TIMER = Path(__file__).parents[2] / "target/release/tercet-semq-bench"
IN_RUST = ["encode", "load", "diff", "decode", "decode-into", "unpack", "concat"]
OPERATIONS = [*IN_RUST, "save", "changed", "as-dict", "judge"]
CASES = {
    "768": (200_000, 768, False),
    "100": (200_000, 100, False),
    "384": (200_000, 384, False),
    "3072": (50_000, 3072, False),
    "text-ids": (200_000, 768, True),
    "10-rows": (10, 768, False),
    "1-row": (1, 768, False),
}


def best(call: Callable[[], object]) -> float:
    """The least time of one call among five samples, or as many as fit in a second."""
    samples: list[float] = []
    while len(samples) < 5 and sum(samples) < 1:
        start, calls, elapsed = time.perf_counter(), 0, 0.0
        while elapsed < 0.002:
            result = call()
            calls, elapsed = calls + 1, time.perf_counter() - start
            del result
        samples.append(elapsed / calls)
    return min(samples)


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


def write_states(codec: Any, vectors: list[np.ndarray], ids: Any, folder: Path) -> None:
    """The states that every side works on."""
    parts = {"reference": (vectors[0], ids), "candidate": (vectors[1], ids)}
    parts |= {f"half-{start}": (vectors[0][start::2], ids[start::2]) for start in (0, 1)}
    id_kind = "utf8" if isinstance(ids, list) else "u64"
    for name, (rows, their_ids) in parts.items():
        with (folder / f"{name}.semq").open("wb") as out:
            codec.encode(rows, ids=their_ids, id_kind=id_kind).save(out)


def calls(module: Any, codec: Any, vectors: np.ndarray, ids: Any, folder: Path) -> dict[str, Any]:
    """The same program for `semq` and for `tercet.semq`."""
    names = ["reference", "candidate", "half-0", "half-1"]
    state, candidate, *halves = (module.Encoding.load(folder / f"{name}.semq") for name in names)
    file, diff = (folder / "reference.semq").read_bytes(), state.diff(candidate)
    return {
        "encode": lambda: codec.encode(vectors, ids=ids),
        "load": lambda: module.Encoding.load(file),
        "diff": lambda: state.diff(candidate),
        "decode": lambda: codec.decode(state),
        # Only the Rust library can decode into the caller's buffer.
        "decode-into": lambda: codec.decode(state),
        "unpack": lambda: codec.unpack(state),
        "concat": lambda: halves[0].concat(halves[1]),
        "save": lambda: state.save(io.BytesIO()),
        "changed": lambda: diff.changed,
        "as-dict": diff.as_dict,
        "judge": lambda: diff.evaluate(module.Floor.measure([diff], per_row=True), per_row=True),
    }


def run_case(case: str, options: argparse.Namespace, folder: Path) -> None:
    rows, dim, text_ids = CASES[case]
    random = np.random.default_rng(1)
    reference = unit(random.standard_normal((rows, dim), np.float32))
    # Noise of 1e-4 in each coordinate moves nearly every row.
    candidate = unit(reference + np.float32(1e-4 * dim**0.5) * reference[::-1, ::-1])
    reference.tofile(folder / "reference.f32")
    ids: Any = np.arange(rows, dtype=np.uint64)
    if text_ids:
        ids = [str(uuid.UUID(bytes=random.bytes(16))) for _ in range(rows)]
        (folder / "ids.txt").write_text("\n".join(ids))

    print(f"\n{rows:,} x {dim}, {'UUIDs in random order' if text_ids else 'u64 ids'}")
    print(f"{'':22}{'semq':>11}{'Python':>20}{'Rust, 1 thread':>20}{'2 threads':>20}   / SHA-256")
    for spec in options.operators:
        operator, parameter = spec.split(":")
        codecs = {
            module: getattr(module.Codec, operator)(dim, int(parameter))
            for module in (semq, tercet.semq)
        }
        write_states(codecs[semq], [reference, candidate], ids, folder)
        peer, python = (calls(*side, reference, ids, folder) for side in codecs.items())
        shared = [operation for operation in options.operations if operation in IN_RUST]
        command = [TIMER, folder, str(dim), options.simd, operator, parameter, *shared]
        rust = json.loads(subprocess.check_output(command))
        for operation in options.operations:
            theirs = best(peer[operation])
            times = [best(python[operation]), *rust.get(operation, {}).values()]
            line = f"{spec:10}{operation:12}{milliseconds(theirs)}"
            line += "".join(f"  {milliseconds(each)} {theirs / each:5.1f}x" for each in times)
            if operation in ("encode", "load"):
                line += "   " + ", ".join(f"{each / rust['sha256']:.2f}" for each in times[1:])
            print(line)
        limits = (
            f"{name} {milliseconds(rust[name]).strip()}" for name in ("sha256", "kernel", "fill")
        )
        print(f"{spec:10}limits: {', '.join(limits)}", flush=True)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:8.{4 if seconds < 1e-3 else 1}f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--operators", nargs="+", default=["quant:4", "phase:16", "orbit:50"])
    parser.add_argument("--operations", nargs="+", choices=OPERATIONS, default=OPERATIONS)
    parser.add_argument("--simd", default="best", help="the Rust columns' level, such as avx2")
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            run_case(case, options, Path(folder))


if __name__ == "__main__":
    main()
