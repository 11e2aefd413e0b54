"""What kind of change a diff shows."""

from dataclasses import dataclass, field
from typing import Any

__all__ = ["Diagnosis", "Finding"]


@dataclass(frozen=True)
class Finding:
    """One kind of change that the evidence shows."""

    kind: str
    """Such as `rows_swapped`, `precision` or `model_or_pooling`."""
    title: str
    evidence: list[str]
    """What was measured, one sentence to an item."""
    rows: int
    """How many rows it was seen in."""
    ids: list[int | str]
    """The first or the worst of those rows, where they can be told apart."""
    holds: dict[int | str, int | str]
    """For each of `ids` that holds another id's vector, that id."""
    columns: list[int]

    def __str__(self) -> str:
        return "\n  ".join([self.title, *self.evidence])


@dataclass(frozen=True)
class Diagnosis:
    """The result of `Diff.explain`. It prints as the command's text."""

    findings: list[Finding]
    """The most telling first. Empty if nothing changed beyond the floor."""
    _json: dict[str, Any] = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        """The findings, the worst rows and the changes by position and by unit, as JSON values."""
        return self._json

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.findings)) or "There is no change to explain."


def _from_json(json: dict[str, Any], id_kind: str) -> Diagnosis:
    as_id = int if id_kind == "u64" else str
    findings = [
        Finding(
            **{key: found[key] for key in ("kind", "title", "evidence", "rows", "columns")},
            ids=[as_id(text) for text in found["ids"]],
            holds={as_id(move["id"]): as_id(move["holds"]) for move in found["moves"]},
        )
        for found in json["findings"]
    ]
    return Diagnosis(findings, json)
