"""Horon's API for asyncio. Errors, `Tool`, `Deny` and `Outcome` are in `horon`."""

from ._client import Client, run
from ._session import Session
from ._subscription import Questions, Subscription
from ._turn import Turn

__all__ = ["Client", "Questions", "Session", "Subscription", "Turn", "run"]
