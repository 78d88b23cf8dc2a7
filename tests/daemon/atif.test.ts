// A session as a trajectory in ATIF.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { call, expect, type Installation, MODEL, reply, say } from "../harness/index.ts";
import { complete, PNG, test, turn } from "../harness/turns.ts";

const usage = { prompt_tokens: 10_000, completion_tokens: 1000, prompt_tokens_details: { cached_tokens: 4000 } };
const PRICES = `prices = { ${MODEL} = { input = 2.0, cached = 1.0, output = 10.0 } }`;

interface Step {
  step_id: number;
  timestamp: string;
  source: string;
  message: unknown;
  is_copied_context?: boolean;
  extra?: { kind?: string };
}

async function exported(horon: Installation, session: string, ...more: string[]) {
  const { stdout, stderr } = await horon.cli(["sessions", "export", session, "--format", "atif", ...more]);
  expect(stderr).toBe("");
  const trajectory = JSON.parse(stdout);
  const steps: Step[] = trajectory.steps;
  expect(steps.map((step) => step.step_id)).toEqual(steps.map((_, index) => index + 1));
  const times = steps.map((step) => step.timestamp);
  expect(times.map((time) => new Date(time).toISOString()).sort()).toEqual(times);
  return trajectory;
}

const said = (steps: Step[]) => steps.filter((step) => step.source !== "system");

test("a trajectory has the steps, their results and cost, the workers and the images", async ({ horon, endpoint }) => {
  horon.configure({ profile: PRICES });
  horon.write("shot.png", Buffer.from(PNG, "base64"));
  endpoint.script(
    reply({
      reasoning: "Look first.",
      text: "Looking.",
      calls: [
        ["glob", { pattern: "*.png" }],
        ["read", "{broken"],
      ],
      usage,
    }),
    reply({ calls: [["spawn_worker", { task: "Look at it." }]], usage }),
    reply({ calls: [["read", { path: "shot.png" }]], usage }),
    reply({ text: "A dot.", usage }),
    reply({ text: "It is a dot.", usage }),
  );
  const session = await horon.session({ effort: "high" });
  await complete(session, "What is this?", { images: [{ data: PNG }] });
  const trajectory = await exported(horon, session.id, "--images", "images");

  expect(trajectory).toMatchObject({
    schema_version: "ATIF-v1.7",
    session_id: session.id,
    agent: { name: "horon", model_name: MODEL, tool_definitions: endpoint.turns[0]?.body.tools },
    final_metrics: { total_prompt_tokens: 30_000, total_cached_tokens: 12_000, total_steps: trajectory.steps.length },
  });
  expect(trajectory.final_metrics.total_cost_usd).toBeGreaterThanOrEqual(5 * 0.026);
  expect(trajectory.steps[0]).toMatchObject({ source: "system", message: endpoint.turns[0]?.texts("system")[0] });
  const [worker] = trajectory.subagent_trajectories;
  const image = {
    type: "image",
    source: { media_type: "image/png", path: expect.stringMatching(/^images\/\w+\.png$/) },
  };
  expect(said(trajectory.steps)).toMatchObject([
    { source: "user", message: [{ type: "text", text: "What is this?" }, image] },
    {
      source: "agent",
      message: "Looking.",
      reasoning_content: "Look first.",
      reasoning_effort: "high",
      tool_calls: [
        { function_name: "glob", arguments: { pattern: "*.png" } },
        { function_name: "read", arguments: {}, extra: { raw_arguments: "{broken" } },
      ],
      metrics: { prompt_tokens: 10_000, cached_tokens: 4000, completion_tokens: 1000, cost_usd: 0.026 },
    },
    {
      observation: {
        results: [{ content: "A dot.", subagent_trajectory_ref: [{ trajectory_id: worker.trajectory_id }] }],
      },
    },
    { message: "It is a dot.", extra: { turn_ended: { status: "completed" } } },
  ]);
  const { tool_calls, observation } = trajectory.steps.find((step: Step) => step.source === "agent");
  expect(observation.results).toMatchObject([
    { source_call_id: tool_calls[0].tool_call_id, content: expect.stringContaining("shot.png") },
    { source_call_id: tool_calls[1].tool_call_id, extra: { status: "error" } },
  ]);
  const seen = worker.steps.at(-2).observation.results[0].content.at(-1);
  expect(seen).toEqual(image);
  expect(readFileSync(resolve(horon.project, seen.source.path), "base64")).toBe(PNG);

  const { text } = await session.client.call("session.export", { session: session.id, format: "atif" });
  const [asked] = JSON.parse(text).steps.filter((step: Step) => step.source === "user");
  expect(readFileSync(asked.message[1].source.path, "base64")).toBe(PNG);
});

test("a trajectory marks compactions, failures and a fork's copies, and lacks what was rewound", async ({
  horon,
  endpoint,
}) => {
  const session = await horon.session();
  const empty = await horon.cli(["sessions", "export", session.id, "--format", "atif"]);
  expect(empty).toMatchObject({ code: 1, stderr: expect.stringContaining("no messages") });
  endpoint.script(say("Long. ".repeat(3000)), say("Short."), call("glob", { pattern: "*" }), say("Regretted."));
  endpoint.sideReply = say("The notes.");
  await complete(session, "One");
  await complete(session, "Two");
  await session.client.call("session.compact", { session: session.id });
  await session.events.next("turn_ended");
  await complete(session, "Three");
  const before = session.events.all("user_message").at(-1)?.seq ?? 0;
  await session.client.call("session.rewind", { session: session.id, before });
  await turn(session, "Four");

  const { steps, final_metrics } = await exported(horon, session.id);
  expect(said(steps).slice(2)).toMatchObject([
    { message: "Two" },
    { message: "Short." },
    { message: "Four", extra: { turn_ended: { status: "failed", error: { code: "provider" } } } },
  ]);
  expect(steps.find((step: Step) => step.extra?.kind === "compaction")).toMatchObject({
    observation: { results: [{ content: "The notes." }] },
    extra: { context_management: { type: "compaction", boundary: "replace" } },
  });
  expect(final_metrics).not.toHaveProperty("total_cost_usd");
  expect(final_metrics.extra.all_requests.prompt_tokens).toBeGreaterThan(final_metrics.total_prompt_tokens);

  const fork = await session.client.call("session.fork", { session: session.id });
  endpoint.script(say("Forked."));
  await horon.cli(["run", "--session", fork.id, "Five"]);
  const copied = said((await exported(horon, fork.id)).steps).map((step) => step.is_copied_context ?? false);
  expect(copied).toEqual([...Array(5).fill(true), false, false]);
});

test("a log that names its own session as a worker is still exported", async ({ horon, endpoint }) => {
  endpoint.script(call("spawn_worker", { task: "Look." }), say("Seen."), say("Done."));
  const session = await horon.session();
  await complete(session, "Go.");
  const [worker] = (await exported(horon, session.id)).subagent_trajectories;
  await horon.cli(["stop"]);
  const log = resolve(horon.home, "sessions", session.id, "events.jsonl");
  horon.write(log, horon.read(log).replaceAll(worker.trajectory_id, session.id));
  const trajectory = await exported(horon, session.id);
  expect(trajectory.subagent_trajectories ?? []).toEqual([]);
  expect(trajectory.steps.at(-1)).toMatchObject({ message: "Done." });
});
