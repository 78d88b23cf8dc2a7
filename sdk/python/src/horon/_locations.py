"""Where a home and its sockets are, by the same rules as `Locations` in the `harness-api` crate."""

import hashlib
import json
import os
import stat
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeAlias

from ._errors import UnavailableError

SocketKind: TypeAlias = Literal["api", "daemon"]

# The longest socket path that every Unix takes; macOS sets it.
_SOCKET_PATH_BYTES = 103
OVERRIDES = {"api": "HORON_AGENT_API_SOCKET", "daemon": "HORON_AGENT_SOCKET"}


def sockets(env: Mapping[str, str], kind: SocketKind) -> list[str]:
    """Where to look: where `env` says, then where `servers.json` says that a daemon with another runtime folder is."""

    def path(name: str) -> str | None:
        return _absolute(env[name]) if env.get(name) else None

    user = path("USERPROFILE" if sys.platform == "win32" else "HOME")
    home = path("HORON_AGENT_HOME") or path("HORON_HOME") or (user and _absolute(f"{user}/.horon-agent"))
    if not home:
        raise UnavailableError("Cannot tell where Horon's home is: set HORON_AGENT_HOME or HOME.")
    name = f"horon-{_digest(home)}-{kind}"
    if sys.platform == "win32":
        own = path(OVERRIDES[kind]) or rf"\\.\pipe\{name}"
    else:
        temporary = path("TMPDIR") if sys.platform == "darwin" else None
        runtime = path("HORON_AGENT_RUNTIME_DIR") or path("XDG_RUNTIME_DIR") or temporary or _private_folder()
        own = path(OVERRIDES[kind]) or _absolute(f"{runtime}/{name}.sock")
        if len(os.fsencode(own)) > _SOCKET_PATH_BYTES:
            own = f"{_private_folder()}/horon-{_digest(own)}.sock"
    try:
        server = json.loads(Path(home, "servers.json").read_bytes())[0]
        return [own, server["api_socket" if kind == "api" else "socket"]]
    except (OSError, ValueError, LookupError, TypeError):
        return [own]


def _digest(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


if sys.platform == "win32":
    import _winapi
    import ctypes

    def _absolute(path: str) -> str:
        return os.path.abspath(path)

    def check_server(pipe: int) -> None:
        """Refuses a pipe unless this user may do anything to the process behind it: any user may take a free name."""
        pid = ctypes.c_ulong()
        if not ctypes.WinDLL("kernel32").GetNamedPipeServerProcessId(ctypes.c_void_p(pipe), ctypes.byref(pid)):
            raise ConnectionResetError
        _winapi.CloseHandle(_winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, pid.value))

else:

    def _absolute(path: str) -> str:
        """Keeps `..`, as the part before it may be a link."""
        return str(Path(path).absolute())

    def _private_folder() -> str:
        return f"/tmp/horon-{os.geteuid()}"

    def check_private(socket: str) -> None:
        """Refuses a shared temporary folder that is not this user's alone: the listener may be somebody else's."""
        folder = os.path.dirname(socket)
        if folder != _private_folder():
            return
        found = os.lstat(folder)
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
            raise UnavailableError(f"{folder} is not yours alone: remove it or set HORON_AGENT_RUNTIME_DIR.")
