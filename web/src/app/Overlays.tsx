// The dialog that is open, if any.

import { lazy, type ReactNode } from "react";
import { OnComputer } from "../computers/OnComputer.tsx";
import { EditMessage } from "../conversation/EditMessage.tsx";
import { FolderChooser } from "../palette/FolderChooser.tsx";
import { ModelPicker } from "../palette/ModelPicker.tsx";
import { ArchivePicker, Palette } from "../palette/Palette.tsx";
import { DeleteSession, RenameSession } from "../sidebar/SessionDialogs.tsx";
import type { Computer } from "../state/computers.ts";
import { useSession } from "../state/sessions.ts";
import { closeOverlay, newSessionOn, type Overlay } from "../state/view.ts";
import { Dialog } from "../ui/Dialog.tsx";

const Settings = lazy(() => import("../settings/Settings.tsx"));
const Folders = lazy(() => import("../folders/Folders.tsx"));
const AddComputer = lazy(() => import("../computers/AddComputer.tsx"));
const Usage = lazy(() => import("../usage/Usage.tsx"));
const Worktrees = lazy(() => import("../worktrees/Worktrees.tsx"));
const Attempts = lazy(() => import("../attempts/Attempts.tsx"));

/** A dialog that can turn to another computer gives only its content that computer, and so stays open meanwhile. */
export default function Overlays({ overlay, computer }: { overlay: Overlay; computer: Computer }): ReactNode {
  const on = (content: ReactNode) => <OnComputer computer={computer}>{content}</OnComputer>;
  const bare = (title: string, content: ReactNode) => (
    <Dialog key={title} title={title} size="medium" bare onClose={closeOverlay}>
      {content}
    </Dialog>
  );
  switch (overlay.type) {
    case "settings":
      return <Settings computer={computer} section={overlay.section} onClose={closeOverlay} />;
    case "palette":
      return bare("Commands", <Palette />);
    case "archive":
      return bare("Archived sessions", on(<ArchivePicker />));
    case "model":
      return bare("Choose a model", on(<ModelPicker />));
    case "folder":
      return bare(
        "Open a folder",
        on(<FolderChooser anyComputer onChoose={(path) => newSessionOn(computer.id, path)} />),
      );
    default:
      return on(<ComputerDialog overlay={overlay} />);
  }
}

function ComputerDialog({ overlay }: { overlay: Overlay }): ReactNode {
  const session = useSession("session" in overlay ? overlay.session : null);
  switch (overlay.type) {
    case "usage":
      return <Usage onClose={closeOverlay} />;
    case "add-computer":
      return <AddComputer onClose={closeOverlay} />;
    case "folders":
      return <Folders />;
    case "worktrees":
      return <Worktrees project={overlay.project} />;
    case "attempts":
      return session && <Attempts session={session} />;
    case "rename":
      return session && <RenameSession session={session} />;
    case "delete":
      return session && <DeleteSession session={session} />;
    case "edit":
      return <EditMessage {...overlay} />;
    case "image":
      return (
        <Dialog title={overlay.label} size="large" onClose={closeOverlay}>
          <img className="enlarged" src={overlay.source} alt={overlay.label} />
        </Dialog>
      );
  }
}
