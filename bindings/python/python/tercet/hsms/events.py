"""What `recv` gives, made for `match`, and what a tool lists."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from tercet._native.hsms import Handle
from tercet.hsms.errors import HsmsError
from tercet.secs import Item, Message

Key = int | str
"""An id, or a name in any letter case."""

ControlState = Literal["equipment-offline", "attempt-online", "host-offline", "local", "remote"]


@dataclass(slots=True)
class Connected:
    """The link is selected and, with GEM, S1F13 has passed."""


@dataclass(slots=True)
class Lost:
    """The link went down. It comes up again by itself, unless it was closed."""

    cause: HsmsError


@dataclass(slots=True)
class Notice:
    """Something was wrong that no call was waiting to hear, such as a late reply."""

    error: HsmsError


@dataclass(slots=True)
class Received:
    """A primary message to answer, with the link's `reply` or `refuse`, or with `abort`.

    A request that is garbage-collected unanswered is aborted.
    """

    message: Message
    _handle: Handle = field(repr=False, compare=False)

    def abort(self) -> None:
        """Send SxF0 in place of the reply."""
        self._handle.abort()

    def ignore(self) -> None:
        """Send nothing, so that a request runs into the peer's T3."""
        self._handle.ignore()


@dataclass(slots=True)
class Terminal:
    """Text for an operator."""

    text: str


@dataclass(slots=True)
class Report:
    """On a host: a collection event (S6F11).

    `values` goes by the variable's name, or else its id. A report that this host did not define
    has only places, such as `7[0]`. `items` holds the same values with their formats.
    """

    event: Key
    name: str | None
    values: dict[str, Any]
    items: Item = field(repr=False)


@dataclass(slots=True)
class Alarm:
    """On a host: an alarm and its state (S5F1)."""

    id: Key
    set: bool
    category: int
    text: str


@dataclass(slots=True)
class Sample:
    """On a host: one sample of a trace (S6F1), with `values` and `items` as in `Report`."""

    trace: Key
    number: int
    time: str
    values: dict[str, Any]
    items: Item = field(repr=False)


@dataclass(slots=True)
class Command:
    """On an equipment: a remote command that the model accepted."""

    name: str
    parameters: dict[str, Any]


@dataclass(slots=True)
class Constant:
    """On an equipment: the host has set a constant."""

    name: str
    value: Any


@dataclass(slots=True)
class Recipe:
    """On an equipment: the host has stored a recipe, or with `body` None deleted it."""

    name: str
    body: Any


@dataclass(slots=True)
class Control:
    """On an equipment: the control state has changed."""

    state: ControlState


Event = (
    Connected
    | Lost
    | Notice
    | Received
    | Terminal
    | Report
    | Alarm
    | Sample
    | Command
    | Constant
    | Recipe
    | Control
)

_BY_NAME: dict[str, type[Event]] = {event.__name__: event for event in get_args(Event)}


@dataclass(slots=True)
class Entry:
    """A variable with its units, or an event with the variables that it can report."""

    id: Key
    name: str
    units: str
    variables: list[Key]


@dataclass(slots=True)
class Directory:
    """What a tool lists. A list that it does not offer is empty."""

    status: list[Entry]
    data: list[Entry]
    constants: list[Entry]
    events: list[Entry]
