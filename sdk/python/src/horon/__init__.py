"""Drives the Horon daemon. `horon.aio` has the same for asyncio, and `horon.types` the types of calls and events."""

from . import aio, types
from ._errors import ClosedError, DaemonError, DisconnectedError, HoronError, StoppedError, UnavailableError
from ._options import Answer, Answers, ApprovePlan, Deny, Outcome, Values
from ._sync import Client, Questions, Session, Subscription, Turn, run
from ._tool import Tool

__all__ = [
    "Answer",
    "Answers",
    "ApprovePlan",
    "Client",
    "ClosedError",
    "DaemonError",
    "Deny",
    "DisconnectedError",
    "HoronError",
    "Outcome",
    "Questions",
    "Session",
    "StoppedError",
    "Subscription",
    "Tool",
    "Turn",
    "UnavailableError",
    "Values",
    "aio",
    "run",
    "types",
]
