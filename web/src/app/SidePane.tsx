// The frame of the side panes: their tabs, their loading on demand, and the edge that resizes them.

import type { SessionInfo } from "@horon/sdk";
import { X } from "lucide-react";
import { type KeyboardEvent, lazy, type PointerEvent, type ReactNode, useEffect, useRef } from "react";
import { DrawerFoot } from "../sidebar/DrawerFoot.tsx";
import { usePreferences } from "../state/preferences.ts";
import { type Pane, showPane, useView } from "../state/view.ts";
import { IconButton } from "../ui/Button.tsx";
import { Boundary } from "../ui/states.tsx";
import { Tabs } from "../ui/Tabs.tsx";
import { PANES } from "./panes.ts";

const CONTENT = {
  changes: lazy(() => import("../changes/Changes.tsx")),
  sent: lazy(() => import("../sent/Sent.tsx")),
  jobs: lazy(() => import("../jobs/Jobs.tsx")),
  files: lazy(() => import("../files/Files.tsx")),
  terminal: lazy(() => import("../terminal/Terminals.tsx")),
};

const NARROWEST = 340;
const WIDEST = 960;

export default function SidePane({ pane, session }: { pane: Pane; session: SessionInfo }): ReactNode {
  const width = usePreferences((state) => state.paneWidth);
  const Content = CONTENT[pane];
  const narrow = useView((view) => view.narrow);
  const aside = useRef<HTMLElement>(null);
  useEffect(() => {
    if (narrow) aside.current?.querySelector<HTMLElement>(".tab[aria-selected=true]")?.focus();
  }, [narrow]);
  const close = <IconButton icon={X} label="Close the pane" onClick={() => showPane(null)} />;
  return (
    <aside ref={aside} className="side-pane" aria-label="Session details" style={{ width }}>
      <Tabs label="Panes" className="side-pane-tabs" tabs={PANES} value={pane} onChange={showPane} beside={close}>
        <Boundary key={`${pane}:${session.id}`}>
          <Content session={session} />
        </Boundary>
      </Tabs>
      {narrow && <DrawerFoot />}
      <Resizer width={width} />
    </aside>
  );
}

function Resizer({ width }: { width: number }): ReactNode {
  const resize = (to: number) => usePreferences.setState({ paneWidth: Math.min(Math.max(to, NARROWEST), WIDEST) });
  const drag = (event: PointerEvent) => {
    if (event.currentTarget.hasPointerCapture(event.pointerId)) resize(Math.round(innerWidth - event.clientX));
  };
  const nudge = ({ key }: KeyboardEvent) => {
    if (key === "ArrowLeft" || key === "ArrowRight") resize(width + (key === "ArrowLeft" ? 40 : -40));
  };
  return (
    <hr
      className="resizer"
      tabIndex={0}
      aria-label="Pane width"
      aria-orientation="vertical"
      aria-valuenow={width}
      aria-valuemin={NARROWEST}
      aria-valuemax={WIDEST}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={drag}
      onKeyDown={nudge}
    />
  );
}
