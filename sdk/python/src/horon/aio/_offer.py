"""Offers this process's tools to a session, runs their calls, and offers them again after a reconnect."""

import asyncio
import inspect
import json
from contextlib import suppress
from functools import partial

from .._errors import HoronError, is_transient
from .._options import Tools
from .._tool import Tool
from ..types import ToolRequest
from ._line import Line
from ._pool import Pool


def described(tools: Tools) -> list[Tool]:
    return [tool if isinstance(tool, Tool) else Tool.of(tool) for tool in tools]


class Offer:
    def __init__(self, pool: Pool, session: str, tools: list[Tool]) -> None:
        self.rules = [f"tool({tool.name})" for tool in tools]
        self._pool = pool
        self._session = session
        self._tools = tools
        self._renewing = asyncio.Lock()
        self._serving: asyncio.Task[None] | None = None

    async def renew(self) -> None:
        """Makes the offer unless it stands. It lapses when the daemon is stopped or cannot be started."""
        async with self._renewing:
            if self._tools and (self._serving is None or self._serving.done()):
                self._serving = self._pool.keep(self._serve(await self._make()))

    async def _make(self) -> Line:
        specs = [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in self._tools]
        return (await self._pool.call_on_line("tools.offer", {"session": self._session, "tools": specs}))[1]

    async def _serve(self, line: Line) -> None:
        # The next prompt renews the offer, and reports why if it cannot.
        with suppress(HoronError):
            while True:
                try:
                    message = await line.receive()
                except HoronError as error:
                    line.close()
                    if not is_transient(error):
                        return
                    line = await self._make()
                else:
                    if message.get("method") == "tool_request":
                        self._pool.keep(self._answer(line, message["params"]))

    async def _answer(self, line: Line, request: ToolRequest) -> None:
        """Answers on the offer's line, as a daemon that waits for it in order to reload takes no new connections."""

        def send(output: str, error: bool) -> None:
            params = {"session": self._session, "call": request["call"], "output": output, "error": error}
            line.send({"jsonrpc": "2.0", "id": 1, "method": "tools.answer", "params": params})

        try:
            run = next(tool.run for tool in self._tools if tool.name == request["name"])
            call = partial(run, **request["arguments"])
            result = call() if inspect.iscoroutinefunction(run) else await asyncio.to_thread(call)
            if inspect.isawaitable(result):
                result = await result
            send(result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str), False)
        except (Exception, SystemExit) as error:
            send(f"{type(error).__name__}: {error}", True)
