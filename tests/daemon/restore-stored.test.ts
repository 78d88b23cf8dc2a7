// Restore points that earlier versions wrote must still bring everything back.
// With HORON_RECORD_POINTS=NAME, those that this version writes are kept among them.

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { playCalls } from "../harness/calls.ts";
import { filesBelow } from "../harness/files.ts";
import { type Endpoint, expect, filesOf, type Installation, REPOSITORY, test } from "../harness/index.ts";

const FIXTURES = join(REPOSITORY, "tests/fixtures/restore");

interface Kept {
  /** The points' lines by the files' names, with `PROJECT` for the project's path. */
  points: Record<string, string>;
  /** The files of `objects/`, in base64. */
  objects: Record<string, string>;
  /** What going back to the first point gives. */
  files: Record<string, string>;
}

const shelf = (horon: Installation) =>
  join(horon.home, "restore", createHash("sha256").update(horon.project).digest("hex").slice(0, 16));

function readAll(folder: string, decode: (bytes: Buffer) => string): Record<string, string> {
  const files = filesBelow(folder);
  return Object.fromEntries(files.map((path) => [relative(folder, path), decode(readFileSync(path))]));
}

/** Makes points with every kind of change, which leave the project empty. */
async function record(horon: Installation, endpoint: Endpoint): Promise<Kept> {
  horon.write("lib/a.txt", "committed\n");
  const setUp = "git init -q --template= && git add . && git commit -qm Start && ln -s a.txt link && touch $'\\xff'";
  await horon.spawn("bash", ["-c", `cd lib && ${setUp}`]).finished;
  const files = filesOf(horon.project);
  const session = await horon.session();
  await playCalls(session, endpoint, [
    ["write", { path: "new/b.txt", content: "written" }],
    ["bash", { command: "rm -rf lib new" }],
  ]);
  await session.client.call("session.undo", { session: session.id });
  await session.client.call("session.redo", { session: session.id });
  const lines = (bytes: Buffer) => gunzipSync(bytes).toString().replaceAll(horon.project, "PROJECT");
  const points = readAll(join(shelf(horon), "sessions", session.id), lines);
  // The one name that is not UTF-8 is stored as numbers.
  const inBytes = [...Buffer.from(horon.project)].join();
  for (const name in points) points[name] = points[name]?.replaceAll(inBytes, "PROJECT_BYTES") ?? "";
  const objects = readAll(join(shelf(horon), "objects"), (bytes) => bytes.toString("base64"));
  session.client.close();
  await horon.cli(["stop"]);
  rmSync(shelf(horon), { recursive: true });
  return { points, objects, files };
}

async function bringsAllBack(horon: Installation, { points, objects, files }: Kept) {
  const { client, id: session } = await horon.session();
  for (const [name, lines] of Object.entries(points)) {
    const moved = lines.replaceAll("PROJECT_BYTES", [...Buffer.from(horon.project)].join());
    horon.write(join(shelf(horon), "sessions", session, name), gzipSync(moved.replaceAll("PROJECT", horon.project)));
  }
  for (const [name, bytes] of Object.entries(objects)) {
    horon.write(join(shelf(horon), "objects", name), Buffer.from(bytes, "base64"));
  }
  expect(await client.call("session.points", { session })).toMatchObject({ undo: 2, redo: null });
  await client.call("session.restore", { session, point: 1 });
  expect(filesOf(horon.project)).toEqual(files);
  expect(horon.git("-C", "lib", "show", "HEAD:a.txt")).toBe("committed\n");
}

test("the points that this version writes bring all back", async ({ horon, endpoint }) => {
  const kept = await record(horon, endpoint);
  await bringsAllBack(horon, kept);
  const name = process.env.HORON_RECORD_POINTS;
  if (!name) return;
  mkdirSync(FIXTURES, { recursive: true });
  writeFileSync(join(FIXTURES, `${name}.json`), `${JSON.stringify(kept, null, 2)}\n`, { flag: "wx" });
});

test.for(readdirSync(FIXTURES))("the kept points %s bring all back", (name, { horon }) =>
  bringsAllBack(horon, JSON.parse(readFileSync(join(FIXTURES, name), "utf8"))),
);
