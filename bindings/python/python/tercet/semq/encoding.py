"""States: ids, packed rows, a manifest and two digests."""

from tercet._native.semq import Encoding

__all__ = ["Encoding"]
