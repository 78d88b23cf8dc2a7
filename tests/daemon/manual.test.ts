// The manual's reference pages against the code.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, type Installation, REPOSITORY, test } from "../harness/index.ts";

const read = (path: string) => readFileSync(join(REPOSITORY, path), "utf8");
const code = (text = "") => [...text.matchAll(/`([^`]+)`/g)].map(([, inside = ""]) => inside);

/** The cells of each row of the tables in one section of a page. */
function rows(page: string, heading: string): string[][] {
  const section = read(page).split(`\n## ${heading}\n`)[1]?.split("\n## ")[0] ?? "";
  const bodies = section.match(/(?<=^\| ---.*\n)(?:\|.*\n)+/gm) ?? [];
  return bodies.flatMap((body) => body.trimEnd().split("\n")).map((row) => row.split(/(?<!\\)\|/).slice(1, -1));
}

/** Each command that can be run, with its flags. */
async function commands(horon: Installation, path: string[] = []): Promise<[string, string[]][]> {
  const help = (await horon.cli([...path, "--help"])).stdout;
  const below = [...(help.split("Commands:\n")[1]?.split("\n\n")[0] ?? "").matchAll(/^ {2}(?!help)(\S+)/gm)];
  const flags = [...help.matchAll(/^ {2}(?:-\w, | {4})(--(?!help|json|host\b)[\w-]+)/gm)].map(([, flag = ""]) => flag);
  const own: [string, string[]][] = /^Usage:.* <COMMAND>$/m.test(help) ? [] : [[path.join(" "), flags.sort()]];
  return [...own, ...(await Promise.all(below.map(([, name = ""]) => commands(horon, [...path, name])))).flat()];
}

test("the command line's page has exactly the commands and flags that exist", async ({ horon }) => {
  const ofRun = rows("docs/run.md", "Flags").flatMap(([flags]) => code(flags));
  const documented = rows("docs/cli.md", "All commands").flatMap(([names, flags]) =>
    (names?.includes("none") ? [""] : code(names)).map((usage) => {
      const name = usage.replace(/ [[A-Z].*/, "");
      return [name, (name === "run" ? ofRun.filter((flag) => flag !== "--json") : code(flags)).sort()];
    }),
  );
  expect(Object.fromEntries(documented)).toEqual(Object.fromEntries(await commands(horon)));
});

test("the config's page has exactly the keys that exist, and the daemon knows each", async ({ horon }) => {
  const documented = rows("docs/config.md", "Keys").flatMap(([keys]) => code(keys));
  const listed =
    read("daemon/crates/base/src/config/keys.rs")
      .split("];")[0]
      ?.match(/(?<=^ {4}").*(?=",$)/gm) ?? [];
  expect(documented.toSorted()).toEqual(listed.toSorted());
  const client = await horon.client();
  for (const key of [...documented, "providers.*.made_up"]) {
    horon.write(horon.configFile, `${key.replace("*", "groq")} = 1.5`);
    const { warnings } = await client.call("config.get", {});
    expect([key, warnings.length > 0]).toEqual([key, key.endsWith("made_up")]);
    horon.configure();
    await client.call("config.get", {});
  }
});

/** The Markdown files directly in a folder. */
function pagesIn(folder: string): string[] {
  const names = readdirSync(join(REPOSITORY, folder));
  return names.filter((name) => name.endsWith(".md")).map((name) => join(folder, name));
}

/** A page without its code blocks, in which `#` begins a comment and no heading. */
const prose = (page: string) => read(page).replace(/^```.*?^```/gms, "");

/** The anchors that GitHub gives a page's headings. */
function anchors(page: string): string[] {
  const headings = prose(page).match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("every link in the manual leads to a file, and to a heading in it", () => {
  const sdks = readdirSync(join(REPOSITORY, "sdk"), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const pages = [".", "docs", ...sdks.map(({ name }) => join("sdk", name))].flatMap(pagesIn);
  const broken = pages.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, file = "", anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      const isFound = existsSync(join(REPOSITORY, target)) && (!anchor || anchors(target).includes(anchor));
      return isFound ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("the README lists every page of the manual", () => {
  const readme = read("README.md");
  const unlisted = pagesIn("docs").filter((page) => !readme.includes(`(docs/${basename(page)})`));
  expect(unlisted).toEqual([]);
});
