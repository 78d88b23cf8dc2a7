"""The way in: a connection to the daemon, and one turn in one line."""

from collections.abc import Mapping
from typing import Any, Self, Unpack

from .._methods import AsyncCalls
from .._options import ConnectOptions, Outcome, RunOptions, SessionOptions, Tools, check, listed, take
from .._tool import Tool
from ..types import CreateSession, Settings
from ._launcher import Launcher
from ._offer import Offer, described
from ._pool import Pool
from ._session import Session
from ._turn import Approver


class Client(AsyncCalls):
    """Connects again by itself, starting the daemon if that has gone. `async with` connects and closes it."""

    def __init__(self, **options: Unpack[ConnectOptions]) -> None:
        check(options, ConnectOptions)
        self._pool = Pool(Launcher(options))

    async def create_session(self, **options: Unpack[SessionOptions]) -> Session:
        check(options, SessionOptions)
        tools = described(options.get("tools", ()))
        params: CreateSession = {"cwd": await self._pool.locate(options.get("cwd", "."))}
        params["settings"] = take(dict(options), Settings)
        if folders := options.get("folders"):
            params["settings"]["folders"] = await self._pool.located(folders)
        if "agent" in options:
            params["agent"] = options["agent"].copy()
            if names := params["agent"].get("tools"):
                params["agent"]["tools"] = listed(names)
        return await self._session((await self.call("session.create", params))["id"], tools)

    async def open_session(self, id: str, *, tools: Tools = ()) -> Session:
        """A session that exists, by its id or a prefix of it."""
        return await self._session((await self.call("session.get", {"session": id}))["info"]["id"], described(tools))

    async def close(self) -> None:
        """Ends the connections and withdraws this client's tools. Turns go on, unless the home is isolated."""
        await self._pool.close()

    async def __aenter__(self) -> Self:
        try:
            self._pool.release(await self._pool.line())
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _call(self, method: str, params: Mapping[str, Any]) -> Any:
        return await self._pool._call(method, params)

    async def _session(self, id: str, tools: list[Tool]) -> Session:
        offer = Offer(self._pool, id, tools)
        await offer.renew()
        return Session(self._pool, id, offer)


async def run(text: str, *, approve: Approver | None = None, **options: Unpack[RunOptions]) -> Outcome:
    """Runs one turn in a new session. A turn that fails raises `DaemonError`."""
    check(options, RunOptions)
    rest: dict[str, Any] = dict(options)
    async with Client(**take(rest, ConnectOptions)) as client:
        session = await client.create_session(**take(rest, SessionOptions))
        return await session.run(text, approve=approve, **rest)
