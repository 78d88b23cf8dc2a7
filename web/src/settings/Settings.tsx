// The settings dialog. A section is one component, made of the parts in `layout.tsx`, and one row of `SECTIONS`.

import {
  Blocks,
  Bot,
  HardDrive,
  Import,
  Lock,
  Plug,
  ScrollText,
  ShieldCheck,
  SlidersHorizontal,
  Webhook,
  Wrench,
  X,
} from "lucide-react";
import { type ReactNode, use } from "react";
import { ComputerSelect } from "../computers/ComputerSelect.tsx";
import { OnComputer } from "../computers/OnComputer.tsx";
import { ImportSettings } from "../import/ImportSettings.tsx";
import { AdditionsContext, type SettingsSection } from "../state/additions.ts";
import type { Computer } from "../state/computers.ts";
import { useRights } from "../state/rights.ts";
import { openSettings } from "../state/view.ts";
import { IconButton } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Boundary } from "../ui/states.tsx";
import { Tabs } from "../ui/Tabs.tsx";
import { Agents } from "./Agents.tsx";
import { General } from "./General.tsx";
import { Hooks } from "./Hooks.tsx";
import { Logs } from "./Logs.tsx";
import { McpServers } from "./McpServers.tsx";
import { Permissions } from "./Permissions.tsx";
import { Privacy } from "./Privacy.tsx";
import { Providers } from "./Providers.tsx";
import { Storage } from "./Storage.tsx";
import { Tools } from "./Tools.tsx";
import "./settings.css";

const GENERAL: SettingsSection = { value: "general", label: "General", icon: SlidersHorizontal, Content: General };

/** Each reads or changes what only the computer's own user may. */
const SECTIONS: SettingsSection[] = [
  { value: "providers", label: "Providers", icon: Plug, Content: Providers },
  { value: "permissions", label: "Permissions", icon: ShieldCheck, Content: Permissions },
  { value: "tools", label: "Tools", icon: Wrench, Content: Tools },
  { value: "agents", label: "Agents and skills", icon: Bot, Content: Agents },
  { value: "hooks", label: "Hooks", icon: Webhook, Content: Hooks },
  { value: "mcp", label: "MCP servers", icon: Blocks, Content: McpServers },
  { value: "import", label: "Import", icon: Import, Content: ImportSettings },
  { value: "privacy", label: "Privacy", icon: Lock, Content: Privacy },
  { value: "storage", label: "Disk use", icon: HardDrive, Content: Storage },
  { value: "logs", label: "Logs", icon: ScrollText, Content: Logs },
];

interface SettingsProps {
  /** The one that they change. */
  computer: Computer;
  section?: string;
  onClose: () => void;
}

export default function Settings({ computer, section, onClose }: SettingsProps): ReactNode {
  return (
    <Dialog title="Settings" size="large" bare onClose={onClose}>
      <OnComputer computer={computer}>
        <Sections section={section} />
      </OnComputer>
      <IconButton className="settings-close" icon={X} label="Close" keys="escape" onClick={onClose} />
    </Dialog>
  );
}

function Sections({ section }: { section?: string }): ReactNode {
  const { sections: added = [] } = use(AdditionsContext);
  const sections = [GENERAL, ...(useRights().administer ? SECTIONS : []), ...added];
  const { value, Content } = sections.find(({ value }) => value === section) ?? GENERAL;
  const heading = (
    <div className="settings-heading">
      <p aria-hidden>Settings</p>
      <ComputerSelect onChange={(computer) => openSettings(value, computer)} />
    </div>
  );
  return (
    <Tabs
      className="settings"
      label="Sections"
      vertical
      tabs={sections}
      value={value}
      onChange={openSettings}
      beside={heading}
    >
      <Boundary key={value}>
        <Content />
      </Boundary>
    </Tabs>
  );
}
