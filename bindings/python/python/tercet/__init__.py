"""Three exact binary codecs. Import the one you need.

- `tercet.semq` tells whether re-embedding a corpus changed anything, where and why.
- `tercet.cloud` stores point clouds as `.sec`.
- `tercet.secs` speaks SECS-II, SML and HSMS.
- `tercet.ray` spreads the first two over a Ray cluster.
"""

from tercet._native import __version__, set_threads

__all__ = ["__version__", "set_threads"]
