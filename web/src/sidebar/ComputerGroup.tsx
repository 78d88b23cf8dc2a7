// One computer's part of the sidebar, under its name and its state.

import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { ICONS } from "../computers/ComputerSelect.tsx";
import { presenceOf } from "../state/computers.ts";
import { useComputer, useConnectionState } from "../state/connection.ts";
import { showOverlay } from "../state/view.ts";
import { IconButton } from "../ui/Button.tsx";
import { withCode } from "../ui/states.tsx";

export function ComputerGroup({ children }: { children: ReactNode }): ReactNode {
  const computer = useComputer();
  const { id, name, kind } = computer;
  const state = useConnectionState();
  const presence = presenceOf(computer, state);
  const cause = presence !== "Asleep" && state.error?.message;
  const Icon = ICONS[kind];
  const openFolder = () => showOverlay({ type: "folder", computer: id });
  return (
    <section className="computer" aria-label={name} data-presence={presence}>
      <header>
        <Icon />
        <h2 className="truncate" title={name}>
          {name}
        </h2>
        <span className="presence" title={presence} data-on={presence === "Connected"}>
          <span className={presence === "Connected" ? "visually-hidden" : undefined}>{presence}</span>
        </span>
        <IconButton small icon={Plus} label={`Open a folder on ${name}`} onClick={openFolder} />
      </header>
      {cause && (
        <p className="computer-cause" title={cause}>
          {withCode(cause)}
        </p>
      )}
      {children}
    </section>
  );
}
