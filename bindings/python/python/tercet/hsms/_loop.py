"""Finishing a native call on an asyncio loop."""

import asyncio
import itertools
import socket
import weakref
from typing import TypeVar

from tercet._native.hsms import Bell, Call

T = TypeVar("T")


class _Wakeups:
    """One loop's waiting calls. The links' threads ring its bell without the interpreter."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._ear, clapper = socket.socketpair()
        self.bell = Bell(clapper)
        self.waiting: dict[int, asyncio.Future[None]] = {}
        weakref.finalize(self, self._ear.close)
        loop.add_reader(self._ear, self._wake)

    def _wake(self) -> None:
        self._ear.recv(4096)
        for token in self.bell.take():
            future = self.waiting.pop(token, None)
            if future and not future.done():
                future.set_result(None)


_WAKEUPS: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, _Wakeups]
_WAKEUPS = weakref.WeakKeyDictionary()
_TOKENS = itertools.count()


async def finish(call: Call[T]) -> T:
    """Await `call`. It advances only in this coroutine, so cancelling cannot lose a result."""
    loop, token = asyncio.get_running_loop(), next(_TOKENS)
    wakeups = _WAKEUPS.get(loop) or _WAKEUPS.setdefault(loop, _Wakeups(loop))
    try:
        while (result := call.poll(wakeups.bell, token)) is None:
            future = wakeups.waiting[token] = loop.create_future()
            await future
        return result[0]
    except BaseException:
        wakeups.waiting.pop(token, None)
        call.cancel()
        raise
