"""The parts of a link that do not wait, which the blocking and asyncio forms share."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from tercet._native.hsms import Call, Endpoint, Model
from tercet.hsms.errors import _make
from tercet.hsms.events import _BY_NAME, ControlState, Directory, Entry, Event, Key

Address = str | int | tuple[str, int]
"""`"HOST:PORT"`, `(host, port)`, or a port alone for 127.0.0.1."""

Role = Literal["host", "equipment"]


class Settings(TypedDict, total=False):
    """The keyword arguments of `connect`, `dial` and `listen`. Times are in seconds."""

    device_id: int
    """The same on both sides, 0 to 32767. Default 0."""
    t3: float
    """The wait for a reply. Default 45."""
    t5: float
    """The pause between attempts to connect. Default 10."""
    t6: float
    """The wait for a connection or a control response. Default 5."""
    t7: float
    """The wait for a connected peer to select. Default 10."""
    t8: float
    """The longest gap within a frame. Default 5."""
    linktest: float | None
    """The silence after which the link is tested, or None for never. Default 30."""
    max_frame: int
    """The most bytes in a frame. Default 32 MiB."""
    max_open: int
    """The most open requests; the next waits. Default 10,000."""
    max_queue: int
    """The bytes of events that may wait for `recv`; then the peer waits. Default 64 MiB."""
    role: Role
    """For a `Link` only. An equipment checks device ids and sends stream 9. Default `host`."""
    model: Model
    """For an `Equipment` only. Default: the stock tool."""


class Base:
    _gem_role: Role | None = None

    def __init__(self, endpoint: Endpoint) -> None:
        if not isinstance(endpoint, Endpoint):
            name = type(self).__name__
            raise TypeError(f"use {name}.connect, {name}.dial or {name}.listen")
        self._endpoint = endpoint

    @classmethod
    def _open(cls, how: str, address: Address, settings: Settings) -> Call[Endpoint]:
        if isinstance(address, tuple):
            host, port = address
            address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        role = cls._gem_role or settings.pop("role", "host")
        model = settings.pop("model", None) if cls._gem_role == "equipment" else None
        return Endpoint.open(how, str(address), role, bool(cls._gem_role), model, settings)

    @property
    def address(self) -> str:
        """The `HOST:PORT` that this side listens on, which tells the port that 0 took."""
        if address := self._endpoint.address:
            return address
        raise AttributeError("this side does not listen; see .peer")

    @property
    def peer(self) -> str | None:
        """The other side's `HOST:PORT`, while the link is selected."""
        return self._endpoint.peer

    @property
    def connected(self) -> bool:
        """Whether the link is selected and, with GEM, S1F13 has passed."""
        return self._endpoint.connected

    def __repr__(self) -> str:
        state = f"connected to {self.peer}" if self.connected else "not connected"
        return f"<{type(self).__name__} {state}>"


class HostBase(Base):
    _gem_role = "host"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._host = endpoint.host

    def set_id_format(self, format: str) -> None:
        """Fix the format of ids, such as `"U4"`, for a tool that insists on one."""
        self._host.set_id_format(format)


class EquipmentBase(Base):
    _gem_role = "equipment"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._tool = endpoint.equipment

    def __getitem__(self, variable: Key) -> Any:
        """The value of a variable of any class."""
        return self._tool.get(variable)

    def __setitem__(self, variable: Key, value: object) -> None:
        """Set a variable. The value is converted to the variable's format."""
        self._tool.set(variable, value)

    @property
    def control(self) -> ControlState:
        """The control state."""
        state: ControlState = self._tool.control()
        return state


def event(raw: tuple[str, tuple[Any, ...]] | None) -> Event:
    if raw is None:
        raise _make("closed", "the link has been closed")
    return _BY_NAME[raw[0]](*raw[1])


def directory(lists: list[list[tuple[Any, ...]]]) -> Directory:
    return Directory(*([Entry(*row) for row in rows] for rows in lists))


def pairs(values: Mapping[Any, object] | None, named: Mapping[str, object]) -> list[Any]:
    return [*(values or {}).items(), *named.items()]
