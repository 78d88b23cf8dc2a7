"""A session's events, across reloads and crashes of the daemon."""

from typing import Self

from .._cursor import Cursor
from .._errors import DaemonError, HoronError, is_transient
from ..types import Approval, Event, SessionState
from ._line import Line
from ._pool import Pool


class Subscription:
    """An endless iterator over a session's events, with none lost or repeated."""

    state: SessionState
    """The session as it was when the subscription began."""

    def __init__(self, pool: Pool, state: SessionState, line: Line, after: int | None) -> None:
        self.state = state
        self._pool = pool
        self._line: Line | None = line
        self._cursor = Cursor(state["info"]["last_seq"] if after is None else after)
        self._closed = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        while not self._closed:
            if self._line is None:
                again = {"session": self.state["info"]["id"], "after": self._cursor.seq}
                _, self._line = await self._pool.call_on_line("session.subscribe", again)
                continue
            try:
                message = await self._line.receive()
            except HoronError as error:
                self._hang_up()
                if not is_transient(error):
                    raise
            else:
                if message.get("method") == "event":
                    event: Event = message["params"]
                    if event["type"] == "subscription_ended":
                        self._hang_up()
                        raise DaemonError(event["error"]["code"], event["error"]["message"])
                    if self._cursor.advance(event):
                        return event
        self._hang_up()
        raise StopAsyncIteration

    def close(self) -> None:
        self._closed = True
        self._hang_up()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def _hang_up(self) -> None:
        if self._line:
            self._line.close()
        self._line = None


class Questions:
    """An endless iterator over a session's questions: those that are open, and then each new one."""

    def __init__(self, events: Subscription) -> None:
        self._open = list(events.state["approvals"])
        self._events = events

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Approval:
        if self._open:
            return self._open.pop(0)
        async for event in self._events:
            if event["type"] == "approval_requested":
                return event["approval"]
        raise StopAsyncIteration

    def close(self) -> None:
        self._open.clear()
        self._events.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
