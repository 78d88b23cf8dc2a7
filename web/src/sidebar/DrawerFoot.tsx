// The foot of the side pane while it is a drawer: what it would otherwise hide.

import type { ReactNode } from "react";
import { Toasts } from "../ui/Toasts.tsx";
import { Waiting } from "./Waiting.tsx";

export function DrawerFoot(): ReactNode {
  return (
    <>
      <Waiting />
      <Toasts layer="drawer" />
    </>
  );
}
