// The sections of the settings by name, with the words that find them. It imports none of their screens.

import {
  Blocks,
  Bot,
  HardDrive,
  Import,
  Lock,
  type LucideIcon,
  Plug,
  ScrollText,
  ShieldCheck,
  SlidersHorizontal,
  Webhook,
  Wrench,
} from "lucide-react";

export interface SectionName {
  /** What `openSettings` takes. */
  value: string;
  label: string;
  icon: LucideIcon;
  /** What it holds, in words that a person might search for. */
  keywords: string;
}

const SECTIONS = [
  { value: "general", label: "General", icon: SlidersHorizontal, keywords: "theme dark light tray login config file" },
  { value: "providers", label: "Providers", icon: Plug, keywords: "api key model endpoint profile default cost limit" },
  { value: "permissions", label: "Permissions", icon: ShieldCheck, keywords: "rules allow deny trust sandbox" },
  { value: "tools", label: "Tools", icon: Wrench, keywords: "web search image generation plugins" },
  { value: "agents", label: "Agents and skills", icon: Bot, keywords: "workers instructions commands AGENTS.md" },
  { value: "hooks", label: "Hooks", icon: Webhook, keywords: "scripts events" },
  { value: "mcp", label: "MCP servers", icon: Blocks, keywords: "model context protocol connectors sign in" },
  { value: "import", label: "Import", icon: Import, keywords: "claude code codex opencode migrate" },
  { value: "privacy", label: "Privacy", icon: Lock, keywords: "telemetry usage counts cloud sync backup s3" },
  { value: "storage", label: "Disk use", icon: HardDrive, keywords: "storage size cache" },
  { value: "logs", label: "Logs", icon: ScrollText, keywords: "daemon debug errors" },
] as const satisfies SectionName[];

export type BuiltInSection = (typeof SECTIONS)[number];

/** All but the first read or change what only the computer's own user may. */
export function settingsSections(mayAdminister: boolean): BuiltInSection[] {
  return SECTIONS.slice(0, mayAdminister ? undefined : 1);
}
