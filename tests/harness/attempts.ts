// Scripts sessions that run at the same time, whose requests come in no fixed order.

import type { Endpoint } from "./endpoint.ts";
import { type Reply, refuse } from "./replies.ts";

/** Each model gets the replies of its own script. */
export function playByModel(endpoint: Endpoint, scripts: Record<string, Reply[]>): void {
  endpoint.fallback = ({ body }) => scripts[body.model]?.shift() ?? refuse(400, `${body.model} has no reply left.`);
}
