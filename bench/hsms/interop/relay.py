"""Carries one loopback connection and records it as a pcap, which needs no privileges."""

import contextlib
import select
import socket
import struct
import threading
import time
from pathlib import Path

HOST_PORT, TOOL_PORT = 40000, 5000
RAW_IP = 101


class Relay:
    def __init__(self, tool_port: int) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._pcap = bytearray(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, RAW_IP))
        self._sent = {HOST_PORT: 1, TOOL_PORT: 1}
        self._thread = threading.Thread(target=self._carry, args=(tool_port,), daemon=True)
        self._thread.start()

    def save(self, path: Path) -> None:
        """Write the capture, once either side has closed."""
        self._thread.join()
        path.write_bytes(self._pcap)

    def _carry(self, tool_port: int) -> None:
        host = self._listener.accept()[0]
        tool = socket.create_connection(("127.0.0.1", tool_port))
        # secsgem starts reading before it notes that it is connected, so a frame can be too prompt.
        time.sleep(2)
        with host, tool, contextlib.suppress(ConnectionError):
            while True:
                for source in select.select([host, tool], [], [])[0]:
                    if not (data := source.recv(60000)):
                        return
                    self._record(HOST_PORT if source is host else TOOL_PORT, data)
                    (tool if source is host else host).sendall(data)

    def _record(self, source: int, data: bytes) -> None:
        target, address = HOST_PORT + TOOL_PORT - source, socket.inet_aton("127.0.0.1")
        numbers = self._sent[source], self._sent[target]
        ip = struct.pack(">BBHIBBH", 0x45, 0, 40 + len(data), 0, 64, 6, 0) + address + address
        tcp = struct.pack(">HHIIBBHI", source, target, *numbers, 0x50, 0x18, 65535, 0)
        self._sent[source] += len(data)
        seconds, microseconds = divmod(time.time_ns() // 1000, 10**6)
        size = 40 + len(data)
        self._pcap += struct.pack("<IIII", seconds, microseconds, size, size) + ip + tcp + data
