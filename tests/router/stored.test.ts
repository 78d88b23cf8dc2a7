// Records that earlier versions wrote must still give the same bill, budgets and conversations.
// With HORON_RECORD_USAGE=NAME, those that this version writes are kept among them.

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Endpoint, expect, REPOSITORY, refuse } from "../harness/index.ts";
import type { Router } from "../harness/router.ts";
import { answer, ask, attempts, ROUTE, test, user } from "./stage.ts";

const FIXTURES = join(REPOSITORY, "tests/fixtures/router");
const DUMP = `print(*db.iterdump(), "PRAGMA user_version = %d;" % db.execute("PRAGMA user_version").fetchone(), sep="\\n")`;

function onRecords(router: Router, python: string, input = ""): string {
  const program = `import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); ${python}`;
  return execFileSync("python3", ["-c", program, join(router.folder, "records.db")], { input, encoding: "utf8" });
}

/** A reply from `spare` costs three of the four dollars that the client has. */
function serve(router: Router, main: Endpoint, spare: Endpoint): Promise<string> {
  const prices = (model: string) => `prices = { ${model} = { input = 0, output = 100000 } }`;
  const accounts = [router.account("main", main, "chat", prices("m"))];
  accounts.push(router.account("spare", spare, "chat", prices("other")));
  router.configure([...accounts, ROUTE], { editor: "daily_budget_usd = 4" });
  spare.fallback = answer();
  return router.serve();
}

/** The records of one conversation that moved, as SQL with `NOW` for each time. */
async function record(router: Router, main: Endpoint, spare: Endpoint): Promise<string> {
  await serve(router, main, spare);
  main.script(refuse(500, "It broke."));
  await ask(router, { model: "coder", max_tokens: 30 });
  await router.stop();
  const sql = onRecords(router, DUMP).replace(/(?<=,)\d{13}(?=[,)])/g, "NOW");
  rmSync(router.folder, { recursive: true });
  return sql;
}

async function stillCount(router: Router, main: Endpoint, spare: Endpoint, sql: string) {
  mkdirSync(router.folder);
  onRecords(router, "db.executescript(sys.stdin.read())", sql.replaceAll("NOW", String(Date.now())));
  await serve(router, main, spare);
  expect(await attempts(router)).toMatchObject([
    { client: "editor", account: "main", model: "m", status: 500 },
    { client: "editor", account: "spare", model: "other", input_tokens: 120, output_tokens: 30, cost_usd: 3 },
  ]);
  const messages = [user("Which tree?"), { role: "assistant", content: "An alder." }, user("Sure?")];
  expect((await ask(router, { model: "coder", messages, max_tokens: 30 })).status).toBe(402);
  expect((await ask(router, { model: "coder", messages, max_tokens: 5 })).tried).toEqual(["spare"]);
}

test("the records that this version writes still count", async ({ router, endpoint, spare }) => {
  const sql = await record(router, endpoint, spare);
  await stillCount(router, endpoint, spare, sql);
  const name = process.env.HORON_RECORD_USAGE;
  if (name) writeFileSync(join(FIXTURES, `${name}.sql`), sql, { flag: "wx" });
});

test.for(readdirSync(FIXTURES))("the kept records %s still count", (name, { router, endpoint, spare }) =>
  stillCount(router, endpoint, spare, readFileSync(join(FIXTURES, name), "utf8")),
);
