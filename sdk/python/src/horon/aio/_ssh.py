"""The way to another computer. This computer's `horon-agent` holds the SSH connection, waits out outages and words the
failures, and carries each connection to the daemon as a numbered channel."""

import asyncio
import json
import subprocess
import sys
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, cast

from .._errors import UnavailableError
from ._line import Line

_STDOUT = 1


class Ssh(asyncio.SubprocessProtocol):
    _transport: asyncio.SubprocessTransport

    def __init__(self, binary: str) -> None:
        self.ended = asyncio.Event()
        self._binary = binary
        self._channels: dict[int, _Channel] = {}
        self._numbers = count(1)
        self._unfinished = bytearray()
        self._said = b""

    @classmethod
    async def start(cls, binary: str, host: str, env: Mapping[str, str]) -> "Ssh":
        # Set apart, it outlives a Ctrl-C that this program catches. It ends with its input.
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        args = [binary, f"--host={host}", "stdio", "--channels"]
        try:
            _, ssh = await asyncio.get_running_loop().subprocess_exec(
                lambda: cls(binary), *args, env=env, start_new_session=True, creationflags=flags
            )
        except (OSError, ValueError) as error:
            raise UnavailableError(f"Could not use {binary} for SSH: {error}") from error
        return ssh

    async def open(self, start: bool) -> Line:
        if self.ended.is_set():
            raise UnavailableError(self._last_words)
        number = next(self._numbers)

        def send(frame: Mapping[str, Any]) -> None:
            if number in self._channels and not self._input.is_closing():
                self._input.write(json.dumps({**frame, "channel": number}).encode() + b"\n")

        channel = self._channels[number] = _Channel(send, lambda: self._channels.pop(number, None))
        send({"type": "open", "start": start})
        try:
            refusal = await channel.answered
        except BaseException:
            channel.abort()
            raise
        if refusal:
            raise UnavailableError(refusal)
        return channel.line

    async def close(self) -> None:
        if not self.ended.is_set():
            self._input.close()
        await self.ended.wait()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._input = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd != _STDOUT:
            self._said += data
            return
        self._unfinished += data
        if b"\n" in data:
            *lines, self._unfinished = self._unfinished.split(b"\n")
            for frame in map(json.loads, lines):
                if channel := self._channels.get(frame.get("channel")):
                    channel.hear(frame)

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport.close()
        self.ended.set()
        for channel in list(self._channels.values()):
            channel.hear({"type": "refused", "message": self._last_words})

    @property
    def _last_words(self) -> str:
        said = self._said.decode(errors="replace").partition("\n")[0]
        return f"Could not use {self._binary} for SSH: {said or 'it ended without a word.'}"


class _Channel(asyncio.Transport):
    """A line's transport. It never pauses, as that would hold up the other channels."""

    def __init__(self, send: Callable[[Mapping[str, Any]], None], forget: Callable[[], object]) -> None:
        super().__init__()
        self.answered: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self.line = Line()
        self.line.connection_made(self)
        self._send = send
        self._forget = forget

    def hear(self, frame: Mapping[str, Any]) -> None:
        if frame["type"] in ("opened", "refused") and not self.answered.done():
            self.answered.set_result(frame.get("message"))
        if frame["type"] == "line":
            self.line.data_received(frame["text"].encode() + b"\n")
        elif frame["type"] in ("close", "refused"):
            self._end()

    def write(self, data: bytes | bytearray | memoryview) -> None:
        self._send({"type": "line", "text": bytes(data).decode().removesuffix("\n")})

    def abort(self) -> None:
        self._send({"type": "close"})
        self._end()

    def is_closing(self) -> bool:
        return self.line.ended.is_set()

    def pause_reading(self) -> None:
        pass

    def resume_reading(self) -> None:
        pass

    def _end(self) -> None:
        self._forget()
        self.line.connection_lost(None)
