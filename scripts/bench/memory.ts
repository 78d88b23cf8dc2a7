// How much of the daemon's memory comes back after heavy work.

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { crc32, deflateSync } from "node:zlib";
import {
  type Call,
  type Conversation,
  call,
  type Endpoint,
  type Installation,
  say,
} from "../../tests/harness/parts.ts";
import { print, printRow, QUICK } from "./measure.ts";

/** The daemon gives memory back within ten seconds of its last use. */
const SETTLE_MS = 12_000;
const IMAGES = QUICK ? 1 : 8;
const LARGE_FILES = QUICK ? 1 : 4;
const SESSIONS = QUICK ? 20 : 1000;

interface Setup {
  horon: Installation;
  endpoint: Endpoint;
}

/** The proportional set size, and the part of it that no file backs, in MB. */
interface Memory {
  total: number;
  anonymous: number;
}

function readMemory(pid: number): Memory {
  const rollup = readFileSync(`/proc/${pid}/smaps_rollup`, "utf8");
  const field = (name: string): number => Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(rollup)?.[1]) * 0.001024;
  return { total: field("Pss"), anonymous: field("Pss_Anon") };
}

/** Plays one turn in which every call must succeed. */
async function turn(endpoint: Endpoint, session: Conversation, calls: Call[], images: Buffer[] = []): Promise<void> {
  endpoint.script(...calls.map((one) => call(...one)), say("Done"));
  await session.prompt("go", { images: images.map((image) => ({ data: image.toString("base64") })) });
  const { status, error } = await session.events.next("turn_ended");
  if (status !== "completed") throw new Error(`The turn ended as ${status}: ${error?.message}`);
  const failed = session.events.all("tool_finished").find((result) => result.status !== "ok");
  if (failed) throw new Error(`A call failed: ${failed.output}`);
  endpoint.turns.length = 0;
}

/** Reads a file, edits it and runs a command, in a session of its own. */
async function ordinaryTurn({ horon, endpoint }: Setup, number: number): Promise<Conversation> {
  const path = "notes.txt";
  horon.write(path, "a line of a file, forty bytes in length\n".repeat(50).concat("The last line.\n"));
  const session = await horon.session({ mode: "workspace" });
  await turn(endpoint, session, [
    ["read", { path }],
    ["edit", { path, old_string: "The last line.", new_string: `Line ${number}.` }],
    ["bash", { command: "echo hello" }],
  ]);
  return session;
}

/** A PNG of 12 million pixels and 12 MB. Its noise does not compress. */
function photo(): Buffer {
  const [width, height] = [4000, 3000];
  const number = (value: number): Buffer => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (kind: string, data: Buffer): Buffer => {
    const body = Buffer.concat([Buffer.from(kind), data]);
    return Buffer.concat([number(data.length), body, number(crc32(body))]);
  };
  const rows = Array.from({ length: height }, () => [Buffer.of(0), randomBytes(width)]);
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([number(width), number(height), Buffer.of(8, 0, 0, 0, 0)])),
    chunk("IDAT", deflateSync(Buffer.concat(rows.flat()), { level: 0 })),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

/** Does some work, and gives a check to run once the memory has been read. */
type Work = (setup: Setup) => Promise<() => Promise<void>>;

const largeImages: Work = async ({ horon, endpoint }) => {
  const session = await horon.session({ mode: "workspace" });
  for (let done = 0; done < IMAGES; done++) {
    const path = horon.write(`photos/${done}.png`, photo());
    await turn(endpoint, session, [["read", { path }]], [photo()]);
  }
  return async () => {
    endpoint.script(say("Done"));
    await session.prompt("again");
    await session.events.next("turn_ended");
    const sent = `${endpoint.turns.at(-1)?.raw}`.match(/data:image\//g)?.length;
    if (sent !== 2 * IMAGES) throw new Error(`The next request had ${sent} of the ${2 * IMAGES} images.`);
  };
};

const largeEdits: Work = async ({ horon, endpoint }) => {
  const session = await horon.session({ mode: "workspace" });
  const text = Array.from({ length: 250_000 }, (_, n) => `export const value_${n} = ${n * 7919};\n`).join("");
  const files = Array.from({ length: LARGE_FILES }, (_, n) => ({ path: `large${n}.ts`, content: `// ${n}\n${text}` }));
  for (const { path, content } of files) {
    horon.write(path, content);
    await turn(endpoint, session, [
      ["read", { path, limit: 20 }],
      ["edit", { path, old_string: "value_7 =", new_string: "seventh =" }],
      ["edit", { path, old_string: "export const", new_string: "export let", replace_all: true }],
    ]);
  }
  return async () => {
    for (const { path, content } of files.toReversed()) {
      for (let edits = 0; edits < 2; edits++) await session.client.call("session.undo", { session: session.id });
      if (horon.read(path) !== content) throw new Error(`Undo did not bring ${path} back.`);
    }
  };
};

const manySessions: Work = async (setup) => {
  for (let done = 1; done <= SESSIONS; done++) (await ordinaryTurn(setup, done)).client.close();
  const client = await setup.horon.client();
  await client.call("session.list", {});
  return async () => {
    const { sessions } = await client.call("session.list", { limit: 1 });
    await client.call("session.undo", { session: sessions[0]?.id ?? "" });
    if (!setup.horon.read("notes.txt").endsWith("The last line.\n")) throw new Error("Undo did not work.");
  };
};

function measure(work: Work): (horon: Installation, endpoint: Endpoint) => Promise<void> {
  return async (horon, endpoint) => {
    horon.commitProject();
    await ordinaryTurn({ horon, endpoint }, 0);
    const pid = (await horon.daemonPid()) ?? 0;
    const row = (label: string, { total, anonymous }: Memory): void =>
      printRow(label, [total.toFixed(1), anonymous.toFixed(2)]);
    await sleep(SETTLE_MS);
    const baseline = readMemory(pid);
    printRow("MB", ["in all", "anonymous"]);
    row("After one ordinary turn", baseline);
    const check = await work({ horon, endpoint });
    row("As the work ends", readMemory(pid));
    await sleep(SETTLE_MS);
    const after = readMemory(pid);
    row(`${SETTLE_MS / 1000} seconds later`, after);
    print("To the baseline", `${(after.total / baseline.total).toFixed(2)}×`);
    await check();
  };
}

export const afterImages = measure(largeImages);
export const afterEdits = measure(largeEdits);
export const afterSessions = measure(manySessions);
