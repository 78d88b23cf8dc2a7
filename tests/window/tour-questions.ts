// The part of the tour in which the model asks, plans, patches and types into a program.

import type { Endpoint } from "../harness/endpoint.ts";
import type { Installation } from "../harness/installation.ts";
import { PLAN_PROPOSED, QUESTIONS_ASKED } from "../harness/questions.ts";
import { call, reply, say } from "../harness/replies.ts";
import type { AppWindow, Target } from "../harness/window.ts";
import { ARMED, button, PROPOSED_PLAN, QUESTIONS, titled } from "./steps.ts";

interface Stop {
  horon: Installation;
  endpoint: Endpoint;
  app: AppWindow;
  at(screen: string, ...marks: Target[]): Promise<void>;
  command(text: string): Promise<void>;
}

const PATCH = `*** Begin Patch
*** Add File: src/decimals.py
+DECIMALS = {"USD": 2, "JPY": 0, "KWD": 3}
*** Update File: README.md
@@
-# Tab
+# Tab, in any currency
*** End Patch`;

export async function tourQuestions({ horon, endpoint, app, at, command }: Stop): Promise<void> {
  const session = await titled(horon, "Plan the minor units", { mode: "plan", model: "gpt-5" });
  endpoint.script(
    reply({ text: "Three things are yours to decide.", calls: [["ask_user", { questions: QUESTIONS_ASKED }]] }),
    call("propose_plan", { plan: PLAN_PROPOSED }),
    call("read", { path: "README.md" }),
    call("apply_patch", { input: PATCH }),
    call("bash", { command: "python3 -qi decimals.py", workdir: "src", terminal: true }),
    reply({
      text: "I'll check that yen have no decimals.",
      calls: [["job", { id: 1, input: "DECIMALS['JPY']\n", until: "0\n>>> " }]],
    }),
    say("The table is in place."),
  );
  await command("Plan the minor");
  await session.prompt("Plan how to handle currencies without cents.");
  await app.find(QUESTIONS);
  await app.keys("Enter", "2", "Enter", "1", "2");
  await at("questions", "[type=checkbox]:checked");
  await app.click(button("Send 2 of 3 answers"));
  await at("plan", PROPOSED_PLAN);
  await app.click({ css: ".question button", text: "Edit" });
  await app.keys("Control+End", "Enter");
  await app.type(".plan-editor", "- Rounding rules.");
  await at("plan-edited", button("Approve as edited"));
  await app.click(button("Approve as edited"));
  await app.find({ css: ".fold-line", text: "in a terminal" });
  await session.events.next("turn_ended");
  await app.keys("Control+3");
  await at("terminal-job", { css: ".job-output", text: "JPY" });
  await app.keys("Control+3");

  await session.client.call("session.update", { session: session.id, settings: { mode: "ask" } });
  endpoint.script(
    reply({ text: "Dinars should have three.", calls: [["job", { id: 1, input: "DECIMALS['KWD']\n" }]] }),
    say("I left it alone."),
  );
  await session.prompt("And dinars?");
  await at("typing", ARMED, ".model-reason");
  await app.click({ css: ".question button", text: "Deny" });
  await session.events.next("turn_ended");
  await app.find({ text: "I left it alone." });
  await app.script("document.querySelector('.transcript').scrollTo(0, 0)");
  await at("answered", ".answered");
}
