"""Does with the Python SDK's synchronous API what `driver.ts` in the folder above asks."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from parts import APPROVERS, TOOLS, answer_or_edit, tell, tell_error

import horon
from horon.types import Folder


class Steps:
    def one_line(self, text: str) -> object:
        return horon.run(text)

    def connect(self, **options: Any) -> object:
        self.client = horon.Client(**options)
        return self.client.call("daemon.info", {})["home"]

    def create(self, **settings: Any) -> object:
        self.session = self.client.create_session(tools=TOOLS, **settings)
        return self.session.id

    def variant(self) -> object:
        prompt = self.client.call("agent.catalog", {"cwd": os.getcwd()})["prompt"] + "\nBe a pirate."
        self.session = self.client.create_session(agent={"prompt": prompt, "tools": ["read"]}, tools=TOOLS)
        return self.session.id

    def open(self, id: str) -> object:
        self.session = self.client.open_session(id)
        return self.session.id

    def run(self, text: str, image: str = "") -> object:
        return self.session.run(text, images=[Path(image).read_bytes()] if image else [])

    def limited(self, text: str, usd: str) -> object:
        return self.session.run(text, max_cost=float(usd))

    def planned(self, text: str, schema: Any) -> object:
        return self.session.run(text, approve=answer_or_edit, questions=True, output_schema=schema)

    def timed(self, text: str, seconds: str) -> object:
        return self.session.run(text, timeout=float(seconds))

    def prompt(self, text: str, approve: str = "", cancel_on: str = "") -> object:
        turn = self.session.prompt(text, approve=APPROVERS.get(approve))
        tell(note="accepted")
        if cancel_on == "accepted":
            turn.cancel()
        for event in turn:
            tell(event=event)
            if event["type"] == cancel_on:
                turn.cancel()
        return turn.finish()

    def follow(self) -> None:
        with self.session.events(0) as events:
            for event in events:
                tell(event=event)
                if event["type"] == "turn_ended":
                    break

    def allow_twice(self) -> object:
        with self.session.questions() as questions:
            tell(note="holding")
            question = next(questions)
        return [question, *[self.session.answer(question["id"], "allow") for _ in range(2)]]

    def set_folders(self, folders: list[Folder]) -> object:
        return self.session.set_folders(folders)

    def jobs(self) -> object:
        return self.session.jobs()

    def stop_job(self, job: int) -> None:
        self.session.stop_job(job)

    def open_port(self, port: int) -> object:
        return self.session.open_port(port)

    def history(self) -> object:
        return self.session.history()

    def undo(self) -> object:
        return self.session.undo()

    def redo(self) -> object:
        return self.session.redo()

    def restore(self) -> object:
        return self.session.restore(self.session.points()["points"][0]["id"], force=True)

    def close(self) -> None:
        self.client.close()


steps = Steps()
for line in sys.stdin:
    step = json.loads(line)
    try:
        tell(result=getattr(steps, step.pop("do"))(**step))
    except Exception as error:
        tell_error(error)
