// The dialog that is open, if any.

import { lazy, type ReactNode } from "react";
import { EditMessage } from "../conversation/EditMessage.tsx";
import { FolderChooser } from "../palette/FolderChooser.tsx";
import { ModelPicker } from "../palette/ModelPicker.tsx";
import { ArchivePicker, Palette } from "../palette/Palette.tsx";
import { DeleteSession, RenameSession } from "../sidebar/SessionDialogs.tsx";
import { useSession } from "../state/sessions.ts";
import { closeOverlay, newSession, type Overlay } from "../state/view.ts";
import { Dialog } from "../ui/Dialog.tsx";

const Settings = lazy(() => import("../settings/Settings.tsx"));
const Folders = lazy(() => import("../folders/Folders.tsx"));
const Usage = lazy(() => import("../usage/Usage.tsx"));

const PICKERS = {
  palette: { title: "Commands", picker: <Palette /> },
  archive: { title: "Archived sessions", picker: <ArchivePicker /> },
  model: { title: "Choose a model", picker: <ModelPicker /> },
  folder: { title: "Open a folder", picker: <FolderChooser onChoose={(path) => newSession(path)} /> },
};

export default function Overlays({ overlay }: { overlay: Overlay }): ReactNode {
  const session = useSession("session" in overlay ? overlay.session : null);
  switch (overlay.type) {
    case "settings":
      return <Settings section={overlay.section} onClose={closeOverlay} />;
    case "usage":
      return <Usage onClose={closeOverlay} />;
    case "folders":
      return <Folders />;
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
    default: {
      const { title, picker } = PICKERS[overlay.type];
      return (
        <Dialog key={title} title={title} size="medium" bare onClose={closeOverlay}>
          {picker}
        </Dialog>
      );
    }
  }
}
