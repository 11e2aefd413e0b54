"""Links whose methods wait. Each wait releases the interpreter and answers Ctrl-C."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tercet._native.hsms import Call
from tercet.hsms import _common
from tercet.hsms._common import Address, Settings
from tercet.hsms.events import Alarm, ControlState, Directory, Event, Key, Received
from tercet.secs import Message

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Pending:
    """A request that has been sent."""

    def __init__(self, reply: Call[Message]) -> None:
        self._reply = reply

    def result(self) -> Message:
        """Wait for the reply, as `request` does. It can be taken once."""
        return self._reply.wait()


class Link(_common.Base):
    """An HSMS-SS link, which lasts through any number of connections. Threads may share it.

    Iterating gives its events until it is closed. A thread of its own answers link tests and
    pairs replies, so code that handles one message may send others and wait for them.
    """

    @classmethod
    def connect(cls, address: Address, **settings: Unpack[Settings]) -> Self:
        """Connect, raising if the first attempt fails. After that it reconnects by itself."""
        return cls(cls._open("connect", address, settings).wait())

    @classmethod
    def dial(cls, address: Address, **settings: Unpack[Settings]) -> Self:
        """Return at once, and try to connect every T5 for as long as it takes."""
        return cls(cls._open("dial", address, settings).wait())

    @classmethod
    def listen(cls, address: Address, **settings: Unpack[Settings]) -> Self:
        """Listen for a peer. HSMS has no authentication: whoever reaches the address may select."""
        return cls(cls._open("listen", address, settings).wait())

    def wait_connected(self, timeout: float | None = None) -> None:
        """Wait until `connected`, or raise `TimeoutError`."""
        self._endpoint.wait_connected().wait(timeout)

    def request(self, message: Message | str) -> Message:
        """Send a primary message, or its SML, with the W bit set, and return the reply.

        Raises `RefusedError` for SxF0 or a stream 9 report, `TimerError` after T3, and `LinkError`
        if the link is or goes down.
        """
        return self._endpoint.request(message).wait()

    def start(self, message: Message | str) -> Pending:
        """Send a request and leave its reply for later, so that many can be open at once."""
        return Pending(self._endpoint.start(message).wait())

    def send(self, message: Message | str) -> None:
        """Send a primary message, or its SML, with the W bit clear."""
        self._endpoint.send(message).wait()

    def reply(self, to: Received, body: object = None) -> None:
        """Answer a message that wants a reply. `body` is an `Item` or any value that one takes.

        Raises `LinkError` if the connection that the message came on has gone.
        """
        self._endpoint.reply(to._handle, body, True).wait()

    def refuse(self, to: Received, function: int = 5) -> None:
        """Turn a message down: an equipment sends this stream 9 function, and a host SxF0."""
        self._endpoint.refuse(to._handle, function).wait()

    def linktest(self) -> None:
        """Send a Linktest.req and wait for the response."""
        self._endpoint.linktest().wait()

    def recv(self, timeout: float | None = None) -> Event:
        """The next event. Raises `TimeoutError`, or `LinkError` once closed with none left."""
        return _common.event(self._endpoint.recv().wait(timeout))

    def close(self) -> None:
        """Write what is queued, send Separate.req and stop for good."""
        self._endpoint.close().wait()

    def __iter__(self) -> Iterator[Event]:
        while raw := self._endpoint.recv().wait():
            yield _common.event(raw)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Host(Link, _common.HostBase):
    """A GEM host. It establishes communication, and acknowledges what the tool reports.

    Variables and events go by id or by name. An acknowledge code that is no acceptance raises
    `RefusedError`. Leaving a `with` block removes this host's subscriptions from the tool.
    """

    def identify(self) -> tuple[str, str]:
        """The tool's model and software revision (S1F1)."""
        return self._host.identify().wait()

    def online(self) -> None:
        """Ask the tool on-line (S1F17). That it already is counts as success."""
        self._host.online().wait()

    def offline(self) -> None:
        """Ask the tool off-line (S1F15)."""
        self._host.offline().wait()

    def directory(self) -> Directory:
        """The tool's variables and events. It is asked once for each connection."""
        return _common.directory(self._host.directory().wait())

    def status(self, *variables: Key) -> list[Any]:
        """The values of status variables, or of all if none are given (S1F3)."""
        return self._host.status(variables).wait()

    def constants(self, *constants: Key) -> list[Any]:
        """The values of equipment constants, or of all if none are given (S2F13)."""
        return self._host.constants(constants).wait()

    def set_constants(self, values: Mapping[Any, object] | None = None, /, **named: object) -> None:
        """Set equipment constants (S2F15), each in the format that the tool lists for it."""
        self._host.set_constants(_common.pairs(values, named)).wait()

    def command(
        self, name: str, parameters: Mapping[str, object] | None = None, /, **named: object
    ) -> int:
        """Send a remote command (S2F41). Returns 0 if it is done, 4 if it will finish later."""
        return self._host.command(name, _common.pairs(parameters, named)).wait()

    def subscribe(self, event: Key, variables: Sequence[Key] = ()) -> None:
        """Have an event reported with these variables, or with those that the tool lists for it.

        This takes an unused report id, keeps other reports, and is redone after a reconnection.
        """
        self._host.subscribe(event, variables).wait()

    def unsubscribe(self) -> None:
        """Delete the reports that `subscribe` made, and no others."""
        self._host.unsubscribe().wait()

    def reset_reports(self) -> None:
        """Disable every event and delete every report in the tool, whoever defined them."""
        self._host.reset_reports().wait()

    def alarms(self) -> list[Alarm]:
        """Every alarm and its state (S5F5)."""
        return [Alarm(*row) for row in self._host.alarms().wait()]

    def enable_alarm(self, alarm: Key, enabled: bool = True) -> None:
        """Say whether the tool is to report the alarm with this id (S5F3)."""
        self._host.enable_alarm(alarm, enabled).wait()

    def recipes(self) -> list[str]:
        """The names of the tool's recipes (S7F19)."""
        return self._host.recipes().wait()

    def recipe(self, name: str) -> Any:
        """A recipe's body, usually `bytes` or `str` (S7F5)."""
        return self._host.recipe(name).wait()

    def put_recipe(self, name: str, body: object) -> None:
        """Store a recipe in the tool, replacing one of the same name (S7F3)."""
        self._host.put_recipe(name, body).wait()

    def delete_recipe(self, name: str) -> None:
        """Delete a recipe (S7F17)."""
        self._host.delete_recipe(name).wait()

    def terminal(self, text: str) -> None:
        """Show text on the tool's main terminal (S10F3)."""
        self._host.terminal(text).wait()

    def clock(self) -> str:
        """The tool's time as it writes it (S2F17)."""
        return self._host.clock().wait()

    def set_clock(self, time: str | None = None) -> None:
        """Set the tool's time to `YYYYMMDDhhmmsscc`, or to ours (S2F31)."""
        self._host.set_clock(time).wait()

    def start_trace(
        self, trace: Key, variables: Sequence[Key], period: float, samples: int
    ) -> None:
        """Have the tool send `samples` samples, one every `period` seconds (S2F23)."""
        self._host.start_trace(trace, variables, period, samples).wait()

    def stop_trace(self, trace: Key) -> None:
        """End a trace early."""
        self._host.stop_trace(trace).wait()

    def __exit__(self, *_: object) -> None:
        try:
            if self.connected:
                self.unsubscribe()
        finally:
            self.close()


class Equipment(Link, _common.EquipmentBase):
    """A GEM equipment that answers a host from its `Model`, with no Python code running.

    `tool["Name"]` gets and sets a variable, and the events tell what the host did. Nothing is
    spooled: an event that the host wants and cannot be sent raises `LinkError`.
    """

    def fire(self, event: Key) -> bool:
        """Report an event and wait for the host. False if it is not enabled, or we are off-line."""
        return self._tool.fire(event).wait()

    def set_alarm(self, alarm: Key, set: bool = True) -> None:
        """Set or clear an alarm, and wait until the host has acknowledged what that sends."""
        self._tool.set_alarm(alarm, set).wait()

    def set_control(self, state: ControlState) -> None:
        """Do what the operator's switches do. `attempt-online` asks the host with S1F1."""
        self._tool.set_control(state).wait()

    def terminal(self, text: str) -> None:
        """Send the operator's text to the host (S10F1)."""
        self._tool.terminal(text).wait()
