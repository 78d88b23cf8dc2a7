"""Does with the Python SDK's asyncio API what `driver.ts` in the folder above asks."""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

from parts import APPROVERS, TOOLS, answer_or_edit, tell, tell_error

from horon import Answer, aio
from horon.types import Approval, Folder


class Steps:
    async def one_line(self, text: str) -> object:
        return await aio.run(text)

    async def connect(self, **options: Any) -> object:
        self.client = aio.Client(**options)
        return (await self.client.call("daemon.info", {}))["home"]

    async def create(self, **settings: Any) -> object:
        self.session = await self.client.create_session(tools=TOOLS, **settings)
        return self.session.id

    async def variant(self) -> object:
        prompt = (await self.client.call("agent.catalog", {"cwd": os.getcwd()}))["prompt"] + "\nBe a pirate."
        self.session = await self.client.create_session(agent={"prompt": prompt, "tools": ["read"]}, tools=TOOLS)
        return self.session.id

    async def open(self, id: str) -> object:
        self.session = await self.client.open_session(id)
        return self.session.id

    async def run(self, text: str, image: str = "") -> object:
        return await self.session.run(text, images=[await asyncio.to_thread(Path(image).read_bytes)] if image else [])

    async def limited(self, text: str, usd: str) -> object:
        return await self.session.run(text, max_cost=float(usd))

    async def planned(self, text: str, schema: Any) -> object:
        return await self.session.run(text, approve=answer_or_edit, questions=True, output_schema=schema)

    async def timed(self, text: str, seconds: str) -> object:
        return await self.session.run(text, timeout=float(seconds))

    async def prompt(self, text: str, approve: str = "", cancel_on: str = "") -> object:
        async def approver(approval: Approval) -> Answer:
            return await asyncio.to_thread(APPROVERS[approve], approval)

        turn = await self.session.prompt(text, approve=approver if approve else None)
        tell(note="accepted")
        if cancel_on == "accepted":
            await turn.cancel()
        async for event in turn:
            tell(event=event)
            if event["type"] == cancel_on:
                await turn.cancel()
        return await turn.finish()

    async def follow(self) -> None:
        async with await self.session.events(0) as events:
            async for event in events:
                tell(event=event)
                if event["type"] == "turn_ended":
                    break

    async def allow_twice(self) -> object:
        async with await self.session.questions() as questions:
            tell(note="holding")
            question = await anext(questions)
        return [question, *[await self.session.answer(question["id"], "allow") for _ in range(2)]]

    async def set_folders(self, folders: list[Folder]) -> object:
        return await self.session.set_folders(folders)

    async def jobs(self) -> object:
        return await self.session.jobs()

    async def stop_job(self, job: int) -> None:
        await self.session.stop_job(job)

    async def open_port(self, port: int) -> object:
        return await self.session.open_port(port)

    async def history(self) -> object:
        return await self.session.history()

    async def undo(self) -> object:
        return await self.session.undo()

    async def redo(self) -> object:
        return await self.session.redo()

    async def restore(self) -> object:
        return await self.session.restore((await self.session.points())["points"][0]["id"], force=True)

    async def close(self) -> None:
        await self.client.close()


async def main() -> None:
    steps = Steps()
    while line := await asyncio.to_thread(sys.stdin.readline):
        step = json.loads(line)
        try:
            tell(result=await getattr(steps, step.pop("do"))(**step))
        except Exception as error:
            tell_error(error)


asyncio.run(main())
