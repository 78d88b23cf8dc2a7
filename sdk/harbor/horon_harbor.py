"""Horon as an installed agent of Harbor. `docs/harbor.md` says how to use it."""

import json
import shlex
from pathlib import Path
from typing import Any

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

PROGRAM = "/installed-agent/horon-agent"
# Outside the logs, which Harbor downloads whole: the home has copies of the project's files.
HOME = "/tmp/horon-home"
INSTRUCTION = f"{HOME}/instruction.md"
ENV = {"HORON_AGENT_HOME": HOME}


class Horon(BaseInstalledAgent):
    capabilities = AgentCapabilities(atif=True, native_config=True)

    def __init__(self, *args: Any, binary: str, effort: str | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        named: str = self.model_name or ""
        self._profile, _, self._model = named.partition("/")
        if not self._model:
            raise ValueError("Name the model as PROFILE/ID, such as -m openai/gpt-5.")
        if isinstance(self.config_source, dict):
            raise ValueError("config must be the path of a config.toml.")
        self._binary = Path(binary).expanduser().resolve(strict=True)
        self._effort = effort

    @staticmethod
    def name() -> str:
        return "horon"

    def get_version_command(self) -> str:
        return f"{PROGRAM} --version"

    def parse_version(self, stdout: str) -> str:
        return stdout.strip().removeprefix("horon-agent ")

    async def install(self, environment: BaseEnvironment) -> None:
        await environment.upload_file(self._binary, PROGRAM)
        # An image that cannot run the program fails here, and not as a task that was not solved.
        await self.exec_as_root(environment, f"chmod 755 {PROGRAM} && {PROGRAM} --version")

    async def configure(self, environment: BaseEnvironment) -> None:
        source = self.config_source
        config = source.read_text() if isinstance(source, Path) else f"[providers.{json.dumps(self._profile)}]\n"
        await self.exec_as_agent(environment, f"mkdir -p -m 700 {HOME}")
        await self._put(environment, config, f"{HOME}/config.toml")

    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        await self._put(environment, instruction, INSTRUCTION)
        # The container is the sandbox.
        flags = ["--mode", "full", "--model", f"{self._profile}:{self._model}"]
        flags += ["--effort", self._effort] if self._effort else []
        spawned = await self.exec_as_agent(environment, f"{PROGRAM} spawn {shlex.join(flags)}", env=ENV)
        session = shlex.quote(spawned.stdout.split()[-1])
        logs = self.environment_logs_dir
        try:
            turn = f"{PROGRAM} run --session {session} < {INSTRUCTION} 2>&1 | tee {logs}/horon.txt"
            await self.exec_as_agent(environment, turn, env=ENV)
        finally:
            # At Harbor's time limit the turn would go on in the daemon. The daemon itself stays, as the task's tests
            # may need a server that the model has started.
            export = f"{PROGRAM} sessions export {session} --format atif --images images > trajectory.json"
            await environment.exec(f"{PROGRAM} cancel {session}; cd {logs} && {export}", env=ENV, timeout_sec=60)

    def populate_context_post_run(self, context: AgentContext) -> None:
        path = self.logs_dir / "trajectory.json"
        if not path.is_file() or path.stat().st_size == 0:
            return
        used = json.loads(path.read_text())["final_metrics"]["extra"]["all_requests"]
        context.n_input_tokens = used["prompt_tokens"]
        context.n_cache_tokens = used["cached_tokens"]
        context.n_output_tokens = used["completion_tokens"]
        context.cost_usd = used.get("cost_usd")

    async def _put(self, environment: BaseEnvironment, text: str, path: str) -> None:
        await self._upload_config_text(environment, content=text, remote_path=path, filename=Path(path).name)
