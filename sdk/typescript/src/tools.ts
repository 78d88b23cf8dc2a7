// Tools that are functions in this process. An offer is bound to its connection, so it is made again on each new one.

import type { HoronError } from "./error.ts";
import type { OfferTools, ToolRequest, ToolSpec } from "./generated.ts";
import type { Link } from "./link.ts";

export interface Tool extends ToolSpec {
  /**
   * Gets the arguments as the model wrote them. The model is told what it returns (a string, or else as JSON) or what
   * it throws.
   */
  run(args: Record<string, unknown>): unknown;
}

export function offer(session: string, tools: readonly Tool[]): OfferTools {
  return { session, tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })) };
}

export class Offers {
  readonly bySession = new Map<string, readonly Tool[]>();

  attach(link: Link): void {
    // A refusal means that the session has gone, or that this connection is about to.
    for (const [session, tools] of this.bySession) link.request("tools.offer", offer(session, tools));
  }

  async serve(link: Link, { session, call, name, arguments: args }: ToolRequest): Promise<void> {
    const fail = (output: string) => link.request("tools.answer", { session, call, output, error: true });
    try {
      const tool = this.bySession.get(session)?.find((tool) => tool.name === name);
      if (!tool) throw new Error(`The program no longer offers ${name}.`);
      const result = await tool.run(args as Record<string, unknown>);
      const output = typeof result === "string" ? result : (JSON.stringify(result) ?? "null");
      // Any other refusal means that the call has ended.
      const reject = (error: HoronError) => error.code === "too_large" && fail(error.message);
      link.request("tools.answer", { session, call, output }, { resolve() {}, reject });
    } catch (error) {
      fail(error instanceof Error ? error.message : String(error));
    }
  }
}
