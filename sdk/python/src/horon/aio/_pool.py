"""A client's connections. Each call and each feed has one to itself, so none waits for another."""

import asyncio
import os
from collections.abc import Coroutine, Mapping, Sequence
from typing import Any
from weakref import WeakSet

from .._errors import ClosedError, DisconnectedError, HoronError, is_transient
from .._methods import UNREPEATABLE, AsyncCalls
from ..types import Folder
from ._launcher import ATTEMPTS, Launcher
from ._line import Line


class Pool(AsyncCalls):
    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._lines: WeakSet[Line] = WeakSet()
        self._idle: Line | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._closed = False

    async def call_on_line(self, method: str, params: Mapping[str, Any]) -> tuple[Any, Line]:
        """Also gives the connection, on which the call's notifications will come."""
        attempts = 0
        while True:
            line = await self.line()
            attempts += 1
            try:
                return await line.call(method, params), line
            except HoronError as error:
                self._refuse_if_closed()
                unsafe = isinstance(error, DisconnectedError) and method in UNREPEATABLE
                if unsafe or not is_transient(error) or attempts == ATTEMPTS:
                    raise

    async def line(self) -> Line:
        self._refuse_if_closed()
        line, self._idle = self._idle, None
        if line and line.is_quiet:
            return line
        if line:
            line.close()
        try:
            line = await self._launcher.open()
        except HoronError:
            self._refuse_if_closed()
            raise
        self._lines.add(line)
        if self._closed:
            line.close()
        return line

    async def locate(self, path: str | os.PathLike[str]) -> str:
        """The folder's absolute path on the daemon's computer."""
        if self._launcher.host is None:
            return os.path.abspath(path)  # noqa: ASYNC240
        named = os.fspath(path).replace(os.sep, "/")
        found = await self.call("folders.list", {"path": named if named.startswith(("/", "~")) else f"~/{named}"})
        return found["path"] or named

    async def located(self, folders: Sequence[Folder]) -> list[Folder]:
        """An empty path is a mistake, and is left for the daemon to refuse."""
        if isinstance(folders, str) or not all(isinstance(folder, Mapping) for folder in folders):
            raise TypeError('folders must be a list such as [{"path": "../lib", "read_only": True}].')
        return [{**folder, "path": folder["path"] and await self.locate(folder["path"])} for folder in folders]

    def release(self, line: Line) -> None:
        if self._idle:
            self._idle.close()
        self._idle = line

    def keep(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Runs something in the background until it ends or the client is closed."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        lines = list(self._lines)
        for line in lines:
            line.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, *(line.ended.wait() for line in lines), return_exceptions=True)
        await self._launcher.close()

    async def _call(self, method: str, params: Mapping[str, Any]) -> Any:
        result, line = await self.call_on_line(method, params)
        self.release(line)
        return result

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise ClosedError("The client was closed.") from None
