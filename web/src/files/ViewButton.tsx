import { FileCode } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../ui/Button.tsx";
import { openFile } from "./open.ts";

/** Opens a file of the session on screen, given by its absolute path, in the Files pane. */
export function ViewButton({ path, line }: { path: string; line?: () => number | undefined }): ReactNode {
  return <IconButton small icon={FileCode} label="View the file" onClick={() => openFile(path, line?.())} />;
}
