"""A GEM peer on secsgem 0.3.0.

`equipment` prints its port and serves until it is killed. `host PORT` walks through a session with
the tool of tool.toml, and exits 0 if every answer is the expected one.
"""

import os
import queue
import sys
import threading
import time
import traceback
from typing import Any

from secsgem import gem
from secsgem.common import DeviceType
from secsgem.hsms import HsmsConnectMode, HsmsSettings
from secsgem.secs import variables

PATIENCE = 60


def settings(port: int) -> HsmsSettings:
    return HsmsSettings(
        address="127.0.0.1",
        port=port,
        t3=PATIENCE,
        t6=PATIENCE,
        connect_mode=HsmsConnectMode.ACTIVE if port else HsmsConnectMode.PASSIVE,
        device_type=DeviceType.HOST if port else DeviceType.EQUIPMENT,
    )


def equipment() -> None:
    tool = gem.GemEquipmentHandler(settings(0), initial_control_state="HOST_OFFLINE")
    status, constants = tool.status_variables, tool.equipment_constants
    status[10] = gem.StatusVariable(10, "Wafers", "", variables.U4, False)
    status["RECIPE"] = gem.StatusVariable("RECIPE", "Recipe", "", variables.String, False)
    constants[20] = gem.EquipmentConstant(20, "Limit", 0, 500, 50, "C", variables.U4, False)
    tool.data_values[30] = gem.DataValue(30, "Pressure", variables.F4, False)
    status[10].value, status["RECIPE"].value, tool.data_values[30].value = 25, "OX-7", 1.5
    tool.collection_events[50] = gem.CollectionEvent(50, "Started", [30])
    tool.collection_events[51] = gem.CollectionEvent(51, "AlarmChanged", [])
    tool.alarms[25] = gem.Alarm(25, "Door", "door open", 2, 51, 51)
    tool.remote_commands["START"] = gem.RemoteCommand("START", "start", [], 50)
    tool.remote_commands["FAULT"] = gem.RemoteCommand("FAULT", "raise the alarm", [], 51)
    tool.callbacks.rcmd_START = lambda: None
    # Handlers run on the receiving thread, so one that waits for a reply needs its own.
    tool.callbacks.rcmd_FAULT = lambda: threading.Thread(target=tool.set_alarm, args=(25,)).start()
    tool.enable()
    connection = tool.protocol._connection
    while not (connection._server_sock and (port := connection._server_sock.getsockname()[1])):
        time.sleep(0.01)
    print(port, flush=True)
    threading.Event().wait()


def host(port: int) -> None:
    host = gem.GemHostHandler(settings(port))
    heard: queue.Queue[object] = queue.Queue()
    host.events.collection_event_received += lambda e: heard.put([v["value"] for v in e["values"]])
    host.events.alarm_received += lambda alarm: heard.put(alarm["alid"].get())

    def ask(stream: int, function: int, *body: object) -> Any:
        reply = host.send_and_waitfor_response(host.stream_function(stream, function)(*body))
        return host.settings.streams_functions.decode(reply).get()

    host.enable()
    assert host.waitfor_communicating(PATIENCE)
    assert ask(1, 17) == 0
    assert ask(1, 1) == ["TERCET", "1.0"]
    assert ask(1, 3, [10, "RECIPE"]) == [25, "OX-7"]
    assert ask(2, 15, [[20, 60]]) == 0
    assert ask(2, 13, [20]) == [60]
    host.subscribe_collection_event(50, [30], 1)
    assert ask(2, 41, {"RCMD": "START", "PARAMS": []})["HCACK"] == 4
    assert heard.get(timeout=PATIENCE) == [1.5]
    assert host.enable_alarm(25) == 0
    ask(2, 41, {"RCMD": "FAULT", "PARAMS": []})
    assert heard.get(timeout=PATIENCE) == 25
    assert host.protocol.send_linktest_req() is not None
    host.protocol.send_separate_req()


# secsgem's threads never end.
try:
    equipment() if sys.argv[1] == "equipment" else host(int(sys.argv[2]))
except Exception:
    traceback.print_exc()
    os._exit(1)
os._exit(0)
