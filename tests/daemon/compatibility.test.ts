// A conversation recorded with the first daemon of protocol 1, which every later one must still answer. The recording
// never changes. A later daemon may say more: further fields, further notifications.
//
// A line is a call with its `result` or `error`, or a notification to `hear`. In a string, `$name` stands for a value of
// this run: the test's own, or whatever the daemon first gives in that place. `<string>` and `<number>` stand for any.

import { readFileSync } from "node:fs";
import { findLocations } from "@horon/sdk/node";
import { expect, Line, test } from "../harness/index.ts";
import { stage } from "./compatibility-stage.ts";

const recording = readFileSync(new URL("../fixtures/api/v1.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n");

type Values = Record<string, unknown>;

function filled(recorded: unknown, values: Values): unknown {
  return JSON.parse(JSON.stringify(recorded), (_, value) => {
    if (typeof value !== "string") return value;
    return values[value] ?? value.replace(/\$\w+/g, (name) => `${values[name] ?? name}`);
  });
}

/** What the daemon said, with a placeholder wherever it fits one. Names are bound on the way. */
function masked(said: unknown, recorded: unknown, values: Values): unknown {
  if (recorded === `<${typeof said}>`) return recorded;
  if (typeof recorded === "string" && /^\$\w+$/.test(recorded) && said != null) {
    values[recorded] = said;
    return recorded;
  }
  if (typeof said !== "object" || typeof recorded !== "object" || !said || !recorded) return said;
  const inner = (value: unknown, key: string | number) => masked(value, (recorded as Values)[key], values);
  if (Array.isArray(said)) return said.map(inner);
  return Object.fromEntries(Object.entries(said).map(([key, value]) => [key, inner(value, key)]));
}

test("a client of protocol 1 is still answered", async ({ horon, endpoint }) => {
  const values: Values = await stage(horon, endpoint);
  const line = await Line.open(findLocations(horon.env).apiSocket);
  const unread: { id?: string; method?: string; params?: { type?: string } }[] = [];
  async function take(wanted: (message: (typeof unread)[number]) => boolean) {
    while (!unread.some(wanted)) unread.push(JSON.parse(await line.read()));
    return unread.splice(unread.findIndex(wanted), 1)[0];
  }

  for (const [index, text] of recording.entries()) {
    const { call, params, hear, ...answer } = filled(JSON.parse(text), values) as Values & { params: Values };
    if (call) line.send(`${call}`, params);
    const said = await take(
      call ? ({ id }) => id === call : (heard) => heard.method === hear && heard.params?.type === params.type,
    );
    const recorded = call ? answer : { params };
    expect(masked(said, recorded, values), `line ${index + 1}: ${call ?? params.type}`).toMatchObject(recorded);
  }
  line.socket.destroy();
});
