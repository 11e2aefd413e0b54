"""The whole job in one call: did this rebuild change anything?"""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tercet._native import semq as _native
from tercet._native.semq import Encoding, Floor
from tercet.semq.diagnosis import Diagnosis
from tercet.semq.diff import Verdict
from tercet.semq.errors import InvalidInput
from tercet.semq.sources import EncodeOptions, Ids, Query, Source, _options, _source

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["GateResult", "Statistic", "gate"]


@dataclass(frozen=True)
class Statistic:
    """One check's value beside its limit."""

    check: str
    """The reason that the check gives when it fails, such as `changed_ratio`."""
    value: int
    limit: int
    """The largest value that passes; for `no_common_rows`, the least."""
    passed: bool


@dataclass(frozen=True, repr=False)
class GateResult:
    """What `gate` found. It is true when the candidate passed, and prints as the command's text."""

    verdict: Verdict
    floor: Floor
    """The limits that were applied."""
    diagnosis: Diagnosis | None
    """What kind of change it is, if the candidate failed."""
    _json: dict[str, Any] = field(compare=False)
    _text: str
    _html: str

    @property
    def passed(self) -> bool:
        """Whether nothing changed beyond rebuild noise."""
        return self.verdict.passed

    @property
    def statistics(self) -> list[Statistic]:
        """Each check, passed or not."""
        return [Statistic(**values) for values in self._json["statistics"]]

    def as_dict(self) -> dict[str, Any]:
        """The values of `tercet semq gate --json`."""
        return self._json

    def to_html(self) -> str:
        """One self-contained page, with charts."""
        return self._html

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        kinds = [found.kind for found in self.diagnosis.findings] if self.diagnosis else []
        reasons = list(self.verdict.reasons)
        return f"GateResult(passed={self.passed}, reasons={reasons}, findings={kinds})"


def gate(
    reference: Source | Encoding,
    candidate: Source | Encoding,
    nulls: Iterable[Source | Encoding],
    *,
    confidence: float | None = 0.99,
    expect: Ids | None = None,
    candidate_ids: Ids | None = None,
    min_nulls: int = 3,
    limit: int = 20,
    **options: Unpack[EncodeOptions],
) -> GateResult:
    """Judge `candidate` against the noise of `nulls`: rebuilds that changed nothing on purpose.

    Each build is an `Encoding`, a `.semq` file or anything that `encode` reads. Vectors are
    encoded as the reference was: with its operator, id kind, manifest and `normalize`.

    Keywords, besides those of `encode`:
        confidence: The share of clean rebuilds that the limits are widened to pass. With `None`
            they are the largest values seen.
        expect: Ids that were edited or removed on purpose, or a file with one a line.
        candidate_ids: The candidate's ids, if they are not those of `ids`.
        min_nulls: The fewest nulls to accept.
        limit: The most ids in each list of the result.
    """
    if isinstance(nulls, str | os.PathLike | Query | Encoding) or getattr(nulls, "ndim", 3) != 3:
        raise InvalidInput("nulls must be a list of builds")
    return GateResult(
        *_native.gate(
            (_source(reference, "the reference"), _source(candidate, "the candidate")),
            [_source(null, f"null {index}") for index, null in enumerate(nulls)],
            {
                "confidence": confidence,
                "expect": expect,
                "candidate_ids": candidate_ids,
                "min_nulls": min_nulls,
                "limit": limit,
            },
            _options(options),
        )
    )
