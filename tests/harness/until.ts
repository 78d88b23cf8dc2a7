import { setTimeout as sleep } from "node:timers/promises";

const LIMIT_MS = 45_000;

/** Asks until the answer is truthy. For what announces no event, such as a page's content. */
export async function until<Value>(
  what: string,
  ask: () => Value | Promise<Value>,
): Promise<Exclude<NonNullable<Value>, false>> {
  for (const deadline = Date.now() + LIMIT_MS; Date.now() < deadline; await sleep(40)) {
    const answer = await ask();
    if (answer) return answer as Exclude<NonNullable<Value>, false>;
  }
  throw new Error(`Waited in vain for ${what}.`);
}
