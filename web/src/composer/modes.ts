// The modes as the window names and explains them.

import type { Mode } from "@horon/sdk";
import { ClipboardList, Eye, Hand, ShieldCheck, ShieldOff } from "lucide-react";
import type { Option } from "../ui/Menu.tsx";

export const MODES: Option<Mode>[] = [
  { value: "read-only", label: "Read-only", icon: Eye, detail: "Looks, and changes nothing" },
  { value: "plan", label: "Plan", icon: ClipboardList, detail: "Changes nothing until you approve its plan" },
  { value: "ask", label: "Ask", icon: Hand, detail: "Asks before edits, and commands that do more than read" },
  {
    value: "workspace",
    label: "Workspace",
    icon: ShieldCheck,
    detail: "Free inside the project, asks for new hosts and to go beyond",
  },
  { value: "full", label: "Full access", icon: ShieldOff, detail: "No sandbox, and never asks" },
];

/** Only a caller that may administer the computer can choose `full`. */
export function modesFor(administer: boolean): Option<Mode>[] {
  return MODES.filter(({ value }) => administer || value !== "full");
}
