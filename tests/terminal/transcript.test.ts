// What a conversation at the terminal shows of a turn: calls, output, diffs, the plan, workers, and the turn's end.

import { type Call, call, expect, Gate, MODEL, refuse, reply, type Step, say, test } from "../harness/index.ts";
import { READY, Tmux } from "../harness/tmux.ts";

const PRICES = `prices = { ${MODEL} = { input = 2.0, output = 10.0 } }`;
/** At those prices it costs 3 cents. */
const usage = { prompt_tokens: 10_000, completion_tokens: 1_000 };

const waitFor = (file: string) => `until [ -e ${file} ]; do sleep 0.05; done`;
const plan = (...statuses: string[]): Call => [
  "plan",
  { steps: ["Find the cause", "Mend it"].map((text, at) => ({ text, status: statuses[at] })) },
];
const times = (text: string, part: string) => text.split(part).length - 1;

test.for([100, 40])(
  "a turn's work is shown live and stays in the scrollback, at %i columns",
  async (columns, { horon, endpoint }) => {
    horon.configure({ profile: PRICES });
    horon.write("src/sum.js", "export function sum(a, b) {\n  return a - b;\n}\n");
    horon.write(
      "check",
      `seq -f 'case %g' 30\nprintf '\\033[31mdone\\033]0;title\\007\\033[0m\\n'\n${waitFor("go")}\nexit 1`,
    );
    const thought = new Gate();
    endpoint.script(
      reply({
        reasoning: ["The sign may be wrong.", thought.wait],
        text: "I will look at `sum` first.",
        calls: [plan("active", "pending"), ["read", { path: "src/sum.js" }], ["grep", { pattern: "sum" }]],
        usage,
      }),
      reply({ calls: [["bash", { command: "sh check" }]], usage }),
      reply({
        calls: [
          ["edit", { path: "src/sum.js", old_string: "a - b", new_string: "a + b" }],
          ["write", { path: "NOTES.md", content: "Mind the sign.\n" }],
          plan("done", "done"),
        ],
        usage,
      }),
      reply({ text: "It **subtracted**. Now it adds.", usage }),
    );
    const terminal = await Tmux.converse(horon, "horon", { columns });
    await terminal.enter("why is the sum wrong?");
    await terminal.shows(/The sign may be wrong\.\n[\s\S]* Thinking · \d+s/);
    thought.open();

    const live = await terminal.shows(/• Running sh check.*\n {2}… 27 earlier lines.*\n( {2}case \d+\n)+ {2}done\n/);
    expect(live).toContain("Plan · 0 of 2 done\n  → Find the cause\n  ○ Mend it\n");
    await terminal.picture(`transcript-live-${columns}`);
    horon.write("go", "");

    await terminal.has("Changed ");
    expect(await terminal.shows(READY)).toMatch(/scripted · workspace · ~?\d+%( of context)? · \$0\.1\d/);
    await terminal.picture(`transcript-${columns}`, { whole: true });
    const all = await terminal.all();
    expect(all).toMatch(/› why is the sum wrong\?\n\n• Thought.* \(Ctrl-O\)\n\nI will look at `?sum`? first\.\n\n• /);
    expect(all).toContain("• Read src/sum.js · lines 1–3\n");
    expect(all).toMatch(
      /✗ Ran sh check · exit 1.*\n {2}… 19 earlier lines \(Ctrl-O\)\n {2}case 20\n[\s\S]* {2}done\n\n/,
    );
    expect(all).toMatch(/• Edited src\/sum\.js \+1 −1\n.*\n(.*\n)?.*- +return a - b;\n.*\+ +return a \+ b;\n/);
    expect(all).toContain("\n  src/sum.js +1 −1\n");
    expect(all).toContain("\n  NOTES.md (new) +1\n");
    expect(all).toMatch(/\n[\d,]+ tokens in, [\d,]+ out, cost\s\$0\.1\d/);
    expect(["Running", "may be wrong", "Find the cause", "case 30", "title"].map((part) => times(all, part))).toEqual([
      0, 0, 1, 1, 0,
    ]);

    await terminal.press("C-o");
    await terminal.has(/exit 1.*\ncase 1\ncase 2\n/);
    await terminal.press("C-o");
    await terminal.has("\nThe sign may be wrong.\n");
  },
);

test("workers show what they do, and what a second client does is told", async ({ horon, endpoint }) => {
  const answer = new Gate();
  const scripts: Record<string, Step[]> = {
    "look around": [
      reply({ calls: ["in the cellar", "in the attic"].map((task) => ["spawn_worker", { task }]) }),
      say("Both are back."),
      refuse(401, "Wrong key."),
    ],
    "in the cellar": [call("bash", { command: waitFor("go") }), say("The cellar is dry.")],
    "in the attic": [say("The attic", answer.wait, " is empty.")],
  };
  endpoint.fallback = (request) => {
    const step = scripts[request.texts("user")[0] ?? ""]?.shift() ?? refuse(401, "Wrong key.");
    return typeof step === "function" ? step(request) : step;
  };
  const session = await horon.session();
  await session.prompt("look around");
  await answer.reached;

  const terminal = await Tmux.open(horon);
  await terminal.enter(`horon resume ${session.id}`);
  await terminal.shows(
    /• Worker: in the cellar.*\n {2}Running until \[ -e go.*\n• Worker: in the attic.*\n {2}Writing\n/,
  );
  await session.prompt("and then the garden");
  await terminal.shows("  Queued: and then the garden\n");
  await terminal.picture("transcript-workers");
  answer.open();
  await terminal.shows(/• Worker: in the attic.*\n {2}The attic is empty\.\n/);
  horon.write("go", "");
  const ended = await terminal.has(/› and then the garden\n\n! [\s\S]*\/continue tries again\./);
  expect(ended).toMatch(/• Worker: in the cellar.*\n {2}The cellar is dry\.\n[\s\S]*\n\nBoth are back\./);
  expect(await terminal.shows(READY)).not.toContain("Queued");

  await session.client.call("session.update", { session: session.id, settings: { mode: "plan" } });
  await terminal.shows(/• Mode: plan\n[\s\S]*scripted · plan/);
  const before = session.events.all("user_message")[1]?.seq ?? 0;
  await session.client.call("session.rewind", { session: session.id, before });
  await terminal.shows("! The conversation went back to before “and then the garden”.");
  await terminal.picture("transcript-others", { whole: true });
});
