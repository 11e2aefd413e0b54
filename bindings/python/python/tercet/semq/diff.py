"""Differences between states, and verdicts on them."""

from dataclasses import dataclass
from typing import Any

from tercet._native.semq import Diff

__all__ = ["Diff", "Verdict"]


@dataclass
class Verdict:
    """The outcome of `Diff.evaluate`. It is true when every check passed."""

    passed: bool
    reasons: tuple[str, ...]
    """The checks that failed, such as `changed_ratio`."""
    rows: list[int | str]
    """The ids above the floor's `max_hamming`, in id order."""

    def as_dict(self) -> dict[str, Any]:
        """The verdict as JSON values, with ids as strings."""
        rows = [str(row) for row in self.rows]
        return {"passed": self.passed, "reasons": list(self.reasons), "rows": rows}

    def __bool__(self) -> bool:
        return self.passed

    def __hash__(self) -> int:
        return hash((self.passed, tuple(self.reasons), tuple(self.rows)))

    def __repr__(self) -> str:
        return f"Verdict(passed={self.passed}, reasons={list(self.reasons)}, rows={self.rows})"
