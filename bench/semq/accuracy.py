"""False alarms, catches and diagnoses of `tercet semq gate` on the pools of make_pools.py."""

import argparse
import json
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

TERCET = Path(__file__).parents[2] / "target/release/tercet"
OPERATORS = ["--quant=4", "--phase=16", "--orbit=50"]
MODELS = ["minilm", "e5"]


def gate(reference: Path, candidate: np.ndarray, nulls: list[Path], *options: str) -> Any:
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file, candidate.astype(np.float32))
        file.flush()
        command = [TERCET, "semq", "gate", reference, file.name, "--json", *options, "--null"]
        ran = subprocess.run([*command, *nulls], stdout=subprocess.PIPE, check=False)
    return json.loads(ran.stdout)


def swap(vectors: np.ndarray, rows: list[int]) -> np.ndarray:
    return replace(vectors, rows, vectors[rows[::-1]])


def replace(vectors: np.ndarray, where: Any, values: Any) -> np.ndarray:
    changed = vectors.copy()
    changed[where] = values
    return changed


def rates(pool: Path, operator: str, draws: int) -> str:
    """Draws three nulls and a fourth rebuild, which is judged clean and with two rows swapped."""
    chance = random.Random(1)
    files = sorted(pool.glob("int8_null*.npy"))
    reference = pool / "int8_reference.npy"
    measured = predicted = caught = named = 0
    for _ in range(draws):
        *nulls, held_out = chance.sample(files, 4)
        clean = np.load(held_out)
        rows = sorted(chance.sample(range(len(clean)), 2))
        measured += not gate(reference, clean, nulls, operator, "--as-measured")["verdict"][
            "passed"
        ]
        predicted += not gate(reference, clean, nulls, operator)["verdict"]["passed"]
        diagnosis = gate(reference, swap(clean, rows), nulls, operator)["diagnosis"]
        caught += diagnosis is not None
        found = [(each["kind"], each["ids"]) for each in (diagnosis or {}).get("findings", [])]
        named += ("rows_swapped", [str(row) for row in rows]) in found
    return "".join(f"{count / draws:14.1%}" for count in (measured, predicted, caught, named))


def changes(pool: Path, prefix: str, other: Path) -> Iterator[tuple[str, np.ndarray, str]]:
    """Each change to one pipeline, with the kind that its first finding should have."""

    def load(name: str) -> np.ndarray:
        return np.load(pool / f"{name}.npy")

    clean = load("int8_null04" if prefix else "reference")
    foreign, shuffle = np.load(other / "reference.npy"), np.random.default_rng(1).permutation
    yield "two rows swapped", swap(clean, [17, 301]), "rows_swapped"
    yield "all shifted by one", np.roll(clean, 1, 0), "rows_shifted"
    yield "one dropped midway", replace(clean, np.s_[200:-1], clean[201:]), "rows_shifted"
    yield "all shuffled", shuffle(clean), "rows_moved"
    yield "one row copied", replace(clean, 5, clean[77]), "rows_moved"
    yield "1% of texts edited", load(f"{prefix}edited"), "rows_replaced"
    yield "CLS pooling", load(f"{prefix}cls_pooling"), "model_or_pooling"
    yield "max pooling", load("max_pooling"), "model_or_pooling"
    yield "padding averaged in", load(f"{prefix}unmasked_pooling"), "model_or_pooling"
    yield "another model", foreign, "model_or_pooling"
    yield "a third from another model", replace(clean, np.s_[::3], foreign[::3]), "part_of_corpus"
    yield "20 columns negated", replace(clean, np.s_[:, 40:60], -clean[:, 40:60]), "few_columns"
    if prefix:
        yield "float32 for int8", load("reference"), "precision"
        return
    int8, half = load("int8_reference"), clean.astype(np.float16)
    yield "int8 weights", int8, "precision"
    yield "float16", half, "precision"
    yield "four decimals", clean.round(4), "precision"
    yield "one column negated", replace(clean, np.s_[:, 9], -clean[:, 9]), "few_columns"
    yield "cut at 16 tokens", load("truncated"), "part_of_corpus"
    yield "last 70% from int8", replace(clean, np.s_[120:], int8[120:]), "part_of_corpus"
    yield "first half in float16", replace(clean, np.s_[:200], half[:200]), "part_of_corpus"


def diagnose(pools: Path) -> None:
    right = total = 0
    for model, other in zip(MODELS, MODELS[::-1], strict=True):
        pool = pools / model
        for prefix in ("", "int8_"):
            nulls = sorted(pool.glob(f"{prefix}null*.npy"))[:3]
            for name, vectors, expected in changes(pool, prefix, pools / other):
                for operator in OPERATORS:
                    result = gate(pool / f"{prefix}reference.npy", vectors, nulls, operator)
                    findings = (result["diagnosis"] or {}).get("findings", [])
                    kinds = [finding["kind"] for finding in findings]
                    total += 1
                    right += kinds[:1] == [expected]
                    if kinds != [expected]:
                        case = f"{model} {'noisy' if prefix else 'quiet'} {operator}, {name}"
                        print(f"  {case}: expected {expected}, got {', '.join(kinds) or 'a pass'}")
    print(f"The first finding is right in {right} of {total} changes.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pools", type=Path, help="the folder that make_pools.py wrote")
    parser.add_argument("--draws", type=int, default=500)
    options = parser.parse_args()
    print(f"{'':18}{'false alarms':>28}{'two swapped rows':>28}")
    print(f"{'':18}{'as measured':>14}{'predicted':>14}{'caught':>14}{'named':>14}")
    for model in MODELS:
        for operator in OPERATORS:
            print(f"{model:8}{operator:10}{rates(options.pools / model, operator, options.draws)}")
    diagnose(options.pools)


if __name__ == "__main__":
    main()
