// Gives a part of the page its computer. For another computer than this one, it takes away the shell's abilities that
// deal in paths, so that no control can apply one computer's path to the other.

import { type ReactNode, useMemo } from "react";
import { type DroppedFile, type Native, NativeContext, useNative } from "../native/context.ts";
import type { Computer } from "../state/computers.ts";
import { ComputerContext } from "../state/connection.ts";
import { baseName } from "../text/paths.ts";
import { reportFailure } from "../ui/notices.ts";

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

function withoutPaths(native: Native, computer: string): Native {
  const contentOf = (file: DroppedFile | File): File[] => {
    if (file instanceof File) return [file];
    const name = baseName(file.path);
    if (file.image === null) {
      reportFailure(`${name} is on this computer, so ${computer} cannot read it. Copy it there, or paste its text.`);
      return [];
    }
    const bytes = Uint8Array.from(atob(file.image), (character) => character.charCodeAt(0));
    // The shell has checked that it is an image, and the daemon tells its kind from its content.
    return [new File([bytes], name, { type: "image/png" })];
  };
  return {
    ...native,
    pickFolder: undefined,
    openInEditor: undefined,
    startAtLogin: undefined,
    onFilesDropped: (listener) => native.onFilesDropped((files) => listener(files.flatMap(contentOf))),
  };
}
