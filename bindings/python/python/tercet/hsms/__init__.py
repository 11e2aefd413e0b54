"""HSMS links and GEM for host and equipment. `tercet.hsms.aio` has the same for asyncio.

>>> from tercet import hsms
>>> with hsms.Equipment.listen(0) as tool, hsms.Host.connect(tool.address) as host:
...     host.status("Wafers", "Recipe")
[25, 'OX-7']
"""

from tercet._native.hsms import STOCK_MODEL, Model
from tercet.hsms._common import Settings
from tercet.hsms.blocking import Equipment, Host, Link, Pending
from tercet.hsms.errors import HsmsError, LinkError, RefusedError, TimerError
from tercet.hsms.events import (
    Alarm,
    Command,
    Connected,
    Constant,
    Control,
    Directory,
    Entry,
    Event,
    Lost,
    Notice,
    Received,
    Recipe,
    Report,
    Sample,
    Terminal,
)

__all__ = [
    "STOCK_MODEL",
    "Alarm",
    "Command",
    "Connected",
    "Constant",
    "Control",
    "Directory",
    "Entry",
    "Equipment",
    "Event",
    "Host",
    "HsmsError",
    "Link",
    "LinkError",
    "Lost",
    "Model",
    "Notice",
    "Pending",
    "Received",
    "Recipe",
    "RefusedError",
    "Report",
    "Sample",
    "Settings",
    "Terminal",
    "TimerError",
]
