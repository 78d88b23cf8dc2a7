import type { EgressEntry, EgressPage } from "@horon/sdk";
import { expect, test } from "vitest";
import { caughtUp, type List, withOlder } from "./reading.ts";

/** Pages as the daemon does, and notes how many entries it has given out. */
class Ledger {
  readonly entries: EgressEntry[] = [];
  listed = 0;

  add(amount: number, kind: "request" | "closed" | "open"): this {
    for (let index = 0; index < amount; index++) {
      const connection =
        kind === "request" ? null : { command: "", received: kind === "open" ? null : 1, failure: null };
      const blank = {
        time: 0,
        purpose: "",
        method: "",
        url: "",
        host: "",
        bytes: 0,
        files: [],
        masked: 0,
        secrets: [],
        router: false,
        sent_to: null,
        unsent: null,
      };
      this.entries.push({ ...blank, id: this.entries.length + 1, connection });
    }
    return this;
  }

  readonly list: List = async ({ before = this.entries.length + 1, limit }) => {
    expect(limit).toBeLessThanOrEqual(1000);
    const start = Math.max(before - limit, 1);
    const entries = structuredClone(this.entries.slice(start - 1, before - 1));
    this.listed += entries.length;
    return { entries, before: start > 1 ? start : null, hosts: [] };
  };

  async read(held?: EgressPage): Promise<EgressPage> {
    const end = await this.list({ limit: 1 });
    this.listed = 0;
    return caughtUp(this.list, held, end);
  }
}

test("an empty ledger is followed from its first entry", async () => {
  const ledger = new Ledger();
  const empty = await ledger.read();
  expect(empty).toEqual({ entries: [], before: null, hosts: [] });
  expect((await ledger.add(2, "request").read(empty)).entries).toEqual(ledger.entries);
});

test("requests are read a hundred at a time", async () => {
  const ledger = new Ledger().add(150, "request");
  const page = await ledger.read();
  expect([page.entries.length, page.before]).toEqual([100, 51]);
  expect(await withOlder(ledger.list, page)).toMatchObject({ entries: ledger.entries, before: null });
});

test("an install's connections do not crowd out the requests before it", async () => {
  const ledger = new Ledger().add(3, "request").add(1500, "closed").add(1, "request");
  expect(await ledger.read()).toMatchObject({ entries: ledger.entries, before: null });
});

test("a flood is read only in part, and says where it stopped", async () => {
  const ledger = new Ledger().add(1, "request");
  const page = await ledger.read(await ledger.read().finally(() => ledger.add(7000, "closed")));
  expect([page.entries.length, page.entries[0]?.id, page.before]).toEqual([5000, 2002, 2002]);
});

test("a burst between two readings leaves no hole, and an unchanged ledger costs nothing", async () => {
  const ledger = new Ledger().add(2, "request");
  const held = await ledger.read();
  const page = await ledger.add(2500, "closed").read(held);
  expect(page.entries).toEqual(ledger.entries);
  await ledger.read(page);
  expect(ledger.listed).toBe(0);
});

test("a connection that closes long after gets its counts, without all since being read again", async () => {
  const ledger = new Ledger().add(1, "open").add(900, "closed").add(1, "open");
  const held = await ledger.read();
  Object.assign(ledger.entries[0]?.connection ?? {}, { received: 70 });
  const page = await ledger.read(held);
  expect([page.entries[0]?.connection?.received, page.entries.length, ledger.listed]).toEqual([70, 902, 2]);
});
