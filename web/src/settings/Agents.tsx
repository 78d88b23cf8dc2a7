// What a session in the open folder is given: instructions, commands, skills and agent types. With it stand what was
// found and left out, and the workers' model.

import type { Catalog, LeftOut } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { useCall, useHome } from "../state/connection.ts";
import { useOpenFolder } from "../state/sessions.ts";
import { withTilde } from "../text/paths.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Failure } from "../ui/states.tsx";
import { LeftOutListing, Listing, useShortPath } from "./Listing.tsx";
import { Badge, Group, Section } from "./layout.tsx";
import { RoleModel } from "./RoleModel.tsx";

/** Fewer than these are found sooner by looking. */
const FILTERED_FROM = 12;

export function Agents(): ReactNode {
  const home = useHome();
  const cwd = useOpenFolder() ?? home;
  const { data, error, reload } = useCall("agent.catalog", cwd ? { cwd } : null);
  // Most warnings repeat what is listed as left out.
  const warnings = data?.warnings.filter((text) => !data.left_out?.some((item) => isAbout(text, item))) ?? [];
  return (
    <Section
      title="Agents and skills"
      about={`What a session in ${withTilde(cwd, home)} is given. A new file counts from the next turn.`}
    >
      {warnings.length > 0 && <Failure title="Some cannot be used" error={warnings.join("\n")} onRetry={reload} />}
      <Group title="Workers">
        <RoleModel job="worker" title="Worker model" otherwise="The session's" />
      </Group>
      {data ? <Loaded catalog={data} /> : <Awaited what="The set-up" error={error} reload={reload} />}
    </Section>
  );
}

function Loaded({ catalog }: { catalog: Catalog }): ReactNode {
  const { agents, skills, commands = [], instructions = [], left_out: found = [], warnings } = catalog;
  // What is broken comes before what is only noted.
  const isFault = (item: LeftOut) => warnings.some((text) => isAbout(text, item));
  const leftOut = [...found.filter(isFault), ...found.filter((item) => !isFault(item))];
  const shorten = useShortPath();
  const [filter, setFilter] = useState("");
  const sought = filter.trim().toLowerCase();
  const matching = <Item extends object | string>(items: Item[]): Item[] =>
    items.filter((item) =>
      (typeof item === "string" ? [item] : Object.values(item)).some(
        (value) => typeof value === "string" && value.toLowerCase().includes(sought),
      ),
    );
  const all = [...agents, ...skills, ...commands, ...instructions, ...leftOut];
  const unlessFiltered = (words: string) => (sought ? undefined : words);
  return (
    <>
      {all.length >= FILTERED_FROM && (
        <input
          className="input"
          aria-label="Filter the set-up"
          placeholder="Filter by name, description or file"
          spellCheck={false}
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
        />
      )}
      {sought && matching(all).length === 0 && <p className="faint">Nothing matches.</p>}
      <LeftOutListing items={matching(leftOut)} />
      <Listing
        title="Instructions"
        about="AGENTS.md or CLAUDE.md, with the files that they import, and .claude/rules."
        empty={unlessFiltered("No instructions yet")}
        items={matching(instructions).map((path) => ({ name: shorten(path), path, pathUnsaid: true }))}
      />
      <Listing
        title="Commands"
        about="Each commands/NAME.md in Horon's home, .horon or .claude is a message that /NAME stands for."
        empty={unlessFiltered("No command yet")}
        items={matching(commands).map(({ name, description, argument_hint: hint, path }) => ({
          name: `/${name}`,
          beside: hint && <code className="faint">{hint}</code>,
          about: description,
          path,
        }))}
      />
      <Listing
        title="Skills"
        about="Folders with a SKILL.md, in skills/ in Horon's home, in .agents/skills or in .claude/skills."
        empty={unlessFiltered("No skill yet")}
        items={matching(skills).map(({ name, description, path, user_only, model_only }) => ({
          name,
          beside: (user_only || model_only) && <Badge>{user_only ? "Only by /name" : "Only by the model"}</Badge>,
          about: description,
          path,
        }))}
      />
      <Listing
        title="Agent types"
        about="Each agents/NAME.md in Horon's home, .horon or .claude is a type that a worker can have."
        items={matching(agents).map(({ name, description, model, tools, path }) => ({
          name,
          beside: model && <Badge>{model}</Badge>,
          about: [description, tools && `Tools: ${tools.join(", ")}.`].join(" ").trim(),
          path,
        }))}
      />
    </>
  );
}

function isAbout(warning: string, { path }: LeftOut): boolean {
  return warning.startsWith(`${path} `);
}
