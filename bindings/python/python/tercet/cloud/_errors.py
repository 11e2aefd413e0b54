class CloudError(ValueError):
    """A cloud cannot be read or written. Trouble with the file itself is an `OSError`.

    `kind` is `InvalidInput`, `WrongFormat`, `Unsupported`, `Truncated`, `Checksum`, `Corrupt`,
    `Limit` or `Lossy`. `chunk` and `offset` (in bytes) give the place, where it is known.
    """

    __module__ = "tercet.cloud"

    def __init__(
        self,
        message: str,
        kind: str = "InvalidInput",
        chunk: int | None = None,
        offset: int | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.chunk = chunk
        self.offset = offset
