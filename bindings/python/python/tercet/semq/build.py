"""Which build this is."""

import dataclasses
import platform
import sys
from typing import Any

from tercet._native import __version__
from tercet._native.semq import BACKEND
from tercet.semq.config import Operator

__all__ = ["BuildInfo", "build_info"]


@dataclasses.dataclass(frozen=True)
class BuildInfo:
    """Versions, and the vector instructions that each operator runs on."""

    sdk_version: str
    core_version: str
    backend: dict[str, str]
    build_id: str

    def as_dict(self) -> dict[str, Any]:
        """The fields as JSON values."""
        return dataclasses.asdict(self)


def build_info() -> BuildInfo:
    """Describe this build on this CPU."""
    backend = {operator.name.lower(): BACKEND for operator in Operator}
    build_id = f"tercet-{__version__}.{sys.platform}-{platform.machine()}"
    return BuildInfo(__version__, __version__, backend, build_id)
