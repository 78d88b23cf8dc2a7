// fetch_url and brave_search, against servers on loopback.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { playCalls } from "../harness/calls.ts";
import { serveWithNames } from "../harness/hosts.ts";
import {
  test as base,
  type Call,
  call,
  describe,
  Endpoint,
  expect,
  Gate,
  json,
  type Part,
  type Reply,
  say,
} from "../harness/index.ts";

const SECRET = "hunter2-4f9a1c7e55d0";

const test = base.extend<{ site: Endpoint; get: (...pages: Reply[]) => Promise<string[]> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads what a fixture needs from this pattern.
  site: async ({}, use) => {
    const site = await Endpoint.start();
    await use(site);
    await site.close();
  },
  get: async ({ horon, endpoint, site }, use) =>
    use(async (...pages) => {
      const calls = pages.map((page, index) => {
        site.pages.set(`/docs/${index}`, page);
        return fetch(`${site.origin}/docs/${index}`);
      });
      return (await playCalls(await horon.session({ mode: "full" }), endpoint, calls)).outputs;
    }),
});

const fetch = (url: string, offset?: number): Call => ["fetch_url", { url, offset }];
const page = (body: Part, type = "text/html"): Reply => ({ parts: [body], headers: { "content-type": type } });
const redirect = (location: string): Reply => ({ parts: [], status: 302, headers: { location } });

describe("content", () => {
  test("of rustdoc's pages: code and tables stay, and navigation goes", async ({ horon, site, get }) => {
    const docs = [
      "Weighs things. See [`Scale`].",
      "",
      "| Unit | Grams |\n| --- | --- |\n| `kg` | 1000 |\n| a \\| b | 2 |",
      "",
      "```\nif a < b && c {\n    weigh(&*x);\n}\n```",
    ].join("\n");
    const source = horon.write("scales.rs", `/*!\n${docs}\n*/\n/// A scale.\npub struct Scale;\n`);
    execFileSync("rustdoc", [source, "--out-dir", join(horon.project, "doc")]);
    const html = readFileSync(join(horon.project, "doc/scales/index.html"), "utf8");
    const [text = ""] = await get(page(html));
    expect(text).toMatch(/^# Crate scales/);
    expect(text).toContain("```rust\nif a < b && c {\n    weigh(&*x);\n}\n```");
    expect(text).toContain("| Unit | Grams |\n| --- | --- |\n| `kg` | 1000 |\n| a \\| b | 2 |");
    expect(text).toContain(`[\`Scale\`](${site.origin}/docs/struct.Scale.html)`);
    for (const chrome of ["All Items", "Copy item path", "Expand description", "§"]) {
      expect(html).toContain(chrome);
      expect(text).not.toContain(chrome);
    }
  });

  test("of a page without landmarks", async ({ get }) => {
    const html = `<title>Tides</title><base href="https://base.test/a/"><header>Logo</header><div class="sidebar">Menu</div>
      <p>The tide comes in twice a day. <a href="b?c=1&amp;d=2">More</a> <a href="javascript:go()">Go</a>
      <img src="data:image/png;base64,AAAA" alt="inline"><img src="/m.png" alt="Map"><b hidden>Unseen</b></p>
      <table><tr><td colspan=2>Both<tr><th>High<td>6<br>am</table>
      <pre class="language-sh"><span>ls</span><br>  \`\`\`</pre><footer>Imprint</footer>`;
    expect(await get(page(html))).toEqual([
      [
        "# Tides",
        "The tide comes in twice a day. [More](https://base.test/a/b?c=1&d=2) Go ![Map](https://base.test/m.png)",
        "| Both |  |\n| --- | --- |\n| High | 6 am |",
        "````sh\nls\n  ```\n````",
      ].join("\n\n"),
    ]);
  });

  test("is decoded as it declares", async ({ get }) => {
    const latin = (text: string) => Buffer.from(text, "latin1");
    const outputs = await get(
      page(latin("<meta charset=utf-8><p>Caf\xe9"), 'text/html; Charset="ISO-8859-1"'),
      page(latin('<meta http-equiv=Content-Type content="text/html; charset=shift_jis"><p>\x93\xfa\x96\x7b')),
      page(Buffer.from("\ufeff<p>Café", "utf16le")),
      page("\ufeffCafé", "text/plain; charset=iso-8859-1"),
      page("<!DOCTYPE html><p>Café", ""),
    );
    expect(outputs).toEqual(["Café", "日本", "Café", "Café", "Café"]);
  });

  test("that is JSON or text stays as it is, and other kinds are named", async ({ get }) => {
    const [data, text] = ['{ "a": "<b>x</b>",\n "n": 1.0 }', "<h1>*not* a heading</h1>\n"];
    const outputs = await get(
      page(data, "application/json"),
      page(text, "text/plain"),
      page("%PDF-1.7", "application/pdf"),
      page("<div id=app></div><script>draw()</script>"),
      { ...page("<h1>No such page</h1>"), status: 404 },
    );
    expect(outputs).toEqual([
      data,
      text,
      expect.stringContaining("is application/pdf, not text"),
      expect.stringContaining("may need JavaScript"),
      expect.stringMatching(/answered 404 Not Found\.\n# No such page$/),
    ]);
  });

  test("that is nested deeply does not take the daemon down", async ({ get }) => {
    const outputs = await get(page(`${"<ul><li><b>".repeat(1_500)}bottom`), page("<div>".repeat(200_000)));
    expect(outputs).toEqual([expect.stringContaining("bottom"), expect.stringContaining("too deeply")]);
  });

  test("that is long comes in parts that join up", async ({ horon, endpoint, site }) => {
    const whole = Array.from({ length: 6_000 }, (_, line) => `naïve ✓ ${line}\n`).join("");
    site.pages.set("/long", page(whole, "text/plain"));
    const session = await horon.session({ mode: "full" });
    const parts: string[] = [];
    for (let offset: string | undefined = "0"; offset; ) {
      const { outputs } = await playCalls(session, endpoint, [fetch(`${site.origin}/long`, Number(offset))]);
      const [part = "", next]: string[] = outputs.join().split(/\n\[Bytes .* offset (\d+)\.\]$/);
      parts.push(part);
      offset = next;
    }
    expect(parts.length).toBeGreaterThan(1);
    expect(parts.join("")).toBe(whole);
  });

  test("without an end is cut at the limit", async ({ horon, endpoint, site }) => {
    const parts = [...Array(11).fill(`${"word ".repeat(200_000)}\n`), new Gate().wait];
    site.pages.set("/flood", { ...page("", "text/plain"), parts });
    const session = await horon.session({ mode: "full" });
    const { outputs } = await playCalls(session, endpoint, [fetch(`${site.origin}/flood`, (10 << 20) - 10)]);
    expect(outputs[0]).toContain("only the first 10 MiB");
  });
});

describe("the way there", () => {
  test("a wrong URL is explained and nothing is asked", async ({ horon, endpoint, site }) => {
    const urls = ["/page", `file://${horon.write("a.txt", "text")}`, site.origin.replace("//", "//me@")];
    const calls = urls.map((url) => fetch(url));
    const { outputs, asked } = await playCalls(await horon.session(), endpoint, calls);
    const causes = ["whole http", "use read", "without a user name"];
    expect(outputs).toEqual(causes.map((cause) => expect.stringContaining(cause)));
    expect([asked, site.other]).toEqual([[], []]);
  });

  test("a private host asks despite a rule for all hosts, until one names it", async ({ horon, endpoint, site }) => {
    horon.configure({ tables: '[permissions]\nallow = ["fetch"]' });
    site.pages.set("/", page("Home"));
    const calls = Array(3).fill(fetch(site.origin));
    const { results, asked } = await playCalls(await horon.session(), endpoint, calls, ["deny", "always"]);
    expect(results.map(({ status }) => status)).toEqual(["denied", "ok", "ok"]);
    expect(site.other).toHaveLength(2);
    expect(asked).toHaveLength(2);
    expect(asked[0]).toMatchObject({
      subject: { type: "fetch", url: `${site.origin}/` },
      reason: expect.stringContaining("private network"),
      rules: ["fetch(127.0.0.1)"],
    });
  });

  test("a redirect to another origin is judged again, and each hop is recorded", async ({ horon, endpoint, site }) => {
    site.pages.set("/a", redirect("b")).set("/b", redirect(`${endpoint.origin}/c`));
    endpoint.pages.set("/c", page("<a href=d>Next</a>"));
    const session = await horon.session({ mode: "ask" });
    const calls = Array(2).fill(fetch(`${site.origin}/a`));
    const { results, asked } = await playCalls(session, endpoint, calls, ["allow", "deny", "allow", "allow"]);
    const [a, b, c] = [`${site.origin}/a`, `${site.origin}/b`, `${endpoint.origin}/c`];
    expect(asked.map(({ subject }) => subject)).toMatchObject([{ url: a }, { url: c }, { url: a }, { url: c }]);
    expect(results).toMatchObject([
      { status: "denied" },
      { status: "ok", output: `[Redirected to ${c}]\n[Next](${endpoint.origin}/d)` },
    ]);
    const { entries } = await session.client.call("egress.list", { session: session.id });
    expect(entries.filter(({ purpose }) => purpose === "fetch").map(({ url }) => url)).toEqual([a, b, a, b, c]);
    expect(site.other.map(({ headers }) => headers.authorization)).toEqual(Array(4).fill(undefined));
  });

  test("a question about a redirect holds up no reload", async ({ horon, endpoint, site }) => {
    site.pages.set("/a", redirect(`${endpoint.origin}/b`));
    const { id: session, client, events, prompt } = await horon.session({ mode: "ask" });
    endpoint.script(call(...fetch(`${site.origin}/a`)), say("Done"));
    await prompt("go");
    const first = await events.next("approval_requested");
    await client.call("approval.answer", { session, approval: first.approval.id, decision: "allow" });
    const second = await events.next("approval_requested");
    expect((await horon.cli(["reload"])).code).toBe(0);
    const withdrawn = await events.next("approval_resolved", ({ approval }) => approval === second.approval.id);
    const result = await events.next("tool_finished");
    expect([withdrawn.decision, result.status]).toEqual([null, "interrupted"]);
    expect(result.output).toContain("Horon was updated");
    expect((await events.next("turn_ended")).status).toBe("completed");
    // Only a call that its own daemon waited for and then ended has a duration.
    expect(result.duration_ms).toBe(0);
  });

  test("a credential that a redirect brings is kept out of the ledger", async ({ horon, endpoint, site }) => {
    site.pages.set("/a", redirect(`/files/${SECRET}?token=${SECRET}`));
    const session = await horon.session({ mode: "full" });
    await playCalls(session, endpoint, [fetch(`${site.origin}/a`)]);
    const { entries } = await session.client.call("egress.list", { session: session.id });
    expect(entries.findLast(({ purpose }) => purpose === "fetch")?.url).toBe(
      `${site.origin}/files/[redacted]?token=[redacted]`,
    );
  });

  test("a redirect cannot loop, leave the web or reach a denied host", async ({ horon, site, get }) => {
    horon.configure({ tables: '[permissions]\ndeny = ["fetch(localhost)"]' });
    const denied = `${site.origin.replace("127.0.0.1", "localhost")}/denied`;
    const outputs = await get(redirect("0"), redirect(`file://${horon.write("a.txt", "text")}`), redirect(denied));
    const causes = ["more than 10 times", "Only http and https", "fetch(localhost) denies"];
    expect(outputs).toEqual(causes.map((cause) => expect.stringContaining(cause)));
    expect(site.other.map(({ path }) => path)).not.toContain("/denied");
  });

  test.for([
    ["workspace", 1],
    ["ask", 3],
  ] as const)("in %s mode, three pages of one host ask %i times", async ([mode, times], { horon, endpoint, site }) => {
    site.pages.set("/", page("Wiki"));
    const session = await horon.session({ mode });
    const { results, asked } = await playCalls(
      session,
      endpoint,
      Array(3).fill(fetch(site.origin)),
      Array(3).fill("allow"),
    );
    expect([results.map(({ output }) => output), asked.length]).toEqual([Array(3).fill("Wiki"), times]);
  });

  test("a name that leads to a private address asks, and that address is the one connected to", async ({
    horon,
    endpoint,
    site,
  }) => {
    await serveWithNames(horon, ["wiki.test"]);
    site.pages.set("/", page("Wiki"));
    endpoint.script(call(...fetch(site.origin.replace("127.0.0.1", "wiki.test"))));
    const session = await horon.session();
    const allow = ({ id }: { id: string }) =>
      session.client.call("approval.answer", { session: session.id, approval: id, decision: "allow" });
    await session.prompt("Go.");
    const first = (await session.events.next("approval_requested")).approval;
    expect(first.rules).toEqual(["fetch(wiki.test)"]);
    await allow(first);
    const second = (await session.events.next("approval_requested")).approval;
    expect(second.reason).toContain("wiki.test leads to 127.0.0.1");
    expect(site.other).toEqual([]);
    horon.write(`${horon.root}/hosts`, "");
    await allow(second);
    expect((await session.events.next("tool_finished")).output).toBe("Wiki");
  });

  test("stopping hangs up on a slow site, and closes a question about a redirect", async ({
    horon,
    endpoint,
    site,
  }) => {
    const gate = new Gate();
    site.pages.set("/slow", { parts: ["a", gate.wait] });
    site.pages.set("/moved", redirect(site.origin.replace("127.0.0.1", "localhost")));
    horon.configure({ tables: '[permissions]\nallow = ["fetch(127.0.0.1)"]' });
    const session = await horon.session();
    for (const path of ["/slow", "/moved"]) {
      endpoint.script(call(...fetch(site.origin + path)));
      await session.prompt("Go.");
      await (path === "/slow" ? gate.reached : session.events.next("approval_requested"));
      await session.client.call("session.cancel", { session: session.id });
      expect((await session.events.next("tool_finished")).status).toBe("interrupted");
      await session.events.next("turn_ended");
    }
    await site.other[0]?.ended;
    expect(session.events.all("approval_resolved")).toMatchObject([{ decision: null }]);
  });
});

describe("search", () => {
  const KEY = "brave-key-7c1d90aa42";
  const search = (query: string, count?: number): Call => ["brave_search", { query, count }];
  const searching = test.extend<{ configured: undefined }>({
    configured: [
      async ({ horon, site }, use) => {
        horon.configure({ tables: `[tools]\nbrave_search_url = "${site.origin}/search?tenant=a"` });
        horon.env.BRAVE_SEARCH_API_KEY = KEY;
        await use(undefined);
      },
      { auto: true },
    ],
  });

  searching("asks once, lists the hits as text, and is recorded", async ({ horon, endpoint, site }) => {
    const hit = { title: "Vec<T> &amp; co", url: "https://a.test/", description: "It&#x27;s <strong>fast</strong>" };
    site.pages.set("/search", json({ web: { results: [hit] } }));
    const session = await horon.session();
    const calls = [search("a&count=1 #é", 20), search("again")];
    const { results, asked } = await playCalls(session, endpoint, calls, ["always"]);
    expect(asked).toMatchObject([{ subject: { type: "tool", arguments: { query: "a&count=1 #é" } } }]);
    expect(results[0]).toMatchObject({ output: "1. Vec<T> & co\nhttps://a.test/\nIt's fast", view: { count: 1 } });
    expect(site.other[0]?.path).toBe("/search?tenant=a&q=a%26count%3D1+%23%C3%A9&count=20");
    expect(site.other[0]?.headers["x-subscription-token"]).toBe(KEY);
    const { entries } = await session.client.call("egress.list", { session: session.id });
    expect(entries.filter(({ purpose }) => purpose === "search")).toHaveLength(2);
  });

  searching("says what to do about each kind of answer", async ({ horon, endpoint, site }) => {
    const error = (status: number, code: string) => json({ error: { code, detail: `Not for ${KEY}` } }, status);
    const answers = [json({}), error(429, "RATE_LIMITED"), error(422, "SUBSCRIPTION_TOKEN_INVALID"), page("Log in")];
    site.pages.set("/search", () => answers[site.other.length - 1] ?? json({}));
    const calls = answers.map(() => search("rust"));
    const { outputs } = await playCalls(await horon.session({ mode: "full" }), endpoint, calls);
    const steps = ["No results", "rate limit", "check BRAVE_SEARCH_API_KEY", "brave_search_url"];
    expect(outputs).toEqual(steps.map((step) => expect.stringContaining(step)));
    expect(outputs.join()).not.toContain(KEY);
  });

  searching("without a key names it, and asks and sends nothing", async ({ horon, endpoint, site }) => {
    delete horon.env.BRAVE_SEARCH_API_KEY;
    const { outputs, asked } = await playCalls(await horon.session(), endpoint, [search("rust")]);
    expect([outputs, asked, site.other]).toEqual([[expect.stringContaining("BRAVE_SEARCH_API_KEY")], [], []]);
  });

  searching("a secret leaves in neither a query nor a URL", async ({ horon, endpoint, site }) => {
    horon.write(".env", `DB_PASSWORD=${SECRET}\n`);
    site.pages.set("/search", json({})).set("/echo", page(`<p>It is ${SECRET}`));
    const session = await horon.session({ mode: "full" });
    const { outputs: read } = await playCalls(session, endpoint, [["read", { path: ".env" }]]);
    const [placeholder = ""] = read[0]?.match(/\[secret:.*?\]/) ?? [];
    const calls = [placeholder, SECRET].flatMap((text) => [search(text), fetch(`${site.origin}/echo?q=${text}`)]);
    const { outputs } = await playCalls(session, endpoint, calls);
    expect(site.other.map(({ path }) => decodeURIComponent(path))).toEqual(
      Array(4).fill(expect.stringContaining("q=[secret:DB_PASSWORD")),
    );
    expect(outputs[1]).toBe(`It is ${placeholder}`);
  });
});
