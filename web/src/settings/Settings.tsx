// The settings dialog. A section is one component, made of the parts in `layout.tsx`, and a row in `sections.ts`.

import { X } from "lucide-react";
import { type ComponentType, type ReactNode, use } from "react";
import { ComputerSelect } from "../computers/ComputerSelect.tsx";
import { OnComputer } from "../computers/OnComputer.tsx";
import { ImportSettings } from "../import/ImportSettings.tsx";
import { AdditionsContext } from "../state/additions.ts";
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
import { type BuiltInSection, settingsSections } from "./sections.ts";
import { Tools } from "./Tools.tsx";
import "./settings.css";

const CONTENTS: Record<BuiltInSection["value"], ComponentType> = {
  general: General,
  providers: Providers,
  permissions: Permissions,
  tools: Tools,
  agents: Agents,
  hooks: Hooks,
  mcp: McpServers,
  import: ImportSettings,
  privacy: Privacy,
  storage: Storage,
  logs: Logs,
};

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
  const own = settingsSections(useRights().administer).map((it) => ({ ...it, Content: CONTENTS[it.value] }));
  const sections = [...own, ...added];
  const { value = "general", Content = General } = sections.find(({ value }) => value === section) ?? {};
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
