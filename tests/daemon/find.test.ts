// `files.find` in a project so large that the daemon keeps its list of files between queries.

import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Installation, play, test, until } from "../harness/index.ts";

/** It has enough folders to be shared out among threads. */
function fill(horon: Installation): void {
  for (let n = 0; n < 1100; n++) horon.write(`lib/p${n % 30}/d${n}/f${n}.ts`, "");
}

/** Gives a function that waits until the files with `zq` in their paths are exactly those expected. */
async function searcher(horon: Installation, cwd = horon.project): Promise<(...paths: string[]) => Promise<void>> {
  const client = await horon.client();
  const find = async (query: string): Promise<string[]> =>
    (await client.call("files.find", { cwd, query, limit: 100 })).paths.toSorted();
  return async (...paths) => {
    await until(`only ${paths.join(", ")}`, async () => (await find("zq")).join() === paths.toSorted().join());
    // What has not changed is still there, once.
    expect(await find("f1099.ts")).toEqual([expect.stringMatching(/p19\/d1099\/f1099.ts$/)]);
  };
}

test("files and folders that come, move and go are noticed, whoever changes them", async ({ horon, endpoint }) => {
  fill(horon);
  const at = (path: string): string => join(horon.project, "lib", path);
  const finds = await searcher(horon);
  await finds();
  horon.write("lib/p1/d1/zq.ts", "");
  await finds("lib/p1/d1/zq.ts");
  renameSync(at("p1/d1/zq.ts"), at("p10/d10/zq2.ts"));
  utimesSync(at("p10/d10"), 0, 0);
  await finds("lib/p10/d10/zq2.ts");
  await play({ horon, endpoint }, [["write", { path: "new/deep/zq.md", content: "x" }], "mv lib/p2/d2 lib/p2/zq"]);
  await finds("lib/p10/d10/zq2.ts", "new/deep/zq.md", "lib/p2/zq/f2.ts");
  rmSync(at("p10"), { recursive: true });
  rmSync(at("../new"), { recursive: true });
  rmSync(at("p2/zq"), { recursive: true });
  horon.write("lib/p2/zq", "now a file");
  await finds("lib/p2/zq");

  const target = join(horon.root, "target");
  symlinkSync(target, at("p3/zq-link"));
  horon.write("lib/p3/zq", "");
  await finds("lib/p2/zq", "lib/p3/zq");
  writeFileSync(target, "");
  await finds("lib/p2/zq", "lib/p3/zq", "lib/p3/zq-link");
});

test("a change to any ignore file counts, also above the folder", async ({ horon }) => {
  horon.commitProject();
  const worktree = join(horon.root, "worktree");
  horon.git("worktree", "add", worktree);
  fill(horon);
  const [one, two] = ["p1/d1/zq1", "p2/d2/zq2"];
  for (const path of [one, two]) horon.write(`lib/${path}`, "");
  execFileSync("cp", ["-r", join(horon.project, "lib"), worktree]);
  mkdirSync(join(horon.user, ".config/git"), { recursive: true });
  const finds = await searcher(horon, join(horon.project, "lib"));
  await finds(one, two);
  const above = [".gitignore", ".git/info/exclude", join(horon.user, ".config/git/ignore")];
  for (const file of ["lib/p1/.gitignore", "lib/p1/d1/.ignore", "lib/.gitignore", ...above]) {
    horon.write(file, "zq1\n");
    await finds(two);
    // Writing a file in place leaves its folder's times as they are.
    horon.write(file, "zq3\n");
    await finds(one, two);
  }
  horon.write("lib/p2/.gitignore", "*\n");
  await finds(one);
  rmSync(join(horon.project, "lib/p2/.gitignore"));
  await finds(one, two);

  const findsInWorktree = await searcher(horon, worktree);
  await findsInWorktree(`lib/${one}`, `lib/${two}`);
  horon.write(".git/info/exclude", "d2/\n");
  await findsInWorktree(`lib/${one}`);
});

test("the best matches are the same whichever folders they lie in", async ({ horon }) => {
  fill(horon);
  const best = ["a/upload.ts", "z/upload.ts", "lib/p5/upload.ts", "upload/a.ts", "z/unpacked-load.ts"];
  for (const path of best) horon.write(path, "");
  const client = await horon.client();
  for (const limit of [10, 3, 1]) {
    const { paths } = await client.call("files.find", { cwd: horon.project, query: "upload ts", limit });
    expect(paths).toEqual(best.slice(0, limit));
  }
});
