"""`tercet.hsms` for asyncio: the same classes, whose methods are coroutines.

Any of them may be cancelled, as by `asyncio.wait_for`; cancelling `recv` loses no event. Keep many
requests open with `asyncio.gather`. The loop must have `add_reader`.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tercet.hsms import _common
from tercet.hsms._common import Address, Settings
from tercet.hsms._loop import finish
from tercet.hsms.events import Alarm, ControlState, Directory, Event, Key, Received
from tercet.secs import Message

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Link(_common.Base):
    """An HSMS-SS link, which lasts through any number of connections. Tasks may share it.

    Iterating gives its events until it is closed. A thread of its own answers link tests and
    pairs replies, so code that handles one message may send others and wait for them.
    """

    @classmethod
    async def connect(cls, address: Address, **settings: Unpack[Settings]) -> Self:
        """Connect, raising if the first attempt fails. After that it reconnects by itself."""
        return cls(await finish(cls._open("connect", address, settings)))

    @classmethod
    async def dial(cls, address: Address, **settings: Unpack[Settings]) -> Self:
        """Return at once, and try to connect every T5 for as long as it takes."""
        return cls(await finish(cls._open("dial", address, settings)))

    @classmethod
    async def listen(cls, address: Address, **settings: Unpack[Settings]) -> Self:
        """Listen for a peer. HSMS has no authentication: whoever reaches the address may select."""
        return cls(await finish(cls._open("listen", address, settings)))

    async def wait_connected(self) -> None:
        """Wait until `connected`."""
        await finish(self._endpoint.wait_connected())

    async def request(self, message: Message | str) -> Message:
        """Send a primary message, or its SML, with the W bit set, and return the reply.

        Raises `RefusedError` for SxF0 or a stream 9 report, `TimerError` after T3, and `LinkError`
        if the link is or goes down.
        """
        return await finish(self._endpoint.request(message))

    async def send(self, message: Message | str) -> None:
        """Send a primary message, or its SML, with the W bit clear."""
        await finish(self._endpoint.send(message))

    async def reply(self, to: Received, body: object = None) -> None:
        """Answer a message that wants a reply. `body` is an `Item` or any value that one takes.

        Raises `LinkError` if the connection that the message came on has gone.
        """
        await finish(self._endpoint.reply(to._handle, body, False))

    async def refuse(self, to: Received, function: int = 5) -> None:
        """Turn a message down: an equipment sends this stream 9 function, and a host SxF0."""
        await finish(self._endpoint.refuse(to._handle, function))

    async def linktest(self) -> None:
        """Send a Linktest.req and wait for the response."""
        await finish(self._endpoint.linktest())

    async def recv(self) -> Event:
        """The next event. Raises `LinkError` once closed with none left."""
        return _common.event(await finish(self._endpoint.recv()))

    async def close(self) -> None:
        """Write what is queued, send Separate.req and stop for good."""
        await finish(self._endpoint.close())

    async def __aiter__(self) -> AsyncIterator[Event]:
        while raw := await finish(self._endpoint.recv()):
            yield _common.event(raw)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Host(Link, _common.HostBase):
    """A GEM host. It establishes communication, and acknowledges what the tool reports.

    Variables and events go by id or by name. An acknowledge code that is no acceptance raises
    `RefusedError`. Leaving `async with` removes this host's subscriptions from the tool.
    """

    async def identify(self) -> tuple[str, str]:
        """The tool's model and software revision (S1F1)."""
        return await finish(self._host.identify())

    async def online(self) -> None:
        """Ask the tool on-line (S1F17). That it already is counts as success."""
        await finish(self._host.online())

    async def offline(self) -> None:
        """Ask the tool off-line (S1F15)."""
        await finish(self._host.offline())

    async def directory(self) -> Directory:
        """The tool's variables and events. It is asked once for each connection."""
        return _common.directory(await finish(self._host.directory()))

    async def status(self, *variables: Key) -> list[Any]:
        """The values of status variables, or of all if none are given (S1F3)."""
        return await finish(self._host.status(variables))

    async def constants(self, *constants: Key) -> list[Any]:
        """The values of equipment constants, or of all if none are given (S2F13)."""
        return await finish(self._host.constants(constants))

    async def set_constants(
        self, values: Mapping[Any, object] | None = None, /, **named: object
    ) -> None:
        """Set equipment constants (S2F15), each in the format that the tool lists for it."""
        await finish(self._host.set_constants(_common.pairs(values, named)))

    async def command(
        self, name: str, parameters: Mapping[str, object] | None = None, /, **named: object
    ) -> int:
        """Send a remote command (S2F41). Returns 0 if it is done, 4 if it will finish later."""
        return await finish(self._host.command(name, _common.pairs(parameters, named)))

    async def subscribe(self, event: Key, variables: Sequence[Key] = ()) -> None:
        """Have an event reported with these variables, or with those that the tool lists for it.

        This takes an unused report id, keeps other reports, and is redone after a reconnection.
        """
        await finish(self._host.subscribe(event, variables))

    async def unsubscribe(self) -> None:
        """Delete the reports that `subscribe` made, and no others."""
        await finish(self._host.unsubscribe())

    async def reset_reports(self) -> None:
        """Disable every event and delete every report in the tool, whoever defined them."""
        await finish(self._host.reset_reports())

    async def alarms(self) -> list[Alarm]:
        """Every alarm and its state (S5F5)."""
        return [Alarm(*row) for row in await finish(self._host.alarms())]

    async def enable_alarm(self, alarm: Key, enabled: bool = True) -> None:
        """Say whether the tool is to report the alarm with this id (S5F3)."""
        await finish(self._host.enable_alarm(alarm, enabled))

    async def recipes(self) -> list[str]:
        """The names of the tool's recipes (S7F19)."""
        return await finish(self._host.recipes())

    async def recipe(self, name: str) -> Any:
        """A recipe's body, usually `bytes` or `str` (S7F5)."""
        return await finish(self._host.recipe(name))

    async def put_recipe(self, name: str, body: object) -> None:
        """Store a recipe in the tool, replacing one of the same name (S7F3)."""
        await finish(self._host.put_recipe(name, body))

    async def delete_recipe(self, name: str) -> None:
        """Delete a recipe (S7F17)."""
        await finish(self._host.delete_recipe(name))

    async def terminal(self, text: str) -> None:
        """Show text on the tool's main terminal (S10F3)."""
        await finish(self._host.terminal(text))

    async def clock(self) -> str:
        """The tool's time as it writes it (S2F17)."""
        return await finish(self._host.clock())

    async def set_clock(self, time: str | None = None) -> None:
        """Set the tool's time to `YYYYMMDDhhmmsscc`, or to ours (S2F31)."""
        await finish(self._host.set_clock(time))

    async def start_trace(
        self, trace: Key, variables: Sequence[Key], period: float, samples: int
    ) -> None:
        """Have the tool send `samples` samples, one every `period` seconds (S2F23)."""
        await finish(self._host.start_trace(trace, variables, period, samples))

    async def stop_trace(self, trace: Key) -> None:
        """End a trace early."""
        await finish(self._host.stop_trace(trace))

    async def __aexit__(self, *_: object) -> None:
        try:
            if self.connected:
                await self.unsubscribe()
        finally:
            await self.close()


class Equipment(Link, _common.EquipmentBase):
    """A GEM equipment that answers a host from its `Model`, with no Python code running.

    `tool["Name"]` gets and sets a variable, and the events tell what the host did. Nothing is
    spooled: an event that the host wants and cannot be sent raises `LinkError`.
    """

    async def fire(self, event: Key) -> bool:
        """Report an event and wait for the host. False if it is not enabled, or we are off-line."""
        return await finish(self._tool.fire(event))

    async def set_alarm(self, alarm: Key, set: bool = True) -> None:
        """Set or clear an alarm, and wait until the host has acknowledged what that sends."""
        await finish(self._tool.set_alarm(alarm, set))

    async def set_control(self, state: ControlState) -> None:
        """Do what the operator's switches do. `attempt-online` asks the host with S1F1."""
        await finish(self._tool.set_control(state))

    async def terminal(self, text: str) -> None:
        """Send the operator's text to the host (S10F1)."""
        await finish(self._tool.terminal(text))
