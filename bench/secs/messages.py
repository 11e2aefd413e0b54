"""The messages that are timed, written by an encoder that shares nothing with Tercet's."""

import random
import struct
from collections.abc import Callable

CODES = dict(L=0o00, B=0o10, BOOLEAN=0o11, A=0o20, J=0o21, C=0o22, I8=0o30, I1=0o31, I2=0o32)
CODES |= dict(I4=0o34, F8=0o40, F4=0o44, U8=0o50, U1=0o51, U2=0o52, U4=0o54)
PACKING = dict(B="B", BOOLEAN="B", I8="q", I1="b", I2="h", I4="i", F8="d", F4="f")
PACKING |= dict(U8="Q", U1="B", U2="H", U4="I")


def header(kind: str, length: int) -> bytes:
    width = 1 if length < 1 << 8 else 2 if length < 1 << 16 else 3
    return bytes([CODES[kind] << 2 | width]) + length.to_bytes(width, "big")


def raw(kind: str, body: bytes) -> bytes:
    return header(kind, len(body)) + body


def items(*children: bytes) -> bytes:
    return header("L", len(children)) + b"".join(children)


def text(string: str) -> bytes:
    return raw("A", string.encode())


def numbers(kind: str, *values: float) -> bytes:
    return raw(kind, struct.pack(f">{len(values)}{PACKING[kind]}", *values))


def small(rng: random.Random, index: int) -> bytes:
    makers: list[Callable[[], bytes]] = [
        lambda: numbers("U4", rng.randrange(1 << 32)),
        lambda: text(f"LOT{rng.randrange(10**5):05}"),
        lambda: numbers("F4", round(rng.uniform(0, 500), 2)),
        lambda: numbers("U1", rng.randrange(256)),
        lambda: numbers("F8", round(rng.uniform(-1e3, 1e3), 4)),
        lambda: numbers("BOOLEAN", rng.randrange(2)),
        lambda: numbers("I4", rng.randrange(-(10**6), 10**6)),
        lambda: numbers("U2", rng.randrange(1 << 16)),
        lambda: text(f"CHAMBER_{65 + rng.randrange(6):c}/STEP_{rng.randrange(99):02}"),
        lambda: numbers("B", rng.randrange(256)),
    ]
    return makers[index % 10]()


def event(rng: random.Random, reports: int, values: int) -> bytes:
    bodies = (
        items(numbers("U4", 100 + report), items(*(small(rng, index) for index in range(values))))
        for report in range(reports)
    )
    return items(numbers("U4", 1), numbers("U4", 4050), items(*bodies))


def tree(rng: random.Random, depth: int) -> bytes:
    if depth == 0:
        return numbers("U2", rng.randrange(1 << 16))
    return items(tree(rng, depth - 1), tree(rng, depth - 1))


def variable_name(rng: random.Random, svid: int) -> bytes:
    words = rng.choices(
        ["Chamber", "Pressure", "Gas", "Flow", "Setpoint", "RF"], k=rng.randint(2, 7)
    )
    return items(numbers("U4", svid), text("_".join(words)), text(rng.choice(["", "Pa", "sccm"])))


def chain(rng: random.Random, depth: int) -> bytes:
    return items(small(rng, depth), chain(rng, depth - 1)) if depth else items()


STANDARD = ["S1F2", "100 values", "10k values", "100k F4", "4 MB recipe"]


def messages() -> dict[str, bytes]:
    rng = random.Random(5)
    return {
        "S1F2": items(text("ETCH-9"), text("1.4.2")),
        "100 values": event(rng, 5, 20),
        "10k values": event(rng, 100, 100),
        "100k F4": numbers("F4", *(rng.gauss(250, 40) for _ in range(100_000))),
        "4 MB recipe": items(text("RECIPE-001"), raw("B", rng.randbytes(4 << 20))),
        "100k shuffled": items(*(small(rng, rng.randrange(10)) for _ in range(100_000))),
        "2k names": items(*(variable_name(rng, svid) for svid in range(2000))),
        "12-deep tree": tree(rng, 12),
        "wafer map": items(
            *(numbers("I2", *rng.choices(range(-999, 999), k=300)) for _ in range(300))
        ),
        "60-deep chain": chain(rng, 60),
        "1M values": event(rng, 1000, 1000),
    }
