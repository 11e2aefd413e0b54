"""The envelope of rebuild noise."""

from tercet._native.semq import Floor

__all__ = ["Floor"]
