// The field that finds a file by its name, above the tree. While it holds text, its matches take the tree's place.

import { useQueries } from "@tanstack/react-query";
import { File, Search } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { type Answer, useConnection } from "../state/connection.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName, isAbsolute, relativeTo } from "../text/paths.ts";
import { Kbd } from "../ui/Kbd.tsx";
import { isComposing } from "../ui/keys.ts";
import { touch } from "../ui/touch.ts";
import { childPath } from "./nodes.ts";
import { changeBrowsing, openFile, useBrowsing } from "./open.ts";
import { parseReference } from "./references.ts";
import { Tree } from "./Tree.tsx";

const MOST_IN_ROOT = 40;

interface Found {
  files: { path: string; name: string; folder: string }[];
  remark?: string;
}

export function Explorer({ session, roots }: { session: string; roots: string[] }): ReactNode {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const { focus, file } = useBrowsing();
  const [text, setText] = useState("");
  const [position, setPosition] = useState(0);
  const { path: query, line, end } = parseReference(text.trim().replace(/:$/, ""));
  const { files, remark, current } = useFound(roots, query);
  const active = Math.min(position, files.length - 1);
  const focusTree = () => input.current?.closest(".explorer")?.querySelector<HTMLElement>("[role=tree]")?.focus();

  useEffect(() => {
    const field = input.current;
    if (!field || !focus || (focus === "content" && file)) return;
    // In a narrow pane the open file covers this field.
    if (file && getComputedStyle(field).visibility === "hidden") return changeBrowsing(() => ({ file: undefined }));
    if (focus === "search" || text) {
      field.focus();
      field.select();
    } else focusTree();
    changeBrowsing(() => ({ focus: undefined }));
  });
  useEffect(() => document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" }), [id, active]);

  const open = (path: string) => {
    setText("");
    openFile(path, line, end);
  };
  // An Enter that comes before the matches of the last letter waits for them.
  const [entered, setEntered] = useState(false);
  useEffect(() => {
    if (!entered || !current) return;
    setEntered(false);
    const chosen = files[active]?.path ?? (isAbsolute(query) ? query : undefined);
    if (chosen) open(chosen);
  });
  const press = (event: KeyboardEvent) => {
    if (isComposing(event.nativeEvent)) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && files.length > 0) setPosition((active + step + files.length) % files.length);
    else if (event.key === "Enter") setEntered(query !== "");
    else if (event.key === "Escape" && text) setText("");
    else if (event.key === "Escape" || step) focusTree();
    else return;
    event.preventDefault();
  };

  return (
    <div className="explorer">
      <div className="pane-bar files-field">
        <Search className="faint" />
        <input
          ref={input}
          role="combobox"
          aria-label="Go to a file"
          aria-expanded={files.length > 0}
          aria-controls={files.length > 0 ? id : undefined}
          aria-activedescendant={files.length > 0 ? `${id}-${active}` : undefined}
          placeholder="Go to a file"
          spellCheck={false}
          autoCapitalize="off"
          value={text}
          onChange={({ target }) => {
            setText(target.value);
            setPosition(0);
            setEntered(false);
          }}
          onKeyDown={press}
        />
        {!touch && <Kbd keys="mod+p" />}
      </div>
      {query === "" && <Tree session={session} roots={roots} />}
      {files.length > 0 && (
        <div id={id} className="files-list" role="listbox" aria-label="Matching files" tabIndex={-1}>
          {files.map(({ path, name, folder }, index) => (
            // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the field holds the focus and takes the keys
            <div
              key={path}
              id={`${id}-${index}`}
              className="files-row"
              role="option"
              aria-selected={index === active}
              title={revealHidden(path)}
              onClick={() => open(path)}
            >
              <File />
              <span className="truncate">{revealHidden(name)}</span>
              <span className="truncate faint spacer">{revealHidden(folder)}</span>
            </div>
          ))}
        </div>
      )}
      {remark && (
        <p className="pane-inset faint" role="status">
          {remark}
        </p>
      )}
    </div>
  );
}

/** The last matches stay while the next are on their way, so the list does not blink with each letter. */
function useFound(roots: string[], query: string): Found & { current: boolean } {
  const searched = query ? roots : [];
  const queries = searched.map((cwd) => ({
    queryKey: ["files.find", { cwd, query: relativeTo(cwd, query).replace(/^\.\//, ""), limit: MOST_IN_ROOT }],
  }));
  const results = useQueries({ queries }, useConnection().queries);
  const answers = results.map(({ data }) => data as Answer<"files.find"> | undefined);
  const latest = useRef<Found>({ files: [] });
  const current = !answers.includes(undefined);
  if (current) {
    const all = searched.flatMap((root, index) =>
      (answers[index]?.data?.paths ?? []).map((found) => {
        const name = baseName(found);
        const folder = (index > 0 ? `${baseName(root)}/${found}` : found).slice(0, -name.length - 1);
        return { path: childPath(root, found), name, folder };
      }),
    );
    const files = [...new Map(all.map((file) => [file.path, file])).values()];
    const isCut = answers.some((answer) => answer?.data?.paths.length === MOST_IN_ROOT);
    const remark =
      answers.find((answer) => answer?.error)?.error?.message ??
      (isCut ? "Only the best matches are shown. Type more of the name." : undefined) ??
      (query && files.length === 0
        ? "No file has such a name. Files that git ignores are only in the tree."
        : undefined);
    latest.current = { files, remark };
  }
  return { ...latest.current, current };
}
