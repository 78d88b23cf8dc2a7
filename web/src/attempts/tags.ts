// Reads from a session's tags whether it is one of several attempts at a prompt.

import type { SessionInfo } from "@horon/sdk";

export interface Place {
  group: string;
  number: number;
  total: number;
  kept: boolean;
}

export function attemptOf({ tags }: SessionInfo): Place | undefined {
  const [, number, total] = /^(\d+)\/(\d+)$/.exec(tags.attempt ?? "") ?? [];
  if (!tags.attempts || !number) return undefined;
  return { group: tags.attempts, number: Number(number), total: Number(total), kept: "kept" in tags };
}

/** For the session in which a kept attempt goes on, that attempt's number. */
export function keptIn({ tags }: SessionInfo): string | undefined {
  return tags.attempts && /^(\d+)\/\d+$/.exec(tags.kept ?? "")?.[1];
}
