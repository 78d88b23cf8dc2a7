"""A conversation in the daemon."""

import asyncio
import uuid
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from typing import Unpack

from .._errors import HoronError
from .._options import Answer, Outcome, PromptOptions, check, listed, unless_failed
from ..types import Event, Folder, Job, OpenedPort, Points, Prompt, Restored
from ._offer import Offer
from ._pool import Pool
from ._subscription import Questions, Subscription
from ._turn import Approver, Turn, send_answer


class Session:
    def __init__(self, pool: Pool, id: str, offer: Offer) -> None:
        self.id = id
        self._pool = pool
        self._offer = offer

    async def prompt(self, text: str, *, approve: Approver | None = None, **options: Unpack[PromptOptions]) -> Turn:
        """Sends a message and gives the turn that answers it. Without `approve`, what would ask is refused."""
        check(options, PromptOptions)
        if options.get("questions") and approve is None:
            raise ValueError("questions needs approve, which answers them.")
        images: list[bytes] = listed(options.get("images", ()))
        rules: list[str] = listed(options.get("allow", ()))
        prompt: Prompt = {
            "session": self.id,
            "id": uuid.uuid4().hex,
            "text": text,
            "images": [{"data": b64encode(image).decode()} for image in images],
            "options": {
                "interactive": approve is not None,
                "questions": options.get("questions", False),
                "output_schema": options.get("output_schema"),
                "allow": [*rules, *self._offer.rules],
                "max_steps": options.get("max_steps"),
                "max_cost": options.get("max_cost"),
            },
        }
        await self._offer.renew()

        async def send() -> Turn:
            accepted = await self._pool.call("session.prompt", prompt)
            return Turn(self._pool, await self.events(accepted["after"]), prompt, approve, options.get("timeout"))

        sending = asyncio.create_task(send())
        try:
            return await asyncio.shield(sending)
        except asyncio.CancelledError:
            # The daemon may have the prompt already, and the caller gets no turn to cancel.
            with suppress(HoronError):
                await (await sending).cancel()
            raise

    async def run(self, text: str, *, approve: Approver | None = None, **options: Unpack[PromptOptions]) -> Outcome:
        """Prompts and waits for the end. A turn that fails raises `DaemonError`. Cancelling this cancels the turn."""
        turn = await self.prompt(text, approve=approve, **options)
        try:
            return unless_failed(await turn.finish())
        except asyncio.CancelledError:
            await turn.cancel()
            raise

    async def events(self, after: int | None = None) -> Subscription:
        """Follows the session, whoever prompts it: the stored events past `after`, then all that happens."""
        state, line = await self._pool.call_on_line("session.subscribe", {"session": self.id, "after": after})
        return Subscription(self._pool, state, line, after)

    async def questions(self) -> Questions:
        """The questions that are open, and then each new one.

        A job can ask for a host while no turn runs, so no turn's `approve` hears of it.
        """
        return Questions(await self.events())

    async def answer(self, approval: str, answer: Answer) -> bool:
        """Answers the question with this id, and says whether it was still open."""
        return await send_answer(self._pool, self.id, approval, answer)

    async def set_folders(self, folders: Sequence[Folder]) -> list[Folder]:
        """Replaces the folders beside the project that tools and commands may use, and gives their real paths."""
        located = await self._pool.located(folders)
        info = await self._pool.call("session.update", {"session": self.id, "settings": {"folders": located}})
        return info["settings"].get("folders") or []

    async def jobs(self) -> list[Job]:
        """The commands in the background, with the end of their output and the ports that they listen on."""
        return (await self._pool.call("job.list", {"session": self.id}))["jobs"]

    async def stop_job(self, job: int) -> None:
        """Ends a job and all that it started."""
        await self._pool.call("job.stop", {"session": self.id, "job": job})

    async def open_port(self, port: int) -> OpenedPort:
        """Forwards a job's port to this computer's loopback, until the job ends."""
        return await self._pool.call("job.open", {"session": self.id, "port": port})

    async def history(self) -> list[Event]:
        """All stored events, oldest first. `session.history` reads them by the page."""
        events: list[Event] = []
        before = None
        while True:
            page = await self._pool.call("session.history", {"session": self.id, "before": before, "limit": 1000})
            events[:0] = page["events"]
            if (before := page["before"]) is None:
                return events

    async def undo(self, *, force: bool = False) -> Restored:
        """Takes back the latest edit or command. If somebody has changed its files since, only with `force`."""
        return await self._pool.call("session.undo", {"session": self.id, "force": force})

    async def redo(self, *, force: bool = False) -> Restored:
        return await self._pool.call("session.redo", {"session": self.id, "force": force})

    async def points(self) -> Points:
        """The restore points, oldest first."""
        return await self._pool.call("session.points", {"session": self.id})

    async def restore(self, point: int, *, force: bool = False) -> Restored:
        """Takes back the point with this id and all after it, by the rules of `undo`. That can be undone in turn."""
        return await self._pool.call("session.restore", {"session": self.id, "point": point, "force": force})
