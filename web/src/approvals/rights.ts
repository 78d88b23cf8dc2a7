import type { Approval } from "@horon/sdk";

/** The daemon takes a grant of full access only from a caller that may administer it. */
export function mayAllow({ subject }: Approval, administer: boolean): boolean {
  return administer || subject.type !== "command" || subject.access !== "full";
}
