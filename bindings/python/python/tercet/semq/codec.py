"""Vectors into states, at once or in batches."""

from tercet._native.semq import Codec, Encoder

__all__ = ["Codec", "Encoder"]
