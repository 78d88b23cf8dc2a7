import { ArrowUpFromLine, FileDiff, SquareTerminal } from "lucide-react";

export const PANES = [
  { value: "changes", label: "Changes", icon: FileDiff, keys: "mod+1" },
  { value: "sent", label: "Sent", icon: ArrowUpFromLine, keys: "mod+2" },
  { value: "jobs", label: "Jobs", icon: SquareTerminal, keys: "mod+3" },
] as const;
