"""The `tercet` command against secsgem, go-secs and tshark. Run by scripts/legs/hsms."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from subprocess import PIPE
from xml.etree import ElementTree

from relay import TOOL_PORT, Relay

HERE = Path(__file__).parent
SECSGEM = [sys.executable, str(HERE / "secsgem_peer.py")]
GO = os.environ["GO_SECS_LINK"]
PATIENT = ["--t6", "60", "--t7", "60", "--t8", "60"]

EVERY_FORMAT = f"""<L <A "text"> <B 0x00 0xFF> <BOOLEAN TRUE FALSE> <I1 -1> <I2 -2> <I4 -4> <I8 -8>
<U1 1> <U2 2> <U4 4 5> <U8 8> <F4 1.5> <F8 -2.25> <L> <A "{"x" * 70_000}">>"""


@contextlib.contextmanager
def running(*command: str) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def port_of(server: subprocess.Popen[str]) -> int:
    stream = server.stderr if "--listen" in str(server.args) else server.stdout
    assert stream
    return int(stream.readline().split(":")[-1])


def tercet(*arguments: str, given: str = "") -> str:
    return subprocess.check_output(["tercet", "secs", *arguments], input=given, text=True)


def tshark_frames(capture: Path) -> list[dict[str, list[str]]]:
    """The fields of each HSMS frame, none of which may be malformed."""
    command = ["tshark", "-r", str(capture), "-d", f"tcp.port=={TOOL_PORT},hsms", "-T", "pdml"]
    pdml = subprocess.check_output(command, stderr=subprocess.DEVNULL)
    assert b"_ws.malformed" not in pdml
    frames = []
    for frame in ElementTree.fromstring(pdml).iterfind("packet/proto[@name='hsms']"):
        fields: dict[str, list[str]] = {}
        for field in frame.iter("field"):
            fields.setdefault(field.get("name", "").split(".")[-1], []).append(
                field.get("show", "")
            )
        frames.append(fields)
    return frames


def name_of(frame: dict[str, list[str]]) -> str:
    if frame["stype"] != ["0"]:
        return f"SType {frame['stype'][0]}"
    return f"S{frame['stream'][0]}F{frame['function'][0]}"


def expect_dialogue(capture: Path) -> None:
    """tshark finds every step of the session, and a reply to each."""
    frames = tshark_frames(capture)
    names = {name_of(frame) for frame in frames}
    steps = {1: (1, 3, 13, 17), 2: (13, 15, 33, 35, 37, 41), 5: (1, 3), 6: (11,)}
    wanted = {f"S{s}F{f + reply}" for s in steps for f in steps[s] for reply in (0, 1)}
    wanted |= {f"SType {stype}" for stype in (1, 2, 5, 6, 9)}
    assert wanted <= names, wanted - names
    traced = map(json.loads, tercet("trace", str(capture), "--json").splitlines())
    ours = [line["system_bytes"] for line in traced if line["event"] in ("message", "control")]
    assert ours == [int(frame["system"][0]) for frame in frames]
    print(f"  tshark and trace read {len(frames)} frames")


def our_host_with_secsgem(folder: Path) -> None:
    steps = [
        ("online", "done"),
        ("S1F1", "secsgem"),
        ("status 10 Recipe", "OX-7"),
        ("set Limit 60", "done"),
        ("constants Limit", "60>"),
        ("subscribe 50 30", "done"),
        ("command START", r"event 50.*<F4 (\[1\] )?1.5>"),
        ("S5F3 W <L <B 0x80> <U4 25>>", "S5F4"),
        ("command FAULT", "alarm 25 set: door open"),
        ("linktest", "done"),
    ]
    with running(*SECSGEM, "equipment") as tool:
        relay = Relay(port_of(tool))
        with running("tercet", "secs", "host", str(relay.port), *PATIENT) as host:
            assert host.stdin and host.stdout and host.stderr
            for typed, shown in steps:
                print(typed, file=host.stdin, flush=True)
                assert any(re.search(shown, line) for line in host.stdout), host.stderr.read()
            notes = host.communicate()[1]
            assert host.returncode == 0 and "warning" not in notes, notes
        relay.save(folder / "host.pcap")
    expect_dialogue(folder / "host.pcap")


def our_equipment_with_secsgem(folder: Path) -> None:
    model = ["--model", str(HERE / "tool.toml")]
    with running("tercet", "secs", "equipment", "--listen", "0", "-q", *model, *PATIENT) as tool:
        relay = Relay(port_of(tool))
        subprocess.run([*SECSGEM, "host", str(relay.port)], check=True)
        relay.save(folder / "equipment.pcap")
    expect_dialogue(folder / "equipment.pcap")


def our_host_with_go_secs(folder: Path) -> None:
    request = f"S2F25 W\n{EVERY_FORMAT}\n."
    with running(GO, "serve", "go", "echo") as tool:
        relay = Relay(port_of(tool))
        reply = json.loads(tercet("send", str(relay.port), "--json", *PATIENT, given=request))
        relay.save(folder / "formats.pcap")
    sent = tercet("encode", "--hex", given=request)
    assert tercet("encode", "--hex", given=json.dumps(reply["body"])) == sent
    [ours] = [one for one in tshark_frames(folder / "formats.pcap") if name_of(one) == "S2F25"]
    read = [ours[kind] for kind in ("int8", "int64", "uint32", "float", "double")]
    assert read == [["-1"], ["-8"], ["4", "5"], ["1.5"], ["-2.25"]], read


def our_equipment_with_go_secs(folder: Path) -> None:
    exchanges = [
        ("S1F13 W\n<L>", "S1F14", '<L <B 0> <L <A "TERCET"> <A "1.0">>>'),
        ("S1F3 W\n<L <U2 10> <U1 11>>", "S1F4", '<L <U4 25> <A "OX-7">>'),
        (f"S2F25 W\n{EVERY_FORMAT}", "S2F26", EVERY_FORMAT),
    ]
    (folder / "ask.sml").write_text("".join(f"{request}\n.\n" for request, _, _ in exchanges))
    with running("tercet", "secs", "equipment", "--listen", "0", "-q", *PATIENT) as tool:
        ask = [GO, "ask", str(port_of(tool)), str(folder / "ask.sml")]
        replies = subprocess.check_output(ask, text=True).splitlines()
    for reply, (_, name, body) in zip(replies, exchanges, strict=True):
        assert reply.split() == [name, "".join(tercet("encode", "--hex", given=body).split())]


def main() -> None:
    checks = [
        our_host_with_secsgem,
        our_equipment_with_secsgem,
        our_host_with_go_secs,
        our_equipment_with_go_secs,
    ]
    with tempfile.TemporaryDirectory() as folder:
        for check in checks:
            print(check.__name__.replace("_", " "), flush=True)
            check(Path(folder))


if __name__ == "__main__":
    main()
