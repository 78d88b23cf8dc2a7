"""What the drivers of the synchronous and the asyncio API have in common."""

import asyncio
import dataclasses
import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import horon
from horon.types import Approval


def tell(**message: object) -> None:
    sys.stdout.write(json.dumps(message, default=dataclasses.asdict) + "\n")
    sys.stdout.flush()


def tell_error(error: Exception) -> None:
    code = "unavailable" if isinstance(error, horon.UnavailableError) else "own"
    tell(error={"code": error.code if isinstance(error, horon.DaemonError) else code, "message": str(error)})


def add(a: int, b: int) -> dict[str, int]:
    """Adds."""
    return {"sum": a + b}


async def fail() -> None:
    """Fails."""
    await asyncio.sleep(0)
    raise RuntimeError("out of order")


def hold() -> str:
    """Waits."""
    tell(note="holding")
    while not os.path.exists("release"):
        time.sleep(0.02)
    return "released"


def allow_later(_: Approval) -> horon.Answer:
    hold()
    return "allow"


def refuse_to_answer(_: Approval) -> horon.Answer:
    raise RuntimeError("no answer")


TOOLS: list[Callable[..., Any]] = [add, fail, hold]


def answer_or_edit(approval: Approval) -> horon.Answer:
    if approval["subject"]["type"] == "questions":
        return horon.Answers(["Redis", ["a", "b"]])
    if approval["subject"]["type"] == "form":
        return horon.Values({"name": "Ada", "age": 36})
    return horon.ApprovePlan(plan="Mine.", mode="ask")


APPROVERS: dict[str, Callable[[Approval], horon.Answer]] = {
    "allow": lambda _: "allow",
    "deny": lambda approval: horon.Deny(f"Do without {approval['tool']}."),
    "hold": allow_later,
    "raise": refuse_to_answer,
}
