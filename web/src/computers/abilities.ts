// The shell's abilities for a part of the page that shows another computer. Those that deal in paths are taken away, so
// that no control can apply one computer's path to the other.

import type { DroppedFile, Native } from "../native/context.ts";
import { baseName } from "../text/paths.ts";
import { reportFailure } from "../ui/notices.ts";

export function withoutPaths(native: Native, computer: string): Native {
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
