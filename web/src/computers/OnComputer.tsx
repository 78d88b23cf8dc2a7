// Gives a part of the page its computer, and those of the shell's abilities that apply to it.

import { type ReactNode, useMemo } from "react";
import { NativeContext, useNative } from "../native/context.ts";
import type { Computer } from "../state/computers.ts";
import { ComputerContext } from "../state/connection.ts";
import { withoutPaths } from "./abilities.ts";

export function OnComputer({ computer, children }: { computer: Computer; children: ReactNode }): ReactNode {
  const native = useNative();
  const { id, kind, name } = computer;
  const abilities = useMemo(() => (kind === "local" ? native : withoutPaths(native, name)), [native, kind, name]);
  // A query stays with the cache that it was mounted with, so another computer needs another key.
  return (
    <ComputerContext key={id} value={computer}>
      <NativeContext value={abilities}>{children}</NativeContext>
    </ComputerContext>
  );
}
