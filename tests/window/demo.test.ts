import { PROMPT, stageStory } from "../../scripts/demo/story.ts";
import { expect, test } from "../harness/index.ts";
import { openSession, send } from "./steps.ts";

test("what the demo's model says is what its tools really did", async ({ horon, endpoint }) => {
  stageStory(horon, endpoint);
  const { app, session } = await openSession(horon);
  await send(app, PROMPT);
  await session.events.next("turn_ended");
  await app.find({ css: ".reply", text: "All three tests pass" });
  const runs = session.events.all("tool_finished").flatMap(({ view }) => (view?.type === "command" ? view : []));
  expect(runs.map(({ exit_code }) => exit_code)).toEqual([1, 0]);
  await send(app, "Are you real?");
  await app.find({ css: ".reply", text: "This demo is scripted" });
});
