// Lists, adds and removes a session's added folders. A change that the daemon refuses leaves the list and the typed
// path as they were.

import type { Folder } from "@horon/sdk";
import { Eye, Folder as FolderIcon, Pencil, X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { useNative } from "../native/context.ts";
import { useConnection, useHome } from "../state/connection.ts";
import { closeOverlay, useView } from "../state/view.ts";
import { revealHidden } from "../text/hidden.ts";
import { isAbsolute, parseTypedPath, withTilde } from "../text/paths.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Form } from "../ui/Form.tsx";
import { Select } from "../ui/Menu.tsx";
import { Failure } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { planFolders, useFolders } from "./added.ts";
import { withFolder, withoutFolder } from "./list.ts";
import "./folders.css";

const ACCESS = [
  { value: "read", label: "Read-only", icon: Eye },
  { value: "write", label: "Writable", icon: Pencil },
] as const;

export default function Folders(): ReactNode {
  const { call, sessions, keyOf } = useConnection();
  const { pickFolder } = useNative();
  const { session, folder: cwd } = useView();
  const home = useHome();
  const folders = useFolders();
  const field = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState("");
  const [readOnly, setReadOnly] = useState(true);
  const task = useTask();

  // The list is read at the last moment, as another client may have changed it while the system's dialog was open.
  const change = async (edit: (folders: Folder[]) => Folder[]) => {
    const key = keyOf(cwd ?? "");
    if (session === null) return planFolders(key, edit(useView.getState().added[key] ?? []));
    const folders = edit(sessions.get(session)?.settings.folders ?? []);
    sessions.note(await call("session.update", { session, settings: { folders } }));
  };
  const add = async (path: string) => {
    if (!isAbsolute(path)) throw new Error("Type the whole path, starting with / or ~.");
    // The daemon judges a new session's folders when it makes the session. That one is missing, it can say now.
    if (session === null) await call("git.status", { cwd: path });
    await change((folders) => withFolder(folders, { path, read_only: readOnly }));
    setTyped("");
    field.current?.focus();
  };
  const browse = async () => {
    const path = await pickFolder?.("Choose a folder to add");
    if (!path) return;
    setTyped(withTilde(path, home));
    await add(path);
  };
  const remove = (path: string) => {
    // The button is about to go, and the keyboard's place would go with it.
    field.current?.focus();
    task.run(() => change((folders) => withoutFolder(folders, path)));
  };

  return (
    <Dialog title="Added folders" size="medium" cancel="Done" onClose={closeOverlay}>
      <p className="faint">
        The agent's tools and commands can use these beside the project, in this session only.
        {session !== null && " A job that is running keeps the folders that it started with."}
      </p>
      <Form className="folders-new" onSubmit={() => task.run(() => add(parseTypedPath(typed, home)))}>
        <input
          ref={field}
          className="input"
          aria-label="Folder to add"
          placeholder="Type or paste a folder's path"
          spellCheck={false}
          autoComplete="off"
          value={typed}
          onChange={({ target }) => {
            setTyped(target.value);
            task.clear();
          }}
        />
        <Access label="Access" readOnly={readOnly} onChange={setReadOnly} />
        {pickFolder && <Button onClick={() => task.run(browse)}>Browse…</Button>}
        <Button variant="primary" type="submit" disabled={!typed.trim()}>
          Add
        </Button>
      </Form>
      {task.error !== undefined && <Failure title="The folders were not changed" error={task.error} />}
      {folders.length > 0 && (
        <ul className="folders card" aria-label="Added folders">
          {folders.map(({ path, read_only = false }) => {
            const shown = revealHidden(withTilde(path, home));
            const setAccess = (read_only: boolean) =>
              task.run(() => change((folders) => withFolder(folders, { path, read_only })));
            return (
              <li key={path}>
                <FolderIcon />
                <span className="spacer">{shown}</span>
                <Access small label={`Access to ${shown}`} readOnly={read_only} onChange={setAccess} />
                <IconButton small icon={X} label={`Remove ${shown}`} onClick={() => remove(path)} />
              </li>
            );
          })}
        </ul>
      )}
    </Dialog>
  );
}

interface AccessProps {
  label: string;
  small?: boolean;
  readOnly: boolean;
  onChange: (readOnly: boolean) => void;
}

function Access({ label, small, readOnly, onChange }: AccessProps): ReactNode {
  return (
    <Select
      {...{ label, small }}
      variant={small ? "ghost" : "plain"}
      options={ACCESS}
      value={readOnly ? "read" : "write"}
      onChange={(access) => onChange(access === "read")}
    />
  );
}
