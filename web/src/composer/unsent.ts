import { type ComponentType, createContext } from "react";

/** Lists, above the composer, the prompts that a connection's `prompt` has taken over and not yet delivered. */
export const UnsentListContext = createContext<ComponentType<{ session: string }> | null>(null);
