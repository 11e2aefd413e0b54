"""Operators and their parameters."""

from enum import IntEnum

from tercet._native.semq import CodecConfig

__all__ = ["CodecConfig", "Operator"]


class Operator(IntEnum):
    """The rule that turns a unit of a vector into a symbol, with its code in the file format."""

    ORBIT = 0
    PHASE = 1
    QUANT = 2
