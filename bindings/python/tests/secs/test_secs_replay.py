"""The question that `tercet secs send` asks at a terminal before it replays a conversation."""

import os
import subprocess
import sys

import pytest

from tercet import hsms

pty = pytest.importorskip("pty")

SESSION = """\
H->E S1F1 W.
H->E S2F15 W <L <L <U4 20> <U4 60>>>.
"""


@pytest.mark.parametrize(
    ("typed", "status", "limit"),
    [(b"y\n", 0, 60), (b" YES \n", 0, 60), (b"n\n", 2, 50), (b"\n", 2, 50), (b"\x04", 2, 50)],
)
def test_a_replay_changes_the_tool_only_after_a_yes(tmp_path, typed, status, limit):
    path = tmp_path / "session.sml"
    path.write_text(SESSION)
    keyboard, terminal = pty.openpty()
    with hsms.Equipment.listen(0, t7=60) as tool, open(keyboard, "wb"), open(terminal, "rb"):
        os.write(keyboard, typed)
        command = [sys.executable, "-m", "tercet", "secs", "send", tool.address, path, "--t6", "60"]
        ran = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=120)
        assert (ran.returncode, tool["Limit"]) == (status, limit)
    assert "1 of 2 recorded requests" in ran.stderr and "Send them? [y/N]" in ran.stderr
    assert ("S1F2" in ran.stdout) == (status == 0)
