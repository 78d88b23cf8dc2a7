// Pull requests and their checks, through the real `gh` and a scripted GitHub.

import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Methods } from "@horon/sdk";
import { locate } from "../../scripts/packages.js";
import { actionsLog, commitFile, GITHUB_TOKEN, type GitHub, job, status, test } from "../harness/github.ts";
import { expect, type Installation, say } from "../harness/index.ts";

const ROUTE = { host: "github.com", repository: "acme/shop", head: "retry" };
const SECRET = "p4ssw0rd-of-the-shop-9d2e";

const failure = (code: string, text: string) => ({ code, message: expect.stringContaining(text) });

/** The branch `retry` is pushed, with one commit. */
function pushBranch(horon: Installation, github: GitHub): void {
  github.publishProject();
  horon.git("switch", "--create", "retry");
  commitFile(horon, "upload.ts", "retry(5)\n", "Retry uploads\n\nThe network drops one in five.");
  horon.git("push", "--set-upstream", "origin", "retry");
}

async function open(horon: Installation) {
  const { id: session, client } = await horon.session();
  const defaults = { session, route: ROUTE, base: "main", title: "Retry uploads" };
  return {
    session,
    client,
    get: () => client.call("pr.get", { session }),
    create: (params: Partial<Methods["pr.create"]["params"]> = {}) =>
      client.call("pr.create", { ...defaults, ...params }),
    log: (check: number) => client.call("pr.log", { session, check }),
    draft: (base = "main") => client.call("pr.draft", { session, base }),
    ledger: async () => (await client.call("egress.list", { session })).entries,
  };
}

test("a pull request is opened as written, and the ledger has each request exactly", async ({ horon, github }) => {
  pushBranch(horon, github);
  horon.git("push", "origin", "main:release");
  Object.assign(horon.env, { GH_REPO: "other/place", GH_DEBUG: "api", GH_FORCE_TTY: "1", CLICOLOR_FORCE: "1" });
  const { session, client, get, create, ledger } = await open(horon);
  expect(await get()).toEqual({ route: ROUTE, bases: ["main", "release"], pull_request: null });
  const text = { title: "--help @{owner} $(id)", body: '@.env\n\n"quoted" {branch} ü', base: "release", draft: true };
  const commit = github.git("rev-parse", "retry");
  const opened = { number: 1, title: text.title, state: "draft", base: "release", commit, checks: [] };
  expect(await create(text)).toMatchObject(opened);
  expect(github.pulls).toMatchObject([{ ...text, head: "retry" }]);
  expect((await get()).pull_request).toMatchObject({ ...opened, url: "https://github.test/acme/shop/pull/1" });

  const entries = await ledger();
  expect(entries.map(({ purpose }) => purpose)).toEqual(["pull_request", "pull_request_create", "pull_request"]);
  const recorded = await Promise.all(entries.map(({ id }) => client.call("egress.get", { session, id })));
  expect(github.requests).toMatchObject(recorded.map(({ entry: { method, url }, body }) => ({ method, url, body })));
  expect(JSON.stringify(recorded)).not.toContain(GITHUB_TOKEN);
});

test("what GitHub would refuse is explained, and what is past a limit is not sent", async ({ horon, github }) => {
  pushBranch(horon, github);
  const { create } = await open(horon);
  await expect(create({ title: " " })).rejects.toMatchObject(failure("invalid_params", "title"));
  await expect(create({ title: "é".repeat(257) })).rejects.toMatchObject(failure("too_large", "256"));
  await expect(create({ body: "x".repeat(65_537) })).rejects.toMatchObject(failure("too_large", "65536"));
  await expect(create({ base: "a..b" })).rejects.toMatchObject(failure("invalid_params", "base"));
  horon.git("switch", "--create", "other");
  await expect(create()).rejects.toMatchObject(failure("conflict", "has changed"));
  await expect(create({ route: { ...ROUTE, head: "other" } })).rejects.toMatchObject(failure("git", "Push it first"));
  horon.git("switch", "retry");
  expect(github.requests).toEqual([]);

  await expect(create({ base: "gone" })).rejects.toMatchObject(failure("git", "Choose another base"));
  await expect(create({ base: "retry" })).rejects.toMatchObject(failure("git", "No commits between"));
  await create({ title: "é".repeat(256) });
  await expect(create()).rejects.toMatchObject(failure("conflict", "open pull request already"));
  expect(github.pulls).toHaveLength(1);
});

test("a signed-out gh and a failing GitHub each give the next step", async ({ horon, github }) => {
  pushBranch(horon, github);
  const { get, ledger } = await open(horon);
  github.signOut();
  await expect(get()).rejects.toMatchObject(failure("auth", "`gh auth login`"));
  expect(JSON.stringify(await ledger())).toContain("gh is not signed in");
  github.signIn("github.com", "expired");
  await expect(get()).rejects.toMatchObject(failure("auth", "`gh auth login`"));
  github.signIn();
  const unknown = { data: { repository: null }, errors: [{ type: "NOT_FOUND", message: "Could not resolve it." }] };
  for (const [answer, expected] of [
    [{ body: unknown }, failure("not_found", "`gh auth status`")],
    [{ status: 403, body: { message: "API rate limit exceeded" } }, failure("rate_limited", "Try again later")],
    [{ status: 403, body: { message: "Protected by SAML" } }, failure("git", "Protected by SAML")],
    [{ status: 502, body: "<h1>Bad gateway</h1>" }, failure("unreachable", "HTTP 502")],
    [{ body: "<h1>Sign in to the Wi-Fi</h1>" }, failure("git", "cannot be read")],
  ] as const) {
    github.pages.set("/graphql", answer);
    await expect(get()).rejects.toMatchObject(expected);
  }
});

test("gh is never the project's, and gets no provider's key", async ({ horon, github }) => {
  pushBranch(horon, github);
  const [bin, notes] = [join(horon.root, "bin"), join(horon.root, "variables")];
  mkdirSync(bin);
  symlinkSync(String(locate("git")), join(bin, "git"));
  const { session } = await open(horon);
  const getWith = async (PATH: string) => (await horon.client({ PATH })).call("pr.get", { session });
  await expect(getWith(bin)).rejects.toMatchObject(failure("git", "Install it from cli.github.com"));

  const wrapper = `#!/bin/sh\nexport -p > ${notes}\nexec ${locate("gh")} "$@"\n`;
  horon.writeProgram("tools/gh", wrapper);
  await expect(getWith(`${horon.project}/tools:${bin}`)).rejects.toMatchObject(failure("git", "does not run this gh"));
  expect(horon.exists(notes)).toBe(false);
  horon.writeProgram(join(bin, "gh"), wrapper);
  await getWith(bin);
  expect(horon.read(notes)).toContain("GH_NO_UPDATE_NOTIFIER");
  expect(horon.read(notes)).not.toContain("SCRIPTED_KEY");
});

test("another host is taken for GitHub only once gh is signed in to it", async ({ horon, github }) => {
  pushBranch(horon, github);
  horon.git("remote", "set-url", "origin", "https://ada:hunter2@code.test/acme/shop.git");
  horon.env.GH_ENTERPRISE_TOKEN = GITHUB_TOKEN;
  const { get, ledger } = await open(horon);
  await expect(get()).rejects.toMatchObject(
    failure("git", "origin (https://code.test/acme/shop.git) is not on GitHub"),
  );
  expect(github.requests).toEqual([]);
  github.signIn("code.test");
  expect((await get()).route).toEqual({ ...ROUTE, host: "code.test" });
  expect(github.requests).toMatchObject([{ url: "https://code.test/api/graphql" }]);
  expect(await ledger()).toMatchObject([{ url: "https://code.test/api/graphql" }]);
  for (const url of ["git@github.com:acme/shop.git", "ssh://git@ssh.github.com:443/acme/shop/"]) {
    github.signIn();
    horon.git("remote", "set-url", "origin", url);
    expect((await get()).route).toEqual(ROUTE);
  }
});

test("a name in the person's SSH settings can stand for GitHub", async ({ horon, github }) => {
  pushBranch(horon, github);
  horon.git("remote", "set-url", "origin", "git@work:acme/shop.git");
  // ssh finds its settings by the account's home, whatever HOME says.
  const settings = horon.write(join(horon.root, "ssh_config"), "Host work\nHostName github.com\n");
  const wrapper = `#!/bin/sh\nexec ${locate("ssh")} -F ${settings} "$@"\n`;
  horon.writeProgram(join(horon.root, "bin/ssh"), wrapper);
  horon.env.PATH = `${horon.root}/bin:${horon.env.PATH}`;
  expect((await (await open(horon)).get()).route).toEqual(ROUTE);
});

test("a fork's pull request goes to its upstream, and a stranger's is not taken for it", async ({ horon, github }) => {
  pushBranch(horon, github);
  horon.git("remote", "rename", "origin", "upstream");
  github.addRemote("origin", "git@github.com:ada/shop.git");
  horon.git("push", "--set-upstream", "origin", "retry");
  github.addPull({ head: "eve:retry" });
  github.addPull({ head: "retry", state: "MERGED" });
  const { get, create } = await open(horon);
  const { route, pull_request } = await get();
  expect([route, pull_request]).toEqual([{ ...ROUTE, head: "ada:retry" }, null]);
  await create({ route });
  github.addPull({ head: "ada:retry", state: "CLOSED" });
  expect((await get()).pull_request).toMatchObject({ number: 3, state: "open" });
  horon.git("config", "branch.retry.pushRemote", "upstream");
  expect((await get()).pull_request).toMatchObject({ number: 2, state: "merged" });
  horon.git("config", "--unset", "branch.retry.pushRemote");
  horon.git("config", "remote.origin.gh-resolved", "base");
  expect((await get()).route).toEqual({ ...ROUTE, repository: "ada/shop" });
});

test("checks come failed first, each once, with web links only, and a long list says what it lacks", async ({
  horon,
  github,
}) => {
  pushBranch(horon, github);
  github.addPull({ head: "retry" });
  github.checks = [
    job(9, "lint", "SUCCESS"),
    job(1, "lint", "FAILURE"),
    job(2, "test", "SUCCESS", "push"),
    job(3, "test", "TIMED_OUT"),
    job(4, "build"),
    job(5, "docs", "SKIPPED"),
    job(6, "bench", "CANCELLED"),
    status("deploy", "ERROR", "No\nroom", "javascript:alert(1)"),
    status("review", "EXPECTED", undefined, "https://review.test/1"),
  ];
  const { get } = await open(horon);
  const checks = (await get()).pull_request?.checks ?? [];
  expect(checks.map(({ state, name, id }) => `${state} ${name} ${id}`)).toEqual([
    "failed CI / test (pull_request) 3",
    "failed deploy null",
    "pending CI / build 4",
    "pending review null",
    "cancelled CI / bench 6",
    "passed CI / lint 9",
    "passed CI / test (push) 2",
    "skipped CI / docs 5",
  ]);
  expect([checks[1], checks[3]]).toMatchObject([
    { description: "No room", url: null },
    { url: "https://review.test/1" },
  ]);

  github.checks = Array.from({ length: 530 }, (_, id) => job(id, `part ${id}`, id === 450 ? "FAILURE" : "SUCCESS"));
  const { checks: many = [], unlisted } = (await get()).pull_request ?? {};
  expect([many.length, unlisted, many[0]?.id]).toEqual([500, 30, 450]);
});

test("a log is plain text, and its excerpt is the step that failed", async ({ horon, github }) => {
  pushBranch(horon, github);
  horon.write(".env", `DB_PASSWORD=${SECRET}\n`);
  github.logs.set(
    7,
    actionsLog([
      "##[group]Run npm ci",
      "##[endgroup]",
      "10%\r55%\r100%",
      "##[group]Run npm test",
      "##[endgroup]",
      "\x1b[31mFAIL\x1b[0m upload\x07 \x1b]8;;https://a.test\x1b\\here\x1b]8;;\x1b\\",
      `connecting with ${SECRET}`,
      "##[error]Process completed with exit code 1.",
      "Post job cleanup.",
    ]),
  );
  const { log, ledger } = await open(horon);
  const { text, excerpt, omitted_lines } = await log(7);
  const step =
    /Run npm test\nFAIL upload here\nconnecting with \S*DB_PASSWORD\S*\nError: Process completed with exit code 1\./
      .source;
  expect(text).toMatch(new RegExp(`^Run npm ci\n100%\n${step}\nPost job cleanup\\.$`));
  expect(excerpt).toMatch(new RegExp(`^\\[2 lines left out\\]\n${step}\n\\[1 line left out\\]$`));
  expect(omitted_lines).toBe(0);
  expect(await ledger()).toMatchObject(github.requests.slice(0, 2).map(({ url }) => ({ url, purpose: "check_log" })));
  expect(github.requests.slice(2)).toMatchObject([
    { url: expect.stringContaining("storage.test"), authorization: undefined },
  ]);
});

test("a huge log is cut and says so, and keeps a failure that is far from its end", async ({ horon, github }) => {
  pushBranch(horon, github);
  const lines = Array.from({ length: 60_000 }, (_, index) => `test number ${index} ... ok`);
  lines[50_000] = "thread 'upload' panicked at src/upload.rs:41";
  lines[59_000] = "x".repeat(100_000);
  github.logs.set(7, actionsLog([...lines, "##[error]Process completed with exit code 101."]));
  const { text, excerpt, omitted_lines } = await (await open(horon)).log(7);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(256 << 10);
  expect(text.split("\n")[0]).toBe(lines[omitted_lines]);
  expect(text).toContain("xxx…\n");
  expect(Buffer.byteLength(excerpt)).toBeLessThanOrEqual(12 << 10);
  expect(excerpt).toMatch(/left out\]\nthread 'upload' panicked.*\ntest number 50001 [\s\S]*exit code 101\.$/);
  const counted = excerpt
    .split("\n")
    .reduce((sum, line) => sum + Number(/^\[(\d+) lines? left out/.exec(line)?.[1] ?? 1), 0);
  expect(counted).toBe(60_001);
});

test("a check from outside Actions gives its report, and a log that has expired says so", async ({ horon, github }) => {
  pushBranch(horon, github);
  const output = { title: "2 problems", summary: "Too complex.", text: null, annotations_count: 1 };
  github.pages.set("/repos/acme/shop/check-runs/8", { body: { app: { slug: "linter" }, output } });
  github.pages.set("/repos/acme/shop/check-runs/8/annotations", {
    body: [{ path: "a.ts", start_line: 4, message: "Split it." }],
  });
  const { log } = await open(horon);
  expect((await log(8)).excerpt).toBe("2 problems\nToo complex.\na.ts:4: Split it.");
  await expect(log(9)).rejects.toMatchObject(failure("not_found", "may have expired"));
});

test("the draft is made from what was pushed and the template, masked and in the ledger", async ({
  horon,
  github,
  endpoint,
}) => {
  horon.write(".github/PULL_REQUEST_TEMPLATE.md", "## Risks\n");
  horon.write(".gitignore", ".env\n");
  horon.write(".env", `DB_PASSWORD=${SECRET}\n`);
  horon.configure({ tables: '[permissions]\ndeny = ["read(private/**)"]' });
  pushBranch(horon, github);
  commitFile(horon, "db.ts", `connect("${SECRET}")\n`, `Connect with ${SECRET}`);
  commitFile(horon, "private/plan.md", "a merger\n", "Plan");
  horon.git("push");
  commitFile(horon, "unpushed.ts", "later\n");
  horon.write("upload.ts", "uncommitted\n");
  const { draft, ledger } = await open(horon);
  const expected = { title: "Retry uploads", body: "## Risks\n\n```sh\nnone\n```" };
  for (const answer of [
    `Retry uploads\n\n${expected.body}`,
    `Here is the pull request:\n\n**Title:** Retry uploads\n\n**Description:**\n${expected.body}\n`,
    `\`\`\`markdown\n# Retry uploads\n${expected.body}\n\`\`\``,
  ]) {
    endpoint.sideReply = say(answer);
    expect(await draft()).toEqual(expected);
  }
  const request = String(endpoint.side[0]?.raw);
  for (const part of ["The network drops one in five.", "+retry(5)", "## Risks"]) expect(request).toContain(part);
  for (const part of [SECRET, "merger", "private/", "unpushed", "uncommitted"]) expect(request).not.toContain(part);
  const entry = (await ledger()).at(-1);
  expect(entry).toMatchObject({ purpose: "pull_request_draft", secrets: ["DB_PASSWORD"] });
  const files = [".github/PULL_REQUEST_TEMPLATE.md", "db.ts", "upload.ts"].map((file) => join(horon.project, file));
  expect(entry?.files.toSorted()).toEqual(files);
  expect(github.requests).toEqual([]);

  await expect(draft("retry")).rejects.toMatchObject(failure("git", "Choose another base"));
  await expect(draft("--all")).rejects.toMatchObject(failure("git", "has not been fetched"));
  endpoint.sideReply = say("```\n```");
  await expect(draft()).rejects.toMatchObject(failure("provider", "gave no text"));
});
