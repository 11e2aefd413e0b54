"""What `tercet.semq` raises. Trouble with a file itself is an `OSError`.

Rows and fields count from 0, in input order.
"""

__all__ = [
    "FormatError",
    "Incompatible",
    "IntegrityError",
    "InvalidInput",
    "Native",
    "SemqError",
    "Unsupported",
]


class SemqError(Exception):
    """The base of every error here."""


class InvalidInput(SemqError):
    """An argument breaks a rule. `field` is the coordinate, unit, pair, part or null at fault."""

    def __init__(self, message: str, *, row: int | None = None, field: int | None = None) -> None:
        super().__init__(message)
        self.row = row
        self.field = field


class Incompatible(SemqError):
    """Two valid values cannot be used together. `field` is the part or null at fault."""

    def __init__(self, message: str, *, field: int | None = None) -> None:
        super().__init__(message)
        self.field = field


class FormatError(SemqError):
    """A `.semq` file is malformed in the numbered `section`."""

    def __init__(self, message: str, *, row: int | None = None, section: int | None = None) -> None:
        super().__init__(message)
        self.row = row
        self.section = section


class IntegrityError(SemqError):
    """A `.semq` file does not match a digest: `which` is `content` or `state`."""

    def __init__(self, message: str, *, which: str | None = None) -> None:
        super().__init__(message)
        self.which = which


class Unsupported(SemqError):
    """Floats do not round to nearest in this thread, so `operation` cannot be exact."""

    def __init__(self, message: str, *, operation: str | None = None) -> None:
        super().__init__(message)
        self.operation = operation


class Native(SemqError):
    """The native library failed in a way that no other class describes."""

    def __init__(
        self,
        message: str,
        *,
        operation: str | None = None,
        status: int | None = None,
        row: int | None = None,
        field: int | None = None,
        sdk_version: str = "unavailable",
        core_version: str = "unavailable",
        build_id: str = "unavailable",
    ) -> None:
        super().__init__(message)
        self.operation = operation
        self.status = status
        self.row = row
        self.field = field
        self.sdk_version = sdk_version
        self.core_version = core_version
        self.build_id = build_id

    def __str__(self) -> str:
        return (
            f"{super().__str__()} [operation={self.operation} status={self.status} "
            f"sdk={self.sdk_version} core={self.core_version} build={self.build_id}]"
        )
