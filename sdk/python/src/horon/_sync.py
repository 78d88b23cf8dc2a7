"""The synchronous API. Each client runs the asyncio one on a thread of its own, so it works in a notebook too."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Generic, Protocol, Self, TypeAlias, TypeVar, Unpack

from . import aio
from ._errors import ClosedError
from ._methods import Calls
from ._options import (
    Answer,
    ConnectOptions,
    Outcome,
    PromptOptions,
    RunOptions,
    SessionOptions,
    Tools,
    check,
    take,
    unless_failed,
)
from .types import Approval, Event, Folder, Job, OpenedPort, Points, Restored

Approver: TypeAlias = Callable[[Approval], Answer]
_Result = TypeVar("_Result")
_Item_co = TypeVar("_Item_co", covariant=True)


class _Loop:
    def __init__(self) -> None:
        self.closed = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="horon", daemon=True)
        self._thread.start()

    def wait(self, start: Callable[[], Awaitable[_Result]]) -> _Result:
        tasks: list[asyncio.Task[Any]] = []

        async def work() -> _Result:
            tasks.extend(filter(None, [asyncio.current_task()]))
            return await start()

        async def cleaned_up() -> None:
            await asyncio.gather(*tasks, return_exceptions=True)

        if self.closed:
            raise ClosedError("The client was closed.")
        future = asyncio.run_coroutine_threadsafe(work(), self._loop)
        try:
            return future.result()
        except KeyboardInterrupt:
            future.cancel()
            asyncio.run_coroutine_threadsafe(cleaned_up(), self._loop).result()
            raise

    def close(self) -> None:
        async def others() -> None:
            """Lets calls that other threads wait for end with their `ClosedError`."""
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

        self.closed = True
        asyncio.run_coroutine_threadsafe(others(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class _Source(Protocol[_Item_co]):
    async def __anext__(self) -> _Item_co: ...

    async def __aexit__(self, *_: object) -> None: ...


class _Endless(Generic[_Item_co]):
    """Waits for each item of an asyncio iterator, until it is closed."""

    def __init__(self, loop: _Loop, inner: _Source[_Item_co]) -> None:
        self._loop = loop
        self._inner = inner

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> _Item_co:
        if item := self._loop.wait(lambda: anext(self._inner, None)):
            return item
        raise StopIteration

    def close(self) -> None:
        if not self._loop.closed:
            self._loop.wait(self._inner.__aexit__)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Subscription(_Endless[Event]):
    """An endless iterator over a session's events, with none lost or repeated."""

    def __init__(self, loop: _Loop, inner: aio.Subscription) -> None:
        super().__init__(loop, inner)
        self.state = inner.state
        """The session as it was when the subscription began."""


class Questions(_Endless[Approval]):
    """An endless iterator over a session's questions: those that are open, and then each new one."""


class Turn:
    """An iterator over a turn's events. `approve` is called by the thread that iterates, so it may use `input`."""

    def __init__(self, session: "Session", inner: aio.Turn, approve: Approver | None) -> None:
        self._session = session
        self._loop = session._loop
        self._inner = inner
        self._approve = approve

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        # The inner turn changes this only while it is being waited for.
        unasked = self._inner._open
        while self._approve and unasked:
            question = unasked.pop(next(iter(unasked)))
            try:
                self._session.answer(question["id"], self._approve(question))
            except BaseException:
                self.cancel()
                raise
        if event := self._loop.wait(lambda: anext(self._inner, None)):
            return event
        raise StopIteration

    def cancel(self) -> None:
        """Stops the turn, or withdraws the prompt if it still waits behind another. The events go on to the end."""
        self._inner._open.clear()
        self._loop.wait(self._inner.cancel)

    def finish(self) -> Outcome:
        """Waits for the end, passing over the events on the way."""
        for _ in self:
            pass
        return self._loop.wait(self._inner.finish)


def _left_to_the_iterating_thread(_: Approval) -> Awaitable[Answer]:
    return asyncio.get_running_loop().create_future()


class Session:
    def __init__(self, loop: _Loop, inner: aio.Session) -> None:
        self.id = inner.id
        self._loop = loop
        self._inner = inner

    def prompt(self, text: str, *, approve: Approver | None = None, **options: Unpack[PromptOptions]) -> Turn:
        """Sends a message and gives the turn that answers it. Without `approve`, what would ask is refused."""
        waiting = _left_to_the_iterating_thread if approve else None
        return Turn(self, self._loop.wait(lambda: self._inner.prompt(text, approve=waiting, **options)), approve)

    def run(self, text: str, *, approve: Approver | None = None, **options: Unpack[PromptOptions]) -> Outcome:
        """Prompts and waits for the end. A turn that fails raises `DaemonError`. Ctrl+C cancels the turn."""
        turn = self.prompt(text, approve=approve, **options)
        try:
            return unless_failed(turn.finish())
        except KeyboardInterrupt:
            turn.cancel()
            raise

    def events(self, after: int | None = None) -> Subscription:
        """Follows the session, whoever prompts it: the stored events past `after`, then all that happens."""
        return Subscription(self._loop, self._loop.wait(lambda: self._inner.events(after)))

    def questions(self) -> Questions:
        """The questions that are open, and then each new one.

        A job can ask for a host while no turn runs, so no turn's `approve` hears of it.
        """
        return Questions(self._loop, self._loop.wait(self._inner.questions))

    def answer(self, approval: str, answer: Answer) -> bool:
        """Answers the question with this id, and says whether it was still open."""
        return self._loop.wait(lambda: self._inner.answer(approval, answer))

    def set_folders(self, folders: Sequence[Folder]) -> list[Folder]:
        """Replaces the folders beside the project that tools and commands may use, and gives their real paths."""
        return self._loop.wait(lambda: self._inner.set_folders(folders))

    def jobs(self) -> list[Job]:
        """The commands in the background, with the end of their output and the ports that they listen on."""
        return self._loop.wait(self._inner.jobs)

    def stop_job(self, job: int) -> None:
        """Ends a job and all that it started."""
        self._loop.wait(lambda: self._inner.stop_job(job))

    def open_port(self, port: int) -> OpenedPort:
        """Forwards a job's port to this computer's loopback, until the job ends."""
        return self._loop.wait(lambda: self._inner.open_port(port))

    def history(self) -> list[Event]:
        """All stored events, oldest first. `session.history` reads them by the page."""
        return self._loop.wait(self._inner.history)

    def undo(self, *, force: bool = False) -> Restored:
        """Takes back the latest edit or command. If somebody has changed its files since, only with `force`."""
        return self._loop.wait(lambda: self._inner.undo(force=force))

    def redo(self, *, force: bool = False) -> Restored:
        return self._loop.wait(lambda: self._inner.redo(force=force))

    def points(self) -> Points:
        """The restore points, oldest first."""
        return self._loop.wait(self._inner.points)

    def restore(self, point: int, *, force: bool = False) -> Restored:
        """Takes back the point with this id and all after it, by the rules of `undo`. That can be undone in turn."""
        return self._loop.wait(lambda: self._inner.restore(point, force=force))


class Client(Calls):
    """Connects at once, and again by itself, starting the daemon if that has gone. `with` closes it."""

    def __init__(self, **options: Unpack[ConnectOptions]) -> None:
        self._inner = aio.Client(**options)
        self._loop = _Loop()
        try:
            self._loop.wait(self._inner.__aenter__)
        except BaseException:
            self._loop.close()
            raise

    def create_session(self, **options: Unpack[SessionOptions]) -> Session:
        return Session(self._loop, self._loop.wait(lambda: self._inner.create_session(**options)))

    def open_session(self, id: str, *, tools: Tools = ()) -> Session:
        """A session that exists, by its id or a prefix of it."""
        return Session(self._loop, self._loop.wait(lambda: self._inner.open_session(id, tools=tools)))

    def close(self) -> None:
        """Ends the connections and withdraws this client's tools. Turns go on, unless the home is isolated."""
        if not self._loop.closed:
            try:
                self._loop.wait(self._inner.close)
            finally:
                self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, method: str, params: Mapping[str, Any]) -> Any:
        return self._loop.wait(lambda: self._inner._call(method, params))


def run(text: str, *, approve: Approver | None = None, **options: Unpack[RunOptions]) -> Outcome:
    """Runs one turn in a new session. A turn that fails raises `DaemonError`."""
    check(options, RunOptions)
    rest: dict[str, Any] = dict(options)
    with Client(**take(rest, ConnectOptions)) as client:
        return client.create_session(**take(rest, SessionOptions)).run(text, approve=approve, **rest)
