"""Holds the `tercet` command to go-secs and secsgem on generated items, in both directions."""

import math
import random
import struct
import subprocess
import sys
from typing import Any

from secsgem.secs import variables
from secsgem.secs.variables.dynamic import ANYVALUE

from bench.secs.messages import PACKING, items, raw

COUNT = 1500
KINDS = [*PACKING, "A"]
SECSGEM_NAMES = {"A": "String", "B": "Binary", "BOOLEAN": "Boolean", "J": "JIS8"}
# Each side of the lengths that take another length byte.
LENGTHS = [0, 1, 1, 1, 2, 7, 32, 255, 256]

# A format with its values, or "L" with children.
Tree = tuple[str, Any]


def leaf(rng: random.Random, kind: str, count: int, alphabet: bytes) -> Tree:
    if kind in ("A", "J"):
        return kind, bytes(rng.choices(alphabet, k=count))
    if kind == "C":
        return kind, b"\0\2" + "".join(rng.choices("aéハ", k=count)).encode()
    if kind == "BOOLEAN":
        return kind, [rng.random() < 0.5 for _ in range(count)]
    layout = f">{count}{PACKING[kind]}"
    values = struct.unpack(layout, rng.randbytes(struct.calcsize(layout)))
    # secsgem refuses infinities, and neither peer keeps a NaN's payload.
    return kind, [value if math.isfinite(value) else -0.0 for value in values]


def tree(rng: random.Random, kinds: list[str], alphabet: bytes, depth: int) -> Tree:
    if depth and rng.random() < 0.7:
        return "L", [tree(rng, kinds, alphabet, depth - 1) for _ in range(rng.randrange(5))]
    return leaf(rng, rng.choice(kinds), rng.choice(LENGTHS), alphabet)


def trees(kinds: list[str], alphabet: bytes) -> list[Tree]:
    rng = random.Random(1)
    long = [leaf(rng, kind, count, alphabet) for kind in "AB" for count in (65535, 65536)]
    wide = [("L", [("U1", [7])] * count) for count in (255, 256, 65536)]
    return long + wide + [tree(rng, kinds, alphabet, index % 4) for index in range(COUNT)]


def wire(item: Tree) -> bytes:
    kind, values = item
    if kind == "L":
        return items(*map(wire, values))
    if isinstance(values, bytes):
        return raw(kind, values)
    return raw(kind, struct.pack(f">{len(values)}{PACKING[kind]}", *values))


def pipe(text: str, *command: str) -> str:
    return subprocess.run(
        command, input=text.encode(), stdout=subprocess.PIPE, check=True
    ).stdout.decode()


def lines(bodies: list[bytes]) -> str:
    return "".join(f"{body.hex()}\n" for body in bodies)


def agree(claim: str, found: str, expected: str) -> None:
    for ours, theirs in zip(found.split(), expected.split(), strict=True):
        if ours != theirs:
            sys.exit(f"error: not so that {claim}:\n{ours[:400]}\n{theirs[:400]}")
    print(f"{claim}: {len(expected.split())} items")


def encode(text: str) -> str:
    return pipe(text, "tercet", "secs", "encode", "--hex", "--strict")


def decode(hexes: str, *options: str) -> str:
    return pipe(hexes, "tercet", "secs", "decode", "--hex", *options)


def as_messages(hexes: str) -> str:
    frames = [f"{len(body) // 2 + 10:08x}0000860b000000000001{body}\n" for body in hexes.split()]
    return decode("".join(frames), "--hsms")


def with_go_secs(peer: str) -> None:
    expected = lines([wire(item) for item in trees([*KINDS, "J", "C"], bytes(range(256)))])
    theirs = pipe(expected, peer, "rebuild")
    agree("we read what go-secs writes", encode(decode(theirs)), expected)
    agree(
        "go-secs reads what we write",
        pipe(encode(decode(expected, "--json")), peer, "rebuild"),
        expected,
    )

    printable = bytes(byte for byte in range(32, 127) if byte != ord('"'))
    ordinary = lines([wire(item) for item in trees([*KINDS, "C"], printable)])
    agree("go-secs parses our SML", pipe(as_messages(ordinary), peer, "parse"), ordinary)
    agree("we parse the SML of go-secs", encode(pipe(ordinary, peer, "print")), ordinary)
    # Only its strict mode reads hex bytes in text, and that mode wants \ and > escaped.
    eight_bit = lines(
        [wire(item) for item in trees(["A"], bytes(range(256)).translate(None, b"\\>"))]
    )
    agree(
        "go-secs parses our 8-bit SML",
        pipe(as_messages(eight_bit), peer, "parse-strict"),
        eight_bit,
    )


def secsgem_item(item: Tree) -> Any:
    kind, values = item
    if kind == "L":
        built = variables.Array(ANYVALUE)
        built.data = [secsgem_item(child) for child in values]
        return built
    return getattr(variables, SECSGEM_NAMES.get(kind, kind))(
        bytes(values) if kind == "B" else values
    )


def with_secsgem() -> None:
    generated = trees(KINDS, bytes(range(256)))
    expected = lines([wire(item) for item in generated])
    built = [secsgem_item(item) for item in generated]
    agree(
        "we read what secsgem writes",
        encode(decode(lines([item.encode() for item in built]))),
        expected,
    )
    again = []
    for ours in encode(decode(expected, "--json")).split():
        item = ANYVALUE()
        item.decode(bytes.fromhex(ours))
        again.append(item.encode())
    agree("secsgem reads what we write", lines(again), expected)

    katakana = "".join(map(chr, range(0xFF61, 0xFFA0))) + "¥‾Az"
    agree(
        "JIS-8 is the same table",
        encode(f'<J "{katakana}">'),
        lines([variables.JIS8(katakana).encode()]),
    )


if __name__ == "__main__":
    with_go_secs(sys.argv[1])
    with_secsgem()
