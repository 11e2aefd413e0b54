"""The Rust library beside semq 1.1.0, on the same inputs in one run."""

import argparse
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

TIMER = Path(__file__).parents[2] / "target/release/tercet-semq-bench"
OPERATIONS = ["encode", "load", "diff", "decode", "decode-into", "unpack", "concat"]
CASES = {
    "768": (200_000, 768, False),
    "100": (200_000, 100, False),
    "384": (200_000, 384, False),
    "3072": (50_000, 3072, False),
    "text-ids": (200_000, 768, True),
    "10-rows": (10, 768, False),
}


def best(call: Callable[[], object]) -> float:
    """The least time of one call among up to five samples; slow calls get two."""
    samples: list[float] = []
    while len(samples) < 2 or (len(samples) < 5 and sum(samples) < 1):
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


def prepare_peer(codec: Any, vectors: list[np.ndarray], ids: Any, folder: Path) -> dict[str, Any]:
    """Writes the states that both sides work on, and returns the peer's calls."""
    state, candidate = (codec.encode(side, ids=ids) for side in vectors)
    halves = [codec.encode(vectors[0][start::2].copy(), ids=ids[start::2]) for start in (0, 1)]
    names = ["reference", "candidate", "half-0", "half-1"]
    for name, encoding in zip(names, [state, candidate, *halves], strict=True):
        with (folder / f"{name}.semq").open("wb") as out:
            encoding.save(out)
    file = (folder / "reference.semq").read_bytes()
    return {
        "encode": lambda: codec.encode(vectors[0], ids=ids),
        "load": lambda: semq.Encoding.load(file),
        "diff": lambda: state.diff(candidate),
        "decode": lambda: codec.decode(state),
        # The peer cannot decode into the caller's buffer.
        "decode-into": lambda: codec.decode(state),
        "unpack": lambda: codec.unpack(state),
        "concat": lambda: halves[0].concat(halves[1]),
    }


def run_case(case: str, options: argparse.Namespace, folder: Path) -> None:
    rows, dim, text_ids = CASES[case]
    random = np.random.default_rng(1)
    reference = unit(random.standard_normal((rows, dim), np.float32))
    # Noise of this size moves nearly every row.
    candidate = unit(reference + np.float32(1e-4) * reference[::-1, ::-1] * np.float32(dim**0.5))
    reference.tofile(folder / "reference.f32")
    ids: Any = np.arange(rows, dtype=np.uint64)
    if text_ids:
        ids = [str(uuid.UUID(bytes=random.bytes(16))) for _ in range(rows)]
        (folder / "ids.txt").write_text("\n".join(ids))

    print(f"\n{rows:,} x {dim}, {'UUIDs in random order' if text_ids else 'u64 ids'}")
    print(f"{'':22}{'semq':>11}{'1 thread':>20}{'2 threads':>20}   against SHA-256")
    for spec in options.operators:
        operator, parameter = spec.split(":")
        codec = getattr(semq.Codec, operator)(dim, int(parameter))
        peer = prepare_peer(codec, [reference, candidate], ids, folder)
        command = [TIMER, folder, str(dim), options.simd, operator, parameter, *options.operations]
        ours = json.loads(subprocess.check_output(command))
        for operation in options.operations:
            theirs, times = best(peer[operation]), ours[operation].values()
            line = f"{spec:10}{operation:12}{milliseconds(theirs)}"
            line += "".join(f"  {milliseconds(each)} {theirs / each:5.1f}x" for each in times)
            if operation in ("encode", "load"):
                line += "   " + ", ".join(f"{each / ours['sha256']:.2f}" for each in times)
            print(line)
        print(f"{spec:10}limits: SHA-256 of the state {milliseconds(ours['sha256']).strip()},", end="")
        print(f" one kernel pass {milliseconds(ours['kernel']).strip()}", flush=True)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:8.{4 if seconds < 1e-3 else 1}f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--operators", nargs="+", default=["quant:4", "phase:16", "orbit:50"])
    parser.add_argument("--operations", nargs="+", choices=OPERATIONS, default=OPERATIONS)
    parser.add_argument("--simd", default="best", help="a level such as avx2")
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            run_case(case, options, Path(folder))


if __name__ == "__main__":
    main()
