// What the page may do on a computer. It shows no control whose call would be refused.

import { useCall, useComputer } from "./connection.ts";

export interface Rights {
  /** Whether it may reach every project, change the set-up and grant full access. */
  administer: boolean;
  /** The folders that it is confined to without that right. */
  projects: string[];
}

/** A paired computer grants nothing until it has said otherwise. Any other is reached as its own user, and is not asked. */
export function useRights(): Rights {
  const paired = useComputer().kind === "paired";
  const { data } = useCall("device.rights", paired ? {} : null, { staleTime: Infinity, gcTime: Infinity });
  return data ?? { administer: !paired, projects: [] };
}
