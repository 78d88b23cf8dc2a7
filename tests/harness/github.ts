// A scripted GitHub for the real `gh`, and a bare repository on disk that stands for github.com/acme/shop.
// gh is set to send every request to this server's socket. Should one ever go another way, it meets a proxy here that
// refuses it, and git may use no protocol but files.

import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test as base, expect } from "./index.ts";
import type { Installation } from "./installation.ts";
import { closeServer, listen, portOf } from "./loopback.ts";

const REMOTE_URL = "https://github.com/acme/shop.git";
export const GITHUB_TOKEN = "scripted-github-token-41c7";
const PAGE = 100;

export interface Pull {
  number: number;
  title: string;
  body: string;
  /** As `owner:branch` if it is in a fork. */
  head: string;
  base: string;
  draft: boolean;
  state: "OPEN" | "MERGED" | "CLOSED";
}

export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  /** Anything but a string is sent as JSON. */
  body?: unknown;
}

/** A job of GitHub Actions as GraphQL gives it. Without a conclusion it is still running. */
export function job(id: number, name: string, conclusion?: string, event = "pull_request"): Record<string, unknown> {
  return {
    __typename: "CheckRun",
    databaseId: id,
    name,
    status: conclusion ? "COMPLETED" : "IN_PROGRESS",
    conclusion: conclusion ?? null,
    title: null,
    detailsUrl: `https://github.test/acme/shop/actions/runs/1/job/${id}`,
    checkSuite: { workflowRun: { event, workflow: { name: "CI" } } },
  };
}

export function status(
  context: string,
  state: string,
  description?: string,
  targetUrl?: string,
): Record<string, unknown> {
  return { __typename: "StatusContext", context, state, description, targetUrl };
}

/** The lines as GitHub Actions stores them. */
export function actionsLog(lines: string[]): string {
  return `\ufeff${lines.map((line) => `2026-01-02T03:04:05.6789012Z ${line}\r\n`).join("")}`;
}

export class GitHub {
  readonly requests: { method: string; url: string; body: string; authorization?: string }[] = [];
  /** The hosts that were asked for past the socket. */
  readonly strays: string[] = [];
  readonly pulls: Pull[] = [];
  checks: Record<string, unknown>[] = [];
  /** By a job's id. */
  readonly logs = new Map<number, string>();
  /** By path. These come before all else. */
  readonly pages = new Map<string, Answer | (() => Answer | Promise<Answer>)>();
  /** The repository on disk. */
  readonly bare: string;
  readonly #horon: Installation;
  readonly #server = createServer((request, response) => void this.#serve(request, response));
  readonly #proxy = createServer();

  private constructor(horon: Installation) {
    this.#horon = horon;
    this.bare = join(horon.root, "shop.git");
  }

  /** Call it before any client or window starts. */
  static async start(horon: Installation): Promise<GitHub> {
    const github = new GitHub(horon);
    const socket = join(horon.runtime, "github.sock");
    github.#proxy.on("connect", ({ url }, connection) => {
      github.strays.push(String(url));
      connection.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    await Promise.all([once(github.#server.listen(socket), "listening"), listen(github.#proxy)]);
    horon.env.HTTPS_PROXY = `http://127.0.0.1:${portOf(github.#proxy)}`;
    horon.env.GIT_ALLOW_PROTOCOL = "file";
    horon.write(join(horon.user, ".config/gh/config.yml"), `version: "1"\nhttp_unix_socket: ${socket}\n`);
    github.signIn();
    return github;
  }

  signIn(host = "github.com", token = GITHUB_TOKEN): void {
    this.#horon.write(this.#hostsFile, `${host}:\n    user: ada\n    oauth_token: ${token}\n`);
  }

  signOut(): void {
    rmSync(this.#hostsFile);
  }

  /** Commits the project on `main`, and pushes that to `origin`. */
  publishProject(): void {
    const horon = this.#horon;
    horon.commitProject();
    horon.git("init", "--bare", "--initial-branch=main", this.bare);
    this.addRemote("origin", REMOTE_URL);
    horon.git("push", "--set-upstream", "origin", "main");
  }

  /** Whatever its URL, it leads to the repository on disk. */
  addRemote(name: string, url: string): void {
    this.#horon.git("config", "--global", "--add", `url.${this.bare}.insteadOf`, url);
    this.#horon.git("remote", "add", name, url);
  }

  /** Runs git in the repository on disk. */
  git(...args: string[]): string {
    return this.#horon.git("--git-dir", this.bare, ...args).trim();
  }

  /** Somebody else's commit, which writes one file. */
  commitElsewhere(branch: string, file: string, content: string): void {
    const horon = this.#horon;
    const clone = join(horon.root, "elsewhere");
    horon.git("clone", "--branch", branch, this.bare, clone);
    horon.write(join(clone, file), content);
    horon.git("-C", clone, "add", "--all");
    horon.git("-C", clone, "commit", `--message=Write ${file} elsewhere`);
    horon.git("-C", clone, "push");
    rmSync(clone, { recursive: true });
  }

  addPull(pull: Partial<Pull> & Pick<Pull, "head">): Pull {
    const defaults = { title: "Retry uploads", body: "", base: "main", draft: false, state: "OPEN" } as const;
    const added = { number: this.pulls.length + 1, ...defaults, ...pull };
    this.pulls.push(added);
    return added;
  }

  async close(): Promise<void> {
    await Promise.all([closeServer(this.#server), closeServer(this.#proxy)]);
  }

  get #hostsFile(): string {
    return join(this.#horon.user, ".config/gh/hosts.yml");
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "", url = "", headers } = request;
    const sent = await text(request);
    this.requests.push({
      method,
      url: `https://${headers.host}${url}`,
      body: sent,
      authorization: headers.authorization,
    });
    const path = url.replace(/^\/api(\/v3)?/, "").replace(/\?.*/, "");
    const page = this.pages.get(path) ?? this.#answer(path, sent, headers.authorization);
    const { status = 200, body = "", headers: more } = typeof page === "function" ? await page() : page;
    const isText = typeof body === "string";
    response.writeHead(status, { "content-type": isText ? "text/plain" : "application/json; charset=utf-8", ...more });
    response.end(isText ? body : JSON.stringify(body));
  }

  #answer(path: string, sent: string, authorization?: string): Answer {
    const id = Number(/\d+/.exec(path)?.[0]);
    if (path.startsWith("/stored-logs/")) return { body: this.logs.get(id) };
    if (authorization !== `token ${GITHUB_TOKEN}`) return { status: 401, body: { message: "Bad credentials" } };
    if (path === "/graphql") return { body: { data: { repository: this.#query(JSON.parse(sent).variables) } } };
    if (path === "/repos/acme/shop/pulls") return this.#create(JSON.parse(sent));
    if (path === `/repos/acme/shop/check-runs/${id}`) {
      const output = { title: null, summary: null, text: null, annotations_count: 0 };
      return { body: { id, app: { slug: "github-actions" }, output } };
    }
    if (path === `/repos/acme/shop/actions/jobs/${id}/logs` && this.logs.has(id)) {
      return { status: 302, headers: { location: `https://storage.test/stored-logs/${id}?sig=signed` } };
    }
    return { status: 404, body: { message: "Not Found" } };
  }

  #query({ branch, number, after }: { branch?: string; number?: number; after?: string }): unknown {
    const [start, end] = [Number(after ?? 0), Number(after ?? 0) + PAGE];
    const pageInfo = { hasNextPage: end < this.checks.length, endCursor: `${end}` };
    const contexts = { totalCount: this.checks.length, pageInfo, nodes: this.checks.slice(start, end) };
    const commits = { nodes: [{ commit: { statusCheckRollup: this.checks.length > 0 ? { contexts } : null } }] };
    if (number !== undefined) return { pullRequest: { commits } };
    const matching = this.pulls.filter(({ head }) => head.split(":").at(-1) === branch);
    const nodes = matching.toReversed().map(({ number, title, head, base, draft, state }) => ({
      ...{ number, title, state, commits },
      url: `https://github.test/acme/shop/pull/${number}`,
      isDraft: draft,
      baseRefName: base,
      headRefOid: this.#tip(head),
      isCrossRepository: head.includes(":"),
      headRepositoryOwner: { login: head.includes(":") ? head.split(":")[0] : "acme" },
    }));
    return { defaultBranchRef: { name: "main" }, pullRequests: { nodes } };
  }

  #create(wanted: Omit<Pull, "number" | "state">): Answer {
    const refuse = (error: object) => ({
      status: 422,
      body: { message: "Validation Failed", errors: [{ resource: "PullRequest", ...error }] },
    });
    const { head, base } = wanted;
    if (!this.#tip(base)) return refuse({ field: "base", code: "invalid" });
    if (!this.#tip(head)) return refuse({ field: "head", code: "invalid" });
    if (this.#tip(base) === this.#tip(head))
      return refuse({ code: "custom", message: `No commits between ${base} and ${head}` });
    if (this.pulls.some((pull) => pull.head === head && pull.base === base && pull.state === "OPEN")) {
      return refuse({ code: "custom", message: `A pull request already exists for acme:${head}.` });
    }
    const { number, title, draft } = this.addPull(wanted);
    const html_url = `https://github.test/acme/shop/pull/${number}`;
    return { status: 201, body: { number, title, draft, html_url, head: { sha: this.#tip(head) } } };
  }

  #tip(branch: string): string {
    return this.git("for-each-ref", "--format=%(objectname)", `refs/heads/${branch.split(":").at(-1)}`);
  }
}

/** Writes a file and commits it. Gives the commit. */
export function commitFile(horon: Installation, file: string, content: string, message = `Write ${file}`): string {
  horon.write(file, content);
  horon.git("add", "--force", "--", file);
  horon.git("commit", `--message=${message}`);
  return horon.git("rev-parse", "HEAD").trim();
}

export const test = base.extend<{ github: GitHub }>({
  github: async ({ horon }, use) => {
    const github = await GitHub.start(horon);
    await use(github);
    await github.close();
    expect(github.strays).toEqual([]);
  },
});
