// Searching with `grep` and `glob`, through the daemon.

import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "../harness/index.ts";
import { error, ok } from "../harness/results.ts";
import { numbers, test } from "./files-stage.ts";

describe("searching", () => {
  test("gives files or counts, and matches across lines", async ({ horon, agent }) => {
    horon.write("a", "fn a(\r\n  x,\r\n)\r\nfn b(\r\n)\r\nend\r\n");
    horon.write("b", "fn c()\n");
    const results = await agent.does(
      ["grep", { pattern: "fn", output: "files" }],
      ["grep", { pattern: "fn", output: "count" }],
      ["grep", { pattern: "fn", output: "files", limit: 1 }],
      ["grep", { pattern: "fn", limit: 1 }],
      ["grep", { pattern: "fn a.*?\\)", multiline: true, context: 1 }],
      ["grep", { pattern: "\\(\\n.*?\\)$", multiline: true, output: "count" }],
      ["grep", { pattern: "a\\(\\n" }],
    );
    expect(results.map(({ output }) => output.trimEnd().split("\n"))).toEqual([
      ["a", "b"],
      ["a:2", "b:1", "[3 in all.]"],
      ["a", expect.stringContaining("1 of 2 files")],
      ["a:1:fn a(", expect.stringContaining("1 of 3 matching lines")],
      ["a:1:fn a(", "a:2:  x,", "a:3:)", "a-4-fn b("],
      ["a:2"],
      [expect.stringContaining("needs multiline")],
    ]);
  });

  test("honours ignore files, and passes over links, pipes and binaries", async ({ horon, agent }) => {
    for (const name of ["a.ts", "src/b.ts", "src/deep/c.rs", ".hidden/d.ts", "out/e.ts", "../beyond/f.ts"])
      horon.write(name, "x\nNeedle\ny\n");
    horon.write("binary", "\0Needle");
    horon.write(".gitignore", "\ufeffout/\r\n");
    horon.commitProject();
    horon.write(".git/g.ts", "Needle");
    symlinkSync("../beyond", join(horon.project, "link"));
    execFileSync("mkfifo", [join(horon.project, "pipe")]);
    const results = await agent.does(
      ["glob", { pattern: "*.ts" }],
      ["glob", { pattern: "src/*" }],
      ["glob", { pattern: `${horon.project}/src/**/*.{rs,py}` }],
      ["grep", { pattern: "Needle" }],
      ["grep", { pattern: "needle", ignore_case: true, glob: "*.rs", context: 1 }],
      ["grep", { pattern: "Needle", path: "out" }],
    );
    expect(results.map(({ output }) => output.trimEnd().split("\n"))).toEqual([
      [".hidden/d.ts", "a.ts", "src/b.ts"],
      ["src/b.ts"],
      ["src/deep/c.rs"],
      [".hidden/d.ts:2:Needle", "a.ts:2:Needle", "src/b.ts:2:Needle", "src/deep/c.rs:2:Needle"],
      ["src/deep/c.rs-1-x", "src/deep/c.rs:2:Needle", "src/deep/c.rs-3-y"],
      ["out/e.ts:2:Needle"],
    ]);
  });

  test("finds a path whose name looks like a pattern", async ({ horon, agent }) => {
    horon.write("app/[id]/page.tsx", "Needle");
    const results = await agent.does(
      ["glob", { pattern: "app/[id]/*.tsx" }],
      ["grep", { pattern: "Needle", glob: "**/[id]/page.tsx" }],
    );
    expect(results).toMatchObject([ok("app/[id]/page.tsx"), ok("page.tsx:1:")]);
  });

  test("bounds its answer, and says what was wrong or left out", async ({ horon, agent }) => {
    horon.write("long", numbers(1_000));
    horon.write("minified", `${"語".repeat(100_000)}Needle${"語".repeat(100_000)}`);
    for (let number = 0; number < 600; number++) horon.write(`many/${number}`, "");
    const results = await agent.does(
      ["grep", { pattern: "line" }],
      ["grep", { pattern: "Needle" }],
      ["glob", { pattern: "many/" }],
      ["grep", { pattern: "absent" }],
      ["grep", { pattern: "go(" }],
      ["glob", { pattern: "{a" }],
      ["grep", { pattern: "a", path: "absent" }],
    );
    expect(results).toMatchObject([
      ok("200 of 1000"),
      ok("語Needle語"),
      ok("500 of 600"),
      ok("No matches"),
      error("Bad pattern"),
      error("not a valid glob"),
      error("does not exist"),
    ]);
    expect(results[1].output.length).toBeLessThan(400);
  });
});
