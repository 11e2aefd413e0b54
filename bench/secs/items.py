"""Times the Rust library beside go-secs. Arguments choose operations."""

import subprocess
import sys
import tempfile
from pathlib import Path

from messages import messages

OPERATIONS = ["view", "cursor", "owned", "encode", "parse", "print"]
ROUNDS = 2


def measure(program: str, operation: str, path: Path) -> tuple[float, int]:
    nanoseconds, checksum = subprocess.check_output([program, operation, path]).split()
    return float(nanoseconds), int(checksum)


def duration(nanoseconds: float) -> str:
    for unit, size in (("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.3g} {unit}"
    return f"{nanoseconds:.3g} ns"


def cell(ours: str, theirs: str, operation: str, path: Path) -> str:
    rounds = [
        (measure(ours, operation, path), measure(theirs, operation, path)) for _ in range(ROUNDS)
    ]
    (fast, our_sum), (slow, their_sum) = (min(side) for side in zip(*rounds, strict=True))
    # The two printers lay their text out differently.
    if our_sum != their_sum and operation != "print":
        sys.exit(
            f"error: {operation} of {path.name} gives {our_sum} here and {their_sum} in go-secs"
        )
    return f"{duration(fast)}, {slow / fast:.1f}x"


def main(ours: str, theirs: str, *chosen: str) -> None:
    operations = list(chosen) or OPERATIONS
    print("| message | bytes | one copy |", " | ".join(operations), "|")
    print("|---|" + "--:|" * (2 + len(operations)))
    with tempfile.TemporaryDirectory() as folder:
        for name, body in messages().items():
            path = Path(folder, name)
            path.write_bytes(body)
            Path(f"{path}.sml").write_bytes(subprocess.check_output([ours, "sml", path]))
            copy = duration(measure(ours, "copy", path)[0])
            cells = [cell(ours, theirs, operation, path) for operation in operations]
            print(f"| {name} | {len(body):,} | {copy} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
