"""The keyword arguments, answers and outcome that the synchronous and the asyncio API share."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict, TypeVar

from ._errors import DaemonError
from ._tool import Tool
from .types import Agent, Decision, Failure, Mode, Settings, TurnStatus, Usage

Tools: TypeAlias = Sequence[Tool | Callable[..., object]]
_Item = TypeVar("_Item")


class ConnectOptions(TypedDict, total=False):
    env: Mapping[str, str]
    """Says where the daemon is, and is what this client's turns get: keys, proxies, PATH. By default the process's."""
    binary: str
    """The `horon-agent` to start. By default `HORON_AGENT_BIN`, else the one on the path."""
    launch: bool
    """Whether to start the daemon if none answers. By default, yes."""
    isolated: bool
    """Use a new, empty home with a daemon of its own. Closing the client stops that daemon and removes the home."""
    host: str
    """Use the daemon of this computer, as `ssh` names it. Turns then get that computer's environment, and a relative
    path starts at the home there. `env` and `binary` only serve to run `ssh` here, and are not sent."""
    name: str
    """What the daemon's log calls this client."""


class SessionOptions(Settings, total=False):
    cwd: str | os.PathLike[str]
    """The folder to work in. By default the current one, or on a host the person's home."""
    agent: Agent
    """An agent type by name, or a system prompt and a choice of built-in tools of your own."""
    tools: Tools
    """Functions for the model to call. They run without asking."""


class PromptOptions(TypedDict, total=False):
    images: bytes | Sequence[bytes]
    """PNG, JPEG, GIF or WebP files."""
    allow: str | Sequence[str]
    """One or more allow rules for this turn alone, such as `host(pypi.org)`."""
    questions: bool
    """Lets the model ask questions of its own. They come to `approve` with the subject `questions`."""
    output_schema: Mapping[str, Any] | None
    """A JSON Schema. The answer is JSON that fits it, as the outcome's `output`, or the turn fails."""
    timeout: float | None
    """Stop the turn after this many seconds. Its status is then `limit`."""
    max_steps: int
    """End the turn with `limit` after this many replies."""
    max_cost: float
    """End the turn with `limit` and the error `cost_limit` once it and its workers have cost this many US dollars."""


class RunOptions(ConnectOptions, SessionOptions, PromptOptions):
    pass


def take(options: dict[str, Any], kind: Any) -> Any:
    """Removes and gives the options that belong to one of the classes above."""
    return {key: options.pop(key) for key in list(options) if key in kind.__annotations__}


def check(options: Mapping[str, object], kind: Any) -> None:
    """Python lets any keyword into `**options`, and a misspelt `mode` must not pass for the default."""
    if unknown := sorted(options.keys() - kind.__annotations__.keys()):
        raise TypeError(f"There is no option {unknown[0]!r}. These exist: {', '.join(kind.__annotations__)}.")
    timeout = options.get("timeout")
    if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        raise ValueError(f"timeout must be a positive number of seconds, not {timeout!r}.")


def listed(items: _Item | Sequence[_Item]) -> list[_Item]:
    """A string is a sequence too, so one that is given in place of a list would fall apart into its letters."""
    loose: Any = items
    return [loose] if isinstance(items, str | bytes | bytearray | memoryview) else list(loose)


@dataclass(frozen=True)
class Deny:
    """An answer to an approval that also tells the model what to do instead."""

    message: str


@dataclass(frozen=True)
class Answers:
    """An answer to the model's questions: for each a choice or free text, or a list of those."""

    answers: Sequence[str | Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class ApprovePlan:
    """Approves a plan, with an edited text or another mode to go on in."""

    plan: str | None = None
    mode: Mode | None = None


@dataclass(frozen=True)
class Values:
    """Fills in an MCP server's form, by the names of its fields. One that is left out gets its default."""

    values: Mapping[str, object]


Answer: TypeAlias = Decision | Deny | Answers | ApprovePlan | Values


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How a turn ended."""

    session: str
    status: TurnStatus
    text: str
    """The model's answer, as a rule its last reply. With `output` it is the text of that."""
    output: Any = None
    """The answer, if the turn had an `output_schema` and completed."""
    error: Failure | None
    usage: Usage
    changed_files: list[str]
    refusals: list[str]


def unless_failed(outcome: Outcome) -> Outcome:
    if outcome.error and outcome.status != "limit":
        raise DaemonError(outcome.error["code"], outcome.error["message"])
    return outcome
