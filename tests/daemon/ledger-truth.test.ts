// The ledger names the files that a command printed, and does not count what never connected.

import { relative } from "node:path";
import { call, expect, say, test } from "../harness/index.ts";

const PRINTS: [command: string, files: string[]][] = [
  ["cat notes/a.txt", ["notes/a.txt"]],
  ["cd notes && head -n 1 b.txt | nl", ["notes/b.txt"]],
  ["cat glob/*.md", ["glob/1.md", "glob/2.md"]],
  ["grep -rn needle src", ["src/found.rs"]],
  ["cat 'my file.txt'", ["my file.txt"]],
  ["cat .env", [".env"]],
  ["tail -n 1 big.log", ["big.log"]],
  ["git diff", ["tracked.txt"]],
  ["ls -R; wc -l quiet.txt; cat quiet.txt > /dev/null; mkfifo pipe; echo pipe", []],
];

test("a file is listed if a command printed some of it, and not if it was only named", async ({ horon, endpoint }) => {
  const names = ["notes/a.txt", "notes/b.txt", "glob/1.md", "glob/2.md", "src/other.rs", "my file.txt", "quiet.txt"];
  for (const name of [...names, "tracked.txt"]) horon.write(name, `The only line of ${name}\n`);
  horon.write("src/found.rs", "let needle = 1;\n");
  horon.write(".env", "STRIPE_SECRET_KEY=Zq8vN2xK7pLm4Rt9Wc3Y\n");
  horon.write("big.log", `${"An early line.\n".repeat(200_000)}The very last line.\n`);
  await horon.spawn("sh", ["-c", "git init -q && git add tracked.txt"], { cwd: horon.project }).finished;
  horon.write("tracked.txt", "Changed since then.\n");
  endpoint.script(...PRINTS.map(([command]) => call("bash", { command })), say("Done."));
  const session = await horon.session({ mode: "full" });
  await session.prompt("Look around");
  await session.events.next("turn_ended");

  const { entries } = await session.client.call("egress.list", { session: session.id });
  const carried = entries.filter(({ purpose }) => purpose === "turn").map(({ files }) => files);
  const added = PRINTS.map(([command], index) => {
    const files = carried[index + 1]?.filter((file) => !carried[index]?.includes(file));
    return [command, files?.map((file) => relative(horon.project, file)).sort()];
  });
  expect(added).toEqual(PRINTS);
});

test("a request that never connected is listed with its cause, and counts for nothing", async ({ horon, endpoint }) => {
  // The endpoint speaks no TLS, so the handshake fails before any of the request is sent.
  const url = endpoint.url.replace("http:", "https:");
  horon.configure({ tables: `[providers.gone]\nbase_url = "${url}"\ndefault_model = "m"` });
  await expect((await horon.client()).call("provider.test", { profile: "gone" })).rejects.toThrow("Could not connect");

  const check = async () => {
    const client = await horon.client();
    const { entries, hosts } = await client.call("egress.list", {});
    expect(new Set(entries.map(({ unsent }) => Boolean(unsent)))).toEqual(new Set([true]));
    expect(hosts).toMatchObject([{ requests: 0, bytes: 0, unsent: entries.length }]);
    const request = await client.call("egress.get", { id: entries.at(-1)?.id ?? 0 });
    expect(request.entry.unsent).toBe(entries.at(-1)?.unsent);
  };
  await check();
  expect(endpoint.turns).toEqual([]);
  expect((await horon.cli(["egress", "list"])).stdout).toContain("not sent (");
  await horon.cli(["stop"]);
  await check();
});
