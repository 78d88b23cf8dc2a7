// The open file: its name, what can be done with it, and its content or the reason why that is not shown.

import type { HoronError, SessionInfo } from "@horon/sdk";
import { ArrowLeft, AtSign, File, FileQuestion, FileX, Search } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { extendDraft, focusComposer } from "../composer/drafts.ts";
import { mention } from "../composer/editing.ts";
import { untilRestarted } from "../state/cache.ts";
import { type Answer, type Query, useCall, useConnection } from "../state/connection.ts";
import { closeDrawers } from "../state/view.ts";
import { formatBytes } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName, relativeTo } from "../text/paths.ts";
import { Button, CopyButton, IconButton } from "../ui/Button.tsx";
import { EditorButton } from "../ui/EditorButton.tsx";
import { matchesKeys } from "../ui/keys.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Empty } from "../ui/states.tsx";
import { changeBrowsing, closeFile, type OpenFile, useBrowsing } from "./open.ts";
import { Source } from "./Source.tsx";

export function Viewer({ session, file }: { session: SessionInfo; file: OpenFile }): ReactNode {
  const { keyOf } = useConnection();
  const frame = useRef<HTMLElement>(null);
  const { path } = file;
  const { data, error, reload } = useFile(session.id, path);
  const [finding, setFinding] = useState(0);
  const [line, setLine] = useState<number>();
  const name = relativeTo(session.cwd, path);
  const body = data?.content;
  const hasText = body?.type === "text" && body.text !== "";

  const { focus } = useBrowsing();
  useEffect(() => {
    if (focus === "content") {
      frame.current?.focus();
      changeBrowsing(() => ({ focus: undefined }));
    }
    // The frame holds the focus until the text has come.
    if (document.activeElement === frame.current) frame.current?.querySelector<HTMLElement>(".source")?.focus();
  });

  const send = (text: string) => {
    extendDraft(keyOf(session.id), { text });
    closeDrawers();
    focusComposer();
  };
  const press = (event: KeyboardEvent) => {
    if (event.defaultPrevented) return;
    if (hasText && matchesKeys(event, "mod+f")) setFinding(finding + 1);
    else if (matchesKeys(event, "escape")) closeFile();
    else return;
    event.preventDefault();
  };

  const shownName = revealHidden(name);
  const folder = shownName.slice(0, -baseName(shownName).length);
  return (
    <section ref={frame} className="viewer" aria-label="File" tabIndex={-1} onKeyDown={press}>
      <header className="pane-bar">
        <IconButton small icon={ArrowLeft} label="Close the file" keys="escape" onClick={closeFile} />
        <h2 className="spacer" title={revealHidden(path)}>
          <span className="truncate faint">{folder}</span>
          <span className="truncate">{baseName(shownName)}</span>
        </h2>
        <IconButton
          small
          icon={Search}
          label="Find in this file"
          keys="mod+f"
          disabled={!hasText}
          onClick={() => setFinding(finding + 1)}
        />
        {!session.parent && (
          <IconButton
            small
            icon={AtSign}
            label="Add the path to your message"
            onClick={() => send(`${mention(name)} `)}
          />
        )}
        <CopyButton text={path} label="Copy the path" />
        <EditorButton path={path} line={() => line} />
      </header>
      {error ? (
        <Refusal error={error} path={path} reload={reload} />
      ) : !data || !body ? (
        <Awaited what="The file" reload={reload} />
      ) : body.type === "image" ? (
        <Picture source={`data:${body.media_type};base64,${body.data}`} name={name} bytes={data.bytes} />
      ) : body.type !== "text" ? (
        <Empty icon={FileQuestion} title="This file cannot be shown">
          Its {formatBytes(data.bytes)} are neither text nor a PNG, JPEG, GIF or WebP image of up to 20 MiB. Copy its
          path, and open it in a program that knows the format.
        </Empty>
      ) : hasText ? (
        <Source
          {...{ file, name, body, finding, bytes: data.bytes }}
          onCloseFind={() => setFinding(0)}
          onSend={session.parent ? undefined : send}
          onLine={setLine}
        />
      ) : (
        <Empty icon={File} title="This file is empty" />
      )}
    </section>
  );
}

/** Keeps a file current. A file that has not changed is not sent again. */
function useFile(session: string, path: string): Query<"files.read"> {
  const { client, queries } = useConnection();
  const queryFn = async ({ queryKey }: { queryKey: readonly unknown[] }): Promise<Answer<"files.read">> => {
    if (client.state.status !== "connected") return untilRestarted();
    const held = queries.getQueryData<Answer<"files.read">>(queryKey)?.data;
    return client.call("files.read", { session, path, known: held?.version }).then(
      (data) => ({ data: data.content.type === "unchanged" ? held : data }),
      (error: HoronError) => ({ error }),
    );
  };
  return useCall("files.read", { session, path }, { queryFn });
}

function Refusal({ error, path, reload }: { error: HoronError; path: string; reload: () => void }): ReactNode {
  const actions = (
    <>
      {error.code === "forbidden" && <EditorButton path={path} text="Open in the editor" />}
      <Button onClick={reload}>Try again</Button>
    </>
  );
  return (
    <Empty icon={FileX} title="This file cannot be shown" actions={actions}>
      {error.message}
    </Empty>
  );
}

function Picture({ source, name, bytes }: { source: string; name: string; bytes: number }): ReactNode {
  const [size, setSize] = useState<string>();
  const [broken, setBroken] = useState<string>();
  if (broken === source) {
    return (
      <Empty icon={FileX} title="This image cannot be shown">
        It is damaged, or has not been written to its end. An image editor may be able to mend it.
      </Empty>
    );
  }
  return (
    <>
      <div className="viewer-picture">
        <img
          src={source}
          alt={name}
          onLoad={({ currentTarget: image }) => setSize(`${image.naturalWidth} × ${image.naturalHeight} · `)}
          onError={() => setBroken(source)}
        />
      </div>
      <footer className="pane-foot source-foot">
        {size}
        {formatBytes(bytes)}
      </footer>
    </>
  );
}
