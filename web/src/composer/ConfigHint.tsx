// Says which line of the config would tell Horon what it does not know of a model.

import type { ReactNode } from "react";
import { useConfig } from "../state/config.ts";
import { useRights } from "../state/rights.ts";
import { CopyButton } from "../ui/Button.tsx";
import { EditorButton } from "../ui/EditorButton.tsx";

interface ConfigHintProps {
  /** Null for an endpoint that is named by its URL alone. */
  profile: string | null | undefined;
  line: string;
  children: ReactNode;
}

function tomlKey(name: string): string {
  return /^[\w-]+$/.test(name) ? name : JSON.stringify(name);
}

export function ConfigHint({ profile, line, children }: ConfigHintProps): ReactNode {
  const path = useConfig().data?.path;
  if (!useRights().administer) return null;
  return (
    <div className="config-hint">
      <p>{children}</p>
      <div>
        <pre>{`[providers.${tomlKey(profile ?? "NAME")}]\n${line}`}</pre>
        {/* The heading is in the file already, and a second one would break it. */}
        <CopyButton text={line} label="Copy the line" />
        {path && <EditorButton path={path} title="Open the config" />}
      </div>
    </div>
  );
}
