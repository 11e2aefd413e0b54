"""Exact fingerprints of embeddings: tell whether a rebuild changed anything, where and why.

It has the interface and the bytes of SEMQ 1.1, so `import tercet.semq as semq` migrates a program.
"""

from tercet import __version__
from tercet.semq.build import BuildInfo, build_info
from tercet.semq.codec import Codec, Encoder
from tercet.semq.config import CodecConfig, Operator
from tercet.semq.diagnosis import Diagnosis, Finding
from tercet.semq.diff import Diff, Verdict
from tercet.semq.encoding import Encoding
from tercet.semq.errors import (
    FormatError,
    Incompatible,
    IntegrityError,
    InvalidInput,
    Native,
    Unsupported,
)
from tercet.semq.floor import Floor
from tercet.semq.gating import GateResult, Statistic, gate
from tercet.semq.sources import EncodeOptions, Query, SavedState, encode, encode_to, normalize

__all__ = [
    "BuildInfo",
    "Codec",
    "CodecConfig",
    "Diagnosis",
    "Diff",
    "EncodeOptions",
    "Encoder",
    "Encoding",
    "Finding",
    "Floor",
    "FormatError",
    "GateResult",
    "Incompatible",
    "IntegrityError",
    "InvalidInput",
    "Native",
    "Operator",
    "Query",
    "SavedState",
    "Statistic",
    "Unsupported",
    "Verdict",
    "__version__",
    "build_info",
    "encode",
    "encode_to",
    "gate",
    "normalize",
]
