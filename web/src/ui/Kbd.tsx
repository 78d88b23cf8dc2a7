import type { ReactNode } from "react";
import { describeKeys } from "./keys.ts";

/** Shows a shortcut such as "mod+k", without becoming part of its control's name. */
export function Kbd({ keys }: { keys: string }): ReactNode {
  return <kbd aria-hidden>{describeKeys(keys)}</kbd>;
}
