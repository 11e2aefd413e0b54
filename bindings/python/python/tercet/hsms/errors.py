"""What can go wrong on a link. A mistake of the caller's is a plain `ValueError`."""

from tercet.secs import Message


class HsmsError(Exception):
    """A failure on a link. Its text gives the likely cause."""

    kind: str = ""
    """A stable name, such as `timeout`, `aborted` or `protocol`."""
    timer: str | None = None
    """The timer that ran out, such as `T3`."""
    code: int | None = None
    """The acknowledge code, the stream 9 function or the reject reason."""
    answer: Message | None = None
    """What the peer sent in place of the reply that was hoped for."""


class TimerError(HsmsError, TimeoutError):
    """T3, T6, T7 or T8 ran out."""


class LinkError(HsmsError, ConnectionError):
    """The link could not be made, is down, or went down before the reply came."""


class RefusedError(HsmsError):
    """The peer said no: with SxF0, a stream 9 report, a Reject.req or an acknowledge code."""


_CLASSES: dict[str, type[HsmsError]] = {
    "timeout": TimerError,
    **dict.fromkeys(["connect", "closed"], LinkError),
    **dict.fromkeys(["aborted", "reported", "rejected", "refused"], RefusedError),
}


def _make(
    kind: str,
    text: str,
    timer: str | None = None,
    code: int | None = None,
    answer: Message | None = None,
) -> Exception:
    if kind == "invalid":
        return ValueError(text)
    error = _CLASSES.get(kind, HsmsError)(text)
    error.kind, error.timer, error.code, error.answer = kind, timer, code, answer
    return error
