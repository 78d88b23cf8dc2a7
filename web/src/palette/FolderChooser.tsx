// Chooses a folder to work in: a recent project, a typed or pasted path, or one from the system's dialog.

import { Folder, FolderInput, FolderOpen } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useNative } from "../native/context.ts";
import { useConnection, useHome } from "../state/connection.ts";
import { listed, useSessions } from "../state/sessions.ts";
import { baseName, isAbsolute, parseTypedPath, withTilde } from "../text/paths.ts";
import { Failure } from "../ui/states.tsx";
import { Choice, Choices, matching, Picker } from "./Picker.tsx";

export function FolderChooser({ onChoose }: { anyComputer?: boolean; onChoose: (path: string) => void }): ReactNode {
  const { call } = useConnection();
  const { pickFolder } = useNative();
  const home = useHome();
  const [query, setQuery] = useState("");
  const [error, setError] = useState<unknown>();
  const typed = parseTypedPath(query, home);
  const projects = [...new Set(listed(useSessions((state) => state.byId)).map(({ project }) => project))];
  const recent = matching(projects, typed, (path) => path).filter((path) => path !== typed);
  // The daemon refuses to look at a folder that is not there, and says why.
  const choose = (cwd: string) => call("git.status", { cwd }).then(() => onChoose(cwd), setError);
  const browse = () =>
    pickFolder?.("Choose a project folder").then((path) => (path === null ? undefined : choose(path)), setError);
  const hint = typed && !isAbsolute(typed) && recent.length === 0 && "Type the whole path, starting with / or ~.";
  return (
    <Picker
      label="Folder"
      placeholder="Type or paste a folder's path"
      icon={Folder}
      query={query}
      onQuery={(query) => {
        setQuery(query);
        setError(undefined);
      }}
      footer={error === undefined ? hint : <Failure error={error} />}
    >
      {isAbsolute(typed) && (
        <Choice id="typed" icon={<FolderInput />} onChoose={() => choose(typed)}>
          Open {withTilde(typed, home)}
        </Choice>
      )}
      <Choices heading="Recent projects">
        {recent.map((path) => (
          <Choice key={path} id={path} icon={<Folder />} detail={withTilde(path, home)} onChoose={() => choose(path)}>
            {baseName(path)}
          </Choice>
        ))}
      </Choices>
      {pickFolder && (
        <Choice id="browse" icon={<FolderOpen />} onChoose={browse}>
          Browse…
        </Choice>
      )}
    </Picker>
  );
}
