// What `@` and `/` offer.

import type { McpResource } from "@horon/sdk";
import { Blocks, BookOpen, File, type LucideIcon, SquareSlash } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { availableActions, commandNamed } from "../state/actions.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { baseName } from "../text/paths.ts";
import { type Command, commandsOf, ranked } from "./commands.ts";
import { type Completion, mention } from "./editing.ts";
import { noteOffers } from "./resources.ts";

export interface Suggestion {
  label: string;
  /** How its arguments are written. */
  hint?: string | null;
  detail: string;
  icon?: LucideIcon;
  /** Words to write, or a command to run. */
  value: string | (() => void);
  /** What Tab writes for a command that takes text after its name. */
  words?: string;
  /** Whether those words have parts in braces to fill in. */
  template?: boolean;
}

export interface Offer {
  suggestions: Suggestion[];
  /** Why there are none, or not all. */
  note?: string;
}

const ICONS = { command: SquareSlash, skill: BookOpen, prompt: Blocks };
/** Drawing more than this with each letter would slow the typing. */
const MOST_SHOWN = 100;

/** `hint` is that of the command which the text names, until its arguments are begun. */
export function useOffer(text: string, completion: Completion | null, cwd: string | null): Offer & { hint?: string } {
  const { keyOf } = useConnection();
  const commanding = text.startsWith("/") && cwd !== null;
  const mentioning = completion?.kind === "file" && cwd !== null;
  const catalog = useCall("agent.catalog", commanding ? { cwd } : null);
  const offers = useCall("mcp.offers", commanding || mentioning ? { cwd } : null).data;
  const files = useCall("files.find", mentioning ? { cwd, query: completion.query, limit: 8 } : null);
  const commands = useMemo(() => commandsOf(catalog.data, offers), [catalog.data, offers]);
  useEffect(() => {
    if (offers && cwd !== null) noteOffers(keyOf(cwd), offers);
  }, [offers, cwd, keyOf]);
  // The last answer stays while the next is on its way, so the list does not blink with each letter.
  const latest = useRef(files.data);
  latest.current = mentioning && !files.error ? (files.data ?? latest.current) : undefined;

  if (completion === null) {
    const named = /^\/(\S+) $/.exec(text)?.[1];
    const own = commands.find(({ name }) => name === named);
    const hint = own ? own.hint : named && commandNamed(named)?.argument;
    return { suggestions: [], hint: hint ?? undefined };
  }
  if (completion.kind === "command") {
    // A command in a package has a slash in its name. Any other text with one is a path, which Enter must not replace.
    const typed = completion.query.toLowerCase();
    const meant = typed.includes("/") ? commands.filter(({ name }) => name.toLowerCase().startsWith(typed)) : commands;
    const failure = catalog.error && `Your own commands could not be listed. ${catalog.error.message}`;
    return capped(offerCommands(meant, completion.query), failure);
  }
  const resources = offerResources(offers?.resources ?? [], completion.query);
  const paths = (latest.current?.paths ?? []).map(offerFile);
  // Files match loosely, so they give way once a server has been named.
  const namesServer = offers?.resources.some(({ server }) => completion.query.startsWith(`${server}:`));
  const suggestions = namesServer ? resources : [...paths, ...resources];
  const nothing = !namesServer && suggestions.length === 0 && files.data ? "No file matches." : undefined;
  return capped(suggestions, files.error?.message ?? nothing);
}

function offerCommands(commands: Command[], query: string): Suggestion[] {
  // One of these runs as soon as it is chosen, so only the start of its name finds it.
  const actions = availableActions().flatMap(({ command: name, title, icon, argument, run }) => {
    if (!name?.startsWith(query.toLowerCase())) return [];
    const words = argument && `/${name}`;
    return { name, description: title, icon, hint: argument, words, value: () => run() };
  });
  const expanded = commands.map((command) => ({ ...command, icon: ICONS[command.kind], value: `/${command.name}` }));
  // Of two with one name the person's own comes first, so that a new command of the window never takes its Enter.
  return ranked([...expanded, ...actions], query).map(({ name, description, ...rest }) => ({
    ...rest,
    label: `/${name}`,
    detail: description,
  }));
}

function offerResources(resources: McpResource[], query: string): Suggestion[] {
  const items = resources.map((resource) => ({
    resource,
    name: `${resource.server}:${resource.uri}`,
    description: `${resource.name} ${resource.server}:${resource.name} ${resource.description}`,
  }));
  return ranked(items, query).map(({ name: address, resource: { name, template } }) => ({
    label: name,
    detail: address,
    icon: Blocks,
    value: mention(address),
    template,
  }));
}

function offerFile(path: string): Suggestion {
  const label = baseName(path);
  return { label, detail: path.slice(0, path.lastIndexOf(label)), icon: File, value: mention(path) };
}

function capped(all: Suggestion[], note: string | undefined): Offer {
  const more = all.length > MOST_SHOWN ? `${all.length - MOST_SHOWN} more. Type to narrow the list.` : undefined;
  return { suggestions: all.slice(0, MOST_SHOWN), note: note ?? more };
}
