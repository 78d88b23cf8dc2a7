// What a test across processes needs: `test`, whose `endpoint` and `horon` are new for each test, and the replies.

import { test as base } from "vitest";
import { Endpoint } from "./endpoint.ts";
import { Installation } from "./installation.ts";

export { describe, expect } from "vitest";
export * from "./parts.ts";

export const test = base.extend<{ endpoint: Endpoint; horon: Installation }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads what a fixture needs from this pattern.
  endpoint: async ({}, use) => {
    const endpoint = await Endpoint.start();
    await use(endpoint);
    await endpoint.close();
  },
  horon: async ({ endpoint, task }, use) => {
    const horon = new Installation(endpoint);
    await use(horon);
    if (task.result?.state === "fail") console.error(`The end of the daemon's log:\n${horon.logs().slice(-4_000)}`);
    await horon.dispose();
  },
});
