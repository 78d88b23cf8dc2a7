// The window's frame: sidebar, conversation and side pane. Only what a first keystroke needs is in the first chunk.

import { lazy, type ReactNode, useEffect } from "react";
import { Dock } from "../composer/Dock.tsx";
import { focusComposer } from "../composer/drafts.ts";
import { OnComputer } from "../computers/OnComputer.tsx";
import { useLive } from "../conversation/live.ts";
import { Sidebar } from "../sidebar/Sidebar.tsx";
import { type Additions, AdditionsContext } from "../state/additions.ts";
import { type Computer, useComputers } from "../state/computers.ts";
import { useConnection } from "../state/connection.ts";
import { useSession } from "../state/sessions.ts";
import { closeDrawers, isCovered, newSession, showSetup, useView } from "../state/view.ts";
import { Button } from "../ui/Button.tsx";
import { Boundary, Failure } from "../ui/states.tsx";
import { Toasts } from "../ui/Toasts.tsx";
import { Banner } from "./Banner.tsx";
import { Header } from "./Header.tsx";
import { Start } from "./Start.tsx";
import { useAppActions } from "./useAppActions.ts";
import "./app.css";

const Conversation = lazy(() => import("../conversation/Conversation.tsx"));
const SidePane = lazy(() => import("./SidePane.tsx"));
const Overlays = lazy(() => import("./Overlays.tsx"));
const Setup = lazy(() => import("../setup/Setup.tsx"));

/** It shows nothing while there is no computer. */
export function App(additions: Additions): ReactNode {
  const computers = useComputers();
  const id = useView((view) => view.computer);
  const setup = useView((view) => view.setup);
  const overlay = useView((view) => view.overlay);
  const finishSetup = (folder?: string) => {
    showSetup(false);
    if (folder) newSession(folder);
  };
  const shown = computers.find((computer) => computer.id === id);
  if (!shown) return null;
  const subject = computers.find((computer) => computer.id === overlay?.computer) ?? shown;
  return (
    <AdditionsContext value={additions}>
      <Boundary>
        {setup ? (
          <OnComputer computer={shown}>
            <Setup onDone={finishSetup} />
          </OnComputer>
        ) : (
          <Frame computer={shown} />
        )}
      </Boundary>
      <Boundary>{overlay && <Overlays overlay={overlay} computer={subject} />}</Boundary>
      <Toasts />
    </AdditionsContext>
  );
}

/** The sidebar belongs to no one computer, so it keeps its place and its focus when another is shown. */
function Frame({ computer }: { computer: Computer }): ReactNode {
  const sidebar = useView((view) => view.sidebar);
  const narrow = useView((view) => view.narrow);
  return (
    <div className="frame" data-narrow={narrow}>
      {sidebar && <Sidebar />}
      <OnComputer computer={computer}>
        <Workspace />
      </OnComputer>
    </div>
  );
}

function Workspace(): ReactNode {
  const { live } = useConnection();
  const { session: id, folder, pane } = useView();
  const session = useSession(id);
  const error = useLive((live) => live.error);
  const covered = useView(isCovered);
  useAppActions(session);
  // What a drawer covers takes no keys, so the focus goes into the drawer and comes back when it closes.
  useEffect(() => {
    if (document.activeElement?.closest(".sidebar, .side-pane, .dialog")) return;
    if (covered) document.querySelector<HTMLElement>(".sidebar [aria-current]")?.focus();
    else focusComposer();
  }, [covered]);
  return (
    <>
      <main className="main" data-starting={id === null} inert={covered}>
        <Header session={session} />
        <div className="stage">
          {id === null && <Start folder={folder} />}
          {error === undefined ? (
            <Boundary key={id}>{session && <Conversation session={session} />}</Boundary>
          ) : (
            <div className="start column">
              <Failure title="This session could not be opened" error={error} onRetry={() => live.follow(id)}>
                <Button onClick={() => newSession()}>New session</Button>
              </Failure>
            </div>
          )}
          <Banner />
        </div>
        <Dock session={id} cwd={id === null ? folder : (session?.cwd ?? null)} />
      </main>
      {covered && <div className="drawer-scrim" aria-hidden onClick={closeDrawers} />}
      <Boundary>{pane && session && <SidePane pane={pane} session={session} />}</Boundary>
    </>
  );
}
