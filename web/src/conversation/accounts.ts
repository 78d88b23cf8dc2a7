// Which rows name the router's account that answered: the reply that ends a turn, and any row at which it changes.

import type { AnsweredBy } from "@horon/sdk";
import { revealHidden } from "../text/hidden.ts";
import type { Row } from "./rows.ts";

export function nameAccount({ account, model }: AnsweredBy): string {
  return revealHidden(model ? `${account} · ${model}` : account);
}

/** By a row's key, the account that answered before it, if that is another than its own. */
export function switchesIn(rows: Row[]): Map<string, string> {
  const switches = new Map<string, string>();
  let last: string | undefined;
  for (const { key, answeredBy } of rows) {
    if (!answeredBy) continue;
    if (last !== undefined && last !== answeredBy.account) switches.set(key, last);
    last = answeredBy.account;
  }
  return switches;
}
