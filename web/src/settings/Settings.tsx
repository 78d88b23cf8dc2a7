// The settings dialog. A section is one component, made of the parts in `layout.tsx`, and one row of `SECTIONS`.

import {
  Blocks,
  Bot,
  HardDrive,
  Lock,
  Plug,
  ScrollText,
  ShieldCheck,
  SlidersHorizontal,
  Wrench,
  X,
} from "lucide-react";
import type { ReactNode } from "react";
import { openSettings } from "../state/view.ts";
import { IconButton } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Boundary } from "../ui/states.tsx";
import { Tabs } from "../ui/Tabs.tsx";
import { Agents } from "./Agents.tsx";
import { General } from "./General.tsx";
import { Logs } from "./Logs.tsx";
import { McpServers } from "./McpServers.tsx";
import { Permissions } from "./Permissions.tsx";
import { Privacy } from "./Privacy.tsx";
import { Providers } from "./Providers.tsx";
import { Storage } from "./Storage.tsx";
import { Tools } from "./Tools.tsx";
import "./settings.css";

const SECTIONS = [
  { value: "general", label: "General", icon: SlidersHorizontal, Content: General },
  { value: "providers", label: "Providers", icon: Plug, Content: Providers },
  { value: "permissions", label: "Permissions", icon: ShieldCheck, Content: Permissions },
  { value: "tools", label: "Tools", icon: Wrench, Content: Tools },
  { value: "agents", label: "Agents and skills", icon: Bot, Content: Agents },
  { value: "mcp", label: "MCP servers", icon: Blocks, Content: McpServers },
  { value: "privacy", label: "Privacy", icon: Lock, Content: Privacy },
  { value: "storage", label: "Disk use", icon: HardDrive, Content: Storage },
  { value: "logs", label: "Logs", icon: ScrollText, Content: Logs },
] as const;

export default function Settings({ section, onClose }: { section?: string; onClose: () => void }): ReactNode {
  const { value, Content } = SECTIONS.find(({ value }) => value === section) ?? SECTIONS[0];
  return (
    <Dialog title="Settings" size="large" bare onClose={onClose}>
      <Tabs
        className="settings"
        label="Sections"
        vertical
        tabs={SECTIONS}
        value={value}
        onChange={openSettings}
        beside={<p aria-hidden>Settings</p>}
      >
        <Boundary key={value}>
          <Content />
        </Boundary>
      </Tabs>
      <IconButton className="settings-close" icon={X} label="Close" keys="escape" onClick={onClose} />
    </Dialog>
  );
}
