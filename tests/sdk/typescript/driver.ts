// Does with the TypeScript SDK what `driver.ts` in the folder above asks.

import { existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { type Approver, connect, HoronError, type LocalClient, run, type Session, type Tool } from "@horon/sdk/node";

const tell = (message: unknown) => console.log(JSON.stringify(message));
const none = { type: "object", properties: {} };
const two = { type: "object", properties: { a: { type: "integer" }, b: { type: "integer" } }, required: ["a", "b"] };
const tools: Tool[] = [
  { name: "add", description: "Adds.", parameters: two, run: ({ a, b }) => ({ sum: Number(a) + Number(b) }) },
  { name: "fail", description: "Fails.", parameters: none, run: () => Promise.reject(new Error("out of order")) },
  { name: "hold", description: "Waits.", parameters: none, run: () => hold().then(() => "released") },
];

async function hold() {
  tell({ note: "holding" });
  while (!existsSync("release")) await sleep(20);
}

const approvers: Record<string, Approver> = {
  allow: () => "allow",
  deny: ({ tool }) => ({ deny: `Do without ${tool}.` }),
  hold: () => hold().then(() => "allow"),
  raise: () => Promise.reject(new Error("no answer")),
};

let client: LocalClient;
let session: Session;

// biome-ignore lint/suspicious/noExplicitAny: the test's own JSON
const steps: Record<string, (step: any) => Promise<unknown>> = {
  one_line: ({ text }) => run(text),
  async connect({ isolated, host }) {
    client = await connect({ isolated, host });
    return (await client.call("daemon.info", {})).home;
  },
  async create({ mode, base_url, model, folders }) {
    session = await client.createSession({ mode, base_url, model, folders, tools });
    return session.id;
  },
  async variant() {
    const { prompt } = await client.call("agent.catalog", { cwd: process.cwd() });
    session = await client.createSession({ agent: { prompt: `${prompt}\nBe a pirate.`, tools: ["read"] }, tools });
    return session.id;
  },
  async open({ id }) {
    session = await client.openSession(id);
    return session.id;
  },
  run: ({ text, image }) => session.run(text, { images: image ? [readFileSync(image)] : [] }),
  timed: ({ text, seconds }) => session.run(text, { timeout: Number(seconds) }),
  planned({ text, schema }) {
    const approve: Approver = ({ subject }) => {
      if (subject.type === "form") return { values: { name: "Ada", age: 36 } };
      return subject.type === "questions" ? { answers: [["Redis"], ["a", "b"]] } : { plan: "Mine.", mode: "ask" };
    };
    return session.run(text, { approve, questions: true, output_schema: schema });
  },
  limited: ({ text, usd }) => session.run(text, { max_cost: Number(usd) }),
  async prompt({ text, approve, cancel_on }) {
    const turn = await session.prompt(text, { approve: approvers[approve] });
    tell({ note: "accepted" });
    if (cancel_on === "accepted") await turn.cancel();
    for await (const event of turn) {
      tell({ event });
      if (event.type === cancel_on) await turn.cancel();
    }
    return turn.finish();
  },
  async follow() {
    for await (const event of await session.events(0)) {
      tell({ event });
      if (event.type === "turn_ended") break;
    }
  },
  async allow_twice() {
    const questions = await session.questions();
    tell({ note: "holding" });
    for await (const question of questions) {
      return [question, await session.answer(question.id, "allow"), await session.answer(question.id, "allow")];
    }
    return undefined;
  },
  set_folders: ({ folders }) => session.setFolders(folders),
  jobs: () => session.jobs(),
  stop_job: ({ job }) => session.stopJob(job),
  open_port: ({ port }) => session.openPort(port),
  history: () => session.history(),
  undo: () => session.undo(),
  redo: () => session.redo(),
  restore: async () => session.restore((await session.points()).points[0]?.id ?? 0, { force: true }),
  close: () => client.close(),
};

for await (const line of createInterface({ input: process.stdin })) {
  const step = JSON.parse(line);
  try {
    tell({ result: (await steps[step.do]?.(step)) ?? null });
  } catch (error) {
    tell({ error: { code: error instanceof HoronError ? error.code : "own", message: (error as Error).message } });
  }
}
