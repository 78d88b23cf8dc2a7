// Chooses a folder to work in: a recent project, a typed or pasted path, or one that is found by browsing. This
// computer is browsed with the system's dialog, and another one through its daemon.

import { ChevronRight, CornerLeftUp, Folder, FolderInput, FolderOpen } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ComputerSelect } from "../computers/ComputerSelect.tsx";
import { useNative } from "../native/context.ts";
import { useCall, useComputer, useConnectionState, useHome } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { listed, useSessions } from "../state/sessions.ts";
import { showOverlay } from "../state/view.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName, isAbsolute, parseTypedPath, withTilde } from "../text/paths.ts";
import { Failure } from "../ui/states.tsx";
import { browsedBy, narrowed, toBrowse } from "./browsing.ts";
import { Choice, Choices, matching, Picker } from "./Picker.tsx";

interface FolderChooserProps {
  /** What is done with the folder. */
  verb?: string;
  /** Whether it offers to turn to another computer. */
  anyComputer?: boolean;
  /** If it fails, the chooser says why. */
  onChoose: (path: string) => unknown;
}

const MOST_SHOWN = 100;

export function FolderChooser({ verb = "Open", anyComputer, onChoose }: FolderChooserProps): ReactNode {
  const { kind, name, connection } = useComputer();
  const { pickFolder } = useNative();
  const { administer, projects: shared } = useRights();
  const away = useConnectionState().status !== "connected";
  const home = useHome();
  const [query, setQuery] = useState("");
  const [error, setError] = useState<unknown>();
  const typed = parseTypedPath(query, home);
  const used = listed(useSessions((state) => state.byId)).map(({ project }) => project);
  const projects = [...new Set([...used, ...(administer ? [] : shared)])];

  const browsed = kind === "local" || (!administer && !isAbsolute(typed)) ? null : browsedBy(query, home);
  const listing = useCall("folders.list", browsed && { path: browsed.folder });
  const inside = narrowed(listing.data?.folders ?? [], browsed?.start ?? "");
  const isInside = Boolean(browsed?.folder) && browsed?.start === "";
  const recent = isInside ? [] : matching(projects, typed, (path) => path).filter((path) => path !== typed);
  // Half a name is more likely to be the start of a listed folder than a folder of its own.
  const opens =
    isAbsolute(typed) &&
    (inside.length === 0 || !browsed?.start || inside.some((path) => baseName(path) === browsed.start));
  const parent = browsed?.start === "" ? listing.data?.parent : undefined;

  const type = (query: string) => {
    setQuery(query);
    setError(undefined);
  };
  const enter = (path: string) => type(toBrowse(path, home));
  // The daemon refuses to look at a folder that is not there, and says why.
  const choose = (cwd: string) =>
    connection
      .call("git.status", { cwd })
      .then(() => onChoose(cwd))
      .catch(setError);
  const browse = () =>
    pickFolder?.("Choose a project folder").then((path) => (path === null ? undefined : choose(path)), setError);

  const hint = () => {
    if (away && kind !== "local") return `${name} is not connected, so its folders cannot be listed.`;
    const hidden = inside.length - MOST_SHOWN + (listing.data?.unlisted ?? 0);
    if (hidden > 0) return `${count(hidden, "more folder")}: type the start of a name.`;
    if (recent.length > 0 || inside.length > 0 || isAbsolute(typed)) return undefined;
    if (!administer && !typed) return `${name} shares no project yet. Share one there, under Settings → Computers.`;
    return typed && "Type the whole path, starting with / or ~.";
  };
  const failure = error ?? listing.error;
  const switchComputer = (computer: string) => showOverlay({ type: "folder", computer });
  return (
    <Picker
      label="Folder"
      placeholder={kind === "local" ? "Type or paste a folder's path" : `Type a folder's path on ${name}, or browse`}
      icon={Folder}
      query={query}
      onQuery={type}
      best={browsed ? (opens ? `open:${typed}` : (recent[0] ?? `in:${inside[0]}`)) : undefined}
      beside={anyComputer && <ComputerSelect small variant="ghost" onChange={switchComputer} />}
      footer={failure === undefined ? hint() : <Failure error={failure} />}
    >
      {opens && (
        <Choice id={`open:${typed}`} icon={<FolderInput />} onChoose={() => choose(typed)}>
          {verb} {withTilde(typed, home)}
        </Choice>
      )}
      <Choices heading={administer ? "Recent projects" : "Shared projects"}>
        {recent.map((path) => (
          <Choice key={path} id={path} icon={<Folder />} detail={withTilde(path, home)} onChoose={() => choose(path)}>
            {baseName(path)}
          </Choice>
        ))}
      </Choices>
      <Choices heading={`Folders in ${withTilde(listing.data?.path ?? "", home)}`}>
        {inside.slice(0, MOST_SHOWN).map((path) => (
          <Choice
            key={path}
            id={`in:${path}`}
            icon={<Folder />}
            trailing={<ChevronRight />}
            onChoose={() => enter(path)}
          >
            {revealHidden(baseName(path))}
          </Choice>
        ))}
      </Choices>
      {parent && (
        <Choice id="up" icon={<CornerLeftUp />} onChoose={() => enter(parent)}>
          Up to {withTilde(parent, home)}
        </Choice>
      )}
      {pickFolder && (
        <Choice id="browse" icon={<FolderOpen />} onChoose={browse}>
          Browse…
        </Choice>
      )}
    </Picker>
  );
}
