// Replies that are no answer: empty ones, calls that came as text, and reasoning that the server did not set apart.

import { call, expect, refuse, reply, say } from "../harness/index.ts";
import { complete, test, turn, warnings } from "../harness/turns.ts";

const GLM = "<tool_call>write\n<arg_key>path</arg_key>\n<arg_value>a.txt</arg_value>\n<arg_key>content</arg_key>\n";
const LEAKED = `${GLM}<arg_value>x</arg_value>\n</tool_call>`;
const NO_ANSWERS = [
  ["nothing", reply({}), "without saying anything"],
  ["white space", say(" \n"), "without saying anything"],
  ["only reasoning", reply({ reasoning: "Hm." }), "after its reasoning"],
  ["only reasoning with a closing tag", say("Hm.</think>\n"), "after its reasoning"],
  ["a call that may be an example", say(`An attacker could send:\n${LEAKED}`), "wrote a tool call as text"],
  ["half a call", say(GLM), "wrote a tool call as text"],
  ["a call and its made-up result", say(`${LEAKED}\nI have written it.`), "wrote a tool call as text"],
] as const;

test.for(NO_ANSWERS)(
  "a reply of %s is asked for again, and at last fails",
  async ([, bad, cause], { horon, endpoint }) => {
    endpoint.script(bad, call("glob", { pattern: "*" }), bad, bad, say("The answer."));
    expect(await horon.cli(["run", "go"])).toMatchObject({ code: 0, stdout: "The answer.\n" });
    const notes = endpoint.turns.map((request) => request.raw.toString().split("Your last reply had").length - 1);
    expect(notes).toEqual([0, 1, 1, 2, 2]);

    endpoint.fallback = bad;
    expect(await horon.cli(["run", "go"])).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(cause),
    });
    expect([endpoint.turns.length, horon.exists("a.txt")]).toEqual([9, false]);
  },
);

test("a dropped reply is paid for, and loses nothing of an answer that came in parts", async ({ horon, endpoint }) => {
  const usage = { prompt_tokens: 100, completion_tokens: 1 };
  endpoint.script(reply({ text: "One, ", finish: "length", usage }), reply({ usage }), reply({ text: "two.", usage }));
  const lines = (await horon.cli(["run", "--json", "go"])).stdout.trim().split("\n");
  expect(JSON.parse(lines.at(-1) ?? "")).toMatchObject({ text: "One, two.", usage: { input_tokens: 300 } });
});

test("a reply that a content filter has emptied fails at once", async ({ horon, endpoint }) => {
  endpoint.script(reply({ finish: "content_filter" }));
  expect((await turn(await horon.session())).error?.message).toContain("content filter");
  expect(endpoint.turns).toHaveLength(1);
});

test("a call that came as text runs unseen, and one that is quoted stays the answer", async ({ horon, endpoint }) => {
  const quoted = `GLM writes:\n\`\`\`\n${LEAKED.replace("a.txt", "b.txt")}\n\`\`\``;
  endpoint.script(say("Writing.<tool", LEAKED.slice(5)), say(quoted));
  const session = await horon.session();
  await complete(session);
  expect([horon.read("a.txt"), horon.exists("b.txt")]).toEqual(["x", false]);
  expect(session.events.all("assistant_message").map(({ text }) => text)).toEqual(["Writing.", quoted]);
  const streamed = session.events.all("text_delta").map(({ text }) => text);
  expect(streamed.join("")).toBe(`Writing.${quoted}`);
});

test("reasoning with only a closing tag is set apart, and from then on also while it streams", async ({
  horon,
  endpoint,
}) => {
  endpoint.fallback = say("Let me weigh this.\n</th", "ink>\n\n", "The answer.");
  endpoint.sideReply = say("A title is wanted.\n</think>\nWeighing Things");
  const session = await horon.session();
  await complete(session);
  await complete(session);
  const stored = { text: "The answer.", reasoning: "Let me weigh this." };
  expect(session.events.all("assistant_message")).toMatchObject([stored, stored]);
  const streamed = session.events.all("text_delta").map(({ text }) => text);
  expect(streamed.join("")).toBe("Let me weigh this.\nThe answer.The answer.");
  // The first reply began anew when its tag came, which has a client drop what it has shown.
  expect(session.events.all("reply_started")).toHaveLength(3);
  expect(endpoint.turns[1]?.texts("assistant")).toEqual(["The answer."]);
  expect((await horon.cli(["run", "go"])).stdout).toBe("The answer.\n");
  await expect.poll(async () => (await horon.cli(["sessions", "list"])).stdout).toContain("Weighing Things");

  endpoint.fallback = say("No thought ", "this time.");
  await complete(session);
  expect(session.events.all("assistant_message").at(-1)).toMatchObject({
    text: "No thought this time.",
    reasoning: "",
  });
});

test("a quoted closing tag loses no text, nor does a cut answer after reasoning", async ({ horon, endpoint }) => {
  const quoted = 'It calls text.split("</think>") and keeps the last part.';
  endpoint.script(say(quoted), say("Hm.</think>So."), reply({ text: "One, ", finish: "length" }), say("two."));
  for (const answer of [quoted, "So.", "One, two."]) {
    expect(await horon.cli(["run", "go"])).toMatchObject({ code: 0, stdout: `${answer}\n` });
  }
});

test("an overflow that is worded as a range is compacted, and teaches the window", async ({ horon, endpoint }) => {
  const floods = [1, 2, 3].map((number) => call("bash", { command: `seq ${number}00000 ${number}02000` }));
  endpoint.script(...floods, refuse(400, "Range of input length should be [1, 30720]"), say("It fits."));
  const session = await horon.session({ mode: "full" });
  await complete(session);
  expect(warnings(session)).toContainEqual(expect.stringContaining("a window of 30720 tokens"));
  expect(session.events.all("compacted")).toHaveLength(1);
});

test("a leaked call that the model announces as its next step is made", async ({ horon, endpoint }) => {
  const markup = '<tool_call>{"name": "bash", "arguments": {"command": "touch NAME"}}</tool_call>';
  endpoint.script(say(`That is the cause. Let me mark it:\n${markup.replace("NAME", "meant")}`));
  endpoint.script(say(`Let me show an example:\n${markup.replace("NAME", "shown")}`), say("Done"));
  expect(await horon.cli(["run", "go"])).toMatchObject({ code: 0, stdout: "Done\n" });
  expect([horon.exists("meant"), horon.exists("shown")]).toEqual([true, false]);
});
