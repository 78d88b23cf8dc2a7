// The section of the settings that looks for other agents' set-ups and offers to copy them.

import { PackageOpen } from "lucide-react";
import type { ReactNode } from "react";
import { Section } from "../settings/layout.tsx";
import { useCall, useComputerInWords } from "../state/connection.ts";
import { Button } from "../ui/Button.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Empty } from "../ui/states.tsx";
import { Importer } from "./Importer.tsx";

export function ImportSettings(): ReactNode {
  const computer = useComputerInWords();
  const { data, error, reload } = useCall("import.find", {});
  return (
    <Section
      title="Import"
      about="Copies another agent's set-up and recent sessions. Its files stay as they are, and no sign-in is taken."
    >
      {data ? <Importer setups={data.setups} /> : <Awaited what="The set-ups" error={error} reload={reload} />}
      {data?.setups.length === 0 && (
        <Empty icon={PackageOpen} title="Nothing to import" actions={<Button onClick={reload}>Look again</Button>}>
          No set-up of Claude Code, Codex or opencode was found on {computer}.
        </Empty>
      )}
    </Section>
  );
}
