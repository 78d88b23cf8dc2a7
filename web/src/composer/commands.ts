// What the daemon expands when a message begins with `/name`: prompt commands, skills and MCP prompts.

import type { Catalog, McpOffers } from "@horon/sdk";

export interface Command {
  kind: "command" | "skill" | "prompt";
  name: string;
  description: string;
  /** How its arguments are written. */
  hint?: string | null;
}

/** Of two with one name, only the first is listed, as the daemon takes that one. */
export function commandsOf(catalog: Catalog | undefined, offers: McpOffers | undefined): Command[] {
  const byName = new Map<string, Command>();
  const add = (kind: Command["kind"], name: string, about: { description: string; argument_hint?: string | null }) =>
    byName.has(name) || byName.set(name, { kind, name, description: about.description, hint: about.argument_hint });
  for (const command of catalog?.commands ?? []) add("command", command.name, command);
  for (const skill of catalog?.skills ?? []) if (!skill.model_only) add("skill", skill.name, skill);
  for (const prompt of offers?.prompts ?? []) add("prompt", prompt.command, prompt);
  return [...byName.values()];
}

/** Shorter queries are found in nearly every description. */
const SHORTEST_IN_DESCRIPTION = 3;

/** Those whose name begins with the query, then those that have it in the name, then in the description. */
export function ranked<Item extends { name: string; description: string }>(items: Item[], query: string): Item[] {
  const sought = query.toLowerCase();
  const rankOf = ({ name, description }: Item): number => {
    const at = name.toLowerCase().indexOf(sought);
    if (at >= 0) return Math.min(at, 1);
    return sought.length >= SHORTEST_IN_DESCRIPTION && description.toLowerCase().includes(sought) ? 2 : -1;
  };
  return items
    .map((item) => ({ item, rank: rankOf(item) }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank || a.item.name.localeCompare(b.item.name))
    .map(({ item }) => item);
}
