// Long sessions, many sessions, and search.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Endpoint, type Installation, say } from "../../tests/harness/parts.ts";
import { sessionMaker } from "./daemon.ts";
import { compare, du, median, print, timed } from "./measure.ts";

const RUNS = 21;

export async function history(horon: Installation, endpoint: Endpoint): Promise<void> {
  const make = await sessionMaker(horon, endpoint);
  horon.configure({ profile: "context_window = 100000000" });
  endpoint.fallback = say("Done");
  const measure = async (session: string, records: number) => {
    make(session, records);
    let client = await horon.client();
    const page = () => client.call("session.history", { session });
    const open = () => Promise.all([client.call("session.get", { session }), page()]);
    const restart = async () => {
      client.close();
      await horon.cli(["stop"]);
      client = await horon.client();
    };
    const [copied = 0] = await timed(1, open);
    const opening = await timed(RUNS, open, restart);
    const paging = await timed(RUNS, page);
    let grown = 0;
    const growing = await timed(RUNS, page, () =>
      client.call("session.update", { session, tags: { n: `${grown++}` } }),
    );
    client.close();
    return { copied, opening, paging, growing };
  };
  const usual = await measure("usual", 1_000);
  const large = await measure("large", 100_000);
  compare("Opening 100,000 events, against 1,000", "ms", large.opening, usual.opening);
  compare("A history page", "ms", large.paging, usual.paging);
  compare("A history page while the log grows", "ms", large.growing, usual.growing);
  print("The first opening, with no cache", `${large.copied.toFixed(0)} against ${usual.copied.toFixed(0)} ms`);
}

export async function many(horon: Installation, endpoint: Endpoint): Promise<void> {
  const stop = () => horon.cli(["stop"]);
  const startUp = () => timed(RUNS, () => horon.cli(["telemetry", "status"]), stop);
  const empty = await startUp();
  const make = await sessionMaker(horon, endpoint);
  const measure = async (from: number, to: number) => {
    await stop();
    for (let n = from; n < to; n++) make(`s${n}`, 0);
    const list = async () => {
      await stop();
      const client = await horon.client();
      const times = await timed(1, () => client.call("session.list", {}));
      client.close();
      return times;
    };
    const [copied = 0] = await list();
    const listing = [];
    for (let run = 0; run < RUNS; run++) listing.push(...(await list()));
    return { copied, listing };
  };
  const usual = await measure(0, 100);
  const large = await measure(100, 10_000);
  compare("Start-up with 10,000 sessions, against none", "ms", await startUp(), empty);
  compare("The first page after a start, against 100", "ms", large.listing, usual.listing);
  print("The first list, with no cache", `${large.copied.toFixed(0)} against ${usual.copied.toFixed(0)} ms`);
}

export async function search(horon: Installation, endpoint: Endpoint): Promise<void> {
  const make = await sessionMaker(horon, endpoint);
  const folder = join(horon.home, "sessions");
  let made = 0;
  for (const megabytes of [100, 1000]) {
    const size = () => du("-sm", folder);
    while (size() < megabytes) for (const end = made + 10; made < end; made++) make(`s${made}`, 5_000);
    const client = await horon.client();
    await client.call("session.list", {});
    await sleep(1000);
    const ours = await timed(5, () => client.call("session.search", { query: "no such words" }));
    const theirs = await timed(5, () => horon.spawn("rg", ["-ilF", "no such words", folder]).finished);
    compare(`Search in ${size()} MB, against rg`, "ms", ours, theirs);
    print("  speed", `${(size() / median(ours)).toFixed(1)} GB/s`);
    client.close();
  }
}
