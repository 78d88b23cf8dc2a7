"""One prompt, followed from its acknowledgement to the end of the turn that answers it."""

import asyncio
import inspect
import json
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal, Self, TypeAlias

from .._errors import DaemonError, HoronError
from .._options import Answer, Answers, ApprovePlan, Deny, Outcome, Values, listed
from ..types import AnswerApproval, Approval, ErrorCode, Event, Prompt
from ._pool import Pool
from ._subscription import Subscription

Approver: TypeAlias = Callable[[Approval], Answer | Awaitable[Answer]]


class Turn:
    """An iterator over a turn's events. The turn runs in the daemon whether or not anyone iterates."""

    def __init__(
        self, pool: Pool, events: Subscription, prompt: Prompt, approve: Approver | None, timeout: float | None
    ) -> None:
        self._pool = pool
        self._events = events
        self._prompt = prompt
        self._session = prompt["session"]
        self._approve = approve
        # `stalled`: the turn before it did not complete, which pauses the queue.
        self._stage: Literal["queued", "stalled", "running", "ended"] = "queued"
        self._heard: deque[Event] = deque()
        self._asking: dict[str, asyncio.Task[None]] = {}
        # The questions that are open while the turn waits to run. A job's outlasts the turn that it came in.
        self._earlier = {approval["id"]: approval for approval in events.state["approvals"]}
        # What `approve` has been given and is still open, oldest first. The synchronous API asks these itself.
        self._open: dict[str, Approval] = {}
        self._approver_error: Exception | None = None
        # The output limit cut the latest reply short, so the next one continues it.
        self._cut = False
        self._outcome = Outcome(
            session=self._session,
            status="cancelled",
            text="",
            error=None,
            usage={"input_tokens": 0, "cached_tokens": 0, "output_tokens": 0, "cost_usd": 0, "known_cost_usd": 0},
            changed_files=[],
            refusals=[],
        )
        self._timed_out = False
        self._timer = None if timeout is None else pool.keep(self._stop_after(timeout))

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        while self._stage in ("queued", "stalled") or (self._stage == "running" and not self._heard):
            if self._stage == "stalled":
                options = self._prompt.get("options", {})
                await _unless("busy", self._pool.call("session.resume", {"session": self._session, "options": options}))
                self._stage = "queued"
            self._note(await anext(self._events))
        if self._heard:
            return self._heard.popleft()
        raise self._approver_error or StopAsyncIteration

    async def cancel(self) -> None:
        """Stops the turn, or withdraws the prompt if it still waits behind another. The events go on to the end."""
        if self._stage in ("queued", "stalled"):
            withdrawal = self._pool.call("queue.withdraw", {"session": self._session, "id": self._prompt["id"]})
            if await _unless("not_found", withdrawal):
                return
        if self._stage != "ended":
            await self._pool.call("session.cancel", {"session": self._session, "prompt": self._prompt["id"]})

    async def finish(self) -> Outcome:
        """Waits for the end, passing over the events on the way."""
        async for _ in self:
            pass
        return self._outcome

    def _note(self, event: Event) -> None:
        if self._stage == "running":
            self._note_own(event)
        elif event["type"] == "turn_started":
            self._heard.clear()
        elif event["type"] == "user_message" and event["id"] == self._prompt["id"]:
            self._stage = "running"
            for approval in self._earlier.values():
                if approval["subject"]["type"] == "host":
                    self._put(approval)
        elif event["type"] == "approval_requested":
            self._earlier[event["approval"]["id"]] = event["approval"]
            return
        elif event["type"] == "approval_resolved":
            self._earlier.pop(event["approval"], None)
            return
        elif event["type"] == "prompt_withdrawn" and event["id"] == self._prompt["id"]:
            self._heard.clear()
            self._end()
        else:
            # What was replayed may be older than the state that the prompt was accepted in.
            waiting = any(queued["id"] == self._prompt["id"] for queued in self._events.state["queue"])
            if event["type"] == "turn_ended" and event["status"] != "completed" and waiting:
                self._stage = "stalled"
            return
        self._heard.append(event)

    def _note_own(self, event: Event) -> None:
        if event["type"] == "assistant_message":
            self._outcome = replace(self._outcome, text=(self._outcome.text if self._cut else "") + event["text"])
            self._cut = event["cut"]
        elif event["type"] == "approval_requested":
            self._put(event["approval"])
        elif event["type"] == "approval_resolved":
            self._open.pop(event["approval"], None)
            if asking := self._asking.pop(event["approval"], None):
                asking.cancel()
        elif event["type"] == "turn_ended":
            self._outcome = replace(
                self._outcome,
                status=event["status"],
                error=event["error"],
                usage=event["usage"],
                changed_files=event["changed_files"],
                refusals=event["refusals"],
                text=event.get("answer") or self._outcome.text,
            )
            if output := event.get("output"):
                self._outcome = replace(self._outcome, text=output, output=json.loads(output))
            self._end()

    def _put(self, approval: Approval) -> None:
        if self._approve and approval["id"] not in self._asking:
            self._open[approval["id"]] = approval
            self._asking[approval["id"]] = self._pool.keep(self._ask(self._approve, approval))

    async def _stop_after(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        self._timed_out = True
        # A daemon that cannot be reached fails the wait for the turn's events too, which reports it.
        with suppress(HoronError):
            await self.cancel()

    def _end(self) -> None:
        self._stage = "ended"
        if self._timed_out and self._outcome.status == "cancelled":
            self._outcome = replace(self._outcome, status="limit")
        elif self._timer:
            self._timer.cancel()
        self._events.close()
        self._open.clear()
        for asking in self._asking.values():
            asking.cancel()

    async def _ask(self, approve: Approver, approval: Approval) -> None:
        try:
            answer = approve(approval)
            answer = await answer if inspect.isawaitable(answer) else answer
            await send_answer(self._pool, self._session, approval["id"], answer)
        except Exception as error:
            # Nobody would ever answer. The iterator raises the error after the turn's last event.
            self._approver_error = error
            await self.cancel()


async def send_answer(pool: Pool, session: str, approval: str, answer: Answer) -> bool:
    """Says whether the question was still open. If another client was quicker, its answer stands."""
    params: AnswerApproval = {"session": session, "approval": approval, "decision": "deny"}
    if isinstance(answer, Deny):
        params["message"] = answer.message
    elif isinstance(answer, Answers):
        given: list[str | Sequence[str]] = listed(answer.answers)
        params.update({"decision": "allow", "answers": [listed(each) for each in given]})
    elif isinstance(answer, ApprovePlan):
        params.update({"decision": "allow", "plan": answer.plan, "mode": answer.mode})
    elif isinstance(answer, Values):
        params.update({"decision": "allow", "values": dict(answer.values)})
    else:
        params["decision"] = answer
    return await _unless("not_found", pool.call("approval.answer", params))


async def _unless(code: ErrorCode, call: Awaitable[object]) -> bool:
    """Says whether the call succeeded, taking one refusal as a plain no."""
    try:
        await call
    except DaemonError as error:
        if error.code != code:
            raise
        return False
    return True
