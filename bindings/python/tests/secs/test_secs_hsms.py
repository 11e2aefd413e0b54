"""`tercet.hsms`, blocking and on asyncio, against itself on loopback."""

import asyncio
import inspect
import os
import signal
import socket
import subprocess
import sys
import threading

import pytest

from tercet import hsms, secs
from tercet.hsms import aio

# No timer runs out on a loaded machine, and no link redials a port that its peer has given up.
PATIENT = {"t3": 60, "t5": 600, "t6": 60, "t7": 60, "t8": 60}


@pytest.fixture
def pair():
    with (
        hsms.Equipment.listen(0, **PATIENT) as tool,
        hsms.Host.connect(tool.address, **PATIENT) as host,
    ):
        tool.wait_connected(60)
        yield host, tool


@pytest.fixture
def links():
    with (
        hsms.Link.listen(("127.0.0.1", 0), role="equipment", **PATIENT) as tool,
        hsms.Link.connect(tool.address, **PATIENT) as host,
    ):
        yield host, tool


def next_of(kind, side):
    while not isinstance(event := side.recv(60), kind):
        pass
    return event


def test_a_host_reads_and_changes_a_tool(pair):
    host, tool = pair
    assert tool.address.startswith("127.0.0.1:") and host.peer == tool.address
    assert host.identify() == ("TERCET", "1.0")
    tool["Wafers"] = 3
    assert host.status("wafers", 11) == [3, "OX-7"]
    assert hsms.Entry(13, "Temperature", "C", []) in host.directory().status

    assert host.set_constants({20: 60}, ToolName="CVD") is None
    assert next_of(hsms.Constant, tool) == hsms.Constant("Limit", 60)
    assert host.constants() == [60, "CVD"] == [tool["Limit"], tool[21]]

    host.put_recipe("R", b"\x00\xff")
    assert next_of(hsms.Recipe, tool) == hsms.Recipe("R", b"\x00\xff")
    assert host.recipe("R") == b"\x00\xff"
    host.delete_recipe("OX-7")
    assert host.recipes() == ["R"]

    host.set_clock("2031020304050607")
    assert host.clock().startswith("20310203")
    host.terminal("中")
    assert next_of(hsms.Terminal, tool).text == "中"
    host.offline()
    assert next_of(hsms.Control, tool).state == tool.control == "host-offline"
    host.online()
    host.linktest()


def test_events_alarms_and_samples_carry_names(pair):
    host, tool = pair
    assert tool.fire("ProcessStarted") is False
    host.subscribe("ProcessStarted")
    assert host.command("START", LotID="A7") == 4
    assert next_of(hsms.Command, tool) == hsms.Command("START", {"LotID": "A7"})
    report = next_of(hsms.Report, host)
    assert (report.event, report.name) == (50, "ProcessStarted")
    assert report.values == {"LotID": "A7", "Recipe": "OX-7", "Pressure": 1.5}
    assert report.items[2] == secs.F4(1.5)

    host.enable_alarm(25)
    tool.set_alarm("Door")
    assert [next_of(hsms.Alarm, host)] == host.alarms() == [hsms.Alarm(25, True, 2, "door open")]
    tool.terminal("help")
    assert next_of(hsms.Terminal, host).text == "help"
    host.start_trace(1, ["Wafers", "Wafers"], 0.01, 5)
    assert next_of(hsms.Sample, host).values == {"Wafers": 25, "Wafers#2": 25}
    host.stop_trace(1)
    host.reset_reports()
    assert tool["EventsEnabled"] == []


def test_leaving_the_block_removes_the_subscriptions():
    with hsms.Equipment.listen(0, **PATIENT) as tool:
        with hsms.Host.connect(tool.address, **PATIENT) as host:
            host.set_id_format("U4")
            host.subscribe(50, [30])
            assert tool["EventsEnabled"] == [50]
        assert tool["EventsEnabled"] == []
        assert [type(event) for event in host] == [hsms.Connected, hsms.Lost]
        with pytest.raises(hsms.LinkError, match="closed"):
            host.recv()


def test_errors_carry_their_cause(pair):
    host, tool = pair
    with pytest.raises(hsms.RefusedError, match="does not know stream 99") as caught:
        host.request("S99F1 W")
    assert (caught.value.kind, caught.value.code, caught.value.answer.stream) == ("reported", 3, 9)
    tool.set_control("local")
    with pytest.raises(hsms.RefusedError, match="HCACK 2"):
        host.command("START")
    with pytest.raises(ConnectionError, match="status 3"):
        hsms.Link.connect(tool.address, **PATIENT)
    with pytest.raises(ValueError, match="no variable Wafer"):
        host.status("Wafer")
    with pytest.raises(ValueError, match="U4"):
        tool["Wafers"] = -1
    with pytest.raises(TypeError):
        host.subscribe(50, "Wafers")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        with pytest.raises(TimeoutError, match="T6") as caught:
            hsms.Link.connect(silent.getsockname(), t6=0.05)
        assert caught.value.timer == "T6"


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"t3": -1}, ValueError),
        ({"t3": float("nan")}, ValueError),
        ({"device_id": 70000}, ValueError),
        ({"role": "tool"}, ValueError),
        ({"t4": 1}, TypeError),
    ],
)
def test_bad_settings_are_named(settings, error):
    with pytest.raises(error, match=next(iter(settings))):
        hsms.Link.listen(0, **settings)


def test_a_model_comes_from_text_or_a_file(tmp_path):
    path = tmp_path / "model.toml"
    path.write_text(hsms.STOCK_MODEL.replace("OX-7", "NI-2"), encoding="utf-16")
    with hsms.Equipment.listen(0, model=hsms.Model.load(path)) as tool:
        assert tool["Recipe"] == "NI-2"
    with pytest.raises(secs.TextError, match="line 2"):
        hsms.Model("\nstauts = []")


def test_each_way_of_answering(links):
    host, tool = links
    pending = [host.start(secs.Message(1, 1, number)) for number in range(4)]
    first, second, third, fourth = (next_of(hsms.Received, tool) for _ in pending)
    tool.refuse(third, 7)
    second.abort()
    tool.reply(first, [first.message.value, "x"])
    del fourth
    assert pending[0].result().value == [0, "x"]
    for request, kind in zip(pending[1:], ["aborted", "reported", "aborted"], strict=True):
        with pytest.raises(hsms.RefusedError) as caught:
            request.result()
        assert caught.value.kind == kind
    with pytest.raises(RuntimeError, match="already"):
        tool.reply(first)
    host.send("S10F3 W <L>")
    assert next_of(hsms.Received, tool).message.wait is False
    with pytest.raises(TimeoutError):
        tool.recv(0.01)


def test_a_wait_lets_other_threads_run(links):
    host, tool = links
    answering = threading.Thread(target=lambda: tool.reply(next_of(hsms.Received, tool), 7))
    answering.start()
    assert host.request("S1F1 W").value == 7
    answering.join()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(
    "wait",
    [
        "link = hsms.Link.listen(0); print(flush=True); link.recv()",
        "async def main():\n link = await aio.Link.listen(0); print(flush=True)\n"
        " await link.recv()\nasyncio.run(main())",
    ],
)
def test_ctrl_c_ends_a_wait(wait):
    # A background job inherits SIGINT ignored.
    script = (
        "import asyncio, signal; from tercet import hsms; from tercet.hsms import aio\n"
        f"signal.signal(signal.SIGINT, signal.default_int_handler)\n{wait}"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in child.communicate(timeout=60)[1]


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_a_forked_child_neither_uses_nor_closes_the_link():
    script = f"""
import os
from tercet import hsms
tool = hsms.Equipment.listen(0, **{PATIENT})
host = hsms.Host.connect(tool.address, **{PATIENT})
if os.fork() == 0:
    try:
        host.identify()
    except RuntimeError as error:
        print(error)
else:
    os.wait()
    print(host.identify())
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert "after fork" in printed and "TERCET" in printed


def test_asyncio_keeps_many_requests_open_and_cancels_without_loss():
    async def main():
        async with (
            await aio.Equipment.listen(0, **PATIENT) as tool,
            await aio.Host.connect(tool.address, **PATIENT) as host,
        ):
            requests = [secs.Message(2, 25, bytes([n, n])) for n in range(200)]
            replies = await asyncio.gather(*map(host.request, requests))
            assert [reply.body for reply in replies] == [request.body for request in requests]

            assert await host.recv() == hsms.Connected()
            await host.subscribe("ProcessCompleted", ["Wafers"])
            for number in range(50):
                waiting = asyncio.ensure_future(host.recv())
                await asyncio.sleep(0)
                waiting.cancel()
                tool["Wafers"] = number
                assert await tool.fire("ProcessCompleted")
                assert (await host.recv()).values == {"Wafers": number}
            assert await host.status("Recipe") == ["OX-7"]
        assert [type(event) async for event in host] == [hsms.Lost]

    # Each loop has a bell of its own.
    for _ in range(2):
        asyncio.run(main())


def test_an_asyncio_handler_may_send_and_wait():
    async def answer(link, ask_first):
        async for event in link:
            if isinstance(event, hsms.Received):
                await link.reply(event, (await link.request("S2F17 W")).body if ask_first else 5)

    async def main():
        tool = await aio.Link.listen(0, role="equipment", **PATIENT)
        host = await aio.Link.connect(tool.address, **PATIENT)
        handlers = asyncio.gather(answer(tool, True), answer(host, False))
        assert (await host.request("S1F1 W")).value == 5
        await host.close()
        await tool.close()
        await handlers

    asyncio.run(main())


@pytest.mark.parametrize("name", ["Link", "Host", "Equipment"])
def test_both_forms_have_the_same_methods(name):
    def methods(module):
        members = inspect.getmembers(getattr(module, name), inspect.isroutine)
        return {
            name: [word for word in inspect.signature(method).parameters if word != "timeout"]
            for name, method in members
            if not name.startswith("_") and name != "start" and method.__doc__
        }

    assert methods(hsms) == methods(aio)


def test_the_deepest_value_is_refused_wherever_lists_would_enclose_it(pair):
    host, _ = pair
    deepest = secs.decode(b"\x01\x01" * 255 + b"\x01\x00")
    for enclose in [
        lambda: secs.L(deepest),
        lambda: host.set_constants(Limit=deepest),
        lambda: host.command("START", LotID=deepest),
        lambda: host.put_recipe("R", deepest),
    ]:
        with pytest.raises(ValueError, match="deep"):
            enclose()
    assert host.request(secs.Message(2, 25, deepest)).body == deepest
