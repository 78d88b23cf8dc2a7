// Copies of sessions, in a folder and on a real S3 server.

import { cpSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, type Installation, play, REPOSITORY, test } from "../harness/index.ts";

const KEYS = { AWS_ACCESS_KEY_ID: "test-id", AWS_SECRET_ACCESS_KEY: "test-key-0123456789" };

async function serveBucket(horon: Installation, folder: string): Promise<string> {
  const own = join(REPOSITORY, "target/tools/rclone/bin/rclone");
  const login = Object.values(KEYS).join(",");
  const args = ["serve", "s3", "--addr", "127.0.0.1:0", "--auth-key", login, folder];
  const [url] = await horon
    .spawn(existsSync(own) ? own : "rclone", args)
    .printed(/http:\/\/127\.0\.0\.1:\d+(?=\/)/, "stderr");
  return url;
}

test.for(["folder", "bucket"])(
  "a %s gets only what is new, and its copy opens whole",
  async (kind, { horon, endpoint }) => {
    const cloud = (...args: string[]) => horon.cli(["cloud", "sessions", ...args], { env: KEYS });
    const sync = async () => JSON.parse((await cloud("sync", "--json")).stdout).copied;
    const copy = join(horon.root, "store/bucket/mine");
    mkdirSync(copy, { recursive: true });
    await play({ horon, endpoint }, ["seq 20000"]);
    await play({ horon, endpoint }, ["echo other"]);
    expect(await cloud("sync")).toMatchObject({ code: 1, stderr: expect.stringContaining("configure") });

    const bucket = async () => [
      "--bucket",
      "bucket",
      "--prefix",
      "mine",
      "--endpoint",
      await serveBucket(horon, join(copy, "../..")),
    ];
    expect((await cloud("configure", ...(kind === "folder" ? ["--folder", copy] : await bucket()))).code).toBe(0);
    expect(existsSync(join(copy, "sessions"))).toBe(false);
    // Titles are written in the background, which a stop ends.
    await horon.cli(["stop"]);
    expect([(await sync()).sessions, (await sync()).files]).toEqual([2, 0]);
    await play({ horon, endpoint }, ["echo more"], ["--continue"]);
    await horon.cli(["stop"]);
    expect((await sync()).sessions).toBe(1);
    const uploads = JSON.parse((await horon.cli(["egress", "list", "--json"])).stdout);
    expect(uploads.some(({ purpose }: { purpose: string }) => purpose === "sync")).toBe(kind === "bucket");

    const everything = async () => {
      const sessions: { id: string }[] = JSON.parse((await horon.cli(["sessions", "list", "--json"])).stdout);
      const reads = sessions.flatMap(({ id }) => [
        ["sessions", "export", id, "--json"],
        ["egress", "show", id, "2", "--raw"],
      ]);
      return Promise.all(reads.map((args) => horon.cli(args)));
    };
    const before = await everything();
    expect(before.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
    await horon.cli(["stop"]);
    rmSync(horon.home, { recursive: true });
    cpSync(copy, horon.home, { recursive: true });
    expect(await everything()).toEqual(before);
  },
);

test("a wrong key is named", async ({ horon, endpoint }) => {
  mkdirSync(join(horon.root, "store/bucket"), { recursive: true });
  await play({ horon, endpoint }, ["true"]);
  const url = await serveBucket(horon, join(horon.root, "store"));
  await horon.cli(["cloud", "sessions", "configure", "--bucket", "bucket", "--endpoint", url]);
  const synced = await horon.cli(["cloud", "sessions", "sync"], { env: { ...KEYS, AWS_SECRET_ACCESS_KEY: "wrong" } });
  expect(synced).toMatchObject({ code: 1, stderr: expect.stringContaining("AWS_SECRET_ACCESS_KEY") });
});
