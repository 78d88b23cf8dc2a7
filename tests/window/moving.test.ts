// A set-up in the window: its commands in the composer, its hooks in the conversation, and both in the settings.

import { join } from "node:path";
import { call, expect, reply, say, test } from "../harness/index.ts";
import { button, COMPOSER, inspect, openSession, option, send } from "./steps.ts";

const group = (text: string) => ({ css: ".settings-group", text });
const hook = (command: string, matcher?: string) => ({ matcher, hooks: [{ type: "command", command }] });

test("a command is found among hundreds, sent as typed and listed in the settings", async ({ horon, endpoint }) => {
  for (let number = 0; number < 300; number++) {
    horon.write(`.claude/skills/task-${number}/SKILL.md`, `---\ndescription: Does task ${number}\n---\nSteps.`);
  }
  horon.write(".claude/skills/quiet/SKILL.md", "---\ndescription: Background\nuser-invocable: false\n---\nFacts.");
  const fix =
    "---\ndescription: Mend <b>an issue</b>\nargument-hint: '[number]'\n---\nFix issue $ARGUMENTS with a test.";
  horon.write(".claude/commands/fix.md", fix);
  horon.write(".claude/commands/plan.md", "Write a roadmap.");
  horon.write("CLAUDE.md", "Be brief. @../outside.md");
  horon.write("../outside.md", "Not the project's.");
  endpoint.script(say("Fixed."), say("A roadmap."));
  const { app } = await openSession(horon);

  await app.type(COMPOSER, "/");
  await app.find({ css: ".suggestions-note", text: "more. Type to narrow" });
  await app.find(option("/fix [number]Mend <b>an issue</b>"));
  expect(await app.count(option("/quiet"))).toBe(0);
  expect(await inspect(app, "commands")).toEqual([]);
  await app.type(COMPOSER, "299");
  await app.find(option("/task-299"));
  await app.keys("Control+a");
  await app.type(null, "/fix");
  await app.keys("Enter");
  await app.find({ css: ".composer-hint", text: "[number]" });
  expect(await inspect(app, "command-hint")).toEqual([]);
  await send(app, "12");
  await app.find({ css: ".reply", text: "Fixed." });
  expect(await app.text(".user-message > p")).toBe("/fix 12");
  await app.click(button("As the model got it"));
  await app.find({ css: ".user-message .output", text: "Fix issue 12 with a test." });
  expect(await inspect(app, "expansion")).toEqual([]);

  // The window has a /plan of its own.
  await app.type(COMPOSER, "/plan");
  await app.click(option("Write a roadmap."));
  await app.keys("Enter");
  await app.find({ css: ".reply", text: "A roadmap." });

  await app.keys("Control+,");
  await app.click({ css: "[role=tab]", text: "Agents and skills" });
  expect(await app.text(group("Found and left out"))).toContain("outside.md");
  await app.find(button("Show all 301"));
  expect(await inspect(app, "settings-agents")).toEqual([]);
  await app.type("input[aria-label='Filter the set-up']", "task 250");
  await app.find(group("task-250"));
  await app.click({ css: "[role=tab]", text: "Import" });
  await app.find({ css: ".empty", text: "Nothing to import" });
});

test("hooks show beside their calls and in the settings", async ({ horon, endpoint }) => {
  const go = join(horon.root, "go");
  const hooks = {
    PreToolUse: [hook("echo 'Deploys are for <b>people</b>.' >&2; exit 2", "Bash"), hook("true", "Write")],
    PostToolUse: [hook("echo 'The linter crashed.' >&2; exit 1", "Write")],
    UserPromptSubmit: [hook("! grep -q Friday || { echo 'Not on Fridays.' >&2; exit 2; }")],
    Stop: [hook(`until [ -e ${go} ]; do sleep 0.1; done`)],
  };
  horon.write(join(horon.home, "hooks.json"), JSON.stringify({ hooks }));
  horon.write(".horon/hooks.json", JSON.stringify({ hooks: { SessionStart: [hook("./scripts/greet")] } }));
  endpoint.script(
    reply({ calls: [["write", { path: "a.txt", content: "a\n" }]] }),
    call("bash", { command: "./deploy" }),
    say("It may not be deployed."),
  );
  const { app } = await openSession(horon);
  await send(app, "Write and deploy");
  await app.find({ css: ".activity", text: "Running a Stop hook" });
  expect(await app.text({ css: ".row", text: "./deploy" })).toContain(
    "blocked the call: Deploys are for <b>people</b>.",
  );
  expect(await app.text({ css: ".row", text: "a.txt" })).toMatch(/1 hook[\s\S]*PostToolUse hook failed/);
  expect(await inspect(app, "hooks-running")).toEqual([]);
  horon.write(go, "");
  await app.find(button("Stop hook passed"));
  await app.click(button("PostToolUse hook failed"));
  await app.find({ css: ".hook .output", text: "The linter crashed." });
  await send(app, "Deploy on Friday");
  await app.find(button("blocked the message: Not on Fridays."));
  expect(await inspect(app, "hooks")).toEqual([]);

  await app.click(button("Show the hooks"));
  expect(await app.text(group("./scripts/greet"))).toContain("Awaits trust");
  expect(await inspect(app, "settings-hooks")).toEqual([]);
  await app.click({ css: ".settings button", text: "Review" });
  await app.click(button("Trust these files"));
  await app.gone(group("Awaits trust"));
});
