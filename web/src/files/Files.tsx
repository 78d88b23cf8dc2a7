// The Files pane. Where it is wide the tree stands beside the open file, and otherwise the file covers it.

import type { SessionInfo } from "@horon/sdk";
import { type KeyboardEvent, type ReactNode, useMemo } from "react";
import { focusComposer } from "../composer/drafts.ts";
import { useCall } from "../state/connection.ts";
import { useView } from "../state/view.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Explorer } from "./Explorer.tsx";
import { useBrowsing } from "./open.ts";
import { Viewer } from "./Viewer.tsx";
import "./files.css";

export default function Files({ session }: { session: SessionInfo }): ReactNode {
  const { data, error, reload } = useCall("files.list", { session: session.id });
  const roots = useMemo(() => data?.entries.map(({ name }) => name), [data]);
  const { file } = useBrowsing();
  if (!roots) return <Awaited what="The files" error={error} reload={reload} />;
  // The Esc that closes a file is easily pressed twice, and the second must not stop the turn.
  const leave = (event: KeyboardEvent) => {
    if (event.key !== "Escape" || event.defaultPrevented || useView.getState().narrow) return;
    event.preventDefault();
    focusComposer();
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it hears the keys of the controls inside it
    <div className="files" data-viewing={file !== undefined} onKeyDown={leave}>
      <Explorer session={session.id} roots={roots} />
      {file && <Viewer key={file.path} session={session} file={file} />}
    </div>
  );
}
