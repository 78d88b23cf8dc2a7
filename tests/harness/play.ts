// One turn of given calls through `horon-agent run`, for tests that care only for what the tools did.

import type { Endpoint } from "./endpoint.ts";
import type { Installation } from "./installation.ts";
import { type Call, call, say } from "./replies.ts";

/** A string is a command. Gives what the model was told of each call. */
export async function play(
  { horon, endpoint }: { horon: Installation; endpoint: Endpoint },
  calls: (Call | string)[],
  flags: string[] = [],
): Promise<string[]> {
  endpoint.script(...calls.map((one) => (typeof one === "string" ? call("bash", { command: one }) : call(...one))));
  endpoint.script(say("Done"));
  const { code, stdout, stderr } = await horon.cli(["run", ...flags, "go"]);
  if (code !== 0 || stdout !== "Done\n") throw new Error(`The turn ended with ${code}: ${stdout}${stderr}`);
  return endpoint.turns.at(-1)?.results.slice(-calls.length) ?? [];
}
