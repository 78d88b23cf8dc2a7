// What people ordinarily do with the program, from the most common on. Each use gets a part of the layout for the
// functions that no earlier one has run.

import { request as httpRequest } from "node:http";
import { createSecureServer } from "node:http2";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { playCalls } from "../../tests/harness/calls.ts";
import { selfSigned } from "../../tests/harness/certificate.ts";
import { listen, portOf } from "../../tests/harness/loopback.ts";
import {
  APIS,
  type Call,
  call,
  type Endpoint,
  type Installation,
  play,
  reply,
  say,
} from "../../tests/harness/parts.ts";
import { Tmux } from "../../tests/harness/tmux.ts";

interface Setup {
  horon: Installation;
  endpoint: Endpoint;
}

/** Longer than the daemon waits before it gives memory back, and before it tidies its folders. */
const REST_MS = 7000;
const TIDY_MS = 63_000;
const SOURCE = "export function split(cents, people) {\n  return cents / people;\n}\n";
const READ: Call = ["read", { path: "src/split.js" }];
const EDIT: Call = ["edit", { path: "src/split.js", old_string: "cents / people", new_string: "cents // people" }];
const ANSWER = "It **rounds**, in `split`:\n\n- first\n- second\n\n```js\nconst share = 1;\n```\n";
const PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

function makeProject(horon: Installation): void {
  horon.write("AGENTS.md", "# Notes\n\nRun the tests.\n");
  horon.write(".gitignore", "node_modules\n*.log\n");
  horon.write("package.json", '{"scripts":{"test":"node --test"}}\n');
  horon.write("src/split.js", SOURCE);
  horon.commitProject();
}

/** The command line alone, whose start is paid for each prompt. Its daemon is not recorded. */
async function command(setup: Setup): Promise<void> {
  await setup.horon.client({ LD_PRELOAD: undefined });
  await play(setup, [], ["--mode", "full"]);
  await play(setup, []);
}

/** Prompts from the command line: to a new daemon, after a crash, and going on with a long session. */
async function prompts(setup: Setup): Promise<void> {
  const { horon } = setup;
  const files = Array.from({ length: 200 }, (_, n) => horon.write(`part${n}.js`, `// ${n}\n${SOURCE.repeat(30)}`));
  const reads = files.map((path): Call => ["read", { path: basename(path) }]);
  await play(setup, []);
  await horon.killDaemon();
  horon.configure({ profile: "context_window = 1000000" });
  await play(setup, reads, ["--mode", "full"]);
  await sleep(REST_MS);
  await horon.cli(["stop"]);
  await play(setup, [], ["--continue"]);
}

/** A provider on the internet: TLS, HTTP/2, a model of the catalogue, and each format. */
async function hosted(setup: Setup): Promise<void> {
  const { horon, endpoint } = setup;
  makeProject(horon);
  const { key, cert, certFile } = selfSigned(horon.root, "DNS:localhost");
  const front = createSecureServer({ key, cert }, (request, response) => {
    const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => !name.startsWith(":")));
    const onward = httpRequest(endpoint.origin + request.url, { method: request.method, headers }, (answer) => {
      response.writeHead(answer.statusCode ?? 502, { "content-type": answer.headers["content-type"] });
      answer.pipe(response);
    });
    request.pipe(onward);
  });
  await listen(front);
  horon.env.SSL_CERT_FILE = certFile;
  const url = `https://localhost:${portOf(front)}/v1`;
  for (const api of APIS) {
    const table = `[providers.hosted]\nbase_url = "${url}"\napi = "${api}"\napi_key_env = "SCRIPTED_KEY"`;
    horon.configure({ tables: `${table}\ndefault_model = "${api === "messages" ? "claude-sonnet-4-5" : "gpt-5"}"` });
    endpoint.script(reply({ reasoning: ["Let me ", "look."], text: ["Looking."], calls: [READ] }));
    await play(setup, [], ["--provider-profile", "hosted"]);
  }
  await horon.cli(["stop"]);
  front.close();
}

/** The tools of everyday work, in the sandbox and in many sessions, and taking it back. */
async function work({ horon, endpoint }: Setup): Promise<void> {
  makeProject(horon);
  horon.write("picture.png", Buffer.from(PICTURE, "base64"));
  horon.write("large.txt", "a line of a large file\n".repeat(100_000).concat("the end\n"));
  const session = await horon.session({ mode: "workspace" });
  const { results } = await playCalls(session, endpoint, [
    ["glob", { pattern: "**/*.js" }],
    ["grep", { pattern: "split\\(" }],
    READ,
    EDIT,
    ["write", { path: "test/split.test.js", content: SOURCE }],
    ["bash", { command: "git status --short && ls src | wc -l" }],
    ["bash", { command: "echo more >> src/split.js && node --version" }],
    ["read", { path: "picture.png" }],
    ["read", { path: "large.txt" }],
    ["edit", { path: "large.txt", old_string: "the end", new_string: "the last line" }],
  ]);
  const failed = results.find(({ status }) => status !== "ok");
  if (failed) throw new Error(`A call failed: ${failed.output}`);
  for (let done = 0; done < 80; done++) {
    horon.write("src/split.js", SOURCE);
    const next = await horon.session({ mode: "workspace" });
    await playCalls(next, endpoint, [READ, EDIT, ["bash", { command: "true" }]]);
    next.client.close();
  }
  await session.client.call("session.list", {});
  await sleep(TIDY_MS);
  await playCalls(session, endpoint, [READ]);
  await session.client.call("session.undo", { session: session.id });
}

/** What the window asks for when it opens a session, and while it shows a turn. */
async function window({ horon, endpoint }: Setup): Promise<void> {
  makeProject(horon);
  const session = await horon.session({ mode: "ask" });
  await playCalls(session, endpoint, [READ, EDIT], ["allow"]);
  await horon.cli(["stop"]);
  const client = await horon.client();
  const inSession = { session: session.id };
  const cwd = horon.project;
  await client.call("config.get", {});
  await client.call("session.list", {});
  await client.call("session.get", inSession);
  await client.call("session.history", inSession);
  await client.call("agent.catalog", { cwd });
  await client.call("provider.models", {});
  await client.call("job.list", inSession);
  await client.call("egress.list", inSession);
  await client.call("git.status", { cwd });
  await client.call("git.changes", { cwd });
  await client.call("files.find", { cwd, query: "split" });
}

async function terminal({ horon, endpoint }: Setup): Promise<void> {
  makeProject(horon);
  endpoint.script(call(...READ), call(...EDIT), call("bash", { command: "ls" }), say(ANSWER, "The end."));
  const conversation = await Tmux.converse(horon, "horon --mode workspace");
  await conversation.enter("Why is a cent lost?");
  await conversation.shows("The end.");
}

export const USES: Record<string, (setup: Setup) => Promise<void>> = {
  command,
  prompts,
  hosted,
  work,
  window,
  terminal,
};
