// The side panes by name, with their shortcuts. It imports none of their screens.

import { Activity, ArrowUpFromLine, FileDiff, FolderTree, SquareTerminal } from "lucide-react";

export const PANES = [
  { value: "changes", label: "Changes", icon: FileDiff, keys: "mod+1" },
  { value: "sent", label: "Sent", icon: ArrowUpFromLine, keys: "mod+2" },
  { value: "jobs", label: "Jobs", icon: Activity, keys: "mod+3" },
  { value: "files", label: "Files", icon: FolderTree, keys: "mod+4" },
  { value: "terminal", label: "Terminal", icon: SquareTerminal, keys: "mod+5" },
] as const;
