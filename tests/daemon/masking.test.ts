// Secrets of every shape on every way to the endpoint, what must be left alone, and editing what was masked.

import { read } from "../harness/calls.ts";
import { type Call, expect, play, test } from "../harness/index.ts";
import type { Endpoint, Installation } from "../harness/parts.ts";
import { lookAlikes, planted, values } from "./masking-cases.ts";

const PLACEHOLDER = /\[secret:[\w.-]*#[0-9a-f]{12}\]/g;

function plant(horon: Installation) {
  horon.configure({ profile: "context_window = 2000000" });
  return planted.map(([file, template, kind = "token"]) => {
    const secret = values[kind](file);
    const text = `${template.replace("§", () => secret)}\n`;
    horon.write(`config/${file}`, text);
    return { path: `config/${file}`, template, secret, text };
  });
}

const sent = (endpoint: Endpoint) => [...endpoint.turns, ...endpoint.side].map(({ raw }) => raw.toString()).join("");
const unnumbered = (listing: string) => listing.replace(/^\d+\t/gm, "");

/** The secrets of which the start or the end was sent. */
function leaked(endpoint: Endpoint, files: { path: string; secret: string }[]): string[] {
  const all = sent(endpoint);
  const parts = (secret: string) => [secret.slice(0, 12), secret.slice(-10)];
  return files.filter(({ secret }) => parts(secret).some((part) => all.includes(part))).map(({ path }) => path);
}

test("reading a file masks its secret and nothing else", async ({ horon, endpoint }) => {
  const files = plant(horon);
  const results = await play(
    { horon, endpoint },
    files.map(({ path }) => read(path)),
  );
  const shown = results.map((result) => unnumbered(result).replace(PLACEHOLDER, "§").trimEnd());
  expect(shown).toEqual(files.map(({ template }) => template));
  expect(leaked(endpoint, files)).toEqual([]);
});

const COMMIT = "git add -f . && git commit -qm in";
const EACH = "for f in config/* config/.[a-z]*; do";
test.for<[string, Call | string]>([
  ["the grep tool", ["grep", { pattern: ".", path: "config", context: 9 }]],
  ["grep -r", "grep -r . config"],
  ["grep -C", "grep -rnh -C9 '^.' config"],
  ["cat -n", `${EACH} cat -n $f; done`],
  ["git log -p", `${COMMIT} && git rm -rq config && git commit -qm out && git log -p --format= -U0 | grep '^[-+]'`],
  ["a file from Windows", `${EACH} sed 's/$/\\r/' $f | iconv -t UTF-16; done`],
  ["line numbers that grow a digit", `${EACH} (seq 8; cat $f) | grep -n ''; done`],
  ["a byte order mark and spaces at the ends of lines", `${EACH} printf '\\357\\273\\277'; sed 's/$/  /' $f; done`],
  ["one byte at a time", `${EACH} dd if=$f bs=1 status=none; done`],
])("no secret gets out through %s", async ([, call], { horon, endpoint }) => {
  horon.commitProject();
  const files = plant(horon);
  const [result = ""] = await play({ horon, endpoint }, [call]);
  expect(leaked(endpoint, files)).toEqual([]);
  expect(new Set(result.match(PLACEHOLDER)).size).toBeGreaterThan(50);
});

test("no secret gets out in base64 of its file", async ({ horon, endpoint }) => {
  const files = plant(horon);
  const [result = ""] = await play({ horon, endpoint }, [
    `${EACH} (echo '# The settings'; cat $f) | base64; echo; done`,
  ]);
  const pieces = result.replaceAll("\n", "").split(PLACEHOLDER);
  const decoded = pieces.flatMap((piece) => [0, 1, 2, 3].map((skip) => Buffer.from(piece.slice(skip), "base64")));
  const found = files.filter(({ secret }) => decoded.some((bytes) => bytes.includes(secret.slice(-10))));
  expect(found.map(({ path }) => path)).toEqual([]);
  expect(pieces.length).toBeGreaterThan(files.length);
});

test("no secret gets out in the draft of a commit message", async ({ horon, endpoint }) => {
  horon.commitProject();
  await play({ horon, endpoint }, ["true"]);
  const files = plant(horon);
  const { id, client } = await horon.session();
  await client.call("git.draft_message", { session: id });
  expect(leaked(endpoint, files)).toEqual([]);
  expect(sent(endpoint).match(PLACEHOLDER)?.length).toBeGreaterThan(20);
});

test("what only looks like a secret stays", async ({ horon, endpoint }) => {
  const text = `${lookAlikes.join("\n\n")}\n`;
  horon.write("ordinary.txt", text);
  const [listing = "", printed] = await play({ horon, endpoint }, [read("ordinary.txt"), "cat ordinary.txt"]);
  expect([unnumbered(listing), printed]).toEqual([text, text]);
});

test("a known value is masked in every encoding", async ({ horon, endpoint }) => {
  const secret = 'k7?Rw>/~9 é"&Tq2???zLm8>>>';
  horon.env.DEPLOY_PASSWORD = secret;
  const noise = Buffer.alloc(60, 0xe9);
  const after = (length: number) => Buffer.concat([noise.subarray(0, length), Buffer.from(secret), noise]);
  const spellings = [
    ...[0, 1, 2].flatMap((length) => [after(length).toString("base64"), after(length).toString("base64url")]),
    after(45).toString("base64").replace(/.{76}/g, "$&\n"),
    encodeURIComponent(secret),
    new URLSearchParams({ q: secret }).toString(),
    JSON.stringify(secret),
    JSON.stringify(secret).replace("é", "\\u00e9"),
    JSON.stringify(JSON.stringify(secret)),
    Buffer.from(secret).toString("hex"),
  ];
  const paths = spellings.map((spelling, index) => horon.write(`encoded-${index}`, `${spelling}\n`));
  for (const result of await play({ horon, endpoint }, paths.map(read))) {
    const rest = unnumbered(result).replace(PLACEHOLDER, "");
    expect(result).toContain("[secret:DEPLOY_PASSWORD#");
    // The noise is "6enp" in base64, at any alignment.
    expect(rest.replace(/[6enp\n"\\=]/g, "").length, result).toBeLessThan(4);
  }
});

test("a secret that one text gave away is masked in the next", async ({ horon, endpoint }) => {
  const secret = values.token("given away");
  horon.write("app.yml", `password: ${secret}\n`);
  const results = await play({ horon, endpoint }, [read("app.yml"), "cut -c11- app.yml"]);
  expect(results[1]).toMatch(/^\[secret:password#\w+\]\n$/);
});

test("UTF-16 in the middle of a file hides nothing", async ({ horon, endpoint }) => {
  const secret = values.token("appended");
  const appended = Buffer.from(`API_TOKEN=${secret}\r\n`, "utf16le");
  horon.write("settings", Buffer.concat([Buffer.from("# padding\n".repeat(1000)), appended]));
  const results = await play({ horon, endpoint }, [["read", { path: "settings", offset: 1000 }], "tail -n 2 settings"]);
  expect(results.map((result) => result.match(PLACEHOLDER)?.length)).toEqual([1, 1]);
  expect(results.join("").replaceAll("\0", "")).not.toContain(secret.slice(0, 6));
});

test("every masked file can be written back after a restart, with its secret in it", async ({ horon, endpoint }) => {
  const files = plant(horon);
  // Only the other file says that this is a secret.
  const bare = `login("me", "${files[0]?.secret}")\n`;
  const all = [...files, { path: horon.write("bare.py", bare), text: bare }];
  const shown = await play(
    { horon, endpoint },
    all.map(({ path }) => read(path)),
  );
  expect(shown.at(-1)).toMatch(PLACEHOLDER);
  await horon.cli(["stop"]);
  const changes = all.map(({ path }, index): Call => {
    const masked = unnumbered(shown[index] ?? "");
    return index % 2
      ? ["write", { path, content: `# checked\n${masked}` }]
      : ["edit", { path, old_string: masked, new_string: `# checked\n${masked}` }];
  });
  await play({ horon, endpoint }, changes.toReversed(), ["--continue"]);
  expect(all.map(({ path }) => horon.read(path))).toEqual(all.map(({ text }) => `# checked\n${text}`));
  expect(leaked(endpoint, files)).toEqual([]);
});

test("a placeholder never takes the place of its secret in a file", async ({ horon, endpoint }) => {
  const text = `password: ${values.token("kept")}\n`;
  horon.write("app.yml", text);
  const [listing = ""] = await play({ horon, endpoint }, [read("app.yml")]);
  const mark = listing.match(PLACEHOLDER)?.[0] ?? "";
  const write = (value: string): Call => ["write", { path: "app.yml", content: `port: 1\npassword: ${value}\n` }];
  const calls = [write("[secret:password]"), write(mark.replace(/\w{3}\]/, "]")), `echo 'password: ${mark}' > app.yml`];
  const results = await play({ horon, endpoint }, calls, ["--continue"]);
  expect(results).toEqual(calls.map(() => expect.stringMatching(/Nothing was written|Not run/)));
  expect(horon.read("app.yml")).toBe(text);
});

test("a sample's defaults stay, and a copy of it is written without a question", async ({ horon, endpoint }) => {
  const key = values.token("pasted");
  const dotenv = `DB_PASSWORD=shopdev2468\nAPI_KEY=${key}\n`;
  horon.write(".env.example", dotenv);
  horon.write("app.sample.yml", "password: localdev1357\n");
  const [first = "", second] = await play({ horon, endpoint }, [read(".env.example"), "cat app.sample.yml"]);
  expect(first.replace(PLACEHOLDER, "§")).toBe("1\tDB_PASSWORD=shopdev2468\n2\tAPI_KEY=§\n");
  expect(second).toBe("password: localdev1357\n");
  const copy = (path: string): Call => ["write", { path, content: unnumbered(first) }];
  const results = await play({ horon, endpoint }, [copy(".env"), copy("README.md")], ["--continue"]);
  expect(horon.read(".env")).toBe(dotenv);
  expect(results[1]).toContain("Refused");
});

test.for([
  [".env", ".env.example", "DB_PASSWORD="],
  ["app.yml", "app.sample.yml", "password: "],
] as const)(
  "copying %s to a sample does not make its values public",
  async ([file, sample, name], { horon, endpoint }) => {
    horon.write(file, `${name}Harbour2468\n`);
    const results = await play({ horon, endpoint }, [`cp ${file} ${sample}`, read(sample)]);
    expect(results[1]).toContain(`${name}[secret:`);
  },
);
