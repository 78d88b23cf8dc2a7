"""Why a call did not get its result."""

from .types import ErrorCode


class HoronError(Exception):
    """The base of all that the SDK raises. Its message names the cause and the next step."""


class DaemonError(HoronError):
    """The daemon refused a call, or a turn failed. A later daemon may use codes that `ErrorCode` lacks."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class UnavailableError(HoronError):
    """No daemon answers and none could be started, or somebody stopped it on purpose."""


class StoppedError(UnavailableError):
    """Somebody stopped the daemon on purpose. A new call starts it again."""


class DisconnectedError(HoronError):
    """The connection broke under a call that is not safe to repeat. It may or may not have taken effect."""


class ClosedError(HoronError):
    """The client was closed."""


def is_transient(error: HoronError) -> bool:
    """Whether a new connection may do better."""
    return isinstance(error, DisconnectedError) or (isinstance(error, DaemonError) and error.code == "reloading")
