// The command line as a script uses it.

import { rmSync, symlinkSync } from "node:fs";
import { type Call, call, expect, Gate, json, KEY, MODEL, play, reply, say, test } from "../harness/index.ts";

const lines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("a pipe gets the answer alone, and piped input is appended", async ({ horon, endpoint }) => {
  endpoint.script(reply({ text: "Looking.", calls: [["glob", { pattern: "*" }]] }), say("The answer."));
  const input = Buffer.from("\ufeffpiped é\r\n", "utf16le");
  expect(await horon.cli(["run", "explain", "this"], { input })).toEqual({
    code: 0,
    stdout: "The answer.\n",
    stderr: "· Listing *\n",
  });
  expect(endpoint.turns[0]?.texts("user")).toEqual(["explain this\n\npiped é"]);
  expect(endpoint.turns[0]?.raw.length).toBeLessThanOrEqual(6_000);
});

test("--json prints the events and ends with the result", async ({ horon, endpoint }) => {
  const write = (path: string) => call("write", { path, content: "x" });
  endpoint.script(write("in"), write("../out"), say("Done"));
  const events = lines((await horon.cli(["run", "--json", "go"])).stdout);
  expect(events.slice(0, 2).map(({ type }) => type)).toEqual(["turn_started", "user_message"]);
  expect(events.at(-1)).toMatchObject({
    type: "result",
    status: "completed",
    text: "Done",
    usage: { input_tokens: expect.any(Number) },
    changed_files: [`${horon.project}/in`],
    refusals: [expect.stringContaining(`${horon.root}/out`)],
  });
  const failed = await horon.cli(["run", "--json", "--provider-profile", "none", "go"]);
  expect([failed.code, ...lines(failed.stdout)]).toMatchObject([1, { status: "failed", error: { code: "no_model" } }]);
  expect(JSON.parse((await horon.cli(["sessions", "list", "--json"])).stdout)).toHaveLength(1);
});

test("wrong usage is 2, a limit 3, and a signal 130", async ({ horon, endpoint }) => {
  for (const args of [[], ["--mode", "all", "go"], ["--allow", "ls -l", "go"], ["--timeout", "0", "go"]]) {
    expect(await horon.cli(["run", ...args])).toMatchObject({ code: 2, stdout: "" });
  }
  endpoint.script(call("glob", { pattern: "*" }));
  expect(await horon.cli(["run", "--max-steps", "1", "go"])).toMatchObject({ code: 3, stdout: "" });
  endpoint.fallback = say("Half", new Gate().wait);
  const timed = await horon.cli(["run", "--timeout", "0.5", "--json", "go"]);
  expect([timed.code, lines(timed.stdout).at(-1).status]).toEqual([3, "limit"]);
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    const run = horon.start(["run", "--json", "go"]);
    await run.printed(/Half/);
    await run.kill(signal);
    const { code, stdout } = await run.finished;
    expect([code, lines(stdout).at(-1).status]).toEqual([130, "cancelled"]);
  }
});

const PRICES = `prices = { ${MODEL} = { input = 2.0, cached = 0.2, output = 10.0 } }`;
/** At those prices it costs $0.0042. */
const USAGE = { prompt_tokens: 10_000, completion_tokens: 40, prompt_tokens_details: { cached_tokens: 9_000 } };
const COSTING = "10,000 tokens in (90% cached), 40 out, cost $0.0042";

test("--max-cost takes dollars, stops with 3, and fails with 1 where the price is unknown", async ({
  horon,
  endpoint,
}) => {
  const limited = (usd: string, ...flags: string[]) => horon.cli(["run", "--max-cost", usd, ...flags, "go"]);
  for (const usd of ["0", "-1", "NaN", "inf", "5 euros"]) {
    expect(await limited(usd)).toMatchObject({ code: 2, stderr: expect.stringContaining("dollars above zero") });
  }
  expect(await limited("")).toMatchObject({ code: 2, stderr: expect.stringContaining("A shell takes $5") });
  expect(await limited("5")).toMatchObject({ code: 1, stderr: expect.stringContaining("price") });
  expect(endpoint.turns).toEqual([]);

  horon.configure({ profile: PRICES });
  endpoint.fallback = () => reply({ calls: [["glob", { pattern: "*" }]], usage: USAGE });
  const { code, stdout, stderr } = await limited("$0.005");
  expect([code, stdout, endpoint.turns.length]).toEqual([3, "", 2]);
  expect(stderr).toMatch(/\$0\.0.*Go on with: horon-agent run --session/);
  expect(stderr).not.toContain("--max-steps");
  const asJson = await limited("0.001", "--json");
  expect([asJson.code, lines(asJson.stdout).at(-1)]).toMatchObject([
    3,
    { status: "limit", error: { code: "cost_limit" }, usage: { cost_usd: 0.0042 } },
  ]);
});

test("a terminal, observe and show give the cost, and an unknown one is never zero", async ({ horon, endpoint }) => {
  endpoint.fallback = reply({ text: "Hello", usage: USAGE });
  const id = (await horon.cli(["spawn", "Named"])).stdout.trim();
  const command = `${horon.binary} run --session ${id} go`;
  const atTerminal = async () =>
    (await horon.spawn("script", ["-qec", command, "/dev/null"], { input: null }).finished).stdout;
  const shown = async (...flags: string[]) => (await horon.cli(["sessions", "show", id, ...flags])).stdout;

  horon.configure({ profile: `${PRICES}\ncontext_window = 50000` });
  expect(await atTerminal()).toContain(`· turn: ${COSTING}`);
  expect((await horon.cli(["observe", "--until-idle", id])).stderr).toBe(`· reply: ${COSTING}\n· turn: ${COSTING}\n`);
  expect(await shown()).toContain(`Hello\n\nSession: ${COSTING}\nContext: 10,040 of 50,000 tokens\n`);

  horon.configure();
  expect(await atTerminal()).toContain("40 out, cost unknown");
  expect(await shown()).toMatch(/cost at least \$0\.0042\nContext: .* tokens \(a guess/);
  expect(JSON.parse(await shown("--json"))).toMatchObject({
    session: { id },
    usage: { cost_usd: null, known_cost_usd: 0.0042 },
    context: { guessed: true },
    events: expect.arrayContaining([expect.objectContaining({ text: "Hello" })]),
  });
});

test("usage has a table by day, model and project", async ({ horon, endpoint }) => {
  const usage = async (...flags: string[]) => (await horon.cli(["usage", ...flags])).stdout;
  expect(await usage()).toBe("Last 30 days: nothing was used.\n");
  for (const days of ["0", "3661"]) expect((await horon.cli(["usage", "--days", days])).code).toBe(2);
  horon.configure({ profile: PRICES });
  horon.write("sub/a.txt", "a");
  horon.commitProject();
  endpoint.fallback = reply({ text: "Hello", usage: USAGE });
  for (const flags of [[], ["--cwd", horon.user, "--model", "unpriced"]]) {
    const id = (await horon.cli(["spawn", "Named", ...flags])).stdout.trim();
    await horon.cli(["run", "--session", id, "go"]);
  }

  const [total, days, models, projects] = (await usage("--days", "2")).replace(/ {2,}/g, " | ").split("\n\n");
  expect(total).toBe("Last 2 days: 20,000 tokens in (90% cached), 80 out, cost at least $0.0042");
  expect(days).toMatch(/^\d{4}-\d\d-\d\d \| [12]0,000 \| 90% /);
  expect(models).toMatch(/^scripted at .* \| \$0\.0042\nunpriced at .* \| unknown$/);
  expect(projects).toBe(
    `${horon.project} | 10,000 | 90% | 40 | $0.0042\n${horon.user} | 10,000 | 90% | 40 | unknown\n`,
  );
  const ofProject = JSON.parse(await usage("--project", "sub", "--json"));
  expect(ofProject).toMatchObject({ total: { cost_usd: 0.0042 }, projects: [{ name: horon.project }] });
  expect(ofProject.days).toHaveLength(30);
});

test("models gives windows and prices, and what holds no conversation only with --all", async ({ horon, endpoint }) => {
  horon.configure({ profile: PRICES });
  const data = [{ id: MODEL, context_length: 50_000 }, { id: "other" }, { id: "text-embedding-3-small" }];
  endpoint.pages.set("/v1/models", json({ data }));
  const rows = async (...flags: string[]) =>
    (await horon.cli(["models", ...flags])).stdout.replace(/ +/g, " ").trim().split("\n").sort();
  expect(await rows()).toEqual(["other unknown unknown unknown unknown", "scripted 50000 $2.00 $0.20 $10.00"]);
  expect((await rows("--all")).at(-1)).toMatch(/^text-embedding-3-small /);
});

test("doctor names the format, and online warns of a window that is too small", async ({ horon, endpoint }) => {
  horon.configure({ api: "responses", profile: "context_window = 4096" });
  endpoint.fallback = say("Hello");
  const { code, stdout } = await horon.cli(["doctor", "--online"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/ok +model .*api = "responses"[\s\S]*warning +endpoint .*window/);
});

test("input past the limit is refused before any request", async ({ horon, endpoint }) => {
  const ran = await horon.cli(["run", "go"], { input: "x".repeat(9 << 20) });
  expect([ran.code, ran.stderr, endpoint.turns]).toEqual([1, expect.stringContaining("8 MiB"), []]);
});

test("--base-url with --model needs no config and sends no other key", async ({ horon, endpoint }) => {
  rmSync(horon.configFile);
  endpoint.fallback = say("Hello");
  const run = ["run", "--base-url", endpoint.url, "--model", "a:b", "go"];
  expect((await horon.cli(run, { env: { OPENAI_API_KEY: KEY } })).stdout).toBe("Hello\n");
  await horon.cli(run, { env: { HORON_AGENT_API_KEY: KEY } });
  expect(endpoint.turns.map(({ body, headers }) => [body.model, headers.authorization])).toEqual([
    ["a:b", undefined],
    ["a:b", `Bearer ${KEY}`],
  ]);
});

test("--continue takes this folder's latest session", async ({ horon, endpoint }) => {
  endpoint.fallback = say("Hello");
  expect(await horon.cli(["run", "--continue", "go"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no session"),
  });
  await horon.cli(["run", "here"]);
  await horon.cli(["run", "--cwd", horon.user, "elsewhere"]);
  await horon.cli(["run", "--continue", "again"]);
  expect(endpoint.turns[2]?.texts("user")).toEqual(["here", "again"]);
  await horon.cli(["run", "-c", "and again"]);
  expect(endpoint.turns[3]?.texts("user")).toEqual(["here", "again", "and again"]);
});

test("a first run without a provider names the command that sets one up", async ({ horon }) => {
  horon.write(horon.configFile, "");
  expect(await horon.cli(["run", "go"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Run `horon-agent setup`."),
  });
});

test("a command without a session takes the folder's latest, and names it", async ({ horon, endpoint }) => {
  horon.write("src/a.txt", "");
  horon.commitProject();
  const run = (line: string, cwd = horon.project) => horon.cli(line.split(" "), { cwd });
  expect(await run("sessions show")).toMatchObject({ code: 1, stderr: expect.stringContaining("no session in") });
  await run("spawn Older");
  const id = (await run("spawn Latest")).stdout.trim();
  await play({ horon, endpoint }, ["echo one > b.txt"], ["--session", id]);
  await run(`spawn Elsewhere --cwd ${horon.user}`);
  const named = `The latest session in ${horon.project} is ${id}, "Latest".\n`;

  for (const line of ["sessions show", "sessions export --format atif", "jobs list --json", "restore"]) {
    const byId = await run(`${line} ${id}`);
    expect(await run(line), line).toEqual({ ...byId, stderr: named + byId.stderr });
  }
  expect(await run("egress show 1 --raw")).toEqual({ ...(await run(`egress show ${id} --raw 1`)), stderr: named });
  expect((await run("egress list")).stdout).toBe((await run("egress list daemon")).stdout);

  symlinkSync(horon.project, `${horon.root}/link`);
  expect(await run("restore", `${horon.root}/link`)).toEqual(await run("restore"));
  for (const line of ["undo", "run --continue more"]) {
    expect((await run(line, `${horon.project}/src`)).stderr).toContain(`no session in ${horon.project}/src`);
  }

  expect(await run("sessions archive")).toEqual({ code: 0, stdout: "", stderr: named });
  expect(await run("sessions archive --restore")).toEqual({ code: 0, stdout: "", stderr: named });
  expect(await run("sessions rename Renamed")).toEqual({ code: 0, stdout: "", stderr: named });
  const fork = await run("sessions fork --json");
  expect([JSON.parse(fork.stdout).title, fork.stderr]).toEqual(["Renamed", named.replace("Latest", "Renamed")]);
});

test("what can be taken back needs no session in a script, and deleting does", async ({ horon, endpoint }) => {
  const id = (await horon.cli(["spawn", "Mine"])).stdout.trim();
  const job: Call = ["bash", { command: "sleep 600", background: true }];
  await play({ horon, endpoint }, ["echo one > a.txt", job], ["--session", id]);
  const unset = ["sessions delete --yes", "sessions delete"];
  const incomplete = ["sessions rename", "jobs stop", "jobs open 0", "egress show daemon", "restore --force"];
  for (const line of [...unset, ...incomplete]) expect((await horon.cli(line.split(" "))).code, line).toBe(2);
  for (const line of ["sessions delete  --yes", "undo ", "restore  1", "jobs stop  1", "sessions rename  New"]) {
    expect((await horon.cli(line.split(" "))).code, line).toBe(1);
  }
  expect(await horon.cli(["sessions", "rename", id.slice(0, 4)])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("could be a session or a title"),
  });
  expect((await horon.cli(["jobs", "stop", `${id}x`])).stderr).toContain("If it is a session, put JOB after it");

  expect(horon.read("a.txt")).toBe("one\n");

  const done = { code: 0, stderr: expect.stringContaining(`is ${id}, "Mine"`) };
  expect(await horon.cli(["jobs", "stop", "1"])).toMatchObject(done);
  expect(JSON.parse((await horon.cli(["jobs", "list", "--json"])).stdout)).toMatchObject([{ running: false }]);
  // The session's id may begin with 1, but not with a sign.
  for (const [line, exists] of [
    ["undo", false],
    ["redo", true],
    ["restore +1", false],
  ] as const) {
    expect(await horon.cli(line.split(" ")), line).toMatchObject(done);
    expect(horon.exists("a.txt"), line).toBe(exists);
  }

  const terminal = horon.atTerminal("horon sessions delete");
  await terminal.printed(/is .*, "Mine".*y\/N/s);
  terminal.child.stdin.write("y\n");
  expect((await terminal.finished).code).toBe(0);
  expect((await horon.cli(["sessions", "list"])).stdout).toBe("");
});

test("a number that begins a session's id still means that session", async ({ horon, endpoint }) => {
  const client = await horon.client();
  let id = "";
  while (!/^\d/.test(id)) id = (await client.call("session.create", { cwd: horon.project })).id;
  await play({ horon, endpoint }, ["echo one > a.txt"], ["--session", id]);
  const number = id.slice(0, 1);
  expect(await horon.cli(["restore", number])).toEqual({
    ...(await horon.cli(["restore", id])),
    stderr: expect.stringContaining(`If you meant point ${number}`),
  });
  expect([(await horon.cli(["restore", number, "--force"])).code, horon.exists("a.txt")]).toEqual([2, true]);
});

test("a run behind a turn that is stopped still gets its own answer", async ({ horon, endpoint }) => {
  const { id, events, prompt } = await horon.session();
  endpoint.script(say("Never", new Gate().wait), say("Mine"));
  await prompt("first");
  await events.next("text_delta");
  const run = horon.cli(["run", "--session", id, "second"]);
  await events.next("prompt_queued");
  await horon.cli(["cancel", id]);
  expect(await run).toMatchObject({ code: 0, stdout: "Mine\n" });
});

test("spawn, send and observe work a session without holding it", async ({ horon, endpoint }) => {
  const gate = new Gate();
  endpoint.script(say("First half", gate.wait, ", second half"));
  const id = (await horon.cli(["spawn", "Named"])).stdout.trim();
  expect(await horon.cli(["send", id, "a question"])).toMatchObject({ code: 0 });
  const observer = horon.start(["observe", "--until-idle", id]);
  await observer.printed(/First half/);
  gate.open();
  const shown = "\n> a question\n\nFirst half, second half\n";
  expect(await observer.finished).toMatchObject({ code: 0, stdout: shown });
  expect((await horon.cli(["observe", "--until-idle", id])).stdout).toBe(shown);
  expect((await horon.cli(["sessions", "search", "SECOND", "half"])).stdout).toContain("Named");
  expect((await horon.cli(["sessions", "delete", id])).code).toBe(0);
  expect(await horon.cli(["sessions", "show", id])).toMatchObject({ code: 1, stderr: expect.stringContaining(id) });
});

test("status, stop and reload start no daemon, and doctor sends nothing unasked", async ({ horon, endpoint }) => {
  const codes = [];
  for (const command of ["stop", "reload", "status"]) codes.push((await horon.cli([command])).code);
  expect(codes).toEqual([0, 0, 1]);
  expect(await horon.cli(["doctor"])).toMatchObject({ code: 0, stdout: expect.stringMatching(/ok +sandbox +works/) });
  expect([...endpoint.turns, ...endpoint.side, ...endpoint.other]).toEqual([]);
  endpoint.key = "another";
  expect(await horon.cli(["doctor", "--online"])).toMatchObject({ code: 1, stdout: expect.stringContaining("401") });
});
