"""One connection to a socket of the daemon's, a message a line."""

import asyncio
import json
import re
import sys
from collections import deque
from collections.abc import Mapping
from typing import Any, Self, cast

from .. import _locations
from .._errors import DaemonError, DisconnectedError, StoppedError
from .._methods import FRAME_BYTES

_BROKE = "The connection to the daemon broke."
# With this many lines unread it stops reading. The daemon lets a slow client catch up later.
_BACKLOG = 256
# Half a surrogate pair, as in a file name that is not UTF-8, would make the whole line unreadable to the daemon.
_SURROGATE = re.compile("[\ud800-\udfff]")


class Line(asyncio.Protocol):
    _transport: asyncio.Transport

    def __init__(self) -> None:
        self._unfinished = bytearray()
        self._lines: deque[bytearray] = deque()
        self._arrived = asyncio.Event()
        self.ended = asyncio.Event()

    @classmethod
    async def connect(cls, socket: str) -> Self:
        loop, line = asyncio.get_running_loop(), cls()
        if sys.platform == "win32":
            transport, _ = await cast(Any, loop).create_pipe_connection(lambda: line, socket)
            try:
                _locations.check_server(transport.get_extra_info("pipe").handle)
            except OSError:
                line.close()
                raise
        else:
            _locations.check_private(socket)
            await loop.create_unix_connection(lambda: line, socket)
        return line

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._unfinished += data
        if b"\n" in data:
            *lines, self._unfinished = self._unfinished.split(b"\n")
            self._lines.extend(lines)
            self._arrived.set()
            if len(self._lines) > _BACKLOG:
                self._transport.pause_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended.set()
        self._arrived.set()

    @property
    def is_quiet(self) -> bool:
        """Whether it is open, with nothing unread."""
        return not self._lines and not self._transport.is_closing()

    def close(self) -> None:
        self._lines.clear()
        self._transport.abort()

    def send(self, message: Mapping[str, Any]) -> None:
        line = _SURROGATE.sub("\ufffd", json.dumps(message, ensure_ascii=False, allow_nan=False)).encode()
        if len(line) > FRAME_BYTES:
            raise DaemonError("too_large", f"A call may hold at most {FRAME_BYTES >> 20} MiB. Send less.")
        self._transport.write(line + b"\n")

    async def receive(self) -> dict[str, Any]:
        """The next message. Cancelling the wait loses nothing."""
        while not self._lines:
            if self.ended.is_set():
                raise DisconnectedError(_BROKE)
            self._arrived.clear()
            self._transport.resume_reading()
            await self._arrived.wait()
        try:
            message: dict[str, Any] = json.loads(self._lines.popleft())
        except ValueError as error:
            raise DisconnectedError(_BROKE) from error
        if message.get("method") == "change" and message["params"]["type"] == "stopping":
            raise StoppedError("The daemon was stopped.")
        return message

    async def call(self, method: str, params: Mapping[str, Any]) -> Any:
        """A line carries one call at a time, so ids need not differ. After any failure it is closed."""
        try:
            self.send({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
            while "method" in (message := await self.receive()):
                pass
            if error := message.get("error"):
                raise DaemonError(error.get("data", {}).get("code", "internal"), error["message"])
        except BaseException:
            self.close()
            raise
        return message["result"]
