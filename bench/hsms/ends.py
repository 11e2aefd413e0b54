"""One end of a timed conversation in Python. It takes the arguments of tercet-bench-hsms.

Whoever answers turns each request's body into Python values.
"""

import asyncio
import contextlib
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tercet import hsms, secs
from tercet.hsms import aio


def read(path: str) -> secs.Message:
    return secs.Message.from_sml(Path(path).read_text())


def rate(exchange: Callable[[], object], seconds: float) -> float:
    exchange()
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        exchange()
        count += 1
    return count / elapsed


def serve_blocking(reply: secs.Message) -> None:
    link = hsms.Link.listen(0)
    print(link.address.split(":")[1], flush=True)
    for event in link:
        if isinstance(event, hsms.Received):
            _ = event.message.value
            link.reply(event, reply)


def drive_blocking(port: int, request: secs.Message, window: int, seconds: float) -> float:
    link = hsms.Link.connect(port, role="equipment")
    if window == 1:
        return rate(lambda: link.request(request).value, seconds)
    waiting = deque(link.start(request) for _ in range(window - 1))

    def exchange() -> object:
        waiting.append(link.start(request))
        return waiting.popleft().result().value

    return rate(exchange, seconds)


async def serve_asyncio(reply: secs.Message) -> None:
    link = await aio.Link.listen(0)
    print(link.address.split(":")[1], flush=True)
    async for event in link:
        if isinstance(event, hsms.Received):
            _ = event.message.value
            await link.reply(event, reply)


async def drive_asyncio(port: int, request: secs.Message, window: int, seconds: float) -> float:
    link = await aio.Link.connect(port, role="equipment")
    await link.request(request)
    start = time.perf_counter()

    async def caller() -> int:
        count = 0
        while time.perf_counter() - start < seconds:
            _ = (await link.request(request)).value
            count += 1
        return count

    counts = await asyncio.gather(*(caller() for _ in range(window)))
    return sum(counts) / (time.perf_counter() - start)


def secsgem_end(port: int, message: secs.Message) -> tuple[Any, Any]:
    """A handler that listens if `port` is 0, and `message` in secsgem's form."""
    import secsgem.hsms
    import secsgem.secs

    modes = secsgem.hsms.HsmsConnectMode
    mode = modes.ACTIVE if port else modes.PASSIVE
    settings = secsgem.hsms.HsmsSettings(address="127.0.0.1", port=port, connect_mode=mode)
    handler = secsgem.secs.SecsHandler(settings)
    function = handler.stream_function(message.stream, message.function)()
    if message.body is not None:
        function.decode(message.body.encode())
    return handler, function


def serve_secsgem(reply: secs.Message) -> None:
    handler, function = secsgem_end(0, reply)

    def answer(_: object, request: object) -> object:
        handler.settings.streams_functions.decode(request).get()
        return function

    handler.register_stream_function(reply.stream, reply.function - 1, answer)
    handler.enable()
    connection = handler.protocol._connection
    while not (connection._server_sock and (port := connection._server_sock.getsockname()[1])):
        time.sleep(0.01)
    print(port, flush=True)
    threading.Event().wait()


def drive_secsgem(port: int, request: secs.Message, window: int, seconds: float) -> float:
    """secsgem keeps a request open only while a thread waits for it."""
    handler, function = secsgem_end(port, request)
    selected = threading.Event()
    handler.protocol.events.communicating += lambda _: selected.set()
    handler.enable()
    selected.wait()
    rates: list[float] = []

    def exchange() -> object:
        reply = handler.send_and_waitfor_response(function)
        return handler.settings.streams_functions.decode(reply).get()

    threads = [
        threading.Thread(target=lambda: rates.append(rate(exchange, seconds)))
        for _ in range(window)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return sum(rates)


def main(verb: str, style: str, *words: str) -> None:
    arguments: tuple[object, ...] = (
        (read(words[0]),)
        if verb == "serve"
        else (int(words[0]), read(words[1]), int(words[2]), float(words[3]))
    )
    # The driving end leaves with requests open, and the serving end's replies then fail.
    with contextlib.suppress(*[hsms.LinkError] if verb == "serve" else []):
        result = globals()[f"{verb}_{style}"](*arguments)
        print(asyncio.run(result) if style == "asyncio" else result, flush=True)
    # secsgem's threads never end.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
