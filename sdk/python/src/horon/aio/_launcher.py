"""Finds the daemon of a home or of another computer, and starts it if none answers."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from concurrent.futures import Future

from .._errors import HoronError, StoppedError, UnavailableError, is_transient
from .._locations import OVERRIDES, SocketKind, sockets
from .._methods import PROTOCOL_VERSION
from .._options import ConnectOptions
from ._line import Line
from ._ssh import Ssh

# Connections in a row that may break, as they do when a reload or a stop gets in between.
ATTEMPTS = 6
_READY_LIMIT_SECONDS = 60


class Launcher:
    def __init__(self, options: ConnectOptions) -> None:
        env = options.get("env", os.environ)
        self._env = dict(env)
        binary = options.get("binary") or env.get("HORON_AGENT_BIN")
        binary = binary or shutil.which("horon-agent", path=env.get("PATH", ""))
        self._binary = binary and os.path.abspath(binary)
        self._name = options.get("name", "horon-sdk for Python")
        self._launch = options.get("launch", True)
        self.host = options.get("host")
        self._ssh: Ssh | None = None
        self._starting_ssh = asyncio.Lock()
        if self.host is not None and options.get("isolated"):
            raise UnavailableError("An isolated home is on this computer, so it cannot have a host.")
        self._own_home = tempfile.mkdtemp(prefix="horon-") if options.get("isolated") else None
        if self._own_home:
            self._env["HORON_AGENT_HOME"] = self._own_home
            for override in OVERRIDES.values():
                self._env.pop(override, None)

    async def open(self) -> Line:
        """A connection that has said `hello`."""
        hello: dict[str, object] = {"protocol": PROTOCOL_VERSION, "client": self._name}
        if self.host is None:
            hello |= {"env": self._env, "binary": self._binary}
        for _ in range(ATTEMPTS):
            line = await (self._reach("api") if self.host is None else self._reach_host(self.host))
            if line is None:
                if not self._launch:
                    break
                await self._start()
                continue
            try:
                await line.call("hello", hello)
            except HoronError as error:
                # A host tells here of a stop that happened while it was out of reach.
                if not is_transient(error) and not (isinstance(error, StoppedError) and self.host is None):
                    raise
            else:
                return line
        raise UnavailableError(f"No daemon answers at {self.host or sockets(self._env, 'api')[0]}.")

    async def close(self) -> None:
        """Ends the SSH connection, or stops an isolated daemon and removes its home."""
        async with self._starting_ssh:
            if self._ssh:
                await self._ssh.close()
        if not self._own_home:
            return
        if line := await self._reach("daemon"):
            line.send({"command": "stop"})
            await line.ended.wait()
        await asyncio.to_thread(shutil.rmtree, self._own_home)

    async def _reach(self, kind: SocketKind) -> Line | None:
        for socket in sockets(self._env, kind):
            try:
                return await Line.connect(socket)
            except (FileNotFoundError, ConnectionError):
                continue
            except OSError as error:
                raise UnavailableError(f"Cannot reach the daemon at {socket}: {error}") from error
        return None

    async def _reach_host(self, host: str) -> Line:
        async with self._starting_ssh:
            if self._ssh is None or self._ssh.ended.is_set():
                self._ssh = await Ssh.start(self._require_binary(), host, self._env)
        return await self._ssh.open(self._launch)

    def _require_binary(self) -> str:
        if not self._binary:
            raise UnavailableError("Cannot find horon-agent: install it or set HORON_AGENT_BIN.")
        return self._binary

    async def _start(self) -> None:
        """Returns once a daemon answers: this one, or one that a racing client started."""
        binary = self._require_binary()
        first_line: Future[str] = Future()
        first_line.set_running_or_notify_cancel()
        threading.Thread(target=_serve, args=(binary, self._env, first_line), daemon=True).start()
        try:
            said = await asyncio.wait_for(asyncio.wrap_future(first_line), _READY_LIMIT_SECONDS)
        except TimeoutError:
            said = "it was not ready within a minute."
        if said != "ready":
            raise UnavailableError(f"Could not start {binary}: {said or 'it ended without a word.'}")


def _serve(binary: str, env: Mapping[str, str], first_line: Future[str]) -> None:
    """The daemon must outlive this process, and asyncio would kill a child of its own as the loop closes."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    try:
        daemon = subprocess.Popen(
            [binary, "serve", "--on-demand"],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=flags,
        )
    except (OSError, ValueError) as error:
        first_line.set_result(str(error))
        return
    with daemon:
        first_line.set_result(daemon.stdout.readline().decode(errors="replace").strip() if daemon.stdout else "")
